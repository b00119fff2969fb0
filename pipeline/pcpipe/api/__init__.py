"""`pcpipe.sample` and `pcpipe.load_sampler`."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakValueDictionary

import numpy as np

from pcpipe.ops.public import Array, is_tensor
from pcpipe.samplers.arrays import NO_OPTIONS, Count, Options, Picker, sample_with
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import BUILT_IN

if TYPE_CHECKING:
    from pcpipe.workflows.arguments import Names

SamplerLike = str | os.PathLike[str] | Sampler

LOADED: WeakValueDictionary[str, Sampler] = WeakValueDictionary()
"""Samplers by their `recipe`, for the compiled and exported graphs of this process."""


def load_sampler(
    name: str | os.PathLike[str],
    device: str = "cpu",
    tracking_uri: str | None = None,
    *,
    task: "Names" = (),
    effort: float = 1.0,
) -> Sampler:
    """Load a built-in sampler, `NAME`, `NAME:VERSION`, `NAME@ALIAS`, a model URI or a folder.

    `guided` and `critical` take the `task` networks to choose for, and `guided` an `effort`.
    """
    if name in BUILT_IN:
        return BUILT_IN[str(name)]
    from pcpipe.models import loading
    from pcpipe.tracking import Tracker
    from pcpipe.workflows.arguments import find_sampler, find_tasks, sampling_config

    tracker, effort = Tracker(tracking_uri), sampling_config(effort=effort).effort
    file = find_sampler(tracker, name, find_tasks(tracker, task), effort).file
    assert not isinstance(file, str)
    sampler = loading.load_sampler(file, device)
    arguments = {"name": name, "device": device, "tracking_uri": tracking_uri, "task": task}
    recipe = {
        "arguments": arguments | {"effort": effort},
        "hashes": [model.hash for model in getattr(file, "tasks", [file])],
    }
    sampler.recipe = json.dumps(recipe, default=str)
    LOADED[sampler.recipe] = sampler
    return sampler


def sample(
    points: Array | Sequence[Array],
    count: Count,
    sampler: SamplerLike = "fps",
    seed: int = 0,
    *,
    start: int | Array | Literal["random"] | None = None,
    weights: Array | None = None,
    lengths: Array | None = None,
    offsets: Array | None = None,
    batch: Array | None = None,
    pad: bool = False,
    attributes: Mapping[str, Array] | None = None,
) -> Any:
    """Choose distinct points of a cloud [N, D], of each of a batch [B, N, D], or of a list's.

    Returns their int64 rows: arrays for arrays, and for tensors, tensors on the same device.
    Non-finite rows are never chosen. The default is exact FPS from the first finite point.

    Args:
        count: a number, one for each cloud, a share such as "10%", or a spacing such as "0.25m".
            Where the counts of a batch [B, N, D] differ, its rows are padded with -1.
        start: FPS's first row, one for each cloud, or "random".
        weights: one for each point. FPS picks the largest weight times squared distance.
        lengths: how many rows of each cloud of a padded batch are real.
        offsets: where the clouds packed in `points` [N, D] end, with or without a leading zero.
        batch: the sorted cloud number of each packed point. With this or `offsets`, the result is
            one flat array of rows of `points`.
        pad: repeat the rows of a cloud that has too few points, rather than refuse it.
        attributes: values for each point by name, for a sampler that reads them.
    """
    options = NO_OPTIONS
    is_dense = lengths is None and offsets is None and batch is None
    if not (is_dense and start is None and weights is None and attributes is None) or pad:
        options = Options(start, weights, lengths, offsets, batch, pad, attributes)
    if sys.modules.get("torch") is not None:
        from pcpipe.ops.backends import is_traced

        if is_traced():
            from pcpipe.api.operators import sample_in_graph

            return sample_in_graph(points, count, sampler, seed, options)
    return sample_eagerly(points, count, sampler, seed, options)


def sample_eagerly(
    points: Any, count: Count, sampler: SamplerLike, seed: int, options: Options
) -> Any:
    if isinstance(points, np.ndarray) and isinstance(sampler, str) and sampler in BUILT_IN:
        return sample_with(Picker(BUILT_IN[sampler], seed), np.asarray(points), count, options)
    # A list of points, such as [[0, 0, 0], [1, 1, 1]], is one cloud.
    is_list = isinstance(points, list | tuple) and (not points or np.ndim(points[0]) == 2)
    first = points[0] if is_list and points else points
    if not isinstance(sampler, Sampler):
        sampler = load_sampler(sampler, str(first.device) if is_tensor(first) else "cpu")
    if is_tensor(first):
        from pcpipe.samplers.tensors import sample_tensors

        return sample_tensors(list(points) if is_list else points, count, sampler, seed, options)
    arrays = list(map(np.asarray, points)) if is_list else np.asarray(points)
    return sample_with(Picker(sampler, seed), arrays, count, options)
