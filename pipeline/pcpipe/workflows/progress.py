"""Messages and progress bars, on standard error. The `pcpipe` logger's level silences both."""

import logging
import sys
from collections.abc import Sequence

from tqdm import tqdm

from pcpipe.cloud import Reject
from pcpipe.errors import printable

SHOWN_REJECTS = 5
LOG_FILE_SECONDS = 15  # Between updates of a bar that is not on a terminal.
_BAR = "{l_bar}{bar}| {n:,}/{total:,} [{elapsed}<{remaining}, {rate_noinv_fmt}{postfix}]"

log = logging.getLogger("pcpipe")


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(printable(record.getMessage()), sys.stderr)


log.addHandler(_AboveBars())
log.propagate = False
if log.level == logging.NOTSET:
    log.setLevel(logging.INFO)


def bar(description: str, total: int, unit: str, done: int = 0) -> tqdm:
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        unit=f" {unit}",
        bar_format=_BAR,
        file=sys.stderr,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else LOG_FILE_SECONDS,
        disable=not log.isEnabledFor(logging.INFO),
    )


def report_rejects(rejects: Sequence[Reject], total: int = 0) -> None:
    """Name the first few of `rejects`, which may themselves be the first few of `total`."""
    for reject in rejects[:SHOWN_REJECTS]:
        log.warning("Rejected %s: %s", reject.source, reject.cause)
    if (more := max(len(rejects), total) - SHOWN_REJECTS) > 0:
        log.warning("Rejected %s more.", f"{more:,}")
