"""A stored task network or sampler: a card in JSON and weights in safetensors. Neither is code."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from pcpipe.config import METHODS, NETWORKS, SamplerConfig, TaskConfig
from pcpipe.errors import UsageError

CARD = "pcpipe-model.json"
WEIGHTS = "weights.safetensors"
FORMAT_VERSION = 1

Role = Literal["task", "sampler"]


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """What a model learned from."""

    location: str
    """A hash of the corpus's path, which a shared model should not give away."""
    fingerprint: str
    kind: str
    """`objects` or `scans`."""
    held_out_below: float = 0.0
    """In a corpus without splits, the clouds whose `lot` is below this were left for testing."""


@dataclass(frozen=True, kw_only=True)
class Card:
    format_version: int = FORMAT_VERSION
    role: Role
    architecture: str
    settings: dict[str, Any]
    data: TrainingData
    classes: list[str] = field(default_factory=list)
    """A classifier's outputs, in order."""
    parts: list[list[int]] = field(default_factory=list)
    """For a segmenter, the parts of each class, and last those of all classes."""
    task: str | None = None
    """The task network that a sampler was trained against."""
    best_epoch: int
    validation_metric: str = "accuracy"
    validation_score: float

    def config(self) -> TaskConfig | SamplerConfig:
        """Settings that were added after the model was stored take their defaults."""
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in self.settings.items()
        }
        try:
            return (NETWORKS if self.role == "task" else METHODS)[self.architecture](**values)
        except (KeyError, TypeError) as error:
            raise UsageError(f"this model needs a newer pcpipe: {error}") from error


@dataclass(frozen=True)
class ModelFile:
    card: Card = field(compare=False)
    weights: bytes = field(compare=False, repr=False)
    hash: str = field(init=False)
    """SHA-256 of the weights and the settings. Models with equal hashes are equal."""

    def __post_init__(self) -> None:
        digest = hashlib.sha256(self.weights)
        digest.update(
            json.dumps(
                [self.card.settings, self.card.classes, self.card.parts], sort_keys=True
            ).encode()
        )
        object.__setattr__(self, "hash", digest.hexdigest())

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(self.weights)
        (folder / CARD).write_text(json.dumps(asdict(self.card), indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "ModelFile":
        """From the folder that `save` wrote, or from an MLflow model that holds it."""
        file = next(
            (f for f in (folder / CARD, *folder.glob(f"data/*/{CARD}")) if f.is_file()), None
        )
        if file is None:
            raise UsageError(f"{folder} is not a pcpipe model: it has no {CARD}")
        try:
            fields = json.loads(file.read_bytes())
            if (version := fields["format_version"]) != FORMAT_VERSION:
                raise UsageError(f"it has format version {version}; upgrade pcpipe")
            card = Card(**fields | {"data": TrainingData(**fields["data"])})
            return cls(card, file.with_name(WEIGHTS).read_bytes())
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"cannot load the model in {folder}: {error}") from error
