"""Each cloud's confusion counts in the clouds table, and `labels.parquet`, which sums them.

Counts, unlike scores, add up, so the totals are right however the rows came to be there.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pcpipe.config.level import Level
from pcpipe.dataset.schema import offsets_of
from pcpipe.labels import Labelling
from pcpipe.ops.confusion import FIELDS, Confusion

COUNTS = pa.list_(pa.struct(dict.fromkeys(("label", *FIELDS), pa.int64())))
LABELS_SCHEMA = pa.schema(
    {
        "res": pa.string(),
        "label": pa.int64(),
        "name": pa.string(),
        "points": pa.int64(),
        "kept": pa.int64(),
        "iou": pa.float64(),
    }
)


def counts_column(level: Level) -> str:
    """The column that counts a level's own labels, carried to every point, against the truth."""
    return f"label_confusion_{level.key}"


def to_column(confusions: Sequence[Confusion | None]) -> pa.Array:
    """A list of counts by class for each cloud, or null for one without labels."""
    known = (np.column_stack([each.classes, each.counts]) for each in confusions if each)
    counts = np.concatenate([np.empty((0, 1 + len(FIELDS)), np.int64), *known])
    return pa.ListArray.from_arrays(
        pa.array(offsets_of([len(each.classes) if each else 0 for each in confusions]), pa.int32()),
        pa.StructArray.from_arrays(list(counts.T), fields=list(COUNTS.value_type)),
        mask=pa.array([each is None for each in confusions], pa.bool_()),
    )


def from_column(column: pa.ChunkedArray) -> list[Confusion | None]:
    """The reverse of `to_column`."""
    return [total_of(column[i : i + 1]) if own.is_valid else None for i, own in enumerate(column)]


def total_of(column: pa.ChunkedArray) -> Confusion:
    classes, *counts = (each.to_numpy() for each in pc.list_flatten(column).flatten())
    return Confusion.total([Confusion(classes, np.column_stack(counts))])


def labels_table(totals: Mapping[Level, Confusion], labelling: Labelling) -> pa.Table:
    """A row for each level and scored class."""
    rows = [
        {"res": level.key, "name": labelling.name_of(int(row["label"])), **row}
        for level, total in totals.items()
        for row in total.rows()
    ]
    return pa.Table.from_pylist(rows, LABELS_SCHEMA)
