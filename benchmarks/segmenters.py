"""What sampling first buys a segmenter of scenes, on one core.

    python benchmarks/segmenters.py [--quick] [CORPUS SEGMENTER [SAMPLER ...]]

With a corpus and a stored segmenter, it labels every point of the `test` split as `predict` does,
from full scenes and from samples, and gives the scene mIoU and the time. Without them, it times a
pass of each preset, untrained, over a generated sweep.
"""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from pcpipe.config import NETWORKS, ReadOptions
from pcpipe.config.loading import resolve, validate
from pcpipe.corpus import Corpus
from pcpipe.models import loading
from pcpipe.models.job import JobModels
from pcpipe.models.prediction import Predictor, Sampling
from pcpipe.ops.confusion import Confusion, confusion
from pcpipe.synthetic import streets
from pcpipe.tasks.task import Task
from pcpipe.tracking import Tracker, find_model
from pcpipe.workflows.arguments import find_sampler
from timing import arguments, cpu_seconds, print_table

LEVELS = ("2%", "5%", "10%", "25%")
GRID = 0.15  # What training fits to a SemanticKITTI sweep.


def levels(corpus: str, segmenter: str, *samplers: str) -> list[dict]:
    tracker = Tracker()
    model = find_model(tracker, segmenter, "task").file
    options = validate(ReadOptions, model.card.read_flags({}))
    clouds = [cloud.usable() for cloud in Corpus.open(corpus, options).only("test").read()]

    def predictor(sampler: str, res: str) -> Predictor:
        models = JobModels((find_sampler(tracker, sampler).file,), (model,), "cpu")
        return Predictor(models, Sampling(res=res), None)

    cases = {("full scene", "100%"): predictor("fps", "100%")}
    cases |= {(name, x): predictor(name, x) for name in samplers or ["density"] for x in LEVELS}
    for each in cases.values():  # This loads the models and kernels.
        each.codes(clouds[0].take(np.arange(0, len(clouds[0].xyz), 16)))
    seconds, counts = dict.fromkeys(cases, 0.0), {case: [] for case in cases}
    for cloud in clouds:  # The cases take turns, so that all meet the same conditions.
        for case, each in cases.items():
            started = time.process_time()
            answers = each.codes(cloud)
            seconds[case] += time.process_time() - started
            counts[case].append(confusion(cloud, answers=answers))
    return [
        {
            "Sampler": sampler,
            "Level": res,
            "mIoU": 100 * Confusion.total(counts[sampler, res]).miou,
            "ms a scene": round(1e3 * spent / len(clouds)),
            "Speed-up": seconds["full scene", "100%"] / spent,
        }
        for (sampler, res), spent in seconds.items()
    ]


def one_pass(preset: str) -> dict:
    xyz = streets.generate(np.random.default_rng(0))[0].astype(np.float32)
    config = replace(resolve(NETWORKS, "scenenet", preset, None, {}), grid=GRID)
    parts = [list(streets.CLASSES)]
    network = loading.new_network("scenenet", config, [], parts).eval()
    segment = partial(Task(network, config, [], parts).segment, xyz, {})
    return {
        "Preset": preset,
        "Parameters": f"{sum(each.numel() for each in network.parameters()):,}",
        f"ms for {len(xyz):,} points": round(1e3 * cpu_seconds(segment, 2)),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    given = arguments(__doc__, "CORPUS SEGMENTER SAMPLER")
    presets = ["scenenet-narrow"] if given.quick else ["scenenet-narrow", "scenenet"]
    print_table(levels(*given.inputs) if given.inputs else [*map(one_pass, presets)])
