"""Messages and progress bars, on standard error. The `pcpipe` logger's level silences both."""

import logging
import sys
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from pcpipe.cloud import Reject
from pcpipe.errors import printable

SHOWN_REJECTS = 5
LOG_FILE_SECONDS = 15  # Between updates of a bar that is not on a terminal.
_FIGURES = "{n:,}/{total:,} [{elapsed}<{remaining}, {rate_noinv_fmt}{postfix}]"
_BAR, _LINE = "{l_bar}{bar}| " + _FIGURES, "{desc}: " + _FIGURES

log = logging.getLogger("pcpipe")


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not _is_shown_by_the_application():
            tqdm.write(printable(record.getMessage()), sys.stderr)


def _is_shown_by_the_application() -> bool:
    """Whether the program that pcpipe runs in sends these messages to the console itself."""
    handlers = log.handlers + (logging.root.handlers if log.propagate else [])
    consoles = sys.stderr, sys.stdout, sys.__stderr__, sys.__stdout__
    return any(isinstance(h, logging.StreamHandler) and h.stream in consoles for h in handlers)


log.addHandler(_AboveBars())
if log.level == logging.NOTSET and not _is_shown_by_the_application():
    log.setLevel(logging.INFO)


class _Lines:
    """Where a bar is drawn for a log file, which has no cursor: each new count gets a line."""

    def __init__(self) -> None:
        self._count = ""

    def write(self, drawing: str) -> None:
        line = drawing.strip()
        count = line.partition(" [")[0]
        if line and self._count not in ("", count):  # The first drawing shows no progress.
            print(line, file=sys.stderr, flush=True)
        self._count = count or self._count


def bar(description: str, total: int, unit: str, done: int = 0) -> tqdm:
    """A bar on a terminal, and whole lines elsewhere."""
    style: dict[str, Any] = {"bar_format": _BAR, "mininterval": 0.2, "smoothing": 0.05}
    if not sys.stderr.isatty():
        style |= {"file": _Lines(), "bar_format": _LINE, "mininterval": LOG_FILE_SECONDS}
        # Tqdm would otherwise move the cursor for a nested bar, and redraw from its own thread.
        style |= {"position": 0, "miniters": 1}
    is_hidden = not log.isEnabledFor(logging.INFO)
    return tqdm(None, description, total, initial=done, unit=f" {unit}", disable=is_hidden, **style)


def report_rejects(rejects: Sequence[Reject], total: int = 0) -> None:
    """Name the first few of `rejects`, which may themselves be the first few of `total`."""
    for reject in rejects[:SHOWN_REJECTS]:
        log.warning("Rejected %s: %s", reject.source, reject.cause)
    if (more := max(len(rejects), total) - SHOWN_REJECTS) > 0:
        log.warning("Rejected %s more.", f"{more:,}")
