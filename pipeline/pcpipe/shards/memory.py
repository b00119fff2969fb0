"""How much memory a shard needs, and what to say when it is not there."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from pcpipe.config import DistillConfig, ReadOptions
from pcpipe.corpus import Source
from pcpipe.errors import memory_for
from pcpipe.shards.job import Shard

# A point's peak: float64 and float32 coordinates, a LAS record's attributes, and a search tree.
PEAK_POINT_BYTES = 120
# Where a file's points were not counted, it is taken to be a dense one of its kind.
PLAIN_POINT_BYTES = 20
COMPRESSED_POINT_BYTES = 4
STREAMING_BYTES = 512 << 20  # With --tile, a LAS file is read in chunks whatever its size.
SMALL_BYTES = 64 << 10

_COMPRESSED = (".laz", ".gz")
_STREAMED = (".las", ".laz")


def peak_bytes(sources: Iterable[Source], settings: ReadOptions) -> int:
    """What one worker needs for the largest cloud. It holds only one large cloud at a time."""
    large = (source for source in sources if source.size > SMALL_BYTES)
    return max((_cloud_peak(source, bool(settings.tile)) for source in large), default=0)


def _cloud_peak(source: Source, is_tiled: bool) -> int:
    name = source.path.lower()
    point_bytes = COMPRESSED_POINT_BYTES if name.endswith(_COMPRESSED) else PLAIN_POINT_BYTES
    points = source.points or source.size // point_bytes
    peak = PEAK_POINT_BYTES * points // source.clouds
    return min(peak, STREAMING_BYTES) if is_tiled and name.endswith(_STREAMED) else peak


def naming_the_file(shard: Shard, settings: DistillConfig) -> AbstractContextManager[None]:
    """Report a failed allocation with the shard's largest file, and the flags that mend it."""
    cut = "pass a smaller --tile" if settings.tile else "cut it into blocks with --tile"
    return memory_for(str(shard), f"{cut}, lower --workers, or allow more memory")
