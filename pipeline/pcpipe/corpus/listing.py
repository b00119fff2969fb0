"""Sorting a folder's files into clouds, notes about them, and the rest."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pcpipe.corpus.source import Source
from pcpipe.readers import format_of
from pcpipe.storage import Entry, Location
from pcpipe.store import manifest
from pcpipe.store.zarr_layout import GROUP

NOTE_SUFFIXES = (".json", ".label", ".seg")
AMBIGUOUS_SUFFIXES = (".txt", ".csv", ".tsv")  # Either clouds or notes.
FEW_FILES = 64
HEAD_BYTES = 1 << 14

_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX/|lost\+found/|Thumbs\.db$|desktop\.ini$)")
_UNDECODABLE = re.compile("[\udc80-\udcff]")
_PROSE = re.compile(r"(readme|licen[cs]e|copying|changelog|notes?)\b", re.IGNORECASE)
_LIST = re.compile(
    r"(names|list|files|categor(y|ies)|classes|labels|splits?|train|val|test)\.\w+$", re.IGNORECASE
)
_KITTI_METADATA = re.compile(
    r"(^|/)(calib[^/]*|label_\d+|oxts|planes|poses|ImageSets|times(tamps[^/]*)?)(/|\.txt$)"
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)


@dataclass
class Listing:
    sources: list[Source] = field(default_factory=list)
    """Sorted by path."""
    notes: dict[str, Entry] = field(default_factory=dict)
    """Files that may describe the clouds, by path."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """How many files of each unknown type there are."""


def list_folder(root: Location) -> Listing:
    """List `root`, less hidden files and any pcpipe datasets inside it."""
    listing = Listing()
    for entry in root.walk():
        if not _HIDDEN.search(entry.path):
            _add_file(listing, entry)
    _drop_datasets(root, listing)
    notes = _text_notes(root, listing.sources)
    listing.notes |= {
        s.path: Entry(s.path, s.size, s.stamp) for s in listing.sources if s.path in notes
    }
    listing.sources = [source for source in listing.sources if source.path not in notes]
    listing.sources.sort(key=lambda source: source.path)
    return listing


def _add_file(listing: Listing, entry: Entry) -> None:
    name = entry.path.rpartition("/")[2]
    if not name:
        listing.sources.append(Source(*entry, fault="this folder may not be listed"))
    elif format_of(name):
        is_text = entry.path.isascii() or not _UNDECODABLE.search(entry.path)
        listing.sources.append(Source(*entry, fault=None if is_text else "its name is not UTF-8"))
    elif name.endswith(NOTE_SUFFIXES):
        listing.notes[entry.path] = entry
    elif not (_PROSE.match(name) or f"/{GROUP}/" in entry.path):
        listing.passed_over[name[name.rfind(".") :].lower() if "." in name else "no suffix"] += 1


def _drop_datasets(root: Location, listing: Listing) -> None:
    """An earlier output is not more input."""
    candidates = (path for path in listing.notes if path.endswith(f"/{manifest.FILE}"))
    found = [path for path in candidates if manifest.is_manifest(root / path)]
    if folders := tuple(path.removesuffix(manifest.FILE) for path in found):
        listing.sources = [s for s in listing.sources if not s.path.startswith(folders)]


def _text_notes(root: Location, sources: list[Source]) -> set[str]:
    """The text files that are not clouds.

    A damaged cloud must be rejected rather than passed over, so a file without points is a note
    only if it is named like one, or if no text file at its depth in the tree has points either.
    """
    has_sweeps = any(source.path.endswith(".bin") for source in sources)
    notes: set[str] = set()
    unnamed: dict[int, list[Source]] = defaultdict(list)
    for source in sources:
        if not source.path.lower().endswith(AMBIGUOUS_SUFFIXES):
            continue
        name = source.path.rpartition("/")[2]
        if (
            _PROSE.match(name)
            or (has_sweeps and _KITTI_METADATA.search(source.path))
            or (_LIST.search(name) and not _has_points(root / source.path))
        ):
            notes.add(source.path)
        else:
            unnamed[source.path.count("/")].append(source)
    for peers in unnamed.values():
        is_aside = len(peers) <= FEW_FILES and len(peers) < len(sources) - len(notes)
        if is_aside and not any(_has_points(root / source.path) for source in peers):
            notes.update(source.path for source in peers if source.size)
    return notes


def _has_points(file: Location) -> bool:
    """Whether some early line has three numbers, and no column is a file's path."""
    try:
        with file.open() as stream:
            head = stream.read(HEAD_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return True  # Reading it as a cloud reports the cause.
    lines = [re.split(r"""[\s,;|"']+""", line) for line in head.replace("\0", "").splitlines()]
    if lines and "path" in map(str.lower, lines[0]):
        return False
    return any(sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= 3 for cells in lines)
