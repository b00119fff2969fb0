"""The kernel that cuts text into cells and parses their numbers, for every text format.

The text must end in a line break. Each inner loop stops at one, which keeps reads in bounds.
"""

import math
from typing import Any

import numpy as np

from pcpipe.ops.jit import helper, kernel

# The kinds of cell. A LONG is an integer that float64 would round.
INTEGER, LONG, DECIMAL, DECIMAL_COMMA, EMPTY, WORD = range(6)
NO_DELIMITER = 256

_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH = b'\t\n\r "#+,-./'
_ZERO, _E, _LOWER_CASE, _DELETE = ord("0"), ord("e"), 0x20, 0x7F
_TEN, _ROOM_FOR_A_DIGIT = np.uint64(10), np.uint64(10**18)
_MAX_EXPONENT = 350


def word_code(word: str) -> float:
    """Return the value that a WORD cell gets: its first six bytes, in lower case."""
    return float(int.from_bytes(bytes(byte | _LOWER_CASE for byte in word.encode()[:6])))


def _power_of_ten(exponent: int) -> tuple[float, float, int]:
    """Return (high, low, shift), where 10**exponent is (high + low) * 2**shift to 106 bits."""
    shift = int(exponent * math.log2(10)) - 120
    top = 10 ** max(exponent, 0) << max(-shift, 0)
    bits = top // (10 ** max(-exponent, 0) << max(shift, 0))
    return float(bits), float(bits - int(float(bits))), shift


_EXACT_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_POWERS = np.array([_power_of_ten(e) for e in range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)])
_NAN, _INF, _INFINITY = word_code("nan"), word_code("inf"), word_code("infinity")


@helper
def _halves(value: float) -> tuple[float, float]:
    """Veltkamp's split: two floats of 26 bits that sum to `value`, so their products are exact."""
    scaled = value * (2.0**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high


@helper
def _scale_precisely(digits: np.uint64, exponent: int) -> float:
    """Return digits * 10**exponent, by Dekker's product in twice the precision of float64.

    Each factor is a float and the rest that it rounds away. `error` is exactly what rounding their
    product loses, so the only rounding that matters is that of the final sum.
    """
    index = min(max(exponent, -_MAX_EXPONENT), _MAX_EXPONENT) + _MAX_EXPONENT
    power, power_rest, shift = _POWERS[index, 0], _POWERS[index, 1], _POWERS[index, 2]
    low_bits = digits & np.uint64(0x7FF)
    high, low = float(digits - low_bits), float(low_bits)
    value = high + low
    value_rest = low - (value - high)
    product = value * power
    (a, b), (c, d) = _halves(value), _halves(power)
    error = ((a * c - product) + a * d + b * c) + b * d
    return math.ldexp(product + (error + (value * power_rest + value_rest * power)), int(shift))


@helper
def _at(text: np.ndarray, position: int) -> Any:
    return np.int64(text[np.uint64(position)])  # An unsigned index skips the check for < 0.


@helper
def _append_digits(text: np.ndarray, start: int, digits: Any) -> tuple[int, Any, int]:
    """Return where a run of digits ends, `digits` with them added, and how many did not fit."""
    at, dropped = start, 0
    while True:
        digit = np.uint64(_at(text, at) - _ZERO)
        if digit >= _TEN:
            return at, digits, dropped
        if digits < _ROOM_FOR_A_DIGIT:
            digits = digits * _TEN + digit
        else:
            dropped += 1
        at += 1


@helper
def _parse_number(text: np.ndarray, start: int, comma: bool) -> tuple[int, int, float, Any]:
    """Return where the number at `start` ends, its kind (WORD if none), value and digits."""
    is_negative = _at(text, start) == _MINUS
    first = start + (is_negative | (_at(text, start) == _PLUS))
    at, digits, exponent = _append_digits(text, first, np.uint64(0))
    kind, length, mark = INTEGER, at - first, _at(text, at)
    if mark == _POINT or (comma and mark == _COMMA):
        kind, first = DECIMAL if mark == _POINT else DECIMAL_COMMA, at + 1
        at, digits, dropped = _append_digits(text, first, digits)
        length += at - first
        exponent -= at - first - dropped
    if length and _at(text, at) | _LOWER_CASE == _E:
        sign = _at(text, at + 1)
        kind, first = max(kind, DECIMAL), at + 1 + ((sign == _MINUS) | (sign == _PLUS))
        at, written, _ = _append_digits(text, first, np.uint64(0))
        length = at - first
        exponent += int(min(written, 1e12)) * (-1 if sign == _MINUS else 1)
    if not length:
        return at, WORD, 0.0, digits
    if digits <= np.uint64(2**53) and -22 <= exponent <= 0:
        value = float(digits)  # Both operands are exact, so the one rounding is right.
        if exponent:
            value /= _EXACT_POWERS[-exponent]
    else:
        value = _scale_precisely(digits, exponent)
        if kind == INTEGER:
            kind = LONG if exponent == 0 and digits < np.uint64(2**63) else DECIMAL
    return at, kind, -value if is_negative else value, digits


@helper
def _parse_word(text: np.ndarray, start: int, stop: int) -> tuple[int, float]:
    if start == stop:
        return EMPTY, np.nan
    is_negative = _at(text, start) == _MINUS
    if stop - start > 1 and (is_negative or _at(text, start) == _PLUS):
        start += 1
    code = 0
    for at in range(start, min(stop, start + 6)):
        code = code << 8 | _at(text, at) | _LOWER_CASE
    if code == _NAN:
        return DECIMAL, np.nan
    if code == _INF or (code == _INFINITY and stop - start == 8):
        return DECIMAL, -np.inf if is_negative else np.inf
    return WORD, float(code)


@helper
def _is_blank(byte: int, delimiter: int) -> bool:
    return (byte == _SPACE) | ((byte == _TAB) & (delimiter != _TAB))


@helper
def _ends_line(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@helper
def _is_control(byte: int) -> bool:
    return (byte == _DELETE) | ((byte < _SPACE) & (byte != _TAB) & (not _ends_line(byte)))


@helper
def _finish_cell(text: np.ndarray, start: int, delimiter: int, quoted: bool) -> tuple[int, int]:
    """Return where a cell ends, or meets a control byte, and where it ends without padding."""
    at, stop, is_open = start, start, quoted
    while True:
        byte = _at(text, at)
        is_blank = _is_blank(byte, delimiter)
        parts_cells = byte == delimiter or (is_blank and delimiter == NO_DELIMITER)
        if _ends_line(byte) or _is_control(byte) or (parts_cells and not is_open):
            return at, stop
        at += 1
        if quoted and byte == _QUOTE:
            is_open = not is_open
        elif not is_blank:
            stop = at


@kernel
def count_breaks(text: np.ndarray, delimiter: int) -> tuple[Any, Any]:
    """Return upper bounds on the numbers of rows and cells."""
    rows = cells = np.int64(1)
    for block in range(1, len(text), 224):
        # Counters of one byte let the compiler compare a whole vector of bytes at once.
        lines = blanks = delimiters = np.uint8(0)
        for at in range(block, min(block + 224, len(text))):
            byte, before = text[np.uint64(at)], text[np.uint64(at - 1)]
            is_break = (byte == _LF) | (byte == _CR)
            lines = np.uint8(lines + (is_break & (before != _LF) & (before != _CR)))
            blanks = np.uint8(blanks + ((byte <= _SPACE) & (before > _SPACE)))
            delimiters = np.uint8(delimiters + (byte == np.uint8(delimiter)))
        rows += np.int64(lines)
        cells += np.int64(blanks) + np.int64(delimiters)
    return rows, rows + cells + 1


def scan(
    text: np.ndarray, delimiter: int, spreadsheet: bool, slashes: bool, rows: int, cells: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    """Scan `text` into the arrays of `Cells`, given room for `rows` and `cells`.

    `spreadsheet` allows quotes, decimal commas and `//` comments. With `slashes`, `7/1/2` is 7.
    The last result is the position of a control byte, which ends the scan, or else -1.
    """
    values, kinds = np.empty(cells), np.empty(cells, np.uint8)
    longs = np.empty(cells, np.int64)  # This takes no memory until it is written to.
    starts, offsets = np.zeros(rows + 1, np.int64), np.empty(rows, np.int64)
    row, cell, stray = _fill(
        text, delimiter, spreadsheet, slashes, values, kinds, longs, starts, offsets
    )
    return values[:cell], kinds[:cell], longs[:cell], starts[: row + 1], offsets[:row], stray


@kernel
def _fill(
    text: np.ndarray,
    delimiter: int,
    spreadsheet: bool,
    slashes: bool,
    values: np.ndarray,
    kinds: np.ndarray,
    longs: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
) -> tuple[Any, Any, Any]:
    """Return the numbers of rows and cells, and `scan`'s last result.

    It allocates nothing, as each kind of array that a kernel makes adds to its compilation.
    """
    by_blanks = delimiter == NO_DELIMITER
    usual_end = _SPACE if by_blanks else delimiter
    comma = spreadsheet and delimiter != _COMMA
    zero: Any = np.int64(0)  # For a literal, numba would compile the helpers a second time.
    at = row = cell = zero
    while at < len(text):
        line_start, first, filled = at, cell, cell
        while True:
            byte, quoted = _at(text, at), False
            if byte < _MINUS or byte == _SLASH:  # Numbers seldom start with these bytes.
                if _is_blank(byte, delimiter):
                    at += 1
                    continue
                is_slashes = spreadsheet and byte == _SLASH and _at(text, at + 1) == _SLASH
                is_comment = (byte == _HASH or is_slashes) and (by_blanks or cell == first)
                if is_comment or _ends_line(byte):
                    break
                quoted = spreadsheet and byte == _QUOTE
            start = at + quoted
            at, kind, value, digits = _parse_number(text, start, comma | quoted)
            byte, stop = _at(text, at), at
            if quoted or not (byte == usual_end or _ends_line(byte)):
                number_end = at
                at, stop = _finish_cell(text, at, delimiter, quoted)
                if stop > number_end and not (slashes and byte == _SLASH):
                    kind = WORD
                byte = _at(text, at)
                if _is_control(byte):
                    return row, cell, at
            if kind == WORD:
                kind, value = _parse_word(text, start, stop)
            elif kind == LONG:
                longs[cell] = -np.int64(digits) if value < 0 else np.int64(digits)
            values[cell], kinds[cell] = value, kind
            cell += 1
            if kind != EMPTY:
                filled = cell
            if byte == usual_end:
                at += 1
        cell = filled  # Empty cells at the end of a row do not count, nor do empty rows.
        if cell > first:
            offsets[row] = line_start
            row += 1
            starts[row] = cell
        while not _ends_line(_at(text, at)):
            at += 1
        at += 1
    return row, cell, -1
