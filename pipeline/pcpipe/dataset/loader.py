"""`open_dataset`: one resolution of a dataset, for a `DataLoader`."""

import bisect
import os
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from pcpipe.cloud import Georeference
from pcpipe.config.level import Level
from pcpipe.dataset.parcels import for_sending
from pcpipe.dataset.schema import (
    SOFT_LABEL,
    Rows,
    attribute_field,
    fields_of,
    level_field,
    point_fields,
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
    res: int | str | None = None,
    split: str | None = None,
    normalize: bool = False,
    exact: bool = False,
) -> "Dataset":
    """Open a finished dataset at one resolution, by default its last: the largest of its kind.

    `normalize` centres and scales each sample by the ball of its full cloud. With `exact`, `xyz`
    is float64 and holds the source's own coordinates, so `origin` is zero.
    """
    return Dataset(StoredDataset(locate(path)), res, split, normalize, exact)


class Dataset:
    """A map-style dataset. An item is a dict of numpy values.

    At a count, items collate as they are. At a share or spacing, `collate` batches them.
    """

    def __init__(
        self,
        stored: StoredDataset,
        res: int | str | None,
        split: str | None,
        normalize: bool,
        exact: bool,
    ) -> None:
        self._level = level = stored.level(res)
        self.res, self._is_padded = level.value, level.is_count
        self.classes, self.soft_classes = stored.manifest.classes, stored.manifest.soft_classes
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
        block, i = self._blocks.locate(self._rows.item(index))
        arrays, own = block.arrays, i if self._is_padded else block.points_of(self._level, i)
        points, rows, counts = self._fields
        xyz, origin = arrays[points][own], arrays["origin"][i]
        dtype = "float32"
        if self._grids is not None:
            described = {name: self._grids[name][index].as_py() for name in ("scale", "offset")}
            xyz = source_coordinates(block, i, own, self._stored.grid_of(described))
            origin, dtype = np.zeros(3), "float64"
        if self._normalize:
            xyz = (xyz - (self._centres[index] - origin)) * self._scales[index]
        item = {
            "id": self._ids[index].as_py(),
            "xyz": xyz.astype(dtype),
            "index": arrays[rows][own].astype(np.int64),
            "count": arrays[counts].item(i),
            "origin": origin.copy(),
            "attributes": {},
        }
        if self._is_labelled:
            item["label"] = arrays["label"].item(i)
        if self.soft_classes:
            item[SOFT_LABEL] = arrays[SOFT_LABEL][i].copy()
        if self._attributes:
            item["attributes"] = {
                n: arrays[f][own].copy() for n, (f, _) in self._attributes.items()
            }
            item["has_attribute"] = {n: arrays[p].item(i) for n, (_, p) in self._attributes.items()}
        return for_sending(item)

    @cached_property
    def _blocks(self) -> "_Blocks":
        return _Blocks(self._stored, self._level)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_blocks"}


def collate(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Batch items of any size as Pointcept and PyG do, for a `DataLoader`'s `collate_fn`.

    `xyz`, `index` and each attribute become flat tensors, without padding. `offset` [B] is where
    each cloud ends, and `batch` [N] is each point's cloud. Other arrays with a value for each
    point, such as a subclass may add, are joined likewise, and the rest is stacked.
    """
    import torch
    from torch.utils.data import default_collate

    lengths = [len(item["xyz"]) for item in items]
    counts = [min(int(item.get("count", n)), n) for item, n in zip(items, lengths, strict=True)]

    def gather(values: list[Any], is_per_cloud: bool = False) -> Any:
        if isinstance(values[0], Mapping):
            return {name: gather([each[name] for each in values]) for name in values[0]}
        shapes = [getattr(each, "shape", ())[:1] for each in values]
        if is_per_cloud or shapes != [(length,) for length in lengths]:
            return default_collate(values)
        return torch.cat([torch.as_tensor(v[:n]) for v, n in zip(values, counts, strict=True)])

    per_cloud = "origin", SOFT_LABEL  # Their lengths may happen to be the clouds'.
    batch = {name: gather([item[name] for item in items], name in per_cloud) for name in items[0]}
    sizes = torch.tensor(counts)
    return for_sending(batch | {"offset": sizes.cumsum(0), "batch": torch.repeat_interleave(sizes)})


class _Blocks:
    """A cache of the most recently opened runs of rows."""

    def __init__(self, stored: StoredDataset, level: Level) -> None:
        self._stored, self._level = stored, level
        columns, offsets = stored.manifest.columns, stored.offsets.get(level.key)
        fields = fields_of([level], columns) if offsets is None else point_fields(level, columns)
        rows = stored.manifest.clouds if offsets is None else int(offsets[-1])
        self._is_mapped = stored.root.is_local and stored.layout(level).is_mapped
        is_decoded = stored.root.is_local and not self._is_mapped
        fits = sum(field.nbytes for field in fields.values()) * rows <= CACHE_BYTES
        self._decodes_ahead = is_decoded and fits
        # Where not all fit, most of a whole part would be dropped before its use.
        small = not fits and (is_decoded or (self._is_mapped and stored.has_gaps(level)))
        self._starts = [*(run.start for run in stored.blocks(level, small)), stored.manifest.clouds]
        self._open: dict[int, Rows] = {}
        self._held, self._lock = 0, threading.Lock()

    def _cost(self, block: Rows) -> int:
        """Its bytes in memory. A mapped array, which is read-only, uses up a map instead."""
        return sum(
            array.nbytes
            if array.flags.writeable or not self._is_mapped
            else max(1, CACHE_BYTES // MAPPED_ARRAYS)
            for array in block.arrays.values()
        )

    def decode_ahead(self, rows: np.ndarray) -> None:
        """Decode all rows now if they fit, so that forked workers share them in every epoch."""
        if self._decodes_ahead:
            for number in np.unique(np.searchsorted(self._starts, rows, "right") - 1).tolist():
                self.locate(self._starts[number])

    def locate(self, row: int) -> tuple[Rows, int]:
        """The run that holds a row, and its place there."""
        number = bisect.bisect(self._starts, row) - 1
        if (block := self._open.get(number)) is None:
            block = self._stored.rows(self._level, range(*self._starts[number : number + 2]))
            with self._lock:
                self._held += 0 if number in self._open else self._cost(block)
                self._open[number] = block
                while self._held > CACHE_BYTES and len(self._open) > 1:
                    self._held -= self._cost(self._open.pop(next(iter(self._open))))
        return block, row - self._starts[number]
