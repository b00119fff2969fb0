"""Turning a stack of clouds into dataset rows, and into their lines of the clouds table."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pcpipe.corpus.stacks import Stack
from pcpipe.evaluation.scoring import measure_sample, truth_of
from pcpipe.ops.cpu_gather import take_rows
from pcpipe.samplers.base import Sample
from pcpipe.store.coordinates import NO_GRID, from_float32
from pcpipe.store.rows import NO_LABEL, Rows, attribute_field, presence_field
from pcpipe.store.schema import XYZ64, Attribute, merged

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task


def to_rows(
    stack: Stack, resolutions: tuple[int, ...], samples: Sequence[Sample], are_real: bool
) -> Rows:
    clouds = stack.clouds
    first = clouds[0].attributes
    schema = merged(Attribute(name, name, v.dtype.name, v.shape[1:]) for name, v in first.items())
    labels = [NO_LABEL if cloud.label is None else cloud.label for cloud in clouds]
    arrays = {"origin": stack.origins, "label": np.array(labels)}
    arrays |= {presence_field(attribute): np.ones(len(clouds), bool) for attribute in schema}
    chosen = {}
    for size, sample in zip(resolutions, samples, strict=True):
        count = sample.rows.shape[1]
        repeated = slice(None) if count == size else np.arange(size) % count
        rows = chosen[size] = sample.rows[:, repeated]
        arrays[f"r{size}/count"] = np.full(len(clouds), count)
        arrays[f"r{size}/xyz"] = (
            take_rows(stack.local, rows)
            if sample.moved is None
            else sample.moved[:, repeated] / stack.metres
        )
        index = arrays[f"r{size}/index"] = rows.astype(np.int32)
        for i, cloud in enumerate(clouds):
            if cloud.rows is not None:
                index[i] = cloud.rows[rows[i]]
        for attribute in schema:
            values = [c.attributes[attribute.name][r] for c, r in zip(clouds, rows, strict=True)]
            arrays[attribute_field(size, attribute)] = np.array(values)
    if are_real and (exact := _xyz64(stack, chosen, arrays)):
        return Rows(resolutions, (*schema, XYZ64), arrays | exact)
    return Rows(resolutions, schema, arrays)


def _xyz64(
    stack: Stack, chosen: dict[int, np.ndarray], arrays: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """The float64 coordinates of the clouds that `arrays` cannot restore, if there are any."""
    first = stack.clouds[0]
    grid = first.georeference.scale, first.georeference.offset
    if first.xyz.dtype == np.float32 and grid == NO_GRID:
        return {}
    exact, is_needed = {}, np.zeros(len(stack.clouds), bool)
    for size, rows in chosen.items():
        taken = [cloud.xyz.take(own, axis=0) for cloud, own in zip(stack.clouds, rows, strict=True)]
        source = exact[attribute_field(size, XYZ64)] = np.array(taken, np.float64)
        restored = from_float32(arrays[f"r{size}/xyz"], stack.origins[:, None], grid)
        is_needed |= (restored != source).any(axis=(1, 2))
    return exact | {presence_field(XYZ64): is_needed} if is_needed.any() else {}


def describe(
    stack: Stack, resolutions: tuple[int, ...], samples: Sequence[Sample]
) -> dict[str, list[Any]]:
    """The columns of the clouds table, but for the task's scores."""
    clouds, (centres, radii) = stack.clouds, stack.balls
    columns = {
        name: [getattr(cloud, name) for cloud in clouds]
        for name in ("id", "source", "split", "label", "class_name")
    }
    for name in ("crs", "geographic", "z_metres", "header", "scale", "offset"):
        columns[name] = [getattr(clouds[0].georeference, name)] * len(clouds)
    columns["points"] = [stack.points.shape[1]] * len(clouds)
    columns["points_dropped"] = [cloud.dropped for cloud in clouds]
    columns["fingerprint"] = [cloud.content_hash() for cloud in clouds]
    columns["centre"] = (centres / stack.metres + stack.origins).tolist()
    columns["radius"] = radii.tolist()
    for size, sample in zip(resolutions, samples, strict=True):
        columns[f"chamfer_{size}"] = sample.chamfer.tolist()
        columns[f"hausdorff_{size}"] = sample.hausdorff.tolist()
    return columns


def score(
    stack: Stack, resolutions: tuple[int, ...], samples: Sequence[Sample], task: "Task"
) -> dict[str, list[Any]]:
    """The task's columns of the clouds table: null where the right answer is unknown."""
    truth = truth_of(stack, task)
    measured = [task.measure(truth), *(measure_sample(stack, s, task, truth) for s in samples)]
    return {
        f"{name}_{size}": [None if math.isnan(value) else value for value in values.tolist()]
        for size, measures in zip(("full", *resolutions), measured, strict=True)
        for name, values in measures.items()
    }
