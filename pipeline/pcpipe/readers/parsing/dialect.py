"""How a delimited text is laid out: where its numbers start, what parts them, and its header."""

import csv
import re
from itertools import islice
from typing import NamedTuple

from pcpipe.errors import InputError
from pcpipe.readers.base import MAX_HEADER_BYTES, MAX_TITLE_LINES
from pcpipe.readers.columns import find_axes
from pcpipe.readers.parsing.cells import control_byte_error, line_error

_DELIMITERS = (";", "|", "\t", ",", None)  # None is runs of blanks.
_PADDING = ' \t,;|"'
_LINE = re.compile(rb"[^\r\n]+")
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_COMMENT = re.compile(r"\s*(#|//|%)+")
_NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.I)
_UNIT = re.compile(r"(?<!\S)(\([^()]*\)|\[[^\[\]]*\])(?!\S)")
_CAPTION = re.compile(r"\s*(columns?|fields?|format|header|variables)\s*[:=]", re.I)
_COLUMN_WORD = re.compile(
    r"(gps_?)?time(stamp)?|t|id|index|row|frame|range|distance|azimuth|theta|phi|intensity"
    r"|label|class|ring|red|r|n[xyz]",
    re.I,
)
_RASTER = re.compile(r"\s*ncols\s+\d+\s*", re.I)


class Dialect(NamedTuple):
    start: int
    """The offset of the first row of numbers."""
    delimiter: str | None
    names: list[str]
    """The cells of the header, if there is one."""
    points: int | None
    """Their number, if it stands alone above them."""


def sniff(text: bytes) -> Dialect:
    """Find the first row of numbers, below any titles, comments and header."""
    above: list[str] = []
    previous = 0
    for match in islice(_LINE.finditer(text, 0, MAX_HEADER_BYTES), MAX_TITLE_LINES):
        if control := _CONTROL.search(text, *match.span()):
            raise control_byte_error(text, control.start())
        line = match[0].decode("utf-8-sig", errors="replace")
        if not line.strip(_PADDING):
            continue
        if _RASTER.fullmatch(line):
            raise InputError(
                "is an Esri raster, not points; convert it with gdal_translate -of XYZ"
            )
        if not _COMMENT.match(line):
            delimiter = max(_DELIMITERS, key=lambda d: sum(_numeric(_split(line, d))))
            if _is_data(_split(line, delimiter), above, delimiter):
                if above and _is_damaged_row(above[-1], line, delimiter):
                    raise line_error(text, previous, "expected at least three numbers")
                return _dialect(match.start(), line, delimiter, above)
        above.append(line)
        previous = match.start()
    raise InputError("holds no rows of three or more numbers")


def is_other_column(name: str) -> bool:
    """Whether a name is a usual one for a column that is no coordinate."""
    return bool(_COLUMN_WORD.fullmatch(re.split(r"[\s(\[]", name)[0]))


def _is_damaged_row(line: str, row: str, delimiter: str | None) -> bool:
    """Whether the line above the first good row is a point too, rather than a title."""
    numeric = _numeric(_split(line, delimiter))
    is_alike = len(numeric) == len(_split(row, delimiter)) or any(numeric[:1])
    return sum(numeric) >= 2 and is_alike and not _COMMENT.match(line)


def _is_data(cells: list[str], above: list[str], delimiter: str | None) -> bool:
    numeric = _numeric(cells)
    if sum(numeric) < 3 or find_axes(cells):
        # Right below a header, a point may lack its coordinates.
        is_aligned = bool(above) and len(_names(above[-1], delimiter)) == len(cells)
        return any(numeric) and is_aligned and bool(find_axes(_names(above[-1], delimiter)))
    # A title such as "Scan 3 of 12 in 2024" has numbers too, but not side by side.
    return delimiter is not None or any(all(numeric[i : i + 3]) for i in range(len(cells) - 2))


def _dialect(start: int, row: str, delimiter: str | None, above: list[str]) -> Dialect:
    last = above[-1].strip(_PADDING) if above else ""
    count = int(last) if last.isascii() and last.isdigit() else None
    width = len(_split(row, delimiter))
    for line in reversed(above):
        for candidate in (delimiter, *_DELIMITERS):
            names = _names(line, candidate)
            # A comment or title may mention x, y and z in passing.
            is_prose = _COMMENT.match(line) or candidate != delimiter or line != above[-1]
            if find_axes(names) and (len(names) == width or not is_prose):
                return Dialect(start, delimiter, names, count)
    for line in reversed(above):
        is_comment = bool(_COMMENT.match(line))
        for candidate in dict.fromkeys((delimiter, ",", None)):
            names = _names(line, candidate)
            if len(names) != width or sum(map(bool, names)) < 3:
                continue
            # Prose may have as many words as there are columns, but not these words.
            is_plain = not is_comment and line == above[-1] and candidate == delimiter
            is_listed = is_comment and candidate and not any(" " in name for name in names)
            if is_plain or is_listed or (is_comment and any(map(is_other_column, names))):
                return Dialect(start, delimiter, names, count)
    return Dialect(start, delimiter, [], count)


def _names(line: str, delimiter: str | None) -> list[str]:
    for lead in (_COMMENT, _CAPTION):
        line = line[found.end() :] if (found := lead.match(line)) else line
    return _split(_UNIT.sub("", line) if delimiter is None else line, delimiter)


def _split(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        line = line.replace("\t", " ").strip()
    row = next(csv.reader([line], delimiter=delimiter or " ", skipinitialspace=True), [])
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numeric(cells: list[str]) -> list[bool]:
    if "Unnamed: 0" in cells:  # Only a header of pandas has this, though 0,1,2 may follow.
        return [False] * len(cells)
    return [bool(_NUMBER.fullmatch(cell)) for cell in cells]
