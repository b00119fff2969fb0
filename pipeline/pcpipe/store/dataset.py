"""`open_dataset`: one resolution of a dataset, for a `DataLoader`."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pcpipe.cloud import Georeference
from pcpipe.ops.frames import metres_per_unit
from pcpipe.storage import locate
from pcpipe.store.rows import attribute_field, presence_field
from pcpipe.store.stored import StoredDataset
from pcpipe.store.table_layouts import ROW_GROUP

CACHE_BYTES = 1 << 30  # Of decoded or downloaded rows, in each process.
MAPPED_ARRAYS = 20_000  # Linux allows a process 65,530 maps.


def open_dataset(
    path: str | os.PathLike[str],
    res: int | None = None,
    split: str | None = None,
    normalize: bool = False,
) -> "Dataset":
    """Open a finished dataset at one resolution, by default its largest.

    `normalize` centres and scales each sample by the ball of its full cloud.
    """
    return Dataset(StoredDataset(locate(path)), res, split, normalize)


class Dataset:
    """A map-style dataset. An item is a dict of numpy values, which collates as it is."""

    def __init__(
        self, stored: StoredDataset, res: int | None, split: str | None, normalize: bool
    ) -> None:
        self.res = stored.resolution(res)
        self.classes = stored.manifest.classes
        self._stored, self._normalize = stored, normalize
        wanted = ["row", "id", "split", "label", "centre", "radius", "geographic", "z_metres"]
        clouds = stored.described(wanted, split)
        self._ids = clouds["id"].combine_chunks()
        self._rows = clouds["row"].to_numpy()
        self._is_labelled = clouds["label"].null_count < len(clouds)
        self._centres = pc.list_flatten(clouds["centre"]).to_numpy().reshape(-1, 3)
        radii = clouds["radius"].to_numpy()
        self._scales = np.repeat(1 / np.where(radii, radii, 1)[:, None], 3, axis=1)
        for i in np.flatnonzero(clouds["geographic"].to_numpy()):
            georeference = Georeference(geographic=True, z_metres=clouds["z_metres"][i].as_py())
            self._scales[i] *= metres_per_unit(georeference, self._centres[i, 1])

        self._attributes: dict[str, tuple[str, str]] = {}
        for attribute in stored.manifest.attributes:
            name = attribute.stored if attribute.name in self._attributes else attribute.name
            self._attributes[name] = attribute_field(self.res, attribute), presence_field(attribute)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        arrays, i = self._blocks.locate(int(self._rows[index]))
        xyz, origin = arrays[f"r{self.res}/xyz"][i], arrays["origin"][i]
        if self._normalize:
            xyz = (xyz - (self._centres[index] - origin)) * self._scales[index]
        item = {
            "id": self._ids[index].as_py(),
            "xyz": xyz.astype(np.float32),
            "index": arrays[f"r{self.res}/index"][i].astype(np.int64),
            "count": int(arrays[f"r{self.res}/count"][i]),
            "origin": origin.copy(),
            "attributes": {n: arrays[f][i].copy() for n, (f, _) in self._attributes.items()},
        }
        if self._is_labelled:
            item["label"] = int(arrays["label"][i])
        if self._attributes:
            item["has_attribute"] = {
                n: bool(arrays[p][i]) for n, (_, p) in self._attributes.items()
            }
        return item

    @cached_property
    def _blocks(self) -> "_Blocks":
        return _Blocks(self._stored, self.res)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_blocks"}


class _Blocks:
    """The most recently opened runs of rows."""

    def __init__(self, stored: StoredDataset, resolution: int) -> None:
        self._stored, self._resolution = stored, resolution
        self._part_rows = stored.manifest.part_rows
        is_mapped, is_local = stored.manifest.layout.is_mapped, stored.root.is_local
        self._is_free = is_mapped and is_local
        self._rows = (
            min(self._part_rows, ROW_GROUP) if is_local and not is_mapped else self._part_rows
        )
        self._open: dict[int, dict[str, np.ndarray]] = {}

    def locate(self, row: int) -> tuple[dict[str, np.ndarray], int]:
        """The arrays that hold a row, and its place in them."""
        block, place = divmod(row, self._rows)
        if (arrays := self._open.get(block)) is None:
            part, start = divmod(row - place, self._part_rows)
            arrays = self._stored.read(
                part, self._resolution, slice(start, start + self._rows)
            ).arrays
            size = sum(array.nbytes for array in arrays.values())
            room = MAPPED_ARRAYS // len(arrays) if self._is_free else CACHE_BYTES // size
            if len(self._open) > room:
                self._open.pop(next(iter(self._open)), None)
            self._open[block] = arrays
        return arrays, place
