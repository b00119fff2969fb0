"""How much a file may claim. Every claim is checked before memory is set aside for it."""

from pcpipe.errors import InputError

MAX_POINTS = 500_000_000
"""Points in a cloud that is read whole, and vertices or triangles in a mesh."""
MAX_TILED_POINTS = 2**31 - 1
"""Points in a file that streams into tiles, so that row numbers fit 32 bits."""
MAX_CONCAVE_CORNERS = 10_000
"""Corners of one concave face, since the time to cut it up grows with their square."""
MAX_TILES = 1_000_000
MAX_HEADER_BYTES = 1 << 20
"""The text before the first point of a PLY, PCD, OFF, NumPy or delimited file."""
MAX_TITLE_LINES = 10_000
"""Lines above the first point of a delimited file."""
MAX_RECORD_BYTES = 64 << 20
"""A LAS header with its variable-length records."""
MAX_COLUMNS = 4096
"""Values per point."""
MAX_EXPANSION = 2000
"""Bytes of data per byte of a compressed file. Deflate cannot exceed 1,032."""
BLOCK_BYTES = 8 << 20
"""How much is read at once from a file that streams."""


def check_points(points: int, limit: int = MAX_POINTS, what: str = "points") -> None:
    if not 0 <= points <= limit:
        raise InputError(f"claims {points:,} {what}, and the limit is {limit:,}")


def check_columns(columns: int) -> None:
    check_points(columns, MAX_COLUMNS, "values per point")


def check_claim(claim: str, needed: int, available: int, compressed: bool = False) -> None:
    """Refuse a header whose `claim` takes more bytes than the file can supply."""
    if not 0 <= needed <= available * (MAX_EXPANSION if compressed else 1):
        raise InputError(
            f"truncated, or its header is wrong: {claim} would take {needed:,} bytes, "
            f"but there are {max(available, 0):,}"
        )
