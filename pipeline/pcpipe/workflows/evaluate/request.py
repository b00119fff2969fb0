"""From `evaluate`'s arguments to what is compared, with every check that needs no long work."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pcpipe.cloud import Cloud
from pcpipe.config import DistillConfig
from pcpipe.config.loading import suggest
from pcpipe.corpus import Corpus
from pcpipe.dataset import manifest
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.evaluation.plan import BASELINE, PROTOCOLS, Candidate, Plan, Protocol, Scorer
from pcpipe.fs import locate
from pcpipe.models.card import GUIDED, GUIDED_SAMPLERS, Guidance, ModelFile
from pcpipe.models.job import SamplerFile
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.tracking import Model, Tracker, newest_version
from pcpipe.tracking.registry import NAME
from pcpipe.workflows.arguments import (
    DEFAULT_SAMPLER,
    Named,
    Names,
    PathLike,
    find_pinned,
    find_sampler,
    find_tasks,
    given,
    names_in,
    sampling_config,
)
from pcpipe.workflows.progress import log

RESOLUTIONS = (32, 64, 128, 256)
SCENE_LEVELS = ("1%", "2%", "5%", "10%")
# These decide which clouds and rows there are, so a corpus must be read as its datasets' was.
_READING = (
    "mesh_points",
    "seed",
    "columns",
    "organised",
    "vertices",
    "tile",
    "overlap",
    "min_points",
    "drop",
)
_LABELLING = ("labels", "label_map", "ignore")


@dataclass(frozen=True)
class Comparison:
    """The networks, samplers and datasets that the arguments name."""

    guides: list[Model]
    """The networks of `--task`."""
    others: list[Model]
    samplers: dict[str, Named | StoredDataset]
    config: DistillConfig
    is_alone: bool
    """Whether a dataset is scored as it is, without its corpus."""
    makers: dict[str, tuple[ModelFile, ...]]
    """The models that sampled each dataset, where they can still be found."""
    has_default_levels: bool
    original: StoredDataset | None
    """The data itself, if it is a dataset."""

    @classmethod
    def find(
        cls,
        tracker: Tracker,
        data: PathLike,
        task: Names,
        transfer: Names,
        sampler: Names | None,
        **settings: Any,
    ) -> "Comparison":
        guides, others = find_tasks(tracker, task), find_tasks(tracker, transfer)
        if others and not guides:
            raise UsageError("--transfer names other networks than those of --task, so give both")
        for_scenes = not guides or guides[0].file.card.segments_scenes
        original = _dataset_at(data)
        alone = original if sampler is None else None
        names = [data] if alone else _sampler_names(sampler, tracker, for_scenes)
        datasets = {data: alone} if alone else _datasets_among(names, tracker)
        usual: dict[str, Any] = {"res": SCENE_LEVELS if for_scenes else RESOLUTIONS}
        if datasets:
            made = next(iter(datasets.values())).manifest.settings
            usual = {name: getattr(made, name) for name in ("res", "max_points", *_LABELLING)}
        asked = given(**settings)
        config = sampling_config(
            **usual | (guides[0].file.card.read_flags(asked) if guides else asked)
        )
        config = config if alone else _read_as(config, datasets.values(), asked)
        samplers = {
            str(name): datasets.get(name) or find_sampler(tracker, name, guides, config.effort)
            for name in names
        }
        networks = [model.file for model in (*guides, *others)]
        makers = {
            str(name): tuple(_makers(tracker, each, networks)) for name, each in datasets.items()
        }
        has_default_levels = "res" not in asked and not datasets
        return cls(
            guides,
            others,
            samplers,
            config,
            alone is not None,
            makers,
            has_default_levels,
            original,
        )

    def for_corpus(self, clouds: Sequence[Cloud]) -> "Comparison":
        """Only a corpus's clouds show whether a user's segmenter is one of scenes."""
        guides, others = (
            [model._replace(file=model.file.for_corpus(clouds)) for model in models]
            for models in (self.guides, self.others)
        )
        samplers, config = dict(self.samplers), self.config
        for name, found in samplers.items():
            if isinstance(found, Named) and isinstance(found.file, Guidance):
                guidance = replace(found.file, tasks=tuple(guide.file for guide in guides))
                samplers[name] = found._replace(file=guidance)
        if self.has_default_levels and any(guide.file.card.segments_scenes for guide in guides):
            config = replace(config, res=SCENE_LEVELS)
        return replace(self, guides=guides, others=others, samplers=samplers, config=config)

    def leaks(self, retrains: bool) -> Iterator[str]:
        """Each way in which a network would be given points that were chosen by their answers.

        A segmenter learns nothing from its own answers, so it may be scored on what it guided.
        """
        data = [self.original] if self.original and not self.is_alone else []
        for found in (*data, *self.samplers.values()):
            if isinstance(found, StoredDataset):
                name, guides = str(found.root), found.manifest.sampler.networks
                reveals = found.manifest.reveals_labels
            else:
                name, guides = f"the sampler {found.name}", found.made_for
                tasks = found.file.tasks if isinstance(found.file, Guidance) else ()
                reveals = _reads_labels(found.file) or any(t.card.segments_scenes for t in tasks)
            misled = [m.name for m in (*self.guides, *self.others) if m.file.identity not in guides]
            if reveals and (misled or retrains):
                network = misled[0] if misled else "a retrained network"
                yield f"the points of {name} give the answers away, which flatters {network}"

    @property
    def has_datasets(self) -> bool:
        return any(isinstance(each, StoredDataset) for each in self.samplers.values())

    @property
    def needs_torch(self) -> bool:
        named = (each.file for each in self.samplers.values() if isinstance(each, Named))
        return bool(self.guides) or any(not isinstance(file, str) for file in named)

    @property
    def uses_labels(self) -> bool:
        """Whether point labels decide a score or a sample, or the user says how to read them."""
        if not self.guides or any(m.file.card.parts for m in (*self.guides, *self.others)):
            return True
        named = (each.file for each in self.samplers.values() if isinstance(each, Named))
        settings = self.config.labels, self.config.label_map, self.config.drop
        return any(settings) or any(map(_reads_labels, named))

    @property
    def classifies(self) -> bool:
        if not self.guides:
            return False
        from pcpipe.tasks.task import KINDS  # This imports torch.

        return KINDS[self.guides[0].file.card.task_config().kind].labels_clouds

    def plan(self, corpus: Corpus, device: str) -> Plan:
        """Every sampler is compared with FPS, asked for or not."""
        candidates = [self._candidate(name, found) for name, found in self.samplers.items()]
        has_samples = any(candidate.levels for candidate in candidates)
        if has_samples and BASELINE not in self.samplers and not self.is_alone:
            candidates.append(Candidate(BASELINE, BASELINE, self.config.levels))
        scorers = tuple(self._scorers(corpus))
        return Plan(tuple(candidates), scorers, device, max_points=self.config.max_points)

    def _candidate(self, name: str, found: Named | StoredDataset) -> Candidate:
        levels = tuple(self.config.levels)
        if isinstance(found, StoredDataset):
            levels = tuple(map(found.level, levels))  # This refuses any that the dataset lacks.
            pin = found.manifest.sampler
            return Candidate(
                name,
                found.root,
                levels,
                pin.networks,
                pin.name == GUIDED,
                self.makers[name],
                _reads_labels(pin.name),
            )
        is_layer = isinstance(found.file, ModelFile) and found.file.card.is_layer
        is_inside = is_layer and any(guide.file.card.has_levels for guide in self.guides[:1])
        levels = () if is_inside else levels
        is_guided, reads_labels = found.name == GUIDED, _reads_labels(found.file)
        return Candidate(name, found.file, levels, found.made_for, is_guided, (), reads_labels)

    def _scorers(self, corpus: Corpus) -> Iterator[Scorer]:
        if not self.guides:
            return
        first, seen = self.guides[0], set()
        kind = first.file.card.task_config().kind
        for number, (name, file, _) in enumerate([*self.guides, *self.others]):
            if file.hash in seen:
                raise UsageError(f"{name} is given twice; --transfer takes other networks")
            if (own := file.card.task_config().kind) != kind:
                raise UsageError(
                    f"{name} is made to {own}, and {first.name} to {kind}; evaluate them apart"
                )
            seen.add(file.hash)
            protocol: Protocol = "frozen" if number < len(self.guides) else "transfer"
            yield Scorer(name, file.for_classes(corpus.reader.classes), protocol)


def _reads_labels(sampler: SamplerFile) -> bool:
    return isinstance(sampler, str) and sampler in BUILT_IN and BUILT_IN[sampler].needs_labels


def chosen_protocols(protocol: Names | None, has_others: bool) -> list[str]:
    """`frozen` is always among them: its full cloud is what the others are compared with."""
    names = [str(name) for name in names_in(protocol or ())]
    for name in names:
        if name not in PROTOCOLS:
            raise UsageError(f"there is no protocol {name!r}; {suggest(name, PROTOCOLS)}")
    if "transfer" in names and not has_others:
        raise UsageError("name the other networks to score with: --transfer NAME[,NAME...]")
    return [p for p in PROTOCOLS if p in (*names, "frozen") or (p == "transfer" and has_others)]


def _sampler_names(sampler: Names | None, tracker: Tracker, for_scenes: bool) -> list[PathLike]:
    if sampler is None:
        trained = [DEFAULT_SAMPLER] if newest_version(tracker, DEFAULT_SAMPLER) else []
        return ["random", BASELINE, *(["density"] if for_scenes else []), *trained]
    return [name for name in dict.fromkeys(names_in(sampler)) if name != "full"]


def _datasets_among(names: Sequence[PathLike], tracker: Tracker) -> dict[PathLike, StoredDataset]:
    """A sampler's name wins over a folder's, as `--out fps` is likely. `fps/` is the folder."""

    def is_sampler(name: PathLike) -> bool:
        if not (isinstance(name, str) and re.fullmatch(NAME, name)):
            return False
        return name in (*BUILT_IN, *GUIDED_SAMPLERS) or newest_version(tracker, name) is not None

    return {name: found for name in names if not is_sampler(name) and (found := _dataset_at(name))}


def _makers(
    tracker: Tracker, dataset: StoredDataset, networks: Sequence[ModelFile]
) -> Iterator[ModelFile]:
    """The trained sampler that made a dataset, or those of its guides that are not at hand."""
    is_guided = dataset.manifest.sampler.name in GUIDED_SAMPLERS
    pin = dataset.manifest.task if is_guided else dataset.manifest.sampler
    if pin is None or pin.hash is None:
        return
    hashes = pin.hash.split(",")
    for name, digest in zip(pin.name.split(",", len(hashes) - 1), hashes, strict=True):
        if any(network.hash == digest for network in networks):
            continue
        if file := find_pinned(tracker, name, digest, "task" if is_guided else "sampler"):
            yield file
        else:
            log.warning(
                f"{dataset.root} was sampled with {name}, which is not in this store, so any "
                "clouds that only it was trained on cannot be left out."
            )


def _dataset_at(name: PathLike) -> StoredDataset | None:
    is_model_uri = str(name).startswith(("models:", "runs:", "mlflow-artifacts:"))
    if not is_model_uri and manifest.is_manifest(locate(name) / manifest.FILE):
        return StoredDataset(locate(name))
    return None


def _read_as(
    config: DistillConfig, datasets: Iterable[StoredDataset], asked: Container[str]
) -> DistillConfig:
    """The corpus must be read as it was for the datasets, or their rows would be other points."""
    ways = {tuple(getattr(each.manifest.settings, name) for name in _READING) for each in datasets}
    if len(ways) > 1:
        raise UsageError(f"the datasets differ in {', '.join(_READING)}; score them one at a time")
    stored = dict(zip(_READING, ways.pop(), strict=True)) if ways else {}
    for name in ("tile", "overlap", "min_points", "drop"):
        if name in asked and name in stored and getattr(config, name) != stored[name]:
            flag = "--" + name.replace("_", "-")
            raise UsageError(f"the dataset was made with another {flag}; leave {flag} out")
    return replace(config, **stored)
