"""What `mlflow.pyfunc.load_model` calls. Stored models name this module, so it must not move."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.config.training import SceneConfig
from pcpipe.errors import UsageError
from pcpipe.models import loading
from pcpipe.models.card import ModelFile
from pcpipe.models.job import JobModels
from pcpipe.models.prediction import Predictor, Sampling
from pcpipe.ops.frames import localise
from pcpipe.samplers.arrays import as_batch, sample_array
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tasks.channels import attribute_names
from pcpipe.tasks.task import Task


class _Model:
    def __init__(self, file: ModelFile) -> None:
        self._file = file

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        """For clouds [B, N, 3], a task network's output or a sampler's `params["res"]` rows.

        A segmenter takes each object's class too, as `{"points": clouds, "category": names}`.
        A segmenter of scenes takes raw points in metres, and gives the label code of each.
        """
        inputs = data if isinstance(data, Mapping) else {"points": data}
        if "points" not in inputs:
            raise UsageError('a dictionary of inputs must have the clouds under "points"')
        points = np.asarray(inputs["points"])
        if self._file.card.role == "sampler":
            return sample_array(points, (params or {})["res"], loading.load_sampler(self._file))
        if self._file.card.segments_scenes:
            return _scene_codes(self._file, points, inputs)
        return _task_output(loading.load_task(self._file, "cpu"), points, inputs.get("category"))


def _scene_codes(file: ModelFile, points: np.ndarray, named: Mapping[str, Any]) -> np.ndarray:
    """What it and its sampler read comes as further columns, or by name beside the points."""
    names = attribute_names(file.card.task_config())
    if file.sampler:
        reader = SceneConfig(channels=tuple(file.sampler.card.settings.get("channels", ())))
        names += [name for name in attribute_names(reader) if name not in names]
    if points.shape[-1:] == (3,) and all(name in named for name in names):
        points = np.concatenate([points, *(np.asarray(named[n])[..., None] for n in names)], -1)
    if points.shape[-1:] != (3 + len(names),):
        raise UsageError(f"this model takes the columns {', '.join(['x', 'y', 'z', *names])}")
    sampling = Sampling.of(file.card)
    if not file.sampler and sampling.sampler not in BUILT_IN:
        raise UsageError(f"this model needs the sampler {sampling.sampler}; use pcpipe.predict")
    models = JobModels((file.sampler or sampling.sampler,), (file,), "cpu")
    predictor = Predictor(models, sampling, file.card.label_map)
    points = points if points.dtype == np.float32 else points.astype(np.float64)
    scenes = as_batch(points[..., :3])
    columns = points.reshape(*scenes.shape[:2], 3 + len(names))[..., 3:]
    codes = [
        predictor.codes(Cloud(xyz, dict(zip(names, own.T, strict=True))))
        for xyz, own in zip(scenes, columns, strict=True)
    ]
    return np.reshape(codes, points.shape[:-1])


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
