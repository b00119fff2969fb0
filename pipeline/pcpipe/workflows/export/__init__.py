"""`export`: one level of a dataset, as files that other tools read."""

import os
from dataclasses import dataclass
from functools import partial

from pcpipe.dataset.manifest import GUIDED_EXPORT, REVEALING_EXPORT
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.fs import locate
from pcpipe.runtime import Runtime, check_lasting
from pcpipe.workflows.folders import claimed
from pcpipe.workflows.progress import log

FORMATS = ("source", "ply", "laz", "hdf5", "kitti", "pointcept")


@dataclass(frozen=True)
class Exported:
    out: str
    clouds: int
    files: int
    """For the target `source`, a source and its companions count as one."""


def export(
    dataset: str | os.PathLike[str],
    out: str | os.PathLike[str],
    to: str,
    res: int | str | None = None,
    *,
    split: str | None = None,
    normalize: bool = False,
    source: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    address: str | None = None,
) -> Exported:
    """Write the sources again with only their kept rows, or convert the clouds to another form.

    Points are in source coordinates, unless `normalize` puts them in the full cloud's unit ball.
    `source` is the corpus, if it has moved. The same call finishes an export that was interrupted.
    """
    if to not in FORMATS:
        raise UsageError(f"cannot export to {to!r}; choose from {', '.join(FORMATS)}")
    if to == "source" and normalize:
        raise UsageError("--to source keeps the sources' coordinates, so it cannot --normalize")
    if to != "source" and source is not None:
        raise UsageError(f"--to {to} reads only the dataset; --in is for --to source")
    check_lasting("--out", str(out))
    stored, root = StoredDataset(locate(dataset)), locate(out)
    level, runtime = stored.level(res), Runtime(address, workers, None)
    if to == "source":
        from pcpipe.workflows.export.source import SourceExport

        at = None if source is None else os.fspath(source)
        run = SourceExport.plan(stored, level, split, root, at).run
        if rejects := stored.manifest.rejects:
            log.warning("Left out, as `distill` rejected them: %s inputs.", f"{rejects:,}")
    else:
        from pcpipe.workflows.export.converted import convert

        stored.described(["split"], split)  # A wrong split is refused before the folder is made.
        run = partial(convert, stored, level, to, split, normalize, root)

    request = {
        "dataset": [table.digest for table in stored.manifest.tables],
        "--to": to,
        "--res": level.value,
        "--split": split,
        "--normalize": normalize,
    }
    with claimed(root, request) as present:
        if stored.manifest.reveals_labels:
            (root / REVEALING_EXPORT).write(b"")
        if stored.manifest.is_guided:
            (root / GUIDED_EXPORT).write(b"")
        return Exported(str(root), *run(present, runtime))
