"""How a request differs from what an output already holds."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pyarrow as pa

from pcpipe.corpus import Corpus, CorpusReader, Source
from pcpipe.corpus.workers import Workers, batches, each
from pcpipe.store.manifest import Manifest

HASHED_AT_ONCE = 64


def changed_settings(before: Manifest, now: Manifest) -> Iterator[str]:
    for name, old in asdict(before.settings).items():
        if (new := getattr(now.settings, name)) != old:
            yield f"{name} was {_shown(old)} and is now {_shown(new)}"
    for role in ("sampler", "task"):
        old, new = getattr(before, role), getattr(now, role)
        if (old and old.identity) != (new and new.identity):
            was, is_now = (pin.name if pin else "not set" for pin in (old, new))
            yield f"the {role} was {was} and is now {'another model' if was == is_now else is_now}"


def changed_inputs(
    finished: pa.Table,
    classes: Sequence[str],
    corpus: Corpus,
    trust_stamps: bool = True,
    workers: Workers | None = None,
) -> Iterator[str]:
    """Compare the sources that gave clouds, labelled by `classes`, with the corpus as it is now.

    A file that was only copied or touched is read again, and found to be the same.
    """
    for batch in finished.to_batches(1 << 14):
        touched = []
        for row in batch.to_pylist():
            source = find_source(corpus, row["source"])
            if source is None:
                yield f"{row['source']} is gone"
            elif change := corpus.changed_annotation(source, row["annotation"], classes):
                yield change
            elif not (trust_stamps and source.version == row["stamp"]):
                touched.append((source, row["digest"]))
        if touched:
            for paths in each(workers, _differing, corpus.reader, batches(touched, HASHED_AT_ONCE)):
                yield from (f"{path} has changed" for path in paths)


def _differing(reader: CorpusReader, touched: list[tuple[Source, str]]) -> list[str]:
    return [s.path for s, digest in touched if s.fault or reader.digest(s) != digest]


def find_source(corpus: Corpus, path: str) -> Source | None:
    sources = corpus.sources
    i = bisect.bisect_left(sources, path, key=lambda source: source.path)
    return sources[i] if i < len(sources) and sources[i].path == path else None


def _shown(value: object) -> str:
    if value is None:
        return "not set"
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
