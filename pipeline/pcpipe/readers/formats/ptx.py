"""Leica's PTX: gridded scans as text, one after another, each below its size and pose."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np

from pcpipe.cloud import Cloud, Reject
from pcpipe.colours import COLOURS
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.base import (
    BLOCK_BYTES,
    MAX_HEADER_BYTES,
    Contents,
    InputFile,
    check_points,
    rows_within,
)
from pcpipe.readers.parsing.cells import Cells
from pcpipe.readers.pose import transform

# Columns, rows, the scanner's place and three axes, then a matrix that says the same again.
_HEADER_WIDTHS = (1, 1, 3, 3, 3, 3, 4, 4, 4, 4)
_ATTRIBUTES = {3: (), 4: ("intensity",), 6: COLOURS, 7: ("intensity", *COLOURS)}


def count(source: InputFile, options: ReadOptions) -> Contents:
    sizes = []
    with _Scans(source.open()) as scans:
        while scans.advance():
            scans.skip()
            sizes.append(scans.points)
    return Contents(len(sizes), sum(sizes))


def read(source: InputFile, options: ReadOptions, rows: range | None) -> Iterator[Cloud | Reject]:
    row = 0
    with _Scans(source.open()) as scans:
        while (rows is None or row < rows.stop) and scans.advance():
            if rows is None or row in rows:
                text = scans.text()
                try:
                    yield _cloud(text, scans.points, scans.pose)
                except InputError as error:
                    if not row and not scans.peek().strip():
                        raise
                    yield Reject("", str(error), row)
            else:
                scans.skip()
            row += 1
    if not row:
        raise InputError("holds no points")
    rows_within(rows, row)


class _Scans(io.BufferedReader):
    """Walks a file by lines, so that only one scan is in memory at a time."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, BLOCK_BYTES // 32)  # type: ignore[arg-type]
        self.points, self.pose, self._lines = 0, np.eye(4), 0

    def advance(self) -> bool:
        """Read the next scan's header, or return False at the end of the file."""
        header: list[list[float]] = []
        while len(header) < len(_HEADER_WIDTHS) and (line := self.readline(MAX_HEADER_BYTES)):
            self._lines += 1
            if cells := line.decode("utf-8-sig", errors="replace").split():
                header.append(self._numbers(cells, _HEADER_WIDTHS[len(header)]))
        if not header:
            return False
        if len(header) < len(_HEADER_WIDTHS):
            raise InputError("truncated: it ends within the header of a scan")
        self.points = int(header[0][0]) * int(header[1][0])
        check_points(self.points)
        self.pose = np.array(header[6:]).T  # PTX multiplies row vectors.
        return True

    def _numbers(self, cells: list[str], width: int) -> list[float]:
        try:
            if len(cells) == width:
                return [float(cell) for cell in cells]
        except ValueError:
            pass
        expected = f"{width} numbers of a scan's pose" if width > 1 else "the size of a scan's grid"
        raise InputError(f"line {self._lines}: expected {expected}: {' '.join(cells)[:80]!r}")

    def skip(self) -> None:
        if self.points and next(islice(self, self.points - 1, None), None) is None:
            raise InputError(f"truncated: it ends within a scan that claims {self.points:,} points")
        self._lines += self.points

    def text(self) -> bytes:
        """Return the scan's rows below as many blank lines as keep their numbers in the file."""
        text = io.BytesIO()
        text.write(b"\n" * self._lines)
        text.writelines(islice(self, self.points))
        self._lines += self.points
        return text.getvalue()


def _cloud(text: bytes, points: int, pose: np.ndarray) -> Cloud:
    if not points:
        raise InputError("holds no points")
    rows = Cells.scan(text).take(0, points, "points")
    # A direction without a return is written as the origin, at times without its colour.
    is_return = np.count_nonzero(rows.numbers(3), axis=1) > 0
    if not is_return.any():
        raise InputError("the scan has no returns")
    returns = rows[is_return]
    width = int(returns.widths[0])
    returns.require(np.array([width in _ATTRIBUTES]), "expected 3, 4, 6 or 7 numbers")
    returns.require(returns.widths == width, f"expected {width} numbers")
    table = np.zeros((points, width))
    table[is_return] = returns.numbers(width)
    table[~is_return, :3] = np.nan
    attributes = {name: table[:, i].copy() for i, name in enumerate(_ATTRIBUTES[width], 3)}
    return Cloud(transform(np.ascontiguousarray(table[:, :3]), pose), attributes)
