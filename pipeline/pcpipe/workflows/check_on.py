"""`add-task --check-on`: choosing a few labelled clouds, and saying what a model scores on them."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from pcpipe.cloud import Cloud
from pcpipe.config import ReadOptions
from pcpipe.config.training import SceneConfig
from pcpipe.config.user import ROOM_XYZ, UserConfig
from pcpipe.corpus import Corpus, Piece
from pcpipe.corpus.batches import check_labels, mapped, usable
from pcpipe.errors import UsageError
from pcpipe.labels import IGNORED
from pcpipe.models.card import Card
from pcpipe.models.point_labels import refuse_other_labels
from pcpipe.models.user.code import Built
from pcpipe.models.user.fitting import Case, Fit, Fitting, Order, Way
from pcpipe.models.user.network import UserNetwork
from pcpipe.ops.cpu.filters import voxel_filter
from pcpipe.samplers.base import CloudBatch
from pcpipe.tasks.channels import require_attributes, within_box
from pcpipe.tasks.task import KINDS, Task
from pcpipe.workflows.arguments import PathLike
from pcpipe.workflows.progress import log

OBJECTS, SEGMENTED_OBJECTS, SCENES, WINDOWS = 480, 32, 4, 16
MOST_READ = 2000  # Even a rare class is likely to have several clouds among so many.
WORKING_SCORE = 0.4
GIVEN = "as given"


@dataclass(frozen=True)
class Check:
    """The clouds of a corpus that a model is to be checked on."""

    clouds: list[Cloud]
    corpus: Corpus

    @classmethod
    def open(cls, path: PathLike, options: ReadOptions, config: UserConfig) -> "Check":
        """Test clouds are used only if there are no others, since settings are chosen on them."""
        if not KINDS[config.kind].gives_scores:
            raise UsageError("--check-on scores answers against labels, so not --kind reconstruct")
        corpus = Corpus.open(path, options)
        corpus = corpus.only(*(corpus.splits - {"test"} or corpus.splits))
        if KINDS[config.kind].labels_clouds:
            clouds = _of_each_class(list(_some(corpus, MOST_READ, config.points)))
        elif config.kind == "scene":
            clouds = list(_some(corpus, SCENES))
        else:
            clouds = list(_some(corpus, SEGMENTED_OBJECTS, config.points))
        clouds = clouds or corpus.probe()  # This says why nothing can be read.
        check_labels(clouds, "--check-on" if config.kind == "scene" else None)
        KINDS[config.kind].check_labels(clouds, config, str(path))
        require_attributes(config, clouds)
        return cls(clouds, corpus)

    def run(
        self,
        built: Built,
        config: UserConfig,
        card: Card,
        stated: Collection[str],
        device: torch.device,
    ) -> tuple[UserConfig, list[str], list[str]]:
        """The settings and class names to register, and what was found, in words."""
        orders: Mapping[str, Sequence[Any]]
        if is_classifier := KINDS[config.kind].labels_clouds:
            labelled = [(each, np.array([each.category])) for each in self.clouds if each.category]
            orders = self._orders(card, "classes" in stated)
        else:
            refuse_other_labels(card, self.clouds)
            labelled, orders = list(self._with_point_labels(config)), {GIVEN: card.parts[-1]}
        classes = sorted({each for _, truth in labelled for each in truth.tolist()} - {IGNORED})
        if not classes:
            raise UsageError(f"every label that was read in {self.corpus.reader.root} is ignored")
        numbers = {each: number for number, each in enumerate(classes)}

        def numbered(values: Sequence[object]) -> Order:
            return tuple(numbers.get(each, -1) for each in values)

        def task_for(own: UserConfig) -> Task:
            # A segmenter of scenes is to answer with the positions of its outputs.
            parts = [range(len(card.parts[-1]))] if card.segments_scenes else card.parts
            network = UserNetwork(built, own).to(device)
            return Task(network, own, card.classes, parts)

        cases = [Case(cloud, np.array(numbered(truth.tolist()))) for cloud, truth in labelled]
        log.info("Trying the model's axes, frames and classes on labelled clouds.")
        fitting = Fitting(task_for, cases, {name: numbered(own) for name, own in orders.items()})
        fit = fitting.fit(config, stated)
        is_reordered = is_classifier and fit.chosen.order != GIVEN
        names = list(map(str, orders[fit.chosen.order])) if is_reordered else card.classes
        return fit.chosen.config, names, list(_findings(fit, fitting.usual, classes))

    def _orders(self, card: Card, is_named: bool) -> dict[str, list[str]]:
        """The usual orders of a classifier's classes, with the one that it was given first."""
        own, given = list(self.corpus.reader.classes), card.classes
        if len(own) != len(given):
            return {GIVEN: given, "alphabetical": sorted(given)}
        # As in later use, a model without names takes the corpus's, unless those are numbers too.
        given = given if is_named or set(own) == set(given) else own
        return {GIVEN: given, "the corpus's own": own, "alphabetical": sorted(own)}

    def _with_point_labels(self, config: UserConfig) -> Iterator[tuple[Cloud, np.ndarray]]:
        if not isinstance(config, SceneConfig):
            found = ((cloud, cloud.point_labels(config.part_labels)) for cloud in self.clouds)
            yield from ((cloud, truth) for cloud, truth in found if truth is not None)
            return
        scenes = [_as_seen(cloud, config) for cloud in self.clouds if cloud.classes() is not None]
        scenes = [(scene, truth) for scene, truth in scenes if (truth >= 0).any()]
        random = np.random.default_rng(0)
        for scene, truth in itertools.islice(itertools.cycle(scenes), WINDOWS):
            # Each class is as likely to be at the centre, so that rare ones are met too.
            wanted = random.choice(np.unique(truth[truth >= 0]))
            centre = scene.xyz[random.choice(np.flatnonzero(truth == wanted)), :2]
            distances = np.abs(scene.xyz[:, :2] - centre).max(axis=1)
            rows = np.sort(np.argsort(distances, kind="stable")[: config.points])
            yield scene.take(rows), truth[rows]


def _some(corpus: Corpus, count: int, points: int | None = None) -> Iterator[Cloud]:
    """About `count` usable clouds from all over a corpus, each thinned to `points` at random."""
    random, ends = np.random.default_rng(0), np.cumsum([each.clouds for each in corpus.sources])
    chosen = random.choice(ends[-1], min(count, ends[-1]), replace=False)
    sources = np.searchsorted(ends, chosen, side="right")
    rows = chosen - np.r_[0, ends][sources]
    pieces = (
        Piece(corpus.sources[s], range(r, r + 1))
        for s, r in zip(sources, rows.tolist(), strict=True)
    )
    for cloud in mapped(usable(corpus.reader.read(pieces))):
        if isinstance(cloud, Cloud) and points is None:
            yield cloud
        elif isinstance(cloud, Cloud):
            xyz = CloudBatch.of([cloud]).points[0]
            yield replace(cloud, xyz=xyz).take(np.sort(random.permutation(len(xyz))[:points]))


def _of_each_class(clouds: list[Cloud]) -> list[Cloud]:
    """`OBJECTS` clouds in threes of one class, so that the first few show which go together."""
    by_class = defaultdict(list)
    for cloud in clouds:
        by_class[cloud.category].append(cloud)
    threes = ([own[i : i + 3] for i in range(0, len(own), 3)] for own in by_class.values())
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*threes, fillvalue=[]))
    return list(itertools.islice(itertools.chain.from_iterable(in_turn), OBJECTS))


def _as_seen(cloud: Cloud, config: SceneConfig) -> tuple[Cloud, np.ndarray]:
    """A scene in metres and on the model's grid, and its classes."""
    xyz, truth = CloudBatch.of([cloud]).points_in_metres[0], cloud.classes()
    assert truth is not None
    rows = voxel_filter(xyz, config.grid) if config.grid else np.arange(len(xyz))
    attributes = cloud.attributes | {ROOM_XYZ: within_box(xyz)}
    return replace(cloud, xyz=xyz, attributes=attributes).take(rows), truth[rows]


def _findings(fit: Fit, count: int, classes: list[object]) -> Iterator[str]:
    given, best, chosen, matched = fit
    what = "windows" if given.config.kind == "scene" else "clouds"
    yield f"As given, its mean class accuracy on {count} labelled {what} is {given.score:.1%}."

    def flags(way: Way) -> str:
        changes = []
        if way.config.axes != given.config.axes:
            changes.append(f"--axes={','.join(way.config.axes)}")
        if way.config.normalise != given.config.normalise:
            changes.append(f"--normalise {way.config.normalise}")
        if way.order != given.order:
            changes.append(f"--classes in {way.order} order")
        return " and ".join(changes)

    if flags(chosen):
        yield f"With {flags(chosen)} it is {chosen.score:.1%}, so it was registered that way."
    if matched:
        names = _listed([classes[number] if number >= 0 else "?" for number in matched])
        remedy = f"Check that against its code, and pass --classes {names}"
        if not KINDS[given.config.kind].labels_clouds:
            remedy = f"They seem to stand for {names}; renumber the corpus's labels to match"
            remedy += " with --label-map" if given.config.kind == "scene" else ""
        along = f", with {flags(best)}" if flags(best) else ""
        yield f"Its outputs fit another order of classes, at {best.score:.1%}{along}. {remedy}."
    elif best.score > chosen.score:
        yield f"With {flags(best)} it would be {best.score:.1%}. Your own flags were kept."
    elif not flags(chosen):
        yield "No other axes, normalisation or order of classes is clearly better."
    if best.score < WORKING_SCORE:
        yield "That is low. Check its weights and --channels, and that it learned from such clouds."


def _listed(values: Sequence[object]) -> str:
    return ",".join(map(str, values))
