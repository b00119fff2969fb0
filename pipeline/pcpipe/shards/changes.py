"""How a request differs from what an output already holds."""

import bisect
from collections.abc import Iterator
from dataclasses import asdict

import pyarrow as pa

from pcpipe.corpus import Corpus, Source
from pcpipe.store.manifest import Manifest


def changed_settings(before: Manifest, now: Manifest) -> Iterator[str]:
    for name, old in asdict(before.settings).items():
        if (new := getattr(now.settings, name)) != old:
            yield f"{name} was {_shown(old)} and is now {_shown(new)}"
    for role in ("sampler", "task"):
        old, new = getattr(before, role), getattr(now, role)
        if (old and old.identity) != (new and new.identity):
            was, is_now = (pin.name if pin else "not set" for pin in (old, new))
            yield f"the {role} was {was} and is now {'another model' if was == is_now else is_now}"


def changed_inputs(finished: pa.Table, corpus: Corpus, trust_stamps: bool = True) -> Iterator[str]:
    """Compare the sources that gave clouds with the corpus as it is now.

    A file that was only copied or touched is read again, and found to be the same.
    """
    for batch in finished.to_batches(1 << 14):
        for row in batch.to_pylist():
            source = find_source(corpus, row["source"])
            if source is None:
                yield f"{row['source']} is gone"
            elif source.annotation != row["annotation"]:
                yield f"{source.path} had {row['annotation']} and now has {source.annotation}"
            elif trust_stamps and source.version == row["stamp"]:
                continue
            elif source.fault or corpus.reader.digest(source) != row["digest"]:
                yield f"{source.path} has changed"


def find_source(corpus: Corpus, path: str) -> Source | None:
    sources = corpus.sources
    i = bisect.bisect_left(sources, path, key=lambda source: source.path)
    return sources[i] if i < len(sources) and sources[i].path == path else None


def _shown(value: object) -> str:
    return (
        ",".join(map(str, value))
        if isinstance(value, tuple)
        else "not set"
        if value is None
        else str(value)
    )
