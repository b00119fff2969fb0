"""Delimited text: .xyz, .pts, .txt and .csv, as programs, people and spreadsheets save them."""

import re

import numpy as np

from pcpipe.cloud import NORMALS, Cloud
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers import columns
from pcpipe.readers.base import InputFile, check_columns, check_points
from pcpipe.readers.formats import colmap
from pcpipe.readers.parsing.cells import Cells, line_error
from pcpipe.readers.parsing.dialect import Dialect, is_other_column, sniff
from pcpipe.readers.parsing.guesses import conventional_names
from pcpipe.readers.parsing.scanner import (
    DECIMAL,
    DECIMAL_COMMA,
    EMPTY,
    INTEGER,
    LONG,
    WORD,
    word_code,
)

_MISSING = [word_code(word) for word in ("NA", "N/A", "null", "None", "-")]
_SUMMARIES = [word_code(word) for word in ("total", "totals", "sum", "mean", "average")]
_NUMBERED = "#"
_COLUMN_NUMBER = re.compile(r"#|(V|Var|col(umn)?|field)?[ _]?\d+", re.I)  # Such names say nothing.
_INDEX = re.compile(r"(Unnamed: \d+)?")
# Names that claim one axis, and so must stand in its place.
_PLACES = [re.compile(name, re.I) for name in (r"x\b|east|lon", r"y\b|north|lat", r"z\b")]
_FORMULA_ERROR = re.compile(rb"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|SPILL!|VALUE!)")
# A quoted number whose comma cannot be one between thousands.
_DECIMAL_COMMA = re.compile(rb'(?<![^,\s])"[-+]?(0?,\d+|\d{4,},\d+|\d+,(\d{1,2}|\d{4,}))(?!\d)')


def parse(
    text: bytes, name: str, options: ReadOptions
) -> tuple[Cells, Dialect, list[str], np.ndarray, np.ndarray]:
    """The rows that are points, their dialect, the columns' names, and their values and kinds."""
    text, is_pts = _without_formula_errors(text), name.lower().endswith(".pts")
    dialect = sniff(text)
    rows = Cells.scan(text, dialect.start, dialect.delimiter, spreadsheet=True)
    if dialect.points is not None:
        rows = _without_counts(rows, dialect.points, is_pts)
    check_points(len(rows))
    rows, dialect = _without_frame_labels(rows, dialect)
    last = rows[-1:]
    is_summary = (rows.kinds[last.starts] == WORD) & np.isin(rows.values[last.starts], _SUMMARIES)
    last.require(~is_summary, "this is a summary, not a point; delete it")
    values, kinds = _table(rows, dialect)
    return rows, dialect, _column_names(values, kinds, dialect, options, is_pts), values, kinds


def read(source: InputFile, options: ReadOptions) -> Cloud:
    text = source.read()
    if colmap.is_text(text):
        return colmap.read_text(text)
    rows, dialect, names, values, kinds = parse(text, source.location.name, options)
    if not (axes := columns.find_axes(names)):
        raise InputError(f"--columns must include x, y and z, not just {columns.listing(names)}")

    fields = {}
    for index, name in enumerate(names):
        column, kind = values[:, index], kinds[:, index]
        if not index and name not in axes and _has_index(dialect) and _counts_rows(column):
            continue
        highest = kind.max()
        if highest >= EMPTY:
            is_number, is_word = kind < EMPTY, kind == WORD
            if name not in axes and is_number.sum() <= is_word.sum():
                continue  # A column of text, or of nothing.
            rows.require(~is_word, f"{name} is not a number")
        if highest <= LONG and name not in (*axes, *NORMALS):
            small = columns.as_integers(column, np.int32)
            column = rows.column(index, np.dtype(np.int64)) if small is None else small
        fields[name] = column
    cloud = columns.cloud_of(fields)
    cloud.attributes = columns.whole_labels(cloud.attributes)
    return cloud


def _without_formula_errors(text: bytes) -> bytes:
    """Keep a spreadsheet's #N/A and #REF! from passing for comments."""
    if b"#" not in text:
        return text
    if error := _FORMULA_ERROR.search(text):
        raise line_error(text, error.start(), "a formula failed")
    return text.replace(b"#N/A", b"N/A")


def _without_counts(rows: Cells, count: int, is_pts: bool) -> Cells:
    """Check the count above the points. A .pts file has one above each of its scans."""
    is_count = (rows.widths == 1) & (rows.kinds[rows.starts] == INTEGER) & is_pts
    if is_count.any():
        count += int(rows.values[rows.starts[is_count]].sum())
        rows = rows[~is_count]
    if len(rows) != count:
        raise InputError(
            f"truncated, or its header is wrong: it claims {count:,} points but holds {len(rows):,}"
        )
    return rows


def _without_frame_labels(rows: Cells, dialect: Dialect) -> tuple[Cells, Dialect]:
    """Recognise the header 0,1,2 of pandas, and a header that leaves out the column of row names.

    Each of pandas' numbers becomes the name `_NUMBERED`, and an index is named "".
    """
    if len(rows) < 2 or dialect.points is not None:
        return rows, dialect
    names = dialect.names
    if not names:
        top = slice(rows.starts[0], rows.starts[0] + rows.widths[0])
        blanks = int(np.argmax(rows.kinds[top] != EMPTY))
        numbers, kinds = rows.values[top][blanks:], rows.kinds[top][blanks:]
        if len(numbers) < 3 or (kinds != INTEGER).any() or (numbers != range(len(numbers))).any():
            return rows, dialect
        # A writer that gives the next point decimals would have given this one some too.
        has_decimals = (rows[1:2].grid(rows.kinds, 3) > LONG).all()
        if not (blanks or has_decimals or rows.widths[1] > rows.widths[0]):
            if dialect.delimiter:
                problem = "this may be a header or a point; put x,y,z... in its place or above it"
                raise line_error(rows.text, int(rows.offsets[0]), problem)
            return rows, dialect
        rows, names = rows[1:], [""] * blanks + [_NUMBERED] * len(numbers)
    if (rows.widths == len(names) + 1).all() and _counts_rows(rows.values[rows.starts]):
        names = ["", *names]
    return rows, dialect._replace(names=names)


def _has_index(dialect: Dialect) -> bool:
    return len(dialect.names) > 3 and bool(_INDEX.fullmatch(dialect.names[0]))


def _counts_rows(column: np.ndarray) -> bool:
    return column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _table(rows: Cells, dialect: Dialect) -> tuple[np.ndarray, np.ndarray]:
    """Return the values and kinds of the cells, [rows, columns], with missing ones EMPTY."""
    width = len(dialect.names) or int(rows.widths[0])
    check_columns(width)
    widths = rows.widths
    if (widths != width).any():
        # Empty cells may end a row, but their delimiters must be there: else it was cut short.
        is_short = widths < width
        fits = ~is_short
        if dialect.delimiter:
            fits[is_short] = rows[is_short].count(dialect.delimiter) >= width - 1
        rows.require(fits, f"expected {width} values")
        rows.require(widths <= width, _too_wide(width, dialect))
    values, kinds = rows.grid(rows.values, width), rows.grid(rows.kinds, width)
    if kinds.max() > DECIMAL or (widths < width).any():
        is_missing = np.arange(width) >= widths[:, None]
        is_missing |= (kinds == WORD) & np.isin(values, _MISSING)
        values[is_missing], kinds[is_missing] = np.nan, EMPTY
        _check_decimal_marks(rows, values, kinds, dialect.delimiter)
    return values, kinds


def _too_wide(width: int, dialect: Dialect) -> str:
    hint = "; decimal commas need quotes, or semicolons between values"
    return f"expected {width} values" + (hint if dialect.delimiter == "," else "")


def _check_decimal_marks(
    rows: Cells, values: np.ndarray, kinds: np.ndarray, delimiter: str | None
) -> None:
    """Refuse 1,234 where it may be a thousand: beside decimal points, or quoted in a plain CSV."""
    has_comma = kinds == DECIMAL_COMMA
    if not has_comma.any():
        return
    has_points = ((kinds == DECIMAL) & np.isfinite(values)).any()
    if has_points or (delimiter == "," and not _DECIMAL_COMMA.search(rows.text)):
        rows.require(
            ~has_comma,
            "a comma may mark decimals or thousands; save numbers as in 1234.5",
        )


def _column_names(
    values: np.ndarray, kinds: np.ndarray, dialect: Dialect, options: ReadOptions, is_pts: bool
) -> list[str]:
    width = values.shape[1]
    if columns.find_axes(dialect.names):
        return columns.distinct(dialect.names)
    # An index, and columns of names or of nothing, come before the coordinates.
    first = int(np.argmax((kinds[:100] < EMPTY).any(axis=0)))
    if _has_index(dialect):
        while width - first > 3 and _INDEX.fullmatch(dialect.names[first]):
            first += 1
    skipped = [f"column_{index + 1}" for index in range(first)]
    if options.columns:
        is_after_index = _has_index(dialect) and len(options.columns) == width - first
        return columns.given_names([*(skipped if is_after_index else ()), *options.columns], width)

    header = dialect.names[first:]
    is_numbered = all(_COLUMN_NUMBER.fullmatch(name) for name in header)
    if not is_numbered and (len(header) > 3 or not _may_be_axes(header)):
        names = columns.listing(dialect.names)
        raise InputError(f"its header has no x, y and z ({names}); {columns.COLUMNS_HINT}")
    if width == 3:
        return list(columns.AXES)
    if width - first < 3:
        raise InputError("holds fewer than three columns of numbers")
    table = values[:, first:]
    is_word = (kinds[0, first:] == WORD) & (np.arange(width - first) >= 3)
    if is_word.any():  # The codes that stand for words are no evidence.
        table = np.where(is_word, 0.5, table)
    return columns.distinct(skipped + conventional_names(table, is_pts))


def _may_be_axes(header: list[str]) -> bool:
    """Whether three names, such as a, b and c, leave it open that they are x, y and z."""
    is_misplaced = any(
        pattern.match(name) and place != axis
        for axis, pattern in enumerate(_PLACES)
        for place, name in enumerate(header)
    )
    return not is_misplaced and not any(map(is_other_column, header))
