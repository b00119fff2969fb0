"""Reading the text files that describe a corpus: lists of names, and tables of paths."""

import csv
import io
import json
from typing import NamedTuple

from pcpipe.corpus.names import canonical, standard_split
from pcpipe.errors import InputError
from pcpipe.fs import Location, unpacked


class TableRow(NamedTuple):
    path: str
    label: str | None
    split: str | None


def _read_text(file: Location) -> str:
    try:
        return unpacked(file).read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror or error}") from error


def read_lines(file: Location) -> list[str]:
    """The non-empty lines of a text file, or the strings in a JSON list."""
    text = _read_text(file)
    if not file.name.endswith(".json"):
        return [line.strip() for line in text.splitlines() if line.strip()]
    try:
        items = json.loads(text)
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON: {error}") from error
    return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []


def read_table(file: Location) -> list[TableRow] | None:
    """The rows of a CSV of path, label and split, or None if it has no `path` column."""
    try:
        with unpacked(file).open() as stream:
            head = stream.read(1 << 12).decode("utf-8-sig", errors="replace")
    except OSError:
        return None
    # Spreadsheets separate by commas, semicolons or tabs, and may put a title above the header.
    found = [
        (number, delimiter, header)
        for delimiter in ",;\t"
        for number, cells in enumerate(csv.reader(head.splitlines()[:20], delimiter=delimiter))
        if "path" in (header := [cell.strip().lower() for cell in cells])
    ]
    if not found:
        return None
    number, delimiter, header = max(found, key=lambda candidate: len(candidate[2]))
    lines = io.StringIO(_read_text(file), newline=None).readlines()[number + 1 :]
    rows: dict[str, TableRow] = {}
    labels: dict[str, int] = {}
    for line, cells in enumerate(
        csv.reader(lines, delimiter=delimiter, skipinitialspace=True), start=number + 2
    ):
        cells = [cell.strip() for cell in cells]
        if not any(cells) or cells[0].startswith("#"):
            continue
        named = dict(zip(header, cells, strict=False))
        if not named.get("path") or any(cells[len(header) :]):
            raise InputError(f"{file}, line {line}: the cells do not match the header {header}")
        row = TableRow(
            named["path"].replace("\\", "/").removeprefix("./"),
            named.get("label") or named.get("class") or None,
            standard_split(named.get("split")),
        )
        if rows.setdefault(row.path, row) != row:
            raise InputError(f"{file}, line {line}: {row.path} is listed twice, differently")
        if row.label:
            labels.setdefault(row.label, line)
    _check_case(file, labels)
    return list(rows.values())


def _check_case(file: Location, lines: dict[str, int]) -> None:
    """Refuse labels such as `Chair` and `chair`. Single letters may differ only in case."""
    spellings: dict[str, str] = {}
    for label, line in lines.items():
        name = canonical(label)
        first = spellings.setdefault(name.casefold(), name)
        if first != name and len(name) > 1:
            raise InputError(
                f"{file}, line {line}: the labels {name!r} and {first!r} differ only in case; "
                "spell them alike, or tell them apart in another way"
            )
