"""Everything needed to go on training, as one safetensors file."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import safetensors.torch
import torch
from torch import Tensor
from torch.optim import Optimizer

from pcpipe.training.modules import TrainingModule

MODULE_SECTION = "lesson"  # Stored checkpoints have this name for it.


@dataclass
class Checkpoint:
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = math.nan
    best: dict[str, Tensor] = field(default_factory=dict)
    """The network's weights after its best epoch."""
    module: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, Tensor] = field(default_factory=dict)

    def record(self, module: TrainingModule, optimisers: list[Optimizer], score: float) -> None:
        """Take the state at the end of an epoch. Of equal scores, the longer-trained one wins."""
        self.epoch += 1
        self.module = _snapshot(module.state_dict())
        self.optimiser = _snapshot(
            {
                f"{number}/{parameter}/{name}": tensor
                for number, optimiser in enumerate(optimisers)
                for parameter, state in optimiser.state_dict()["state"].items()
                for name, tensor in state.items()
            }
        )
        sign = 1 if module.metric.is_score else -1
        if math.isnan(self.best_score) or sign * score >= sign * self.best_score:
            self.best_epoch, self.best_score = self.epoch, score
            self.best = _snapshot(module.network.state_dict())

    def restore(self, module: TrainingModule, optimisers: list[Optimizer]) -> None:
        if not self.epoch:
            return
        module.load_state_dict(self.module)
        for number, optimiser in enumerate(optimisers):
            states = _nested(_nested(self.optimiser)[str(number)])
            by_parameter = {int(parameter): state for parameter, state in states.items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": by_parameter})

    def to_bytes(self) -> bytes:
        progress = [self.epoch, self.best_epoch, self.best_score]
        sections = {
            "progress": {"": torch.tensor(progress, dtype=torch.float64)},
            "best": self.best,
            MODULE_SECTION: self.module,
            "optimiser": self.optimiser,
        }
        flat = {f"{name}/{k}": v for name, part in sections.items() for k, v in part.items()}
        return safetensors.torch.save(flat)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Checkpoint":
        sections = _nested(safetensors.torch.load(data))
        epoch, best_epoch, best_score = sections.pop("progress")[""].tolist()
        states = sections["best"], sections[MODULE_SECTION], sections["optimiser"]
        return cls(int(epoch), int(best_epoch), best_score, *states)


def _snapshot(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().to("cpu", copy=True) for name, tensor in tensors.items()}


def _nested(flat: dict[str, Tensor]) -> dict[str, dict[str, Tensor]]:
    sections: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for path, tensor in flat.items():
        section, _, name = path.partition("/")
        sections[section][name] = tensor
    return sections
