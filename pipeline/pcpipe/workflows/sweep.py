"""`sweep`: many trainings and their scores, in parallel on Ray, as one table."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import xxhash

from pcpipe.config import METHODS, NETWORKS, Config, ReadOptions
from pcpipe.config.loading import read_file, resolve, validate
from pcpipe.corpus import Corpus
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.evaluation.plan import GAIN
from pcpipe.fs import locate
from pcpipe.models.card import GUIDED_SAMPLERS
from pcpipe.runtime import Runtime, chosen_address
from pcpipe.tracking import Run, Tracker, check_name, find_model
from pcpipe.workflows.arguments import PathLike, find_sampler, lasting_tracker
from pcpipe.workflows.evaluate import evaluate
from pcpipe.workflows.progress import bar
from pcpipe.workflows.train import train_sampler, train_task

Settings = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Sweep(Config):
    networks: dict[str, Settings] = field(default_factory=dict)
    """By label: `net`, perhaps `preset`, and any of its settings."""
    samplers: dict[str, Settings] = field(default_factory=dict)
    """By label: `method`, perhaps `preset`, and any settings. Each is trained for each network."""
    all_networks: Settings = field(default_factory=dict)
    all_samplers: Settings = field(default_factory=dict)
    baselines: tuple[str, ...] = ()
    """Built-in samplers to score beside them."""
    res: tuple[int, ...] = (32,)
    as_trained: bool = False
    """Score each network on clouds drawn down to its own training size."""
    metrics: tuple[str, ...] = ()
    """Those to print. Default: all."""
    seeds: tuple[int, ...] = (0,)
    """Of the samplers or, where there are none, of the networks."""
    quick: Settings = field(default_factory=dict)
    """What `--quick` changes, besides taking the networks' narrow presets."""


@dataclass(frozen=True)
class Trial:
    """Train one model, if `architecture` is given, and score it."""

    network: str
    sampler: str | None
    seed: int
    architecture: str | None = None
    preset: str | None = None
    settings: Settings = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.network}.{self.sampler or 'full'}.{self.seed}"


def load_sweep(file: Path, quick: bool) -> Sweep:
    values = read_file(file)
    sweep = validate(Sweep, values)
    return validate(Sweep, values | sweep.quick) if quick else sweep


def plan_trials(sweep: Sweep, quick: bool, has_task: bool) -> tuple[list[Trial], list[Trial]]:
    """The networks' trials and then the samplers', with all of their settings checked."""
    if not (has_task or sweep.networks):
        raise UsageError("this sweep lists no networks; name one with --task")
    networks = [Trial("task", None, 0)] if has_task else []
    for label, seed in product(
        [] if has_task else sweep.networks, [0] if sweep.samplers else sweep.seeds
    ):
        settings: Settings = sweep.all_networks | sweep.networks[label] | {"seed": seed}
        net, preset = settings.pop("net", label), settings.pop("preset", None)
        preset = f"{net}-narrow" if quick else preset
        resolve(NETWORKS, net, preset, None, settings)
        networks.append(Trial(label, None, seed, net, preset, settings))
    samplers = []
    for network, label, seed in product(networks, sweep.samplers, sweep.seeds):
        settings = sweep.all_samplers | sweep.samplers[label] | {"seed": seed}
        method, preset = settings.pop("method", label), settings.pop("preset", None)
        preset = None if quick else preset
        resolve(METHODS, method, preset, None, settings)
        samplers.append(Trial(network.network, label, seed, method, preset, settings))
    return networks, samplers


Result = dict[str, Any]


@dataclass(frozen=True)
class _Shared:
    name: str
    sweep: Sweep
    data: str
    device: str
    tracking_uri: str
    parent_run: str
    tasks: dict[str, str]
    """The stored model of each network's label."""


@dataclass(frozen=True)
class _SameStore:
    """Trials write their own runs and models, so their workers need the driver's MLflow store."""

    uri: str
    run_id: str

    def __call__(self) -> None:
        tracker, cause = Tracker(self.uri), "it lacks this sweep's run or its files"
        try:
            run = None if tracker.is_empty else Run.find(tracker, self.run_id)
            if run and run.fetch("sweep"):
                return
        except PcpipeError as error:
            cause = str(error)
        raise UsageError(
            f"the driver's MLflow store is out of reach ({cause}); give --tracking-uri the "
            "http://HOST:PORT of an MLflow server that every node reaches"
        )


def sweep(
    file: PathLike,
    data: PathLike,
    task: PathLike | None = None,
    *,
    quick: bool = False,
    device: str = "auto",
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | None = None,
) -> list[dict[str, Any]]:
    """Run a sweep's trials as nested MLflow runs. Calling again finishes those that are missing.

    `task` stands in for the sweep's own networks. The result is `evaluate`'s rows, each with its
    `network` and `seed`.
    """
    spec, name = load_sweep(Path(file), quick), Path(file).stem
    tracker = lasting_tracker(tracking_uri)
    networks, samplers = plan_trials(spec, quick, task is not None)
    for trial in (*networks, *samplers):
        check_name(tracker, f"{name}.{trial.label}", "sampler" if trial.sampler else "task")
    for baseline in set(spec.baselines) - set(GUIDED_SAMPLERS):
        find_sampler(tracker, baseline)
    tasks = {} if task is None else {"task": find_model(tracker, task, "task").name}
    address = chosen_address(address) or "local"
    workers = 1 if address == "inline" else workers  # Threads would share one random generator.
    runtime = Runtime(address, workers, device)
    trials = repr((networks, samplers, spec.baselines, spec.res, spec.as_trained))
    with runtime:
        corpus = Corpus.open(data, ReadOptions(), runtime.cluster)
        params = {
            "quick": quick,
            "task": tasks.get("task"),
            "data_fingerprint": corpus.fingerprint(),
            "trials": xxhash.xxh3_64_hexdigest(trials.encode()),
        }
        run = Run.latest(tracker, "sweep", name)
        if run is None or run.changed_params(params):
            run = Run.start(tracker, "sweep", name, params)
        with run:
            run.keep("sweep", "sweep.json", json.dumps(asdict(spec), indent=2).encode())
            runtime.require(_SameStore(tracker.uri, run.id))
            shared = _Shared(name, spec, str(locate(data)), device, tracker.uri, run.id, tasks)
            results = _run_trials(networks, samplers, shared, run, runtime)
    rows = [row for trial in (*networks, *samplers) for row in results[trial.label]["rows"]]
    for row in rows:
        row.setdefault("reads_labels", False)  # The first release's saved trials lack it.
    return [row for row in rows if row["metric"] in spec.metrics or not spec.metrics]


def _run_trials(
    networks: list[Trial], samplers: list[Trial], shared: _Shared, run: Run, runtime: Runtime
) -> dict[str, Result]:
    """Run the networks' trials first, as the samplers are trained against them."""
    results: dict[str, Result] = {}
    with bar(shared.name, len(networks) + len(samplers), "trials") as progress:
        for trials in (networks, samplers):
            for result in _results(trials, shared, run, runtime):
                results[result["trial"]] = result
                progress.update()
            shared = replace(shared, tasks={t.network: results[t.label]["model"] for t in networks})
    return results


def _results(trials: list[Trial], shared: _Shared, run: Run, runtime: Runtime) -> Iterator[Result]:
    missing = []
    for trial in trials:
        if saved := run.fetch(f"trial.{trial.label}"):
            yield json.loads(saved)
        else:
            missing.append(trial)
    for result in runtime.each(_run_trial, shared, missing, on_device=True):
        label = result["trial"]
        run.keep(f"trial.{label}", f"{label}.json", json.dumps(result).encode())
        yield result


def _run_trial(shared: _Shared, trial: Trial) -> Result:
    tracker = Tracker(shared.tracking_uri, shared.parent_run)
    place: dict[str, Any] = {"device": shared.device, "address": "inline", "tracking_uri": tracker}
    training: dict[str, Any] = place | {
        "preset": trial.preset,
        "settings": trial.settings,
        "resume": True,
    }
    name, task = f"{shared.name}.{trial.label}", shared.tasks.get(trial.network, "")
    if trial.sampler and trial.architecture:
        model = train_sampler(shared.data, task, trial.architecture, name, **training).model
    elif trial.architecture:
        model = task = train_task(shared.data, trial.architecture, name, **training).model
    else:
        model = task
    scored = [model] if trial.sampler else shared.sweep.baselines
    points = (
        find_model(tracker, task, "task").file.card.config().points
        if shared.sweep.as_trained
        else None
    )
    place |= {"points": points, "workers": 1, "report": False}
    rows = evaluate(shared.data, task, scored, shared.sweep.res, **place)
    # A table has FPS beside each sampler, so only a layer inside a network needs its gain.
    rows[:] = [r for r in rows if not r["metric"].endswith(GAIN) or r["placement"] == "inside"]
    if trial.sampler:
        rows[:] = [row | {"sampler": trial.sampler} for row in rows if row["sampler"] == model]
    described = {"network": trial.network, "seed": trial.seed}
    return {"trial": trial.label, "model": model, "rows": [row | described for row in rows]}
