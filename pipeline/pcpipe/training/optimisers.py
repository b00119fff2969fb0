"""The optimisers of a network, and their learning rate."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pcpipe.config import TrainingConfig

WARM_UP_SHARE = 0.02
MOMENTUM = 0.95
# Five steps of this odd polynomial push every singular value to about one (Jordan et al., 2024).
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ADAM_STEP_SIZE = 0.2  # The usual root mean square of Adam's update, so that rates carry over.


def make_optimisers(
    network: nn.Module, config: TrainingConfig, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    """One optimiser or, with Muon, a second for the hidden matrices. Only matrices decay."""

    def is_hidden(parameter: Tensor) -> bool:
        return config.optimiser == "muon" and parameter.ndim == 2 and min(parameter.shape) > 3

    hidden = [p for p in network.parameters() if is_hidden(p)]
    others = [p for p in network.parameters() if not is_hidden(p)]
    groups = [
        {"params": [p for p in others if p.ndim > 1], "weight_decay": config.weight_decay},
        {"params": [p for p in others if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if config.optimiser == "sgd":
        return [torch.optim.SGD(groups, momentum=0.9, fused=True)]
    adam = torch.optim.AdamW(groups, fused=True)
    return [adam, Muon(hidden, config.weight_decay, dtype)] if hidden else [adam]


def learning_rate(config: TrainingConfig, step: int, steps: int) -> float:
    first, last = config.learning_rate, min(config.final_rate, config.learning_rate)
    if config.schedule == "constant":
        return first
    if config.schedule == "step":
        decays = config.epochs * step / steps // config.decay_epochs
        return max(last, first * config.decay**decays)
    warm_up = min(1.0, (step + 1) / (WARM_UP_SHARE * steps))
    return warm_up * (last + (first - last) * (1 + math.cos(math.pi * step / steps)) / 2)


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum, which trains layers without normalisation far sooner than Adam.

    Torch's own always computes in bfloat16, which processors without it emulate very slowly.
    """

    def __init__(self, matrices: list[Any], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_short_side = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            state = self.state[matrix]
            if not state:
                state["momentum"] = torch.zeros_like(matrix)
            state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
            pair = matrix, matrix.grad.lerp(state["momentum"], MOMENTUM)
            is_tall = len(matrix) > matrix.shape[1]
            by_short_side[min(matrix.shape)].append([x.T if is_tall else x for x in pair])
        for pairs in by_short_side.values():
            matrices, updates = zip(*pairs, strict=True)
            for matrix, update in zip(matrices, _orthogonalised(updates, self._dtype), strict=True):
                width = matrix.shape[1]
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update[:, :width], alpha=group["lr"] * ADAM_STEP_SIZE * width**0.5)


def _orthogonalised(wide: Sequence[Tensor], dtype: torch.dtype) -> Tensor:
    """Matrices of equal height, as one batch, since a small product's time is mostly overhead.

    The narrower ones are padded with columns of zeros, which change nothing and stay zero.
    """
    batch = wide[0].new_zeros(len(wide), len(wide[0]), max(x.shape[1] for x in wide), dtype=dtype)
    for padded, matrix in zip(batch, wide, strict=True):
        padded[:, : matrix.shape[1]] = matrix / matrix.norm().clamp(min=1e-7)
    a, b, c = NEWTON_SCHULZ
    for _ in range(5):
        gram = batch @ batch.mT
        batch = batch.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), batch, beta=a)
    return batch
