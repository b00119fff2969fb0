"""Messages and progress bars, on standard error. The `pcpipe` logger's level silences both."""

import io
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


class _WholeLines(io.TextIOBase):
    """Each redrawing of a bar as a line of its own, since a log file has no cursor to move."""

    def write(self, text: str) -> int:
        if line := text.strip():
            print(line, file=sys.stderr, flush=True)
        return len(text)


class _Lines(tqdm):
    """Says nothing at first, so that a short job takes only its closing line."""

    def close(self) -> None:
        is_shown = not self.disable and self.last_print_t > self.start_t
        if not self.disable and not (is_shown and self.last_print_n == self.n):
            self.display()
        super().close()


def bar(description: str, total: int, unit: str, done: int = 0) -> tqdm:
    """A bar on a terminal. Elsewhere a line now and then, and at the end."""
    style: dict[str, Any] = {"file": sys.stderr, "bar_format": _BAR, "mininterval": 0.2}
    if not sys.stderr.isatty():
        style = {
            "file": _WholeLines(),
            "bar_format": _LINE,
            "mininterval": LOG_FILE_SECONDS,
            "miniters": 1,  # Otherwise tqdm's watchdog adds lines of its own.
            "delay": LOG_FILE_SECONDS,
            "position": 0,  # A bar within another would send codes that move the cursor.
            "leave": False,  # Closing would repeat the last line.
        }
    return (tqdm if sys.stderr.isatty() else _Lines)(
        desc=description,
        total=total,
        initial=done,
        unit=f" {unit}",
        smoothing=0.05,
        disable=not log.isEnabledFor(logging.INFO),
        **style,
    )


def report_rejects(rejects: Sequence[Reject], total: int = 0) -> None:
    """Name the first few of `rejects`, which may themselves be the first few of `total`."""
    for reject in rejects[:SHOWN_REJECTS]:
        log.warning("Rejected %s: %s", reject.source, reject.cause)
    if (more := max(len(rejects), total) - SHOWN_REJECTS) > 0:
        log.warning("Rejected %s more.", f"{more:,}")
