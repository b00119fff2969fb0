"""`pcpipe.sample` and `pcpipe.load_sampler`."""

import os
import sys
from typing import TYPE_CHECKING, overload

import numpy as np

from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.run import sample_array

if TYPE_CHECKING:
    from torch import Tensor

    from pcpipe.workflows.arguments import Names

SamplerLike = str | os.PathLike[str] | Sampler


def load_sampler(
    name: str | os.PathLike[str],
    device: str = "cpu",
    tracking_uri: str | None = None,
    *,
    task: "Names" = (),
    effort: float = 1.0,
) -> Sampler:
    """Load a built-in sampler, `NAME`, `NAME:VERSION`, `NAME@ALIAS`, a model URI or a folder.

    `guided` takes the `task` networks to be guided by, and an `effort`.
    """
    if name in BUILT_IN:
        return BUILT_IN[str(name)]
    from pcpipe.models import loading
    from pcpipe.tracking import Tracker
    from pcpipe.workflows.arguments import find_sampler, find_tasks, sampling_config

    tracker, effort = Tracker(tracking_uri), sampling_config(effort=effort).effort
    file = find_sampler(tracker, name, find_tasks(tracker, task), effort).file
    assert not isinstance(file, str)
    return loading.load_sampler(file, device)


@overload
def sample(
    points: np.ndarray, count: int, sampler: SamplerLike = ..., seed: int = ...
) -> np.ndarray: ...
@overload
def sample(
    points: "Tensor", count: int, sampler: SamplerLike = ..., seed: int = ...
) -> "Tensor": ...


def sample(
    points: "np.ndarray | Tensor", count: int, sampler: SamplerLike = "fps", seed: int = 0
) -> "np.ndarray | Tensor":
    """Choose `count` distinct points of a cloud [N, 3], or of each of a batch [B, N, 3].

    Returns their int64 row numbers: an array for an array, and for a tensor a tensor on the same
    device. Non-finite rows are never chosen. The default is exact FPS from the first finite point.
    """
    # A tensor can exist only once its owner has imported torch.
    torch = sys.modules.get("torch")
    if torch is None:
        return _sample_eagerly(points, count, sampler, seed)
    from pcpipe.ops.backends import is_traced, refuse_export

    if not is_traced():
        return _sample_eagerly(points, count, sampler, seed)
    if isinstance(points, torch.Tensor) and isinstance(sampler, str) and sampler in BUILT_IN:
        from pcpipe.samplers.tensors import sample_built_in

        return sample_built_in(points, count, sampler, seed)
    refuse_export("this call of pcpipe.sample", f"pass a tensor, and one of {', '.join(BUILT_IN)}")
    return torch.compiler.disable(_sample_eagerly)(points, count, sampler, seed)


def _sample_eagerly(
    points: "np.ndarray | Tensor", count: int, sampler: SamplerLike, seed: int
) -> "np.ndarray | Tensor":
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(points, torch.Tensor):
        chosen = sampler if isinstance(sampler, Sampler) else load_sampler(sampler)
        return sample_array(np.asarray(points), count, chosen, seed)
    from pcpipe.samplers.tensors import sample_tensor

    chosen = sampler if isinstance(sampler, Sampler) else load_sampler(sampler, str(points.device))
    return sample_tensor(points, count, chosen, seed)
