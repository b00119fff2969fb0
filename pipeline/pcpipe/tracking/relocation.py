"""Letting a SQLite store move, or be copied, together with the artifacts beside it.

MLflow records absolute paths. Rewriting them in the database, rather than translating them on each
use, also serves MLflow's own UI and clients.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from pcpipe.errors import PcpipeError

DEFAULT_FOLDER = ".pcpipe"
ARTIFACTS = "artifacts"
_MLFLOWS_OWN = "mlruns"  # Where a user's own experiments in the default store keep theirs.
_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def follow_move(database: Path) -> None:
    """Point the store at the artifacts beside it, if it was made in another folder."""
    try:
        with closing(sqlite3.connect(database, timeout=60)) as store, store:
            for old, new in _moves(store, database.parent):
                for prefix in (str(old), old.as_uri()):
                    _replace_prefix(store, prefix, new.as_uri())
    except sqlite3.Error as error:
        raise PcpipeError(
            f"{database} has moved, and cannot record its new place ({error}); make it writable"
        ) from error


def _moves(store: sqlite3.Connection, here: Path) -> list[tuple[Path, Path]]:
    """Each folder of artifacts that has moved, with its new place."""
    moves = []
    for (recorded,) in store.execute("SELECT DISTINCT artifact_location FROM experiments"):
        path = recorded or ""
        old = Path(unquote(path.removeprefix("file://")) if path.startswith("file://") else path)
        if not old.is_absolute() or old.name != ARTIFACTS:
            continue
        if os.path.realpath(old) == os.path.realpath(here / ARTIFACTS):
            continue
        is_default = old.parent.name == here.name == DEFAULT_FOLDER
        # Another database may have been moved alone, or use a folder of the user's choice.
        if is_default or _holds_a_run(store, recorded, here / ARTIFACTS):
            moves.append((old, here / ARTIFACTS))
        own, new_own = old.parent.parent / _MLFLOWS_OWN, here.parent / _MLFLOWS_OWN
        if is_default and (new_own.exists() or not os.path.exists(own)):
            moves.append((own, new_own))
    return moves


def _holds_a_run(store: sqlite3.Connection, location: str, folder: Path) -> bool:
    query = "SELECT run_uuid FROM runs JOIN experiments USING (experiment_id)"
    runs = store.execute(f"{query} WHERE artifact_location = ?", [location]).fetchall()
    return any((folder / run_id).is_dir() for (run_id,) in runs)


def _replace_prefix(store: sqlite3.Connection, old: str, new: str) -> None:
    for table, column in _COLUMNS:
        store.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
            {"old": old, "new": new},
        )
