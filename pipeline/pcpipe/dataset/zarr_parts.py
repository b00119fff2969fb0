"""Parts as Zarr v3, with one shard file for each array and part.

A shard file is its chunks followed by an index. Writing that directly is many times faster than a
call for each chunk. Unless chunks are compressed, the file begins with the array's own bytes, which
lets `open_dataset` map it.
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
from pcpipe.dataset.schema import XYZ64, Field, PointRows, Rows, Schema, level_field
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
            if _is_xyz64(key) and not rows.arrays[key].any():
                continue  # Zarr reads an absent shard as zeros.
            chunk_rows = self._chunk_rows(field)
            count, chunk_bytes = math.ceil(len(rows) / chunk_rows), chunk_rows * field.nbytes
            values = np.ascontiguousarray(rows.arrays[key], _little_endian(field))
            flat = values.reshape(-1).view("u1")
            pieces = [flat, bytes(count * chunk_bytes - flat.nbytes)]
            sizes = np.full(count, chunk_bytes)
            if self.compress:
                codec = _blosc()
                chunks = np.frombuffer(b"".join(pieces), values.dtype).reshape(count, -1)
                pieces = [codec.encode(chunk) for chunk in chunks]
                sizes = np.array([len(piece) for piece in pieces])
            # The index has each chunk's offset and length, and ends in its own checksum.
            index = np.full((self.part_rows // chunk_rows, 2), ABSENT_CHUNK, "<u8")
            index[:count] = np.column_stack([np.cumsum(sizes) - sizes, sizes])
            checksum = google_crc32c.value(index.tobytes()).to_bytes(4, "little")
            yield _shard_key(key, field), [*pieces, index.tobytes(), checksum]

    def read(self, load: Load, part: Part, levels: tuple[Level, ...], rows: slice) -> Rows:
        arrays, wanted = {}, range(part.length)[rows]
        for key, field in self.kind.fields(levels, part.schema).items():
            file = _shard_key(key, field)
            if _is_xyz64(key) and file not in part.files:
                arrays[key] = np.broadcast_to(0.0, (len(wanted), *field.shape))
            elif self.compress:
                writer = replace(self, part_rows=part.capacity)
                arrays[key] = writer._decompress(load(part.files[file]), field, wanted)
            else:
                count = part.length * math.prod(field.shape)
                values = np.frombuffer(load(part.files[file]), _little_endian(field), count)
                arrays[key] = values.reshape(part.length, *field.shape)[rows]
        return self.kind(levels, part.schema, arrays)

    def _decompress(self, shard: pa.Buffer, field: Field, rows: range) -> np.ndarray:
        """Decode only the chunks that hold `rows`."""
        chunk_rows, codec, content = self._chunk_rows(field), _blosc(), memoryview(shard)
        index = np.frombuffer(content[-16 * (self.part_rows // chunk_rows) - 4 : -4], "<u8")
        wanted = index.reshape(-1, 2)[rows.start // chunk_rows : math.ceil(rows.stop / chunk_rows)]
        values = np.empty((len(wanted), chunk_rows, *field.shape), _little_endian(field))
        for chunk, (start, size) in zip(values, wanted.tolist(), strict=True):
            try:
                codec.decode(content[start : start + size], chunk)
            except (RuntimeError, ValueError) as error:
                raise DatasetError("a compressed chunk is damaged; run `pcpipe verify`") from error
        skipped = rows.start % chunk_rows
        return values.reshape(-1, *field.shape)[skipped : skipped + len(rows)]

    def metadata(self, schema: Schema, clouds: int, offsets: np.ndarray | None) -> dict[str, bytes]:
        length = clouds if offsets is None else int(offsets[-1])
        documents = {}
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
        if key == "origin":
            return ["cloud", "axis"]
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
