"""Zarr v3, with one shard file for each array and part.

Chunks are not compressed (coordinates shrink by under a tenth), so a shard is the array's own
bytes followed by an index. Writing that directly is many times faster than a call per chunk, and
lets `open_dataset` map it. The metadata comes from the zarr library.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import google_crc32c
import numpy as np

from pcpipe.dataset.parts import Layout, Load, Part
from pcpipe.dataset.schema import XYZ64, Field, Rows, Schema, fields_of, presence_field

GROUP = "points.zarr"
CHUNK_BYTES = 1 << 18
ABSENT_CHUNK = 2**64 - 1


class ZarrLayout(Layout):
    def encode(self, rows: Rows, ids: Sequence[str]) -> Iterator[tuple[str, list[Any]]]:
        for key, field in fields_of(rows.resolutions, rows.schema).items():
            if _is_xyz64(key) and not rows.arrays[presence_field(XYZ64)].any():
                continue  # Zarr reads an absent shard as zeros.
            chunk_rows = self._chunk_rows(field)
            chunks, chunk_bytes = math.ceil(len(rows) / chunk_rows), chunk_rows * field.nbytes
            values = np.ascontiguousarray(rows.arrays[key], _stored(field)).reshape(-1).view("u1")
            index = np.full((self.part_rows // chunk_rows, 2), ABSENT_CHUNK, "<u8")
            index[:chunks] = [(chunk * chunk_bytes, chunk_bytes) for chunk in range(chunks)]
            checksum = google_crc32c.value(index.tobytes()).to_bytes(4, "little")
            padding = bytes(chunks * chunk_bytes - values.nbytes)
            yield _key(key, field), [values, padding, index.tobytes(), checksum]

    def read(self, load: Load, part: Part, resolutions: tuple[int, ...], rows: slice) -> Rows:
        arrays = {}
        for key, field in fields_of(resolutions, part.schema).items():
            count, file = part.length * math.prod(field.shape), _key(key, field)
            if _is_xyz64(key) and file not in part.files:
                values = np.broadcast_to(0.0, count)
            else:
                values = np.frombuffer(load(part.files[file]), _stored(field), count)
            arrays[key] = values.reshape(part.length, *field.shape)[rows]
        return Rows(resolutions, part.schema, arrays)

    def metadata(self, length: int, schema: Schema) -> dict[str, bytes]:
        import zarr

        documents: dict[str, Any] = {}
        group = zarr.create_group(documents, zarr_format=3)
        for key, field in fields_of(self.resolutions, schema).items():
            group.create_array(
                key,
                shape=(length, *field.shape),
                dtype=field.dtype,
                shards=(self.part_rows, *field.shape),
                chunks=(self._chunk_rows(field), *field.shape),
                compressors=None,
                chunk_key_encoding={"name": "default", "separator": "."},
                dimension_names=_dimension_names(key, field),
            )
        return {f"{GROUP}/{path}": document.to_bytes() for path, document in documents.items()}

    def _chunk_rows(self, field: Field) -> int:
        """A power of two, as `part_rows` is, so that chunks tile a shard."""
        fitting = max(1, CHUNK_BYTES // field.nbytes)
        return min(self.part_rows, 1 << fitting.bit_length() - 1)


def _is_xyz64(array: str) -> bool:
    return array.startswith("r") and array.partition("/")[2] == XYZ64.stored


def _key(array: str, field: Field) -> str:
    return f"{GROUP}/{array}/c.{{}}" + ".0" * len(field.shape)


def _stored(field: Field) -> np.dtype:
    return np.dtype(field.dtype).newbyteorder("<")


def _dimension_names(key: str, field: Field) -> list[str]:
    """Xarray needs one name for each length, so they carry the resolution or the attribute."""
    group, name = key.split("/")[0], key.split("/")[-1]
    if key == "origin":
        return ["cloud", "axis"]
    if (key == f"{group}/xyz" and field.shape) or _is_xyz64(key):
        return ["cloud", f"{group}_point", "axis"]
    channels = (f"{name}_channel{i or ''}" for i in range(len(field.shape) - 1))
    return ["cloud", f"{group}_point", *channels][: 1 + len(field.shape)]
