"""The finished shards of an evaluation, kept until it ends so that a rerun goes on from them."""

import json
import os
import pickle
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import xxhash

import pcpipe
from pcpipe.corpus import Source
from pcpipe.dataset import manifest
from pcpipe.errors import StorageError
from pcpipe.evaluation.job import EvaluationJob
from pcpipe.fs import Location, locate

KEPT_SECONDS = 7 * 24 * 3600  # What no rerun has come back for by then is removed.


class KeptShards:
    """Files in the user's own cache. Without one that can be written, nothing is kept."""

    def __init__(self, job: EvaluationJob, sources: Iterable[Source], *settings: object) -> None:
        """The files are named by a hash of all that the results depend on."""
        stored = (each.source for each in job.plan.candidates if isinstance(each.source, Location))
        manifests = [manifest.read_text(root / manifest.FILE) for root in stored]
        described = [pcpipe.__version__, job, manifests, settings]
        digest = xxhash.xxh3_128(json.dumps(described, default=_plain).encode())
        for source in sources:
            digest.update(ascii((source.path, source.version, source.annotation)).encode())
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._folder = Path(cache, "pcpipe", "evaluations", digest.hexdigest())

    def load(self) -> dict[str, Any]:
        """The results so far, by their shard's key."""
        results = {}
        with suppress(OSError):
            for file in self._folder.glob("*.pickle"):
                with suppress(Exception):  # A shard that cannot be loaded is run again.
                    results[file.stem] = pickle.loads(file.read_bytes())
        return results

    def save(self, key: str, result: Any) -> None:
        with suppress(OSError, StorageError):
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            locate(self._folder / f"{key}.pickle").write(pickle.dumps(result))

    def remove(self) -> None:
        """Remove these shards, and those of abandoned evaluations."""
        with suppress(OSError, StorageError):
            for folder in self._folder.parent.iterdir():
                if folder == self._folder or time.time() - folder.stat().st_mtime > KEPT_SECONDS:
                    locate(folder).remove()


def _plain(value: Any) -> Any:
    """What decides a value's equality, in a form that is the same in every process."""
    if isinstance(value, Location):
        return value.url
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value) if each.compare}
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
