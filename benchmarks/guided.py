"""Time the guided sampler on one core, beside one pass of its network over the full cloud.

    python benchmarks/guided.py [--quick]

The networks are untrained. That changes the cost only where a search stops early.
"""

import sys
from functools import partial

import numpy as np
import torch

import pcpipe
from pcpipe.config import NETWORKS
from pcpipe.config.loading import resolve
from pcpipe.models import loading
from pcpipe.samplers.guided.sampler import GuidedSampler
from pcpipe.synthetic import shapes
from pcpipe.tasks.task import Task
from timing import cpu_seconds, print_table

CLOUDS = 16
CLASSES = list(map(str, range(40)))
GUIDES = {
    "PointNet 64, 128, 512": ("pointnet", None, {"widths": [64, 128, 512], "head_widths": [256]}),
    "PointNet": ("pointnet", None, {}),
    "Narrow autoencoder": ("ae", "ae-narrow", {}),
    "Narrow PointNeXt": ("pointnext", "pointnext-narrow", {}),
}


def measure(label, size, count):
    name, preset, settings = GUIDES[label]
    config, random = resolve(NETWORKS, name, preset, None, settings), np.random.default_rng(0)
    network = loading.new_network(name, config, CLASSES, []).eval().requires_grad_(False)
    task = Task(network, config, CLASSES, [])
    clouds = np.array([shapes.generate("chair", size, random) for _ in range(CLOUDS)], "f4")
    seconds = cpu_seconds(partial(pcpipe.sample, clouds, count, GuidedSampler([task])), 2)
    return {
        "Guide": label,
        "Input": f"{size:,} → {count:,}",
        "ms a cloud": 1e3 * seconds / CLOUDS,
        "In full-cloud passes": seconds / cpu_seconds(partial(task.predict, clouds), 3),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    first = next(iter(GUIDES))
    sizes = [] if "--quick" in sys.argv else [(1024, 256), (2048, 1024), (100_000, 32)]
    cases = [(label, 1024, 32) for label in GUIDES] + [(first, *pair) for pair in sizes]
    print_table([measure(*case) for case in cases])
