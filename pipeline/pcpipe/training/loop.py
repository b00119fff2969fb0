"""The one training loop, for every task network and sampler."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pcpipe.config import TrainingConfig
from pcpipe.errors import PcpipeError
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.examples import Examples
from pcpipe.training.lesson import Lesson

WARM_UP_SHARE = 0.02


class Epoch(NamedTuple):
    number: int
    """Counted from one."""
    metrics: dict[str, float]
    checkpoint: bytes


def train(
    lesson: Lesson, examples: Examples, config: TrainingConfig, checkpoint: Checkpoint
) -> Iterator[Epoch]:
    """Train on from `checkpoint`, updating it. A resumed run ends as an unbroken one does."""
    optimiser = _optimiser(lesson.network, config)
    checkpoint.restore(lesson, optimiser)
    steps = examples.steps(config.batch_size)
    for epoch in range(checkpoint.epoch, config.epochs):
        started = time.perf_counter()
        random = np.random.default_rng([config.seed, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        lesson.network.train()
        totals: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=examples.device))
        for step, batch in enumerate(examples.shuffled(steps, random), start=epoch * steps):
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(config, step, config.epochs * steps)
            with _autocast(config, examples.device):
                terms = lesson.losses(batch, step)
            loss = torch.stack([weight * term for weight, term in terms.values()]).sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            totals["loss/total"] += loss.detach()
            for name, (_, term) in terms.items():
                totals[f"loss/{name}"] += term.detach()

        metrics = {name: float(total) / steps for name, total in totals.items()}
        if not math.isfinite(metrics["loss/total"]):
            raise PcpipeError(f"the loss diverged in epoch {epoch + 1}; lower learning_rate")
        lesson.network.eval()
        with torch.no_grad():
            metrics |= lesson.validate()
        checkpoint.record(lesson, lesson.network, optimiser, metrics["validation/score"])
        metrics["learning_rate"] = optimiser.param_groups[0]["lr"]
        metrics["epoch_seconds"] = time.perf_counter() - started
        yield Epoch(epoch + 1, metrics, checkpoint.to_bytes())


def learning_rate(config: TrainingConfig, step: int, steps: int) -> float:
    if config.schedule == "constant":
        return config.learning_rate
    warm_up = min(1.0, (step + 1) / (WARM_UP_SHARE * steps))
    return config.learning_rate * warm_up * (1 + math.cos(math.pi * step / steps)) / 2


def _optimiser(network: nn.Module, config: TrainingConfig) -> torch.optim.Optimizer:
    groups = [
        {
            "params": [p for p in network.parameters() if (p.ndim > 1) == decays],
            "weight_decay": rate,
        }
        for decays, rate in ((True, config.weight_decay), (False, 0.0))
    ]
    return torch.optim.AdamW(groups, fused=True)


def _autocast(config: TrainingConfig, device: torch.device) -> torch.autocast:
    if config.precision != "auto":
        enabled = config.precision == "bfloat16"
    elif device.type == "cuda":
        enabled = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        enabled = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled)
