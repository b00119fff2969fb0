"""What `mlflow.pyfunc.load_model` calls. Stored models name this module, so it must not move."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.models import loading
from pcpipe.models.card import ModelFile
from pcpipe.ops.frames import localise
from pcpipe.samplers.arrays import as_batch, sample_array
from pcpipe.tasks.channels import attribute_names
from pcpipe.tasks.task import Task


class _Model:
    def __init__(self, file: ModelFile) -> None:
        self._file = file

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """For clouds [B, N, 3], a task network's output or a sampler's `params["res"]` rows.

        A segmenter takes each object's class too, as `{"points": clouds, "category": names}`.
        """
        inputs = data if isinstance(data, Mapping) else {"points": data}
        if "points" not in inputs:
            raise UsageError('a dictionary of inputs must have the clouds under "points"')
        points = np.asarray(inputs["points"])
        if self._file.card.role == "sampler":
            return sample_array(points, (params or {})["res"], loading.load_sampler(self._file))
        return _task_output(loading.load_task(self._file, "cpu"), points, inputs.get("category"))


def _task_output(task: Task, points: np.ndarray, category: Any) -> np.ndarray:
    """A user's model that reads attributes takes them as further columns."""
    names = attribute_names(task.config)
    if names and points.shape[-1:] != (3 + len(names),):
        raise UsageError(f"this model takes the columns x, y, z, {', '.join(names)}")
    clouds = as_batch(points[..., :3] if names else points)
    if not (clouds.size and np.isfinite(clouds).all()):
        raise UsageError("a task network takes clouds of finite points; leave out the others")
    columns = points.reshape(*clouds.shape[:2], -1)[..., 3:]
    attributes = [dict(zip(names, own.T, strict=True)) for own in columns]
    categories = _categories(task, category, len(clouds))
    return task.predict(localise(clouds)[0], attributes, categories).numpy()


def _categories(task: Task, category: Any, count: int) -> list[str]:
    """The class of each cloud, from one name for all of them or a name for each."""
    if category is None and not task.reads_category:
        return []
    if category is None and len(task.classes) == 1:
        category = task.classes[0]
    names = [] if category is None else [str(name) for name in np.ravel(category)]
    if len(names) not in (1, count) or not set(names) <= set(task.classes):
        raise UsageError(
            'give the class of each object, as in predict({"points": clouds, "category": names}); '
            f"this model knows {', '.join(task.classes) or 'none'}"
        )
    return names if len(names) == count else names * count


def _load_pyfunc(path: str) -> _Model:
    return _Model(ModelFile.load(Path(path)))
