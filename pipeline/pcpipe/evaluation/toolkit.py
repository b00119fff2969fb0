"""The models of a job: small to send to a worker, which loads each of them once."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pcpipe.model_file import ModelFile
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import BUILT_IN

if TYPE_CHECKING:
    from pcpipe.tasks.task import Task


@dataclass(frozen=True)
class Toolkit:
    """Torch is imported only if one of the models needs it."""

    sampler_files: tuple[str | ModelFile, ...]
    """The name of a built-in sampler stands for itself."""
    task_file: ModelFile | None
    device: str

    @property
    def needs_torch(self) -> bool:
        return any(isinstance(file, ModelFile) for file in (*self.sampler_files, self.task_file))

    def load(self) -> "tuple[list[Sampler], Task | None]":
        if not self.needs_torch:
            return [BUILT_IN[str(name)] for name in self.sampler_files], None
        from pcpipe import models

        samplers = [
            BUILT_IN[file] if isinstance(file, str) else models.load_sampler(file, self.device)
            for file in self.sampler_files
        ]
        return samplers, models.load_task(self.task_file, self.device) if self.task_file else None

    def load_for_shard(self) -> "tuple[list[Sampler], Task | None]":
        """Shards are the unit of parallel work, and one thread's sums round alike everywhere."""
        if self.needs_torch:
            import torch

            torch.set_num_threads(1)
        return self.load()
