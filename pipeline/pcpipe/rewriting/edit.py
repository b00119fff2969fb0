"""What is to change in a source, and how that applies to arrays and to lines of text."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import PcpipeError

_LINE = re.compile(rb"[^\r\n]*(\r\n|\r|\n)?")


class CannotHold(PcpipeError):
    """A form has no room for the new values. The message leaves out the file's name."""


class NewValues(NamedTuple):
    """An attribute to set, or to add if the source lacks it."""

    name: str
    of: Callable[[Cloud], np.ndarray]
    """Gives the values of consecutive rows as stored, whose numbers are the cloud's `rows`."""


@dataclass(frozen=True)
class Edit:
    """A change to a file of `count` points: only `rows` stay, or else `name` gets `values`."""

    count: int
    rows: np.ndarray | None = None
    name: str = ""
    values: np.ndarray | None = None
    is_added: bool = False

    def place_among(self, names: list[str]) -> int:
        """Which of a file's columns gets the values. An added one comes after them all."""
        if self.is_added == (self.name in names):
            raise CannotHold(f"{self.name} is not a plain column of numbers in it")
        return len(names) if self.is_added else names.index(self.name)

    def on_records(self, records: np.ndarray) -> np.ndarray:
        """Apply it to a structured array with a record for each point."""
        if self.values is None:
            # As plain bytes, the records keep any padding, and are copied several times as fast.
            opaque = np.ascontiguousarray(records).view(f"V{records.itemsize}")
            return (opaque if self.rows is None else opaque[self.rows]).view(records.dtype)
        names = list(records.dtype.names or ())
        fields = [(name, records.dtype[name]) for name in names]
        if self.place_among(names) == len(names):
            fields.append((self.name, np.dtype((self.values.dtype, self.values.shape[1:]))))
        edited = np.empty(len(records), fields)
        edited[names] = records
        self.fill(edited[self.name])
        return edited

    def on_array(self, array: np.ndarray, column: int | None = None) -> np.ndarray:
        """Apply it to an array with the points on any axis, or on two as in a depth frame."""
        first, last = self.point_axes(array.shape) or (0, 0)
        if first == last:
            raise CannotHold(f"the shape {array.shape} has no axis of {self.count:,} points")
        flat = array.reshape(*array.shape[:first], self.count, *array.shape[last:])
        if flat.dtype.names and flat.ndim == 1:
            return self.on_records(flat)
        if self.values is None:
            return array if self.rows is None else flat.take(self.rows, axis=first)
        flat = flat.copy()
        by_point = np.moveaxis(flat, first, 0)
        self.fill(by_point if column is None else by_point.squeeze()[..., column])
        return flat.reshape(array.shape)

    def point_axes(self, shape: tuple[int, ...]) -> tuple[int, int] | None:
        spans = ((first, first + n) for n in (1, 2) for first in range(len(shape) - n + 1))
        return next((s for s in spans if math.prod(shape[s[0] : s[1]]) == self.count), None)

    def fill(self, target: np.ndarray) -> None:
        assert self.values is not None
        if target.size != self.values.size:
            raise CannotHold(f"its {self.name} has another number of values for each point")
        target[...] = exactly(self.values, target.dtype, self.name).reshape(target.shape)

    def on_lines(
        self,
        lines: list[bytes],
        cell: int = 0,
        delimiter: str | None = None,
        decimal_comma: bool = False,
    ) -> bytes:
        """Apply it to a line for each point. The values go in the cells from number `cell` on."""
        if self.values is None:
            return b"".join(lines if self.rows is None else [lines[r] for r in self.rows.tolist()])
        between = (delimiter or " ").encode()
        pattern = rb'(?:^|(?<=[%b]))(?: *"[^"]*")*[^%b\r\n]*' % (between, between)
        cells = re.compile(pattern if delimiter else rb'(?:"[^"]*"|\S)+')
        table = self.values.reshape(self.count, -1)
        words = (table.astype(np.uint8) if table.dtype == bool else table).astype(bytes)
        if decimal_comma:
            words = np.char.replace(words, b".", b",")
            words = np.char.add(np.char.add(b'"', words), b'"') if delimiter == "," else words
        edited = []
        for line, own in zip(lines, words.tolist(), strict=True):
            spans = [match.span() for match in cells.finditer(line)]
            if self.is_added:
                start = stop = spans[cell - 1][1]
                own = [b"", *own]
            else:
                start, stop = spans[cell][0], spans[cell + len(own) - 1][1]
            edited.append(line[:start] + between.join(own) + line[stop:])
        return b"".join(edited)


def exactly(values: np.ndarray, dtype: np.dtype | str, name: str) -> np.ndarray:
    """Cast `values`, or refuse if that would wrap or round any of them."""
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(dtype)
        is_same = (cast == values) & (cast.astype(values.dtype) == values)
    is_same |= np.isnan(cast) & np.isnan(values)
    if not is_same.all():
        raise CannotHold(
            f"its {name} is {cast.dtype.name}, which cannot hold {values[~is_same][0]}"
        )
    return cast


def lines_at(text: bytes, offsets: np.ndarray) -> list[bytes]:
    """The lines that start at these bytes, each with its line break."""
    matches = (_LINE.match(text, offset) for offset in offsets.tolist())
    return [match[0] for match in matches if match]
