"""Writes to the store, which wait in order while it is down."""

import logging
import threading
import time
from collections.abc import Callable, Hashable

from pcpipe.errors import PcpipeError
from pcpipe.tracking.tracker import RETRY_SECONDS, StoreDown, Tracker

Write = Callable[[], object]
log = logging.getLogger(__name__)


class Outbox:
    """Writes at once while the store is up. In an outage a thread takes over, keeping the order.

    A write may be repeated, as an outage can swallow the answer to one that arrived.
    """

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._waiting: dict[Hashable, Write] = {}
        self._changed = threading.Condition()
        self._outage = StoreDown()
        self._refusal: PcpipeError | None = None

    @property
    def is_empty(self) -> bool:
        return not self._waiting

    def send(self, write: Write, replaces: Hashable = None) -> None:
        """Of the waiting writes with equal `replaces`, only the newest is kept."""
        key = object() if replaces is None else replaces
        with self._changed:
            if self._waiting:
                self._waiting.pop(key, None)
                self._waiting[key] = write
                return
            try:
                with self._tracker.explained():
                    write()
            except StoreDown as error:
                log.warning("MLflow does not answer. Going on, and keeping its records for later.")
                self._waiting, self._outage = {key: write}, error
                threading.Thread(target=self._catch_up, args=[self._waiting], daemon=True).start()

    def flush(self, seconds: float) -> None:
        """Wait until all is written. Raises if it is not in time, or if the store refused some."""
        with self._changed:
            if self._waiting and seconds:
                log.warning("Waiting up to %g s for MLflow.", seconds)
            if not self._changed.wait_for(lambda: not self._waiting, seconds):
                raise self._tracker.still_down(self._outage)
            refusal, self._refusal = self._refusal, None
        if refusal:
            raise refusal

    def abandon(self) -> None:
        """Drop the waiting writes, which could otherwise overwrite a resumed run's records."""
        with self._changed:
            self._waiting.clear()

    def _catch_up(self, waiting: dict[Hashable, Write]) -> None:
        while True:
            with self._changed:
                if not waiting:
                    return
                key, write = next(iter(waiting.items()))
            try:
                with self._tracker.explained():
                    write()
            except StoreDown as error:
                self._outage = error
                time.sleep(RETRY_SECONDS)
                continue
            except PcpipeError as error:
                self._refusal = error
            with self._changed:
                if waiting.get(key) is write:
                    del waiting[key]
                if not waiting:
                    log.info("MLflow answers again, and has caught up.")
                    self._changed.notify_all()
                    return
