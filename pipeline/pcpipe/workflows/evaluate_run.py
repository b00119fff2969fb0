"""Running an evaluation's shards, and first any retraining."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcpipe.errors import UsageError
from pcpipe.evaluation.job import EvaluationJob
from pcpipe.evaluation.plan import Case, Judge, Plan
from pcpipe.model_file import CloudSet
from pcpipe.runtime import Runtime
from pcpipe.shards.memory import peak_bytes
from pcpipe.shards.plan import choose_part_rows, plan_shards
from pcpipe.training.retraining import Recipe, Sampled, collect_shard, retrain
from pcpipe.training.spool import without_test_share
from pcpipe.workflows.evaluate_clouds import Subset
from pcpipe.workflows.progress import bar, report_rejects

# Threads train one network at a time. From this many clouds times epochs, Ray is worth starting.
PARALLEL_FROM = 50_000


@dataclass(frozen=True)
class Runner:
    runtime: Runtime
    points: int | None

    def over_shards(
        self, function: Callable[[EvaluationJob, Any], Any], plan: Plan, clouds: Subset, title: str
    ) -> Iterator[Any]:
        corpus, sizes = clouds.corpus, [case.res or 1 for case in plan.sampled] or [1]
        job = EvaluationJob(corpus.reader, plan, clouds.allowed, self.points)
        rows = choose_part_rows(corpus.sources, sizes, runs_network=True)
        shards = list(enumerate(plan_shards(corpus.sources, rows)))
        memory = peak_bytes(corpus.sources, corpus.reader.options)
        with bar(title, corpus.size, "clouds") as progress:
            for result in self.runtime.map(
                function, job, shards, len(corpus.sources), memory=memory
            ):
                progress.update(result.inputs)
                yield result

    def with_retrained(self, plan: Plan, clouds: Subset, recipe: Recipe) -> Plan:
        """`plan` with one more judge for each sampler and resolution.

        Without splits, they leave a share of the clouds to be scored.
        """
        shards = self.over_shards(collect_shard, plan, clouds, "sample for training")
        collected = sorted(shards, key=lambda shard: shard.number)
        report_rejects([reject for shard in collected for reject in shard.rejects])
        if not any(runs for shard in collected for runs in shard.samples.values()):
            raise UsageError("there are no clouds to retrain on; a dataset needs its train split")
        first = Sampled.joined(
            [run for shard in collected for run in shard.samples[plan.sampled[0]]]
        )
        rows = np.sort(without_test_share(first.uses, first.lots, clouds.corpus.splits == {None}))
        retrained_on = CloudSet.of(first.keys[rows])
        del first

        def samples_of(case: Case) -> Sampled:
            runs = [run for shard in collected for run in shard.samples.pop(case)]
            return Sampled.joined(runs).take(rows)

        items = ((case, samples_of(case)) for case in plan.sampled)
        if len(plan.sampled) > 1 and clouds.corpus.size * recipe.config.epochs >= PARALLEL_FROM:
            self.runtime.prefer_processes()
        files = {}
        with bar("retrain", len(plan.sampled), "networks") as progress:
            for case, file in self.runtime.each(retrain, recipe, items, on_device=True):
                files[case] = file
                progress.update()
        name = f"a fresh {recipe.architecture}"
        fresh = (Judge(name, files[case], "retrain", case) for case in plan.sampled)
        return replace(plan, judges=(*plan.judges, *fresh), retrained_on=retrained_on)
