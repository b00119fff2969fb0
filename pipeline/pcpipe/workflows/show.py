"""`show`: a dataset's errors and clouds, as a page or a picture."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pyarrow.compute as pc

from pcpipe.config.level import parse_levels
from pcpipe.corpus import CorpusReader
from pcpipe.corpus.corpus import root_of
from pcpipe.dataset.schema import CLOUDS
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.fs import Location, locate, through_zip
from pcpipe.report.page import is_report, to_html
from pcpipe.report.picture import to_png
from pcpipe.workflows.arguments import PathLike, Resolutions
from pcpipe.workflows.dataset_page import dataset_report
from pcpipe.workflows.dataset_report import mean_measures
from pcpipe.workflows.dataset_views import WORST, views_of, worst_rows
from pcpipe.workflows.progress import log

MOST_CLOUDS = 50


@dataclass(frozen=True)
class Shown:
    out: str
    ids: list[str]


def show(
    dataset: PathLike,
    out: PathLike | None = None,
    *,
    source: PathLike | None = None,
    res: Resolutions | None = None,
    ids: Sequence[str] = (),
    count: int = WORST,
) -> Shown:
    """Draw the clouds `ids`, or else the `count` worst, to an `.html` or `.png` file.

    The full clouds are read from the corpus `source`, or else from where `distill` found them, if
    that is on this machine. The default `out` is `<dataset>.html` in the working folder.
    """
    stored = StoredDataset(locate(dataset))
    file = locate(out or f"{stored.root.name}.html")
    suffix = os.path.splitext(file.name)[1].lower()
    if suffix not in (".html", ".png"):
        raise UsageError(f"--out must end in .html or .png, not {file.name}")
    if out is None and file.exists() and not is_report(file.read()):
        raise UsageError(f"{file} is not a pcpipe report; name the file to write with --out")
    if not 1 <= (len(ids) or count) <= MOST_CLOUDS:
        raise UsageError(f"show draws from 1 to {MOST_CLOUDS} clouds, not {len(ids) or count}")
    settings = stored.manifest.settings
    levels = [stored.level(each) for each in parse_levels(settings.res if res is None else res)]
    rows = [_row_of(stored, id) for id in ids] or worst_rows(stored, levels[0], count)
    root = _recorded_root(stored) if source is None else _root(locate(source))
    reader = None if root is None else CorpusReader(root, settings, ())
    views = views_of(stored, rows, levels, reader)
    if source and (lost := [view.title for view in views if not view.is_whole]):
        log.warning("Cannot find %s in %s, so drawing only its samples.", lost[0], source)
    title = "Before and after" if ids else "The worst clouds"
    if suffix == ".png":
        file.write(to_png(views))
    else:
        report = dataset_report(stored, mean_measures(stored), views, title)
        file.write(to_html(report, most_bytes=math.inf))
    return Shown(str(file), [view.title for view in views])


def _root(source: Location) -> Location:
    root = root_of(source)
    if not through_zip(root).exists():
        raise UsageError(f"{source} does not exist; check --in")
    return root


def _recorded_root(dataset: StoredDataset) -> Location | None:
    """A remote corpus is not fetched unasked, since the dataset may be someone else's."""
    corpus = dataset.manifest.corpus
    with suppress(PcpipeError, OSError):
        return root_of(locate(corpus)) if corpus and "://" not in corpus else None
    return None


def _row_of(dataset: StoredDataset, id: str) -> int:
    row: int = pc.index(dataset.table(CLOUDS, ["id"])["id"], id).as_py()
    if row < 0:
        raise UsageError(f"{dataset.root} has no cloud {id!r}; clouds.parquet lists the ids")
    return row
