"""What tests share, besides fixtures."""

import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import pcpipe
from pcpipe import shapes

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs the real data")

FORMATS = ["zarr", "arrow", "parquet"]
CLASSES = ["chair", "lamp", "mug"]
TINY_NET = {"widths": [16, 16, 64], "head_widths": [32], "batch_size": 8, "dropout": 0}
PCPIPE = [sys.executable, "-m", "pcpipe"]


def blob(seed, size=100, dtype="float32"):
    return np.random.default_rng(seed).normal(size=(size, 3)).astype(dtype)


def save(path, content):
    """Write text, bytes, an array (.npy) or a dict of arrays (.npz)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        np.savez(path, **content)
    elif isinstance(content, np.ndarray):
        (np.save if path.suffix == ".npy" else np.savetxt)(path, content)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_blobs(folder, count, size=100):
    for seed in range(count):
        save(folder / f"{seed:03d}.npy", blob(seed, size))
    return folder


def save_shapes(folder, splits, points=128):
    random = np.random.default_rng(0)
    for name in CLASSES:
        for split, count in splits.items():
            for number in range(count):
                save(folder / name / split / f"{number}.npy", shapes.generate(name, points, random))
    return folder


def cli(*arguments, **options):
    command = [*PCPIPE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def table(dataset, name="clouds"):
    return pq.read_table(dataset / f"{name}.parquet").to_pylist()


def items(dataset, res=None, **options):
    """A dataset's items by id."""
    return {item["id"]: item for item in pcpipe.open_dataset(dataset, res, **options)}


def snapshot(folder, but=()):
    """The hash of every file, less those named."""
    files = (f for f in folder.rglob("*") if f.is_file() and f.name not in (".pcpipe-lock", *but))
    return {str(f.relative_to(folder)): hashlib.sha256(f.read_bytes()).hexdigest() for f in files}


def content(dataset):
    """A snapshot without what names the run, or the inputs' modification times."""
    return snapshot(dataset, but=("manifest.json", "sources.parquet"))
