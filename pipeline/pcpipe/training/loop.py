"""The one training loop, for every task network and sampler."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pcpipe.config import TrainingConfig
from pcpipe.errors import PcpipeError
from pcpipe.ops.modes import strict_float32
from pcpipe.training.checkpoint import Checkpoint
from pcpipe.training.distributed import WholeBatch
from pcpipe.training.examples import Batch, Batches
from pcpipe.training.modules import TrainingModule
from pcpipe.training.optimisers import learning_rate, make_optimisers


class Epoch(NamedTuple):
    number: int
    """Counted from one."""
    metrics: dict[str, float]
    checkpoint: bytes


def train(
    module: TrainingModule, examples: Batches, config: TrainingConfig, checkpoint: Checkpoint
) -> Iterator[Epoch]:
    """Train on from `checkpoint`, updating it.

    A resumed run ends as an unbroken one does. On a GPU that needs `precision=float32`.
    """
    dtype = _product_dtype(config, examples.device)
    optimisers = make_optimisers(module.network, config, dtype)
    checkpoint.restore(module, optimisers)
    steps = examples.steps(config.batch_size)
    for epoch in range(checkpoint.epoch, config.epochs):
        started = time.perf_counter()
        random = np.random.default_rng([config.seed, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        # Different processors round differently, so the workers' weights would drift apart.
        module.group.broadcast(list(module.network.state_dict().values()))
        module.network.train()
        totals: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=examples.device))
        with _stepping(config, examples.device, dtype):
            for step, batch in enumerate(examples.shuffled(steps, random), start=epoch * steps):
                for name, term in _backpropagate(module, batch, step, dtype).items():
                    totals[f"loss/{name}"] += term
                if config.clip_norm:
                    torch.nn.utils.clip_grad_norm_(module.network.parameters(), config.clip_norm)
                rate = learning_rate(config, step, config.epochs * steps)
                for optimiser in optimisers:
                    for group in optimiser.param_groups:
                        group["lr"] = rate
                    optimiser.step()

        module.group.all_reduce(list(totals.values()))
        metrics = {name: float(total) / steps for name, total in totals.items()}
        if not math.isfinite(metrics["loss/total"]):
            raise PcpipeError(f"the loss diverged in epoch {epoch + 1}; lower learning_rate")
        if _is_validated(epoch, config):
            module.network.eval()
            with torch.no_grad():
                metrics |= module.validate()
        checkpoint.record(module, optimisers, metrics.get("validation/score", math.nan))
        metrics["learning_rate"] = rate
        metrics["epoch_seconds"] = time.perf_counter() - started
        yield Epoch(epoch + 1, metrics, checkpoint.to_bytes())


def _is_validated(epoch: int, config: TrainingConfig) -> bool:
    """Whether another of the `validations` equal parts of the run ends within this epoch."""
    parts = config.validations or config.epochs
    return (epoch + 1) * parts // config.epochs > epoch * parts // config.epochs


@contextmanager
def _stepping(config: TrainingConfig, device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """Keep float32 steps repeatable, and say what to do if the device runs out of memory."""
    try:
        with strict_float32(device) if dtype == torch.float32 else nullcontext():
            yield
    except torch.OutOfMemoryError as error:
        raise PcpipeError(
            f"a batch of {config.batch_size} clouds does not fit in the memory of {device}; lower "
            "batch_size or points with --set, and start again"
        ) from error


def _backpropagate(
    module: TrainingModule, batch: Batch, step: int, dtype: torch.dtype
) -> dict[str, Tensor]:
    """Set the whole batch's gradients, and return this worker's part of each loss."""
    group, network = module.group, module.network
    whole = WholeBatch(group, len(batch.rows)) if group.size > 1 else None
    precision = torch.autocast(batch.rows.device.type, torch.bfloat16, dtype == torch.bfloat16)
    with precision, whole or nullcontext():
        terms = module.losses(batch, step)
    if whole:
        terms = {name: (weight, term * whole.weight) for name, (weight, term) in terms.items()}
    loss = torch.stack([weight * term for weight, term in terms.values()]).sum()
    network.zero_grad()
    loss.backward()
    if whole:
        group.all_reduce([p.grad for p in network.parameters() if p.grad is not None])
    return {"total": loss.detach()} | {name: term.detach() for name, (_, term) in terms.items()}


def _product_dtype(config: TrainingConfig, device: torch.device) -> torch.dtype:
    if config.precision != "auto":
        return getattr(torch, config.precision)
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native else torch.float32
