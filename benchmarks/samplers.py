"""The cost of every sampler, and of a PCDNet training step beside plain PyTorch. One core.

python benchmarks/samplers.py
"""

from unittest import mock

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

import pcpipe
from pcpipe.config import METHODS
from pcpipe.config.loading import resolve
from pcpipe.models import loading
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.synthetic import shapes
from plain import training_steps
from timing import cpu_seconds, print_table

POINTS, BATCH = 1024, 32
CLOUDS = np.stack(
    [shapes.generate("chair", POINTS, np.random.default_rng(n)) for n in range(BATCH)]
)


def peak_megabytes(action) -> float:
    """Of tensors."""
    with torch.profiler.profile(profile_memory=True) as profile:
        action()
    events = (e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]")
    changes = [event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())]
    return np.cumsum([0, *changes]).max() / 1e6


def cost(name: str, count: int) -> dict:
    """Untrained weights, which cost what trained ones do."""
    row, sampler = {"Sampler": name, "Keeps": count}, BUILT_IN.get(name)
    if sampler is None:
        network = loading.new_sampler(
            name, resolve(METHODS, name, None, None, {"res": count})
        ).eval()
        sampler = LearnedSampler(network)
        # The counter does not see inside the fused layers.
        with (
            mock.patch("pcpipe.ops.fused.dense._HAS_ONEDNN", False),
            FlopCounterMode(display=False) as counter,
        ):
            network.generate(torch.from_numpy(CLOUDS[:1]), [count])
        row["Parameters"] = f"{sum(p.numel() for p in network.parameters()):,}"
        row["MFLOP"] = round(counter.get_total_flops() / 1e6)
        row["Tensors, MB"] = peak_megabytes(lambda: pcpipe.sample(CLOUDS[0], count, sampler))
    seconds = cpu_seconds(lambda: [pcpipe.sample(cloud, count, sampler) for cloud in CLOUDS])
    return row | {"ms": 1e3 * seconds / BATCH}


def training_step(count: int, precision: str, pooled_points: int) -> dict:
    config = resolve(METHODS, "pcdnet", None, None, {"res": count, "pooled_points": pooled_points})
    _, *steps = training_steps(config, CLOUDS, precision)
    ours, plain = (1e3 * cpu_seconds(step) for step in steps)
    described = {"Keeps": count, "Precision": precision, "pooled_points": pooled_points}
    return described | {"pcpipe, ms": ours, "Plain, ms": plain, "Speed-up": plain / ours}


if __name__ == "__main__":
    torch.set_num_threads(1)
    names = [name for name in (*METHODS, *BUILT_IN) if name != "importance"]  # It is for scenes.
    print_table([cost(name, count) for count in (32, 512) for name in names])
    cases = [
        (count, precision, 128) for precision in ("bfloat16", "float32") for count in (32, 64, 256)
    ]
    print_table([training_step(*case) for case in [*cases, (32, "bfloat16", POINTS)]])
