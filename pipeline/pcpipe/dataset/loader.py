"""`open_dataset`: one resolution of a dataset, for a `DataLoader`."""

import os
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pcpipe.cloud import Georeference
from pcpipe.config.level import Level
from pcpipe.dataset.parts import ROW_GROUP
from pcpipe.dataset.schema import (
    attribute_field,
    fields_of,
    level_field,
    presence_field,
    source_coordinates,
)
from pcpipe.dataset.stored import StoredDataset
from pcpipe.fs import locate
from pcpipe.ops.frames import metres_per_unit

CACHE_BYTES = 1 << 30  # Each process keeps this much of the rows that it decoded or downloaded.
MAPPED_ARRAYS = 20_000  # Linux allows a process 65,530 maps.


def open_dataset(
    path: str | os.PathLike[str],
    res: int | None = None,
    split: str | None = None,
    normalize: bool = False,
    exact: bool = False,
) -> "Dataset":
    """Open a finished dataset at one resolution, by default its largest.

    `normalize` centres and scales each sample by the ball of its full cloud. With `exact`, `xyz`
    is float64 and holds the source's own coordinates, so `origin` is zero.
    """
    return Dataset(StoredDataset(locate(path)), res, split, normalize, exact)


class Dataset:
    """A map-style dataset. An item is a dict of numpy values, which collates as it is."""

    def __init__(
        self,
        stored: StoredDataset,
        res: int | None,
        split: str | None,
        normalize: bool,
        exact: bool,
    ) -> None:
        self._level = level = stored.level(res)
        self.res = level.value
        self.classes = stored.manifest.classes
        self._stored, self._normalize = stored, normalize
        wanted = ["row", "id", "split", "label", "centre", "radius", "geographic", "z_metres"]
        grid = ["scale", "offset"] if exact else []
        clouds = stored.described(wanted + grid, split)
        self._grids = clouds.select(grid) if exact else None
        self._ids = clouds["id"].combine_chunks()
        self._rows = clouds["row"].to_numpy()
        self._is_labelled = clouds["label"].null_count < len(clouds)
        self._centres = pc.list_flatten(clouds["centre"]).to_numpy().reshape(-1, 3)
        radii = clouds["radius"].to_numpy()
        self._scales = np.repeat(1 / np.where(radii, radii, 1)[:, None], 3, axis=1)
        for i in np.flatnonzero(clouds["geographic"].to_numpy()):
            georeference = Georeference(geographic=True, z_metres=clouds["z_metres"][i].as_py())
            self._scales[i] *= metres_per_unit(georeference, self._centres[i, 1])

        self._fields = [level_field(level, name) for name in ("xyz", "index", "count")]
        self._attributes: dict[str, tuple[str, str]] = {}
        for attribute in stored.manifest.attributes:
            name = attribute.stored if attribute.name in self._attributes else attribute.name
            self._attributes[name] = attribute_field(level, attribute), presence_field(attribute)
        self._blocks.decode_ahead(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        # There is no `__getitems__`, as a DataLoader would then bypass a subclass's `__getitem__`.
        arrays, i = self._blocks.locate(self._rows.item(index))
        points, rows, counts = self._fields
        xyz, origin = arrays[points][i], arrays["origin"][i]
        dtype = "float32"
        if self._grids is not None:
            described = {name: self._grids[name][index].as_py() for name in ("scale", "offset")}
            xyz = source_coordinates(arrays, self._level, i, self._stored.grid_of(described))
            origin, dtype = np.zeros(3), "float64"
        if self._normalize:
            xyz = (xyz - (self._centres[index] - origin)) * self._scales[index]
        item = {
            "id": self._ids[index].as_py(),
            "xyz": xyz.astype(dtype),
            "index": arrays[rows][i].astype(np.int64),
            "count": arrays[counts].item(i),
            "origin": origin.copy(),
            "attributes": {},
        }
        if self._is_labelled:
            item["label"] = arrays["label"].item(i)
        if self._attributes:
            item["attributes"] = {n: arrays[f][i].copy() for n, (f, _) in self._attributes.items()}
            item["has_attribute"] = {n: arrays[p].item(i) for n, (_, p) in self._attributes.items()}
        return item

    @cached_property
    def _blocks(self) -> "_Blocks":
        return _Blocks(self._stored, self._level)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_blocks"}


class _Blocks:
    """A cache of the most recently opened runs of rows."""

    def __init__(self, stored: StoredDataset, level: Level) -> None:
        self._stored, self._level = stored, level
        self._part_rows = stored.manifest.part_rows
        fields = fields_of([level], stored.manifest.columns).values()
        cached_rows = CACHE_BYTES // sum(field.nbytes for field in fields)
        self._rows, self._decodes_ahead = self._part_rows, False
        if not stored.root.is_local:
            self._room = cached_rows // self._rows
        elif stored.manifest.layout.is_mapped:
            self._room = MAPPED_ARRAYS // len(fields)
        else:
            self._decodes_ahead = stored.manifest.clouds <= cached_rows
            if not self._decodes_ahead:  # Most of a whole part would be dropped before its use.
                self._rows = min(self._part_rows, ROW_GROUP)
            self._room = cached_rows // self._rows
        self._open: dict[int, dict[str, np.ndarray]] = {}

    def decode_ahead(self, rows: np.ndarray) -> None:
        """Decode all rows now if they fit, so that forked workers share them in every epoch."""
        if self._decodes_ahead:
            for block in np.unique(rows // self._rows).tolist():
                self.locate(block * self._rows)

    def locate(self, row: int) -> tuple[dict[str, np.ndarray], int]:
        """The arrays that hold a row, and its place in them."""
        block, place = divmod(row, self._rows)
        if (arrays := self._open.get(block)) is None:
            part, start = divmod(row - place, self._part_rows)
            arrays = self._stored.read(part, self._level, slice(start, start + self._rows)).arrays
            if len(self._open) > self._room:
                self._open.pop(next(iter(self._open)), None)
            self._open[block] = arrays
        return arrays, place
