"""`manifest.json`: what a dataset is, and how it was made."""

import json
from typing import Any

import xxhash
from pydantic import BaseModel, Field, ValidationError

from pcpipe.config import DistillConfig
from pcpipe.dataset.parts import MOST_CLOUDS, Layout, StoredFile
from pcpipe.dataset.schema import CHECKSUMS, CLOUDS, XYZ64, Schema, soft_label
from pcpipe.dataset.table_parts import ArrowLayout, ParquetLayout
from pcpipe.dataset.zarr_parts import ZarrLayout, ZarrPointsLayout
from pcpipe.errors import DatasetError
from pcpipe.fs import Location

FILE = "manifest.json"
REVEALING_EXPORT = ".pcpipe-reveals-labels"
"""An empty file that carries `Manifest.reveals_labels` over to an export's folder."""
GUIDED_EXPORT = ".pcpipe-guided"
"""Likewise for `Manifest.is_guided`."""
KIND = "pcpipe dataset"
FORMAT_VERSIONS = (1, 2)
PART_POINTS = 1 << 20
_TABLES: dict[str, type[Layout]] = {"arrow": ArrowLayout, "parquet": ParquetLayout}


def format_version(settings: DistillConfig) -> int:
    """The oldest version that can hold a dataset, so that as many readers as possible open it."""
    is_compressed = settings.compress and settings.format != "parquet"
    return 1 if all(level.is_count for level in settings.levels) and not is_compressed else 2


class Pin(BaseModel, frozen=True):
    """The exact model behind a name."""

    requested: str | None
    """What the user asked for; null for the default."""
    name: str
    """A built-in sampler, `NAME:VERSION`, a model URI or a folder."""
    hash: str | None = None
    run_id: str | None = None
    networks: tuple[str, ...] = ()
    """The weights' hashes: of a task's networks, or of those that guided or trained a sampler."""

    @property
    def identity(self) -> str:
        return self.hash or self.name


class Manifest(BaseModel, frozen=True):
    kind: str = KIND
    format_version: int = 1
    complete: bool = False
    pcpipe_version: str
    settings: DistillConfig
    sampler: Pin
    task: Pin | None = None
    corpus: str | None = None
    """Where the sources were when rows were last added."""
    input_fingerprint: str | None = None
    """A hash of the paths and contents of the accepted sources."""
    mlflow_run: str | None = None
    clouds: int = 0
    rejects: int = 0
    skipped: int = 0
    """How many clouds were left out for having too few points."""
    part_rows: int
    """The clouds in a shard of work, and in a part of the padded levels."""
    part_points: int = Field(default_factory=lambda: PART_POINTS)
    """The points in a part of an unpadded level."""
    reveals_labels: bool = False
    """Whether the points were chosen by their labels, or by a segmenter's answers.

    Where they lie then gives the answers away, so no network may be trained or scored on them.
    """
    has_guided_source: bool = False
    """Whether its corpus was a guided dataset, or an export of one."""
    classes: tuple[str, ...] = ()
    """Label `i` is the `i`-th name."""
    soft_classes: tuple[str, ...] = ()
    """The class of each column of `soft_label`, if the dataset has that array."""
    attributes: Schema = ()
    has_xyz64: bool = False
    """Whether any cloud needed its float64 coordinates stored."""
    tables: tuple[StoredFile, ...] = ()
    appended_to: tuple[str, ...] = ()
    """The `revision` before each append. This dataset begins with the rows of every one."""

    @property
    def columns(self) -> Schema:
        """All that the parts hold, besides the arrays that every dataset has."""
        columns = (*self.attributes, XYZ64) if self.has_xyz64 else self.attributes
        return (*columns, soft_label(len(self.soft_classes))) if self.soft_classes else columns

    @property
    def revision(self) -> str:
        """A hash of all the rows and points."""
        digests = [file.digest for file in self.tables if file.path in (CLOUDS, CHECKSUMS)]
        return xxhash.xxh3_64_hexdigest("".join(digests).encode())

    @property
    def layouts(self) -> dict[str, Layout]:
        """The layout of each series of parts, by its name."""
        settings, points = self.settings, self.part_points
        padded = tuple(level for level in settings.levels if level.is_count)
        unpadded = [(level,) for level in settings.levels if not level.is_count]
        rows = self.part_rows if padded else MOST_CLOUDS
        if table := _TABLES.get(settings.format):
            series = [table(own, MOST_CLOUDS, points, settings.compress) for own in unpadded]
            if padded:
                series.append(table(padded, rows, points, settings.compress))
        else:
            series = [ZarrPointsLayout(own, points, points, settings.compress) for own in unpadded]
            series.append(ZarrLayout(padded, rows, points, settings.compress))
        return {layout.series: layout for layout in series}

    @property
    def is_guided(self) -> bool:
        """Whether a search wrote a network's answers into the points, which misleads training."""
        return self.sampler.name == "guided" or self.has_guided_source

    @property
    def is_scored_by_own_network(self) -> bool:
        """Whether the task's scores come from a network that guided or trained the sampler."""
        if self.task is None:
            return False
        # An older sampler records its network's name, and a newer one its hash.
        return any(n in self.sampler.networks for n in (self.task.name, *self.task.networks[:1]))

    def save(self, file: Location) -> None:
        file.write(self.model_dump_json(indent=2).encode(), b"\n")


def is_manifest(file: Location) -> bool:
    """Whether `file` exists and is pcpipe's, rather than another tool's of the same name."""
    return _document(read_text(file)) is not None


def load_manifest(file: Location) -> Manifest | None:
    """Read a manifest, or return None unless `is_manifest`."""
    return parse_manifest(read_text(file), file)


def read_text(file: Location) -> bytes:
    """A manifest as it is stored; empty if there is none."""
    try:
        return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def parse_manifest(text: bytes, file: Location) -> Manifest | None:
    document = _document(text)
    if document is None:
        return None
    if (version := document.get("format_version")) not in FORMAT_VERSIONS:
        raise DatasetError(f"{file} has format version {version}; upgrade pcpipe to read it")
    try:
        return Manifest.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise DatasetError(f"{file} is damaged: {first['loc']}: {first['msg']}") from error


def _document(text: bytes) -> dict[str, Any] | None:
    try:
        document = json.loads(text)
    except ValueError:
        return None
    return document if isinstance(document, dict) and document.get("kind") == KIND else None
