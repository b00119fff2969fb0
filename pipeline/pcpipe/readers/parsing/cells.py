"""Scanned text: rows of cells, and errors that name their line."""

import codecs
from dataclasses import dataclass, replace

import numpy as np

from pcpipe.colours import PACKED
from pcpipe.errors import InputError
from pcpipe.readers.mesh import triangulate
from pcpipe.readers.parsing import scanner
from pcpipe.readers.parsing.scanner import EMPTY, LONG, WORD, word_code


@dataclass(frozen=True, slots=True)
class Cells:
    """The rows of a text, without its comments and blank lines."""

    values: np.ndarray
    """Each cell's number, or the `word_code` of its word."""
    kinds: np.ndarray
    longs: np.ndarray
    """The exact values of the LONG cells."""
    starts: np.ndarray
    """Each row's first cell."""
    widths: np.ndarray
    offsets: np.ndarray
    """Where each row's line starts in `text`."""
    text: bytes

    @classmethod
    def scan(
        cls,
        text: bytes,
        start: int = 0,
        delimiter: str | None = None,
        *,
        spreadsheet: bool = False,
        slashes: bool = False,
    ) -> "Cells":
        """Scan `text` from the byte `start`. Without a `delimiter`, runs of blanks part cells."""
        if text.startswith(codecs.BOM_UTF8):
            start = max(start, len(codecs.BOM_UTF8))
        if not text.endswith(b"\n"):
            text += b"\n"
        body = np.frombuffer(text, np.uint8)[start:]
        code = ord(delimiter) if delimiter else scanner.NO_DELIMITER
        room = scanner.count_breaks(body, code)
        values, kinds, longs, starts, offsets, stray = scanner.scan(
            body, code, spreadsheet, slashes, *room
        )
        if stray >= 0:
            raise control_byte_error(text, start + stray)
        return cls(values, kinds, longs, starts[:-1], np.diff(starts), offsets + start, text)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | np.ndarray) -> "Cells":
        return replace(
            self, starts=self.starts[rows], widths=self.widths[rows], offsets=self.offsets[rows]
        )

    def after(self, cells: int | np.ndarray) -> "Cells":
        """Return the rows without their first few cells."""
        return replace(self, starts=self.starts + cells, widths=self.widths - cells)

    def led_by(self, keyword: str) -> "Cells":
        """Return the rest of each row that starts with `keyword`."""
        rows = self[np.flatnonzero(self.values.take(self.starts) == word_code(keyword))]
        is_word = rows.kinds.take(rows.starts) == WORD
        return (rows if is_word.all() else rows[is_word]).after(1)

    def count(self, character: str) -> np.ndarray:
        """Count a character in each row's line."""
        text = np.frombuffer(self.text, np.uint8)
        breaks = np.flatnonzero((text == ord("\n")) | (text == ord("\r")))
        ends = breaks[np.searchsorted(breaks, self.offsets)]
        found = np.flatnonzero(text == ord(character))
        return np.searchsorted(found, ends) - np.searchsorted(found, self.offsets)

    def is_integral(self, index: int) -> bool:
        return bool((self.kinds[self.starts + index] <= LONG).all())

    def take(self, start: int, count: int, what: str) -> "Cells":
        """Return the `count` rows that a header promised."""
        rows = self[start : start + count]
        if len(rows) != count:
            raise InputError(
                f"truncated, or its header is wrong: it claims {count:,} {what} "
                f"but holds {len(rows):,}"
            )
        return rows

    def require(self, is_good: np.ndarray, problem: str) -> None:
        """Refuse the first row for which `is_good`, of shape [rows, ...], is not all true."""
        if not is_good.all():
            row = np.unravel_index(is_good.argmin(), is_good.shape)[0]
            raise line_error(self.text, int(self.offsets[row]), problem)

    def require_end(self, rows: int) -> None:
        if len(self) > rows:
            problem = "more rows than the header declares"
            raise line_error(self.text, int(self.offsets[rows]), problem)

    def grid(self, array: np.ndarray, width: int) -> np.ndarray:
        """Return [rows, width] of `values`, `kinds` or `longs`. Short rows end in other cells."""
        first, size = self.starts[0] if len(self) else 0, len(self) * width
        is_packed = not len(self) or self.starts[-1] + width == first + size
        if is_packed and (self.widths == width).all():
            return array[first : first + size].reshape(len(self), width)
        return array.take(self.starts[:, None] + np.arange(width), mode="clip")

    def numbers(self, width: int) -> np.ndarray:
        """Return the first `width` numbers of every row."""
        self.require(self.widths >= width, f"expected {width} numbers")
        self.require(self.grid(self.kinds, width) < EMPTY, "a value is not a number")
        return self.grid(self.values, width)

    def column(self, index: int, dtype: np.dtype) -> np.ndarray:
        """Return one column, which every row has, in a declared dtype that must hold it."""
        cells = self.starts + index
        values, kinds = self.values.take(cells), self.kinds.take(cells)
        self.require(kinds < EMPTY, "a value is not a number")
        with np.errstate(invalid="ignore", over="ignore"):
            column = values.astype(dtype, copy=False)
        if dtype.kind in "iu":
            self.require(column == values, f"a value does not fit its type, {dtype}")
            is_long = kinds == LONG
            column[is_long] = self.longs[cells[is_long]]
        return column

    def field(self, index: int, name: str, dtype: np.dtype) -> np.ndarray:
        """Return a declared column, as `column` does, keeping the bits of a packed colour."""
        if name not in PACKED or dtype != np.float32:
            return self.column(index, dtype)
        if self.is_integral(index):  # PCL declares a float, but prints its bits as an integer.
            return self.column(index, np.dtype(np.uint32))
        column = self.column(index, dtype)
        return np.where(np.isnan(column), 0, column)  # Bits that were printed as "nan" are gone.

    def triangles(self, sizes: np.ndarray) -> np.ndarray:
        """Cut into triangles the polygons whose `sizes` corners start each row."""
        self.require((sizes >= 0) & (sizes <= self.widths), "a face lacks some of its corners")
        places = triangulate(self.starts, sizes, 1)
        corners = self.values.take(places)
        if self.kinds.take(places).any():  # Not all INTEGER.
            is_whole = (self.kinds[places] < EMPTY) & (corners == np.floor(corners.clip(-1e9, 1e9)))
            by_triangle = self[np.arange(len(self)).repeat(np.maximum(sizes - 2, 0))]
            by_triangle.require(is_whole, "a face's corner is not a vertex number")
        return corners.astype(np.int64)


def line_error(text: bytes, offset: int, problem: str) -> InputError:
    """Describe a problem with the line that starts at `offset`, and quote the line."""
    line = text[offset : offset + 80].splitlines()[0].decode(errors="replace")
    return InputError(f"line {_line_number(text, offset)}: {problem}: {line.strip()!r}")


def control_byte_error(text: bytes, offset: int) -> InputError:
    return InputError(
        f"line {_line_number(text, offset)}: control byte 0x{text[offset]:02x}; "
        "remove it or, if the file is UTF-16, save it as UTF-8"
    )


def _line_number(text: bytes, offset: int) -> int:
    feeds, returns, both = (text.count(end, 0, offset) for end in (b"\n", b"\r", b"\r\n"))
    return 1 + feeds + returns - both
