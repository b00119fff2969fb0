"""Files become clouds. Each format has a module, which is imported when a file first needs it."""

from pcpipe.readers.base import Contents, Format, format_of
from pcpipe.readers.reading import count_clouds, read_file

__all__ = ["Contents", "Format", "count_clouds", "format_of", "read_file"]
