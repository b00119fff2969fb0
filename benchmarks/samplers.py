"""The cost of every sampler, and of a PCDNet training step beside plain PyTorch. One core.

python benchmarks/samplers.py
"""

from unittest import mock

import numpy as np
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

import pcpipe
from pcdnet import plain_fps, plain_mlp
from pcpipe import models, shapes
from pcpipe.config import METHODS, NETWORKS
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.settings import resolve
from pcpipe.tasks.classification import Classification
from pcpipe.training.examples import Examples
from pcpipe.training.sampler_lesson import SamplerLesson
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
        network = models.new_sampler(
            name, resolve(METHODS, name, None, None, {"res": count})
        ).eval()
        sampler = LearnedSampler(network)
        # The counter does not see inside the fused layers.
        with (
            mock.patch("pcpipe.ops.dense._HAS_ONEDNN", False),
            FlopCounterMode(display=False) as counter,
        ):
            network.generate(torch.from_numpy(CLOUDS[:1]), [count])
        row["Parameters"] = f"{sum(p.numel() for p in network.parameters()):,}"
        row["MFLOP"] = round(counter.get_total_flops() / 1e6)
        row["Tensors, MB"] = peak_megabytes(lambda: pcpipe.sample(CLOUDS[0], count, sampler))
    seconds = cpu_seconds(lambda: [pcpipe.sample(cloud, count, sampler) for cloud in CLOUDS])
    return row | {"ms": 1e3 * seconds / BATCH}


def plain_pointnet(task, points):
    for layer in (*task.stem, *task.encoder):
        points = (
            layer.norm(layer.linear(points).flatten(0, 1)).relu().unflatten(0, points.shape[:2])
        )
    return task.head(points.amax(dim=1))


def plain_loss(network, task, clouds, labels, teacher, count):
    """The same losses, with the teacher's outputs cached as in pcpipe."""
    config = network.config
    seeds = clouds.take_along_dim(plain_fps(clouds, count)[..., None], dim=1)
    seed_feature = plain_mlp(network.seed_encoder, seeds).sum(dim=1) / POINTS
    pooled = torch.cat([seed_feature, plain_mlp(network.cloud_encoder, clouds).mean(dim=1)], dim=1)
    hidden = plain_mlp(network.fusion, torch.cat([seeds, pooled[:, None].expand(-1, count, -1)], 2))
    moves = plain_mlp(network.displacement, hidden, last_relu=False).float()
    distances, rows = torch.cdist(seeds + moves, clouds).topk(config.neighbours, largest=False)
    weights = (-distances.square() / network.projection.loss()).softmax(dim=2)
    sample = (weights[..., None] * clouds[:, None].take_along_dim(rows[..., None], dim=2)).sum(2)
    squared, logits = torch.cdist(sample, clouds).square(), plain_pointnet(task, sample).float()
    strays = squared.amin(dim=2)
    simplification = strays.mean() + strays.amax(dim=1).mean() + count / 64 * squared.amin(1).mean()
    distillation = functional.cross_entropy(logits, teacher.softmax(dim=1))
    return (
        functional.cross_entropy(logits, labels)
        + distillation
        + simplification
        + moves.norm(dim=2).mean()
    )


def training_step(count: int, precision: str, pooled_points: int) -> dict:
    """Forward and backward. Both sides would share the optimiser, so it is left out."""
    config = resolve(METHODS, "pcdnet", None, None, {"res": count, "pooled_points": pooled_points})
    task = models.new_network("pointnet", NETWORKS["pointnet"](), ["class"] * 40, [])
    network, task = models.new_sampler("pcdnet", config), task.eval().requires_grad_(False)
    examples = Examples(CLOUDS, np.zeros(BATCH, int), None, np.arange(BATCH), torch.device("cpu"))
    lesson = SamplerLesson(network, task, Classification(), config, examples, examples)
    batch = examples.batch(np.arange(BATCH))

    def timed(loss) -> float:
        def step():
            with torch.autocast("cpu", torch.bfloat16, precision == "bfloat16"):
                total = loss()
            total.backward()

        return 1e3 * cpu_seconds(step)

    ours = timed(lambda: sum(w * term for w, term in lesson.losses(batch, 0).values()))
    plain = timed(lambda: plain_loss(network, task, *batch.truth[:2], lesson.teachers, count))
    described = {"Keeps": count, "Precision": precision, "pooled_points": pooled_points}
    return described | {"pcpipe, ms": ours, "Plain, ms": plain, "Speed-up": plain / ours}


if __name__ == "__main__":
    torch.set_num_threads(1)
    print_table([cost(name, count) for count in (32, 512) for name in (*METHODS, *BUILT_IN)])
    cases = [
        (count, precision, 128) for precision in ("bfloat16", "float32") for count in (32, 64, 256)
    ]
    print_table([training_step(*case) for case in [*cases, (32, "bfloat16", POINTS)]])
