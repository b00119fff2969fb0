"""Train the default sampler, and give its accuracy on the test split and its cost. One core.

python benchmarks/accuracy.py CORPUS [--task MODEL] [--sampler MODEL]

A network or sampler that is not named is trained with default settings, and timed.
"""

import argparse
import time
from itertools import islice

import numpy as np
import torch

import pcpipe
from pcpipe.config import NETWORKS
from pcpipe.config.loading import resolve
from pcpipe.models.loading import new_network
from timing import print_table, race

RESOLUTIONS = (16, 32, 64, 128, 256)
CLOUDS, POINTS, KEPT, CLASSES = 32, 1024, 32, 40


def timed(train, *arguments, **options) -> str:
    started = time.process_time()
    model = train(*arguments, **options).model
    print(f"{model} took {(time.process_time() - started) / 60:.1f} minutes of CPU.\n", flush=True)
    return model


def accuracies(corpus: str, task: str, sampler: str) -> list[dict]:
    table: dict[str, dict] = {}
    for row in pcpipe.evaluate(corpus, task, ["fps", sampler], RESOLUTIONS, report=False):
        if row["metric"] == "accuracy":
            score = f"{100 * row['value']:.1f} ({100 * row['low']:.1f} to {100 * row['high']:.1f})"
            column = "all" if row["sampler"] == "full" else row["res"]
            table.setdefault(row["sampler"], {"Sampler": row["sampler"]})[column] = score
    return list(table.values())


@torch.no_grad()
def costs(corpus: str, name: str) -> list[dict]:
    """Beside the default PointNet on the full clouds, whose weights do not change its speed."""
    random, sampler = np.random.default_rng(0), pcpipe.load_sampler(name)
    clouds = islice(pcpipe.read(corpus), CLOUDS)
    points = np.array([np.resize(random.permutation(c.xyz), (POINTS, 3)) for c in clouds], "f4")
    config = resolve(NETWORKS, "pointnet", None, None, {})
    network = new_network("pointnet", config, [""] * CLASSES, []).eval()
    rows = []
    for batches in (points[None], points[:, None]):
        sampling, passing = race(
            lambda batches=batches: [pcpipe.sample(each, KEPT, sampler) for each in batches],
            lambda batches=batches: [network(torch.from_numpy(each)) for each in batches],
        )
        times = {"Sampler, ms": sampling, "PointNet, ms": passing}
        each = {column: 1e3 * seconds / len(points) for column, seconds in times.items()}
        rows.append({"Clouds a call": batches.shape[1], **each, "Passes": sampling / passing})
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--task")
    parser.add_argument("--sampler")
    given = parser.parse_args()
    torch.set_num_threads(1)
    task = given.task or timed(pcpipe.train_task, given.corpus, name="net")
    sampler = given.sampler or timed(pcpipe.train_sampler, given.corpus, task)
    print_table(accuracies(given.corpus, task, sampler))
    print_table(costs(given.corpus, sampler))
