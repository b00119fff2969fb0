"""Cutting a corpus into shards. The cuts depend on the inputs and settings, never on workers."""

from collections.abc import Iterator, Sequence

from pcpipe.corpus import Piece, Source

INPUT_BYTES = 32 << 20  # What a shard aims to read,
OUTPUT_POINTS = 1 << 21  # and the most that it holds before writing.
MOST_ROWS = 1024
MOST_ROWS_WITH_NETWORK = 256
MOST_PARTS = 8192  # Past this many, parts grow rather than multiply.
POINT_BYTES = 12


def cloud_bytes(source: Source) -> int:
    """Roughly how much work one of its clouds is."""
    return max(source.size, POINT_BYTES * (source.points or 0)) // source.clouds


def choose_part_rows(
    sources: Sequence[Source],
    resolutions: Sequence[int],
    runs_network: bool,
    is_tiled: bool = False,
) -> int:
    """The rows in a part, and so in a shard: a power of two."""
    clouds = sum(source.clouds for source in sources)
    mean_bytes = sum(cloud_bytes(source) * source.clouds for source in sources) / clouds
    by_input = MOST_ROWS if is_tiled else max(INPUT_BYTES / max(mean_bytes, 1), clouds / MOST_PARTS)
    most = MOST_ROWS_WITH_NETWORK if runs_network else MOST_ROWS
    rows = max(1, int(min(by_input, OUTPUT_POINTS / sum(resolutions), most)))
    return 1 << rows.bit_length() - 1


def plan_shards(
    sources: Sequence[Source], rows: int, is_tiled: bool = False
) -> Iterator[list[Piece]]:
    """Runs of `rows` clouds, so that a shard without rejects is exactly one part of the dataset.

    A run ends early where it would be far more work than the others.
    """
    clouds = sum(source.clouds for source in sources)
    total = sum(cloud_bytes(source) * source.clouds for source in sources)
    budget = INPUT_BYTES if is_tiled else 8 * max(INPUT_BYTES, rows * total // max(clouds, 1))
    shard: list[Piece] = []
    room, size = rows, 0
    for source in sources:
        start, each = 0, max(cloud_bytes(source), 1)
        while start < source.clouds:
            taken = min(room, source.clouds - start, -(-(budget - size) // each))
            shard.append(Piece(source, range(start, start + taken)))
            start, room, size = start + taken, room - taken, size + taken * each
            if not room or size >= budget:
                yield shard
                shard, room, size = [], rows, 0
    if shard:
        yield shard
