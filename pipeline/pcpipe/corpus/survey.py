"""Reading the headers of the files that hold many clouds."""

from collections.abc import Iterator

from pcpipe.corpus.reader import CorpusReader
from pcpipe.corpus.source import Source
from pcpipe.corpus.splits import standard_split
from pcpipe.corpus.workers import Workers, each
from pcpipe.errors import InputError
from pcpipe.readers import count_clouds
from pcpipe.readers.formats import FORMATS, Contents

BATCH_FILES = 512
BATCH_BYTES = 256 << 20  # Some remote formats are downloaded whole.

_HOLDING_MANY = tuple(
    f".{suffix}{packed}"
    for format in FORMATS
    if format.holds_many
    for suffix in format.suffixes
    for packed in ("", ".gz")
)


def survey(
    reader: CorpusReader, sources: list[Source], workers: Workers | None
) -> tuple[set[str], set[int]]:
    """Fill in what each such source holds. Return their class names, and their unnamed labels."""
    classes: set[str] = set()
    numbers: set[int] = set()
    for counted in each(workers, _count, reader, _batches(sources)):
        for number, contents in counted:
            source = sources[number]
            if isinstance(contents, str):
                source.fault = contents
                continue
            source.clouds, source.points = contents.clouds, contents.points
            source.row_splits = tuple(map(standard_split, contents.splits))
            classes.update(contents.classes)
            if contents.has_labels or _has_file_of_labels(source):
                source.class_name = None  # Its folder is then just a folder.
                source.has_numeric_labels = not contents.classes
            if source.has_numeric_labels and not source.classes:
                numbers.update(contents.labels)
    return classes, numbers


def _has_file_of_labels(source: Source) -> bool:
    """Whether a companion is too small to label each point, and so labels each cloud."""
    sizes = (c.size for c in source.companions if c.attribute == "label")
    return source.clouds > 1 and any(size < (source.points or 0) for size in sizes)


def _batches(sources: list[Source]) -> Iterator[dict[int, str]]:
    """Paths, by their sources' places in the list."""
    batch, size = {}, 0
    for number, source in enumerate(sources):
        if source.path.lower().endswith(_HOLDING_MANY) and not source.fault:
            batch[number], size = source.path, size + source.size
            if len(batch) == BATCH_FILES or size >= BATCH_BYTES:
                yield batch
                batch, size = {}, 0
    if batch:
        yield batch


def _count(reader: CorpusReader, batch: dict[int, str]) -> list[tuple[int, Contents | str]]:
    """A string is the reason why a file cannot be read."""

    def count(path: str) -> Contents | str:
        try:
            return count_clouds(reader.file(path), reader.options)
        except InputError as error:
            return str(error)

    return list(zip(batch, reader.root.each(count, batch.values()), strict=True))
