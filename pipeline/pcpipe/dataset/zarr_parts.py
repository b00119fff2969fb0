"""Parts as Zarr v3, with one shard file for each array and part.

A shard file is its chunks followed by an index. Writing that directly is many times faster than a
call for each chunk. Unless chunks are compressed or left out, the file begins with the array's own
bytes, which lets `open_dataset` map it.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import google_crc32c
import numpy as np
import pyarrow as pa

from pcpipe.config.level import Level
from pcpipe.dataset.parts import ZARR_GROUP, Layout, Load, Part
from pcpipe.dataset.schema import SOFT_LABEL, XYZ64, Field, PointRows, Rows, Schema, level_field
from pcpipe.errors import DatasetError

CHUNK_BYTES = 1 << 18
ABSENT_CHUNK = 2**64 - 1
CHUNK_OFFSETS = 1 << 15
# A series of points pads its last chunk, by at most a 64th of the whole unless it is tiny.
CHUNKS_OF_POINTS = 128
FEWEST_POINTS = 128
BLOSC_LEVEL = 3

_BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
_GROUP = {"attributes": {}, "zarr_format": 3, "node_type": "group"}


class ZarrLayout(Layout):
    """The arrays that have a row for each cloud."""

    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        for key, field in rows.fields(rows.levels, rows.schema).items():
            values = np.ascontiguousarray(rows.arrays[key], _little_endian(field))
            chunk_rows = self._chunk_rows(field)
            count, size = math.ceil(len(rows) / chunk_rows), chunk_rows * field.nbytes
            flat = values.reshape(-1).view("u1")
            is_stored = np.ones(count, bool)
            if self._leaves_out_zeros(key):
                is_stored = np.maximum.reduceat(flat, np.arange(count) * size) > 0
            if not is_stored.any() or (_is_xyz64(key) and not flat.any()):
                continue  # Zarr reads an absent shard, or chunk, as zeros.
            pieces: list[Any] = [flat, bytes(count * size - flat.nbytes)]
            sizes = np.full(is_stored.sum(), size)
            if self.compress or not is_stored.all():
                pieces = [flat[i * size : (i + 1) * size] for i in np.flatnonzero(is_stored)]
                pieces[-1] = np.pad(pieces[-1], (0, size - len(pieces[-1])))
            if self.compress:
                codec = _blosc()
                pieces = [codec.encode(piece.view(values.dtype)) for piece in pieces]
                sizes = np.array([len(piece) for piece in pieces])
            # The index has each chunk's offset and length, and ends in its own checksum.
            index = np.full((self.part_rows // chunk_rows, 2), ABSENT_CHUNK, "<u8")
            index[:count][is_stored] = np.column_stack([np.cumsum(sizes) - sizes, sizes])
            checksum = google_crc32c.value(index.tobytes()).to_bytes(4, "little")
            yield _shard_key(key, field), [*pieces, index.tobytes(), checksum]

    def read(self, load: Load, part: Part, levels: tuple[Level, ...], rows: slice) -> Rows:
        arrays, wanted = {}, range(part.length)[rows]
        writer = replace(self, part_rows=part.capacity)
        for key, field in self.kind.fields(levels, part.schema).items():
            file, dtype = _shard_key(key, field), _little_endian(field)
            if file not in part.files and (_is_xyz64(key) or self._leaves_out_zeros(key)):
                arrays[key] = np.broadcast_to(np.zeros((), dtype), (len(wanted), *field.shape))
            elif self.compress or self._leaves_out_zeros(key):
                arrays[key] = writer._read_chunks(load(part.files[file]), field, wanted)
            else:
                count = part.length * math.prod(field.shape)
                values = np.frombuffer(load(part.files[file]), dtype, count)
                arrays[key] = values.reshape(part.length, *field.shape)[rows]
        return self.kind(levels, part.schema, arrays)

    def _read_chunks(self, shard: pa.Buffer, field: Field, rows: range) -> np.ndarray:
        """Read the chunks that hold `rows`. They are copied only if compressed or incomplete."""
        chunk_rows, dtype, content = (
            self._chunk_rows(field),
            _little_endian(field),
            memoryview(shard),
        )
        index = np.frombuffer(content[-16 * (self.part_rows // chunk_rows) - 4 : -4], "<u8")
        wanted = index.reshape(-1, 2)[rows.start // chunk_rows : math.ceil(rows.stop / chunk_rows)]
        shape, is_stored = (len(wanted), chunk_rows, *field.shape), wanted[:, 0] != ABSENT_CHUNK
        try:
            if is_stored.all() and not self.compress:
                values = np.frombuffer(content, dtype, math.prod(shape), int(wanted[0, 0]))
            else:
                values, codec = np.zeros(shape, dtype), _blosc() if self.compress else None
                for i in np.flatnonzero(is_stored):
                    chunk = content[int(wanted[i, 0]) :][: int(wanted[i, 1])]
                    chunk = codec.decode(chunk) if codec else chunk
                    values[i] = np.frombuffer(chunk, dtype).reshape(shape[1:])
        except (OverflowError, RuntimeError, ValueError) as error:
            raise DatasetError("a Zarr shard is damaged; `pcpipe verify` names it") from error
        skipped = rows.start % chunk_rows
        return values.reshape(-1, *field.shape)[skipped : skipped + len(rows)]

    def _leaves_out_zeros(self, key: str) -> bool:
        return False

    def metadata(self, schema: Schema, clouds: int, offsets: np.ndarray | None) -> dict[str, bytes]:
        length = clouds if offsets is None else int(offsets[-1])
        documents: dict[str, bytes] = {}
        for key, field in self.kind.fields(self.levels, schema).items():
            sharding = {
                "chunk_shape": [self._chunk_rows(field), *field.shape],
                "codecs": self._codecs(field),
                "index_codecs": [_BYTES, {"name": "crc32c"}],
                "index_location": "end",
            }
            codec = {"name": "sharding_indexed", "configuration": sharding}
            names = self._dimension_names(key, field)
            documents |= _describe(key, field, length, self.part_rows, codec, names)
        return documents

    def _codecs(self, field: Field) -> list[dict[str, Any]]:
        size = np.dtype(field.dtype).itemsize
        codecs = [_BYTES if size > 1 else {"name": "bytes"}]
        if not self.compress:
            return codecs
        blosc = {"cname": "zstd", "clevel": BLOSC_LEVEL, "shuffle": "shuffle", "blocksize": 0}
        return [*codecs, {"name": "blosc", "configuration": {"typesize": size, **blosc}}]

    def _chunk_rows(self, field: Field) -> int:
        """A power of two, as `part_rows` is, so that chunks tile a shard."""
        fitting = max(1, CHUNK_BYTES // field.nbytes)
        return min(self.part_rows, 1 << (fitting.bit_length() - 1))

    def _dimension_names(self, key: str, field: Field) -> list[str]:
        if key in ("origin", SOFT_LABEL):
            return ["cloud", "axis" if key == "origin" else "class"]
        return ["cloud", *_point_dimensions(key, len(field.shape))] if field.shape else ["cloud"]


class ZarrPointsLayout(ZarrLayout):
    """The arrays of an unpadded level. Zarr's grid is regular, so a cloud may span two shards."""

    kind = PointRows

    def metadata(self, schema: Schema, clouds: int, offsets: np.ndarray | None) -> dict[str, bytes]:
        assert offsets is not None
        key, size = level_field(self.levels[0], "offsets"), min(len(offsets), CHUNK_OFFSETS)
        files = _describe(key, Field("int64", ()), len(offsets), size, _BYTES, ["cloud_boundary"])
        chunks = np.pad(offsets, (0, -len(offsets) % size)).astype("<i8").reshape(-1, size)
        files |= {f"{ZARR_GROUP}/{key}/c.{i}": chunk.tobytes() for i, chunk in enumerate(chunks)}
        return files | super().metadata(schema, clouds, offsets)

    def has_gaps(self, part: Part) -> bool:
        fields = self.kind.fields(self.levels, part.schema).items()
        files = ((part.files.get(_shard_key(key, field)), field) for key, field in fields)
        return any(file and file.size < part.length * field.nbytes for file, field in files)

    def _leaves_out_zeros(self, key: str) -> bool:
        """An attribute that only some sources have then takes no room for the others' points."""
        return "/attributes/" in key or _is_xyz64(key)

    def _chunk_rows(self, field: Field) -> int:
        return min(self.part_rows, max(FEWEST_POINTS, self.part_rows // CHUNKS_OF_POINTS))

    def _dimension_names(self, key: str, field: Field) -> list[str]:
        return _point_dimensions(key, 1 + len(field.shape))


def _describe(
    key: str, field: Field, length: int, file_rows: int, codec: dict[str, Any], names: list[str]
) -> dict[str, bytes]:
    """The `zarr.json` of an array, and of each group above it."""
    grid = {"chunk_shape": [file_rows, *field.shape]}
    array = {
        "shape": [length, *field.shape],
        "data_type": field.dtype,
        "chunk_grid": {"name": "regular", "configuration": grid},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "fill_value": np.zeros((), field.dtype).item(),
        "codecs": [codec],
        "attributes": {},
        "dimension_names": names,
        "zarr_format": 3,
        "node_type": "array",
        "storage_transformers": [],
    }
    path = f"{ZARR_GROUP}/{key}".split("/")
    nodes = {"/".join(path[:depth]): _GROUP for depth in range(1, len(path))}
    nodes["/".join(path)] = array
    return {f"{at}/zarr.json": json.dumps(node, indent=2).encode() for at, node in nodes.items()}


def _point_dimensions(key: str, count: int) -> list[str]:
    """Xarray needs one name for each length, so they carry the level or the attribute."""
    group, name = key.split("/")[0], key.split("/")[-1]
    if key == f"{group}/xyz" or _is_xyz64(key):
        return [f"{group}_point", "axis"]
    return [f"{group}_point", *(f"{name}_channel{i or ''}" for i in range(count - 1))]


def _blosc() -> Any:
    """Zstandard, after grouping the values' bytes by their place, which suits numbers."""
    import numcodecs.blosc

    numcodecs.blosc.use_threads = False  # Threads write their blocks in no fixed order.
    return numcodecs.blosc.Blosc("zstd", BLOSC_LEVEL, numcodecs.blosc.SHUFFLE)


def _is_xyz64(array: str) -> bool:
    return array.startswith("r") and array.partition("/")[2] == XYZ64.stored


def _shard_key(array: str, field: Field) -> str:
    return f"{ZARR_GROUP}/{array}/c.{{}}" + ".0" * len(field.shape)


def _little_endian(field: Field) -> np.dtype:
    return np.dtype(field.dtype).newbyteorder("<")
