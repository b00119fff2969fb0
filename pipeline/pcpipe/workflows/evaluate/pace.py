"""How far an evaluation has come, and how long it will take."""

import math
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from tqdm import tqdm

from pcpipe.runtime.threads import raise_if_stopped
from pcpipe.samplers.base import PROGRESS
from pcpipe.shards.plan import Shard
from pcpipe.workflows.progress import log

TRIAL_SECONDS = 5  # A shard that is not done by then gives the estimate from what it has so far.
BRIEF_SECONDS = 30  # Less work than this needs no estimate, unless it is a search.

_PACES: WeakValueDictionary[str, "Pace"] = WeakValueDictionary()  # A Ray worker has none.


class Pace:
    """Moves a bar on, from any thread, and gives one estimate as soon as it can."""

    def __init__(
        self, progress: tqdm, searches: int, workers: int | None, skips: bool = False
    ) -> None:
        """
        Args:
            searches: how many guided samples each cloud takes.
            workers: None on a cluster whose size is unknown.
            skips: whether many clouds may be left out, so that only a whole shard shows the pace.
        """
        self._trial_seconds = math.inf if skips else TRIAL_SECONDS
        self.name, self.searches = uuid.uuid4().hex, searches
        self._progress, self._workers, self._lock = progress, workers, threading.Lock()
        self._left = (progress.total or 0) - progress.n
        self._done: dict[str, int] = {}
        _PACES[self.name] = self

    def report(self, shard: Shard, clouds: int, seconds: float) -> None:
        """A worker has taken `seconds` over the first `clouds` of a shard."""
        with self._lock:
            before, clouds = self._done.get(shard.key, 0), min(clouds, shard.inputs)
            if clouds <= before:
                return
            # A lone cloud may be the one that warms a worker up.
            if clouds == shard.inputs or (clouds > 1 and seconds >= self._trial_seconds):
                self._estimate(seconds / clouds)
            self._done[shard.key] = clouds
            self._progress.update(clouds - before)

    def _estimate(self, seconds_a_cloud: float) -> None:
        left, self._left = self._left, 0
        if left and (self.searches or left * seconds_a_cloud >= BRIEF_SECONDS):
            workers = self._workers or 1
            log.info(
                f"Estimate: about {_in_words(left * seconds_a_cloud / workers)} for {left:,} "
                f"clouds, on {workers} worker{'s' if workers > 1 else ''}. If this is interrupted, "
                "the same command goes on from where it was."
            )


def _in_words(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"


class Timed(NamedTuple):
    shard: Shard
    result: Any
    seconds: float


def paced(name: str, shard: Shard, work: Callable[[], Any]) -> Timed:
    """Do a shard's work. If the `Pace` of that name is in this process, it follows the work."""
    pace, started, samples = _PACES.get(name), time.perf_counter(), 0

    def listen(finished: int | None) -> None:
        nonlocal started, samples
        raise_if_stopped()
        if finished is None:
            started, samples = time.perf_counter(), 0
        elif pace and pace.searches:
            samples += finished
            pace.report(shard, samples // pace.searches, time.perf_counter() - started)

    token = PROGRESS.set(listen)
    try:
        return Timed(shard, work(), time.perf_counter() - started)
    finally:
        PROGRESS.reset(token)
