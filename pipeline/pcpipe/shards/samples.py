"""Turning a stack of clouds into dataset rows, and into their lines of the clouds table."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pcpipe.corpus.stacks import Stack
from pcpipe.evaluation.scoring import measure_sample, truth_of
from pcpipe.ops.cpu_gather import take_rows
from pcpipe.samplers.base import Sample
from pcpipe.store.rows import NO_LABEL, Rows, attribute_field, presence_field
from pcpipe.store.schema import Attribute, merged

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task


def to_rows(stack: Stack, resolutions: tuple[int, ...], samples: Sequence[Sample]) -> Rows:
    clouds = stack.clouds
    first = clouds[0].attributes
    schema = merged(Attribute(name, name, v.dtype.name, v.shape[1:]) for name, v in first.items())
    labels = [NO_LABEL if cloud.label is None else cloud.label for cloud in clouds]
    arrays = {"origin": stack.origins, "label": np.array(labels)}
    arrays |= {presence_field(attribute): np.ones(len(clouds), bool) for attribute in schema}
    for size, sample in zip(resolutions, samples, strict=True):
        count = sample.rows.shape[1]
        repeated = slice(None) if count == size else np.arange(size) % count
        rows = sample.rows[:, repeated]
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
    return Rows(resolutions, schema, arrays)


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
