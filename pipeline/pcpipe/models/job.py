"""The models of a job: small to send to a worker, which loads each of them once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import TaskConfig
from pcpipe.errors import InputError
from pcpipe.models.card import Guidance, ModelFile, Use, uses_of
from pcpipe.models.point_labels import refuse_other_labels
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tasks.channels import attribute_count, wanted_attributes
from pcpipe.tasks.scenes import refuse_scenes

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task

SamplerFile = str | ModelFile | Guidance
"""The name of a built-in sampler stands for itself."""


@dataclass(frozen=True)
class JobModels:
    """A job's samplers and task networks. Torch is imported only if one of them needs it."""

    sampler_files: tuple[SamplerFile, ...]
    task_files: tuple[ModelFile, ...]
    """These include the networks that guide a sampler."""
    device: str

    @property
    def needs_torch(self) -> bool:
        return any(not isinstance(file, str) for file in (*self.sampler_files, *self.task_files))

    def load(self) -> "tuple[list[Sampler], list[Task]]":
        if not self.needs_torch:
            return [BUILT_IN[str(name)] for name in self.sampler_files], []
        from pcpipe.models import loading

        samplers = [
            BUILT_IN[file] if isinstance(file, str) else loading.load_sampler(file, self.device)
            for file in self.sampler_files
        ]
        return samplers, [loading.load_task(file, self.device) for file in self.task_files]

    def load_for_shard(self) -> "tuple[list[Sampler], list[Task]]":
        """Load for one thread, whose sums round alike on every machine. Shards run in parallel."""
        if self.needs_torch:
            import torch

            torch.set_num_threads(1)
        return self.load()

    def seen(self, clouds: Sequence[Cloud]) -> np.ndarray:
        """[B] whether any of the models was trained or selected on each finite cloud."""
        files = (*self.sampler_files, *self.task_files)
        return uses_of(clouds, [f.card for f in files if isinstance(f, ModelFile)]) > Use.UNSEEN

    def check_point_labels(self, clouds: Sequence[Cloud], must_score: bool = True) -> None:
        """Raise `UsageError` if a segmenter cannot be scored on a corpus with clouds like these.

        Without `must_score`, scenes that have no class pass: their labels count as unknown.
        """
        for card in (file.card for file in self.task_files if file.card.parts):
            refuse_other_labels(card, clouds)
            if not card.segments_scenes:
                scored = [cloud for cloud in clouds if must_score or cloud.category is not None]
                refuse_scenes(scored, card.task_config().part_labels)

    def readable(self, items: Iterable[Cloud | Reject]) -> Iterable[Cloud | Reject]:
        return with_attributes(items, [file.card.task_config() for file in self.task_files])


def with_attributes(
    items: Iterable[Cloud | Reject], tasks: Iterable[TaskConfig]
) -> Iterable[Cloud | Reject]:
    """Reject the clouds that lack an attribute that one of the task networks reads."""
    configs = [config for config in tasks if attribute_count(config)]

    def checked(item: Cloud | Reject) -> Cloud | Reject:
        if isinstance(item, Cloud):
            try:
                for config in configs:
                    wanted_attributes(config, item.attributes)
            except InputError as error:
                return Reject(item.source, str(error))
        return item

    return map(checked, items) if configs else items
