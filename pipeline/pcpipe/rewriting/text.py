"""Delimited text."""

import re

import numpy as np

from pcpipe.config import ReadOptions
from pcpipe.readers.columns import find_axes
from pcpipe.readers.formats import text
from pcpipe.readers.parsing.dialect import sniff
from pcpipe.readers.parsing.scanner import DECIMAL_COMMA
from pcpipe.rewriting.edit import CannotHold, Edit, lines_at


def names_its_columns(data: bytes) -> bool:
    return find_axes(sniff(data).names) is not None


def rewrite(data: bytes, edit: Edit, file_name: str, options: ReadOptions) -> bytes:
    rows, dialect, names, _, kinds = text.parse(data, file_name, options)
    head, lines = rows.text[: rows.offsets[0]], lines_at(rows.text, rows.offsets)
    if dialect.points is not None:
        count = edit.count if edit.rows is None else len(edit.rows)
        head = re.sub(rb"\d+(?=\D*\Z)", b"%d" % count, head)
    if edit.values is None:
        return head + edit.on_lines(lines)

    if edit.values.ndim > 1:
        raise CannotHold(f"a column of text holds one value of {edit.name} for each point")
    place = edit.place_among(names)
    if edit.is_added:
        last = re.escape(dialect.names[-1].encode())
        added = ((dialect.delimiter or " ") + edit.name).encode()
        head = re.sub(rb'(?s).*%b"?( *[(\[][^\r\n]*[)\]])?' % last, lambda m: m[0] + added, head)
    has_commas = bool((kinds == DECIMAL_COMMA).any())
    edited = head + edit.on_lines(lines, place, dialect.delimiter, has_commas)

    # Text comes in many dialects, so the reader has the last word on what was written.
    _, _, names, values, _ = text.parse(edited, file_name, options)
    found = values[:, place].astype(edit.values.dtype) if place < len(names) else np.empty(0)
    is_misnamed = edit.is_added and names[-1] != edit.name
    if is_misnamed or not np.array_equal(found, edit.values, equal_nan=True):
        raise CannotHold(f"{edit.name} would not be read back from text of this dialect")
    return edited
