"""Square blocks of a scan, on a grid anchored at zero."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise

import numpy as np

from pcpipe.cloud import Cloud, hash_points
from pcpipe.errors import InputError
from pcpipe.readers.base import MAX_TILES

Cell = tuple[int, int]

_METRES_PER_DEGREE = 111_320.0


def cut_into_tiles(chunks: Iterable[Cloud], side: float, prefix: str = "") -> Iterator[Cloud]:
    """Yield the tiles of the cloud that `chunks` make up, by x and then y.

    A tile's `id` names its cell, and its `rows` ascend. Non-finite points are left out.
    """
    chunks = iter(chunks)
    first = list(islice(chunks, 2))
    tiles = _split(first[0], 0, side) if len(first) == 1 else _spill(chain(first, chunks), side)
    is_empty = True
    for (x, y), tile in _without_withheld_tiles(tiles):
        tile.id, is_empty = f"{prefix}x{x}_y{y}", False
        if tile.fingerprint is not None:  # The tiles of one mesh are different clouds.
            tile.fingerprint ^= hash_points(np.array([x, y, side], float))
        yield tile
    if is_empty:
        raise InputError("holds no finite points, or only withheld ones")


def _without_withheld_tiles(tiles: Iterator[tuple[Cell, Cloud]]) -> Iterator[tuple[Cell, Cloud]]:
    """Leave out tiles whose points are all withheld. A tile that stays counts them as dropped."""
    previous, dropped = None, 0
    for cell, tile in tiles:
        withheld = tile.withheld()
        if withheld is not None and withheld.all():
            dropped += len(withheld)
            continue
        if previous:
            yield previous
        previous = cell, tile
    if previous:
        previous[1].dropped += dropped
        yield previous


def _split(chunk: Cloud, first_row: int, side: float) -> Iterator[tuple[Cell, Cloud]]:
    chunk = replace(chunk, rows=np.arange(first_row, first_row + len(chunk.xyz))).finite()
    if not len(chunk.xyz):
        return
    chunk.dropped = 0  # Those points belong to no tile.
    x, y = _cells(chunk, side)
    order = _order_by_cell(x, y)
    x, y = x[order], y[order]
    starts = np.flatnonzero((x[1:] != x[:-1]) | (y[1:] != y[:-1])) + 1
    _check_tile_count(len(starts) + 1, side)
    for start, stop in pairwise([0, *starts.tolist(), len(order)]):
        yield (int(x[start]), int(y[start])), chunk.take(order[start:stop])


def _cells(cloud: Cloud, side: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's column and row on the grid, as whole floats, which cannot overflow."""
    if cloud.georeference.geographic:
        side /= _METRES_PER_DEGREE
    x, y = (np.divide(cloud.xyz[:, axis], side, dtype=np.float64) for axis in (0, 1))
    np.floor(y, out=y)
    if cloud.georeference.geographic:
        # Each row of tiles takes the length of a degree of longitude at its own middle.
        x *= np.cos(np.radians((y + 0.5) * side))
    return np.floor(x, out=x), y


def _order_by_cell(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    height = np.ptp(y) + 1
    if (np.ptp(x) + 1) * height > 2**16:
        return np.lexsort((y, x))
    # NumPy sorts 16-bit keys by radix, in linear time.
    return np.argsort(((x - x.min()) * height + (y - y.min())).astype(np.uint16), kind="stable")


def _spill(chunks: Iterator[Cloud], side: float) -> Iterator[tuple[Cell, Cloud]]:
    """Write each chunk's share of every tile to a temporary file, then gather tile by tile."""
    pieces: dict[Cell, list[tuple[int, int]]] = defaultdict(list)  # Byte offsets and lengths.
    first_row = 0
    with tempfile.TemporaryFile() as spill:
        for chunk in chunks:
            for cell, piece in _split(chunk, first_row, side):
                records = _pack(piece)
                pieces[cell].append((spill.tell(), records.nbytes))
                spill.write(records.view(np.uint8).data)
            _check_tile_count(len(pieces), side)
            first_row += len(chunk.xyz)
        for cell in sorted(pieces):
            data = bytearray()
            for offset, length in pieces[cell]:
                spill.seek(offset)
                data += spill.read(length)
            yield cell, _unpack(np.frombuffer(data, records.dtype), like=chunk)


def _pack(cloud: Cloud) -> np.ndarray:
    assert cloud.rows is not None
    arrays = [cloud.xyz, cloud.rows, *cloud.attributes.values()]
    records = np.empty(len(cloud.xyz), [("", array.dtype, array.shape[1:]) for array in arrays])
    for field, array in zip(records.dtype.names or (), arrays, strict=True):
        records[field] = array
    return records


def _unpack(records: np.ndarray, like: Cloud) -> Cloud:
    xyz, rows, *values = (records[field].copy() for field in records.dtype.names or ())
    attributes = dict(zip(like.attributes, values, strict=True))
    return replace(like, xyz=xyz, rows=rows, attributes=attributes)


def _check_tile_count(tiles: int, side: float) -> None:
    if tiles > MAX_TILES:
        raise InputError(f"--tile {side:g} makes over {MAX_TILES:,} tiles; pass a larger size")
