"""Letting threads take turns at reading small files.

Such reading gives up the GIL dozens of times a file, and two threads that do so together spend
their time waking each other. Taking turns lets one read while the other samples.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from pcpipe.corpus import Piece

T = TypeVar("T")

SMALL_BYTES = 256 << 10
PATIENCE_SECONDS = 0.05  # A longer turn is waiting for a slow disk, where threads do help.

_TURN = threading.Lock()


class Turns:
    def __init__(self, pieces: list[Piece]) -> None:
        self._are_small = sum(piece.source.size for piece in pieces) < SMALL_BYTES * len(pieces)

    @contextmanager
    def turn(self) -> Iterator[None]:
        has_turn = self._are_small and _TURN.acquire(timeout=PATIENCE_SECONDS)
        try:
            yield
        finally:
            if has_turn:
                _TURN.release()

    def each(self, items: Iterator[T]) -> Iterator[T]:
        """Draw each item in a turn of its own."""
        while True:
            with self.turn():
                item = next(items, None)
            if item is None:
                return
            yield item
