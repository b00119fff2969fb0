"""A stored task network or sampler: a card in JSON and weights in safetensors.

Neither is code. Only a user's own model has any: the files that they named.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pcpipe.cloud import UNKNOWN_CONTENT, Cloud, id_fraction
from pcpipe.config import METHODS, NETWORKS, SamplerConfig, TaskConfig
from pcpipe.config.training import SceneConfig
from pcpipe.config.user import USER_MODELS, has_fps_layers
from pcpipe.errors import UsageError
from pcpipe.labels import LabelClass, LabelMap
from pcpipe.tasks.scenes import are_scenes

CARD = "pcpipe-model.json"
WEIGHTS = "weights.safetensors"
CODE = "code.zip"
SAMPLER = "sampler"
FORMAT_VERSION = 2
GUIDED, CRITICAL = "guided", "critical"
GUIDED_SAMPLERS = (GUIDED, CRITICAL)
"""The samplers that task networks guide."""

_KEY_BYTES = 6  # Among a million clouds, another is mistaken for one of them 4 times in a billion.

Role = Literal["task", "sampler"]


class Use(IntEnum):
    """What a cloud did for a model. The higher, the more a score on that cloud flatters it."""

    UNSEEN = 0
    SELECTED = 1
    """It helped to choose the best epoch."""
    TRAINED = 2


def cloud_keys(clouds: Iterable[Cloud]) -> np.ndarray:
    """[B, 2] short hashes of each finite cloud's content and of its id."""
    return _keys((cloud.content_hash(), cloud.id) for cloud in clouds)


def scan_keys(clouds: Iterable[Cloud]) -> np.ndarray:
    """[B, 2] keys that know a tile by its file's path, as its content changes with the tiling."""
    return _keys((UNKNOWN_CONTENT, cloud.source) for cloud in clouds)


def _keys(described: Iterable[tuple[int, str]]) -> np.ndarray:
    hashes = []
    for content, name in described:
        digest = hashlib.sha256(name.encode(errors="surrogateescape")).digest()
        hashes.append((content, int.from_bytes(digest[:8])))
    return np.array(hashes, np.uint64).reshape(-1, 2) % np.uint64(256**_KEY_BYTES)


@dataclass(frozen=True, repr=False)
class CloudSet:
    """Clouds, as sorted `cloud_keys` in base64. Ids count only where a content is unknown."""

    contents: str
    ids: str
    ids_without_content: str

    @classmethod
    def of(cls, keys: np.ndarray) -> "CloudSet":
        contents, ids = keys.T
        is_known = contents != UNKNOWN_CONTENT
        return cls(*map(_pack, (contents[is_known], ids[is_known], ids[~is_known])))

    def __or__(self, other: "CloudSet") -> "CloudSet":
        pairs = zip(self._keys, other._keys, strict=True)
        return CloudSet(*(_pack(np.concatenate(pair)) for pair in pairs))

    def holds(self, keys: np.ndarray) -> np.ndarray:
        """[B] whether each of these `cloud_keys` is in the set."""
        (contents, ids), (own_contents, own_ids, ids_without_content) = keys.T, self._keys
        is_known = contents != UNKNOWN_CONTENT
        matches = np.where(is_known, _among(contents, own_contents), _among(ids, own_ids))
        return matches | _among(ids, ids_without_content)

    @cached_property
    def _keys(self) -> list[np.ndarray]:
        return [_unpack(text) for text in (self.contents, self.ids, self.ids_without_content)]


def _pack(keys: np.ndarray) -> str:
    digits = np.unique(keys).astype("<u8").view(np.uint8).reshape(-1, 8)
    return base64.b64encode(digits[:, :_KEY_BYTES].tobytes()).decode()


def _unpack(text: str) -> np.ndarray:
    digits = np.frombuffer(base64.b64decode(text), np.uint8).reshape(-1, _KEY_BYTES)
    return np.pad(digits, ((0, 0), (0, 8 - _KEY_BYTES))).view("<u8")[:, 0]


def _among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return ordered.searchsorted(keys, "right") > ordered.searchsorted(keys)


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """What a model learned from."""

    fingerprint: str
    kind: str
    """`objects` or `scans`."""
    trained: CloudSet | None = None
    selected: CloudSet | None = None
    """The validation clouds. A version 1 card has neither set."""
    held_out_below: float = 0.0
    """In version 1, unsplit clouds with a lower `id_fraction` were left for testing."""

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> "TrainingData":
        fields.pop("location", None)  # Version 1 knew a corpus by its path.
        for name in ("trained", "selected"):
            fields[name] = CloudSet(**fields[name]) if fields.get(name) else None
        return cls(**fields)

    def uses(self, clouds: Sequence[Cloud], keys: np.ndarray) -> np.ndarray:
        """[B] the `Use` of each cloud, given their `cloud_keys`."""
        if self.trained is None or self.selected is None:
            return np.array([self._presumed_use(cloud) for cloud in clouds], int)
        found = [self.trained.holds(keys), self.selected.holds(keys)]
        if any(cloud.labelling.is_tiled for cloud in clouds):
            scans = scan_keys(clouds)
            found = [found[0] | self.trained.holds(scans), found[1] | self.selected.holds(scans)]
        return np.select(found, [Use.TRAINED, Use.SELECTED], Use.UNSEEN)

    def _presumed_use(self, cloud: Cloud) -> Use:
        """Without a record, assume the worst: that the model learned from this very corpus."""
        if cloud.split is None and 0 < self.held_out_below <= id_fraction(cloud.id):
            return Use.TRAINED
        return {"train": Use.TRAINED, "val": Use.SELECTED}.get(cloud.split or "", Use.UNSEEN)


def uses_of(clouds: Sequence[Cloud], cards: Iterable["Card"]) -> np.ndarray:
    """[B] the highest `Use` that any of the models made of each finite cloud."""
    records = [card.data for card in cards if card.data]
    if not records:
        return np.full(len(clouds), Use.UNSEEN)
    keys = cloud_keys(clouds)
    return np.max([record.uses(clouds, keys) for record in records], axis=0)


@dataclass(frozen=True, kw_only=True)
class Card:
    format_version: int = FORMAT_VERSION
    role: Role
    architecture: str
    settings: dict[str, Any]
    data: TrainingData | None = None
    """Unknown for a user's own model, as are its epoch and score."""
    classes: list[str] = field(default_factory=list)
    """A classifier's outputs, in order."""
    parts: list[list[int]] = field(default_factory=list)
    """For a segmenter, the parts of each class, and last those of all classes.

    A segmenter of scenes has one list: the class that each of its outputs stands for.
    """
    labelling: dict[str, Any] | None = None
    """For a segmenter of scenes, the `Labelling` that it learned under."""
    sampling: dict[str, Any] | None = None
    """For a segmenter of scenes, the `sampler` and `res` that `predict` thins a scene by.

    If it learned from a dataset, any `tile`, `overlap` and `max_points` of that are here too.
    """
    task: str | None = None
    """The task network that a sampler was trained against."""
    task_identity: str | None = None
    best_epoch: int = 0
    validation_metric: str = "accuracy"
    validation_score: float = 0.0

    @property
    def is_users(self) -> bool:
        """Whether it is a user's own model, whose code is run when it is loaded."""
        return self.architecture in USER_MODELS

    @property
    def segments_scenes(self) -> bool:
        return isinstance(self.config(), SceneConfig)

    @property
    def has_levels(self) -> bool:
        """Whether it is a network with FPS layers, which a sampler can stand in for."""
        return has_fps_layers(self.config()) and not self.segments_scenes

    @property
    def label_map(self) -> LabelMap | None:
        stored = (self.labelling or {}).get("map")
        if not stored:
            return None
        classes = (LabelClass(c["number"], c["name"], tuple(c["codes"])) for c in stored["classes"])
        return LabelMap(tuple(classes), tuple(stored["ignored"]), stored["keeps_others"])

    def read_flags(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The flags `given`, and where they are silent, those that its labels were read by."""
        own = {"labels": self.settings.get("part_labels") if self.is_users else None}
        if self.labelling:
            own["labels"] = self.labelling["attribute"]
            if given.get("label_map") is None:  # With another map, the codes may be others too.
                unlearned = [*self.labelling["ignore"], *self.labelling["drop"]]
                own |= {"label_map": self.label_map, "ignore": unlearned}
        silent = {name: value for name, value in own.items() if value and given.get(name) is None}
        return {**given, **silent}

    @property
    def is_layer(self) -> bool:
        """Whether it is a sampler that was trained in place of such layers."""
        return self.settings.get("placement") == "inside"

    def task_config(self) -> TaskConfig:
        config = self.config()
        assert isinstance(config, TaskConfig)
        return config

    def config(self) -> TaskConfig | SamplerConfig:
        """Settings that were added after the model was stored take their defaults."""
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in self.settings.items()
        }
        try:
            kinds = NETWORKS | USER_MODELS if self.role == "task" else METHODS
            return kinds[self.architecture](**values)
        except (KeyError, TypeError) as error:
            raise UsageError(f"this model needs a newer pcpipe: {error}") from error


@dataclass(frozen=True)
class ModelFile:
    card: Card = field(compare=False)
    weights: bytes = field(compare=False, repr=False)
    code: bytes = field(default=b"", compare=False, repr=False)
    sampler: "ModelFile | None" = field(default=None, compare=False, repr=False)
    """For a segmenter, a copy of the trained sampler that `card.sampling` names."""
    hash: str = field(init=False)
    """SHA-256 of the weights, settings and code. Models with equal hashes are equal."""

    def __post_init__(self) -> None:
        described = [self.card.settings, self.card.classes, self.card.parts]
        digest = hashlib.sha256(self.weights)
        digest.update(json.dumps(described, sort_keys=True).encode())
        digest.update(self.code)
        object.__setattr__(self, "hash", digest.hexdigest())

    @cached_property
    def identity(self) -> str:
        """A hash that stays the same when the model or its classes are renamed."""
        header_size = 8 + int.from_bytes(self.weights[:8], "little")
        if len(self.weights) > header_size:
            return hashlib.sha256(self.weights).hexdigest()
        # A model without weights is its code.
        made_by = [self.card.settings.get(name) for name in ("factory", "arguments")]
        return hashlib.sha256(self.code + json.dumps(made_by, sort_keys=True).encode()).hexdigest()

    def for_classes(self, names: Sequence[str]) -> "ModelFile":
        """A user's classifier without class names takes a corpus's, if they are as many."""
        numbers = list(map(str, range(len(names))))
        is_unnamed = self.card.is_users and self.card.classes == numbers
        # Classes that are named by those very numbers need no order.
        if not is_unnamed or set(names) == set(numbers):
            return self
        return ModelFile(replace(self.card, classes=list(names)), self.weights, self.code)

    def for_corpus(self, clouds: Sequence[Cloud]) -> "ModelFile":
        """The model as it serves a corpus with clouds like these: see `for_scenes`."""
        if self.card.is_users and (self.card.segments_scenes or are_scenes(clouds)):
            return self.for_scenes(clouds[0].labelling.map)
        return self

    def for_scenes(self, label_map: LabelMap | None) -> "ModelFile":
        """A user's segmenter as one of scenes, unless it was told of classes of objects."""
        card = self.card
        if not (card.is_users and card.parts):
            return self
        if card.settings.get("categories") or len(set(map(tuple, card.parts))) > 1:
            return self
        classes = output_classes(card.classes, len(card.parts[-1]), label_map)
        # The setting gives it a hash of its own, by which loaded models are told apart.
        settings = {"grid": 0.0} | card.settings
        card = replace(card, architecture="user-scene", settings=settings, parts=[classes])
        return ModelFile(card, self.weights, self.code)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(self.weights)
        if self.card.is_users:
            (folder / CODE).write_bytes(self.code)
        if self.sampler:
            self.sampler.save(folder / SAMPLER)
        (folder / CARD).write_text(json.dumps(asdict(self.card), indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path, origin: str | None = None) -> "ModelFile":
        """From the folder that `save` wrote, or from an MLflow model that holds it.

        `origin` is where a temporary folder came from.
        """
        places = (folder / CARD, *folder.glob(f"data/*/{CARD}"))
        file = next(filter(Path.is_file, places), None)
        if file is None:
            remedy = "; register it with `add-task`" if (folder / "MLmodel").exists() else ""
            raise UsageError(f"{origin or folder} is not a pcpipe model: it has no {CARD}{remedy}")
        try:
            fields = json.loads(file.read_bytes())
            if (version := fields["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise UsageError(f"it has format version {version}; upgrade pcpipe")
            if fields["data"]:
                fields["data"] = TrainingData.parse(fields["data"])
            card = Card(**fields)
            code = file.with_name(CODE).read_bytes() if card.is_users else b""
            inner = file.with_name(SAMPLER)
            sampler = cls.load(inner, origin) if card.sampling and inner.is_dir() else None
            if sampler and sampler.card.role != "sampler":
                raise UsageError(f"its {SAMPLER} folder holds another kind of model")
            return cls(card, file.with_name(WEIGHTS).read_bytes(), code, sampler)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"cannot load the model in {origin or folder}: {error}") from error


def output_classes(names: Sequence[str], outputs: int, label_map: LabelMap | None) -> list[int]:
    """The class that each output of a user's segmenter stands for: by default, its position.

    Named outputs are matched to a map's names. A map that numbers as many classes from 1, as
    SemanticKITTI's does, has kept 0 for the unlabelled points, which the model has no output for.
    """
    numbers = {each.name: each.number for each in label_map.classes} if label_map else {}
    if len(names) == outputs and set(names) <= set(numbers):
        return [numbers[name] for name in names]
    if len(names) == outputs and numbers and set(numbers) < set(names):
        # An output that the map has no class for keeps its position, unless that is taken.
        spare = count(max(outputs, *numbers.values()) + 1)
        own = (next(spare) if i in numbers.values() else i for i in range(outputs))
        return [numbers.get(name, other) for name, other in zip(names, own, strict=True)]
    from_one = list(range(1, outputs + 1))
    return from_one if list(numbers.values()) == from_one else list(range(outputs))


@dataclass(frozen=True)
class Guidance:
    """Stands for one of the `GUIDED_SAMPLERS`, which have no weights of their own."""

    tasks: tuple[ModelFile, ...]
    effort: float
    name: str = GUIDED

    def __post_init__(self) -> None:
        if self.name == CRITICAL and any(task.card.parts for task in self.tasks):
            raise UsageError("`critical` needs a classifier or an autoencoder, not a segmenter")
        if len({task.card.segments_scenes for task in self.tasks}) > 1:
            raise UsageError("a segmenter of scenes can guide only with others of its kind")
