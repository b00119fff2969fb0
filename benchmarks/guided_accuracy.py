"""Guided and critical samples beside FPS, on a class-balanced part of a test split.

    python benchmarks/guided_accuracy.py DATA --task NET --res 128,256 [--transfer OTHER]

Unlike `evaluate`, it says how many of FPS's points each sampler changed, and scores only changed
samples again. With `--lost N`, it takes N clouds that the network gets right in full and wrong from
FPS, which is where a slow network's search shows its worth.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
import torch

import pcpipe
from pcpipe.models.loading import load_task
from pcpipe.ops.frames import normalise
from pcpipe.tracking import Tracker, find_model
from timing import print_table


def balanced(data, per_class):
    """Clouds of one size, and their classes, which take turns."""
    by_class, random = defaultdict(list), np.random.default_rng(0)
    for cloud in pcpipe.read(data):
        if cloud.split == "test":
            by_class[cloud.label].append(cloud)
    drawn = [random.permutation(by_class[label])[:per_class] for label in sorted(by_class)]
    clouds = [own[i] for i in range(per_class) for own in drawn if i < len(own)]
    return normalise(np.array([c.xyz for c in clouds], "f4")), np.array(
        [c.category for c in clouds]
    )


@torch.no_grad()
def is_right(task, clouds, classes, rows=None):
    samples = clouds if rows is None else np.take_along_axis(clouds, rows[..., None], axis=1)
    answers = [task.network(some).argmax(1) for some in torch.from_numpy(samples).split(4)]
    return np.array(task.classes)[torch.cat(answers)] == classes if len(clouds) else classes == ""


def compare(tasks, samplers, clouds, classes, size):
    fps = pcpipe.sample(clouds, size)
    baselines = {name: is_right(task, clouds, classes, fps) for name, task in tasks.items()}
    scores = {name: 100 * right.mean() for name, right in baselines.items()}
    yield {"Points": size, "Sampler": "fps", "Changed": 0.0, "ms a cloud": ""} | scores
    for label, sampler in samplers.items():
        started = time.process_time()
        rows = pcpipe.sample(clouds, size, sampler)
        cost = 1e3 * (time.process_time() - started) / len(clouds)
        changed = np.mean([len(np.setdiff1d(*pair)) for pair in zip(rows, fps, strict=True)])
        line = {"Points": size, "Sampler": label, "Changed": changed, "ms a cloud": f"{cost:.1f}"}
        differs = (rows != fps).any(axis=1)
        for name, task in tasks.items():
            right = baselines[name].copy()
            right[differs] = is_right(task, clouds[differs], classes[differs], rows[differs])
            gains = 100 * (right.astype(float) - baselines[name])
            error = 1.96 * gains.std() / np.sqrt(len(gains))
            line[name] = f"{100 * right.mean():.1f} ({gains.mean():+.1f} ± {error:.1f})"
        yield line


def main(data, task, transfer, sampler, res, per_class, lost):
    torch.set_num_threads(1)
    names = [task, *filter(None, transfer.split(","))]
    tasks = {name: load_task(find_model(Tracker(), name, "task").file) for name in names}
    samplers = {name: pcpipe.load_sampler(name, task=task) for name in sampler.split(",")}
    clouds, classes = balanced(data, per_class)
    full = is_right(tasks[task], clouds, classes)
    print(f"{task} scores {full.mean():.1%} on {len(clouds):,} full clouds.")
    for size in map(int, res.split(",")):
        chosen = slice(None)
        if lost:
            kept = is_right(tasks[task], clouds, classes, pcpipe.sample(clouds, size))
            chosen = np.flatnonzero(full & ~kept)[:lost]
        print_table(list(compare(tasks, samplers, clouds[chosen], classes[chosen], size)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--task", required=True)
    parser.add_argument("--transfer", default="")
    parser.add_argument("--sampler", default="guided,critical")
    parser.add_argument("--res", default="128,256")
    parser.add_argument("--per-class", type=int, default=10)
    parser.add_argument("--lost", type=int)
    main(**vars(parser.parse_args()))
