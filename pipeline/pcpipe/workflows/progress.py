"""Messages and progress bars, on standard error. The `pcpipe` logger's level silences both."""

import logging
import sys
import time
from collections.abc import Sequence
from typing import Any, Self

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
    """Progress for a log file, which has no cursor to move: a line now and then, and at the end."""

    def __init__(self, description: str, total: int, unit: str, done: int) -> None:
        self._style: dict[str, Any] = {"prefix": description, "unit": unit, "initial": done}
        self.n, self.total = done, total
        self._started = self._shown_at = time.monotonic()
        self._shown: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown != self.n:
            self._show()

    def update(self, n: int = 1) -> None:
        self.n += n
        if time.monotonic() - self._shown_at >= LOG_FILE_SECONDS:
            self._show()

    def set_postfix(self, *, refresh: bool = False, **values: str) -> None:
        """Takes tqdm's arguments. The values appear in the next line."""
        self._style["postfix"] = ", ".join(f"{name}={value}" for name, value in values.items())

    def _show(self) -> None:
        self._shown, self._shown_at = self.n, time.monotonic()
        if log.isEnabledFor(logging.INFO):
            elapsed = self._shown_at - self._started
            line = tqdm.format_meter(self.n, self.total, elapsed, bar_format=_LINE, **self._style)
            print(line, file=sys.stderr, flush=True)


def bar(description: str, total: int, unit: str, done: int = 0) -> "tqdm | _Lines":
    """A bar on a terminal, and whole lines elsewhere."""
    if not sys.stderr.isatty():
        return _Lines(description, total, f" {unit}", done)
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        unit=f" {unit}",
        smoothing=0.05,
        mininterval=0.2,
        bar_format=_BAR,
        disable=not log.isEnabledFor(logging.INFO),
    )


def report_rejects(rejects: Sequence[Reject], total: int = 0) -> None:
    """Name the first few of `rejects`, which may themselves be the first few of `total`."""
    for reject in rejects[:SHOWN_REJECTS]:
        log.warning("Rejected %s: %s", reject.source, reject.cause)
    if (more := max(len(rejects), total) - SHOWN_REJECTS) > 0:
        log.warning("Rejected %s more.", f"{more:,}")
