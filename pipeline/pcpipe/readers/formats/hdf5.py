"""HDF5 files whose top-level datasets hold clouds, as PointNet's and ScanObjectNN's do."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import h5py

from pcpipe.cloud import Cloud, Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.readers.arrays import ArrayClouds
from pcpipe.readers.base import Contents, InputFile, check_claim


def count(source: InputFile, options: ReadOptions) -> Contents:
    with _datasets(source) as datasets:
        return ArrayClouds(datasets, options).count()


def read(source: InputFile, options: ReadOptions, rows: range | None) -> Iterator[Cloud | Reject]:
    with _datasets(source) as datasets:
        chunks = max(datasets.values(), key=lambda dataset: dataset.nbytes).chunks
        yield from ArrayClouds(datasets, options).read(rows, chunks[0] if chunks else 1)


@contextmanager
def _datasets(source: InputFile) -> Iterator[dict[str, h5py.Dataset]]:
    # Given a Python stream, HDF5 can deadlock with its threads, or crash at exit after a failure.
    with source.location.on_disk() as target, h5py.File(target, "r") as file:
        datasets, size = {}, os.path.getsize(target)
        for name in file:
            # A soft link may lead to an external one, and so to any other file.
            is_here = isinstance(file.get(name, getlink=True), h5py.HardLink)
            if is_here and isinstance(item := file[name], h5py.Dataset) and item.shape is not None:
                _check(name, item, size)
                datasets[name] = item
        if not datasets:
            raise InputError("has no dataset at its top level; links and groups are not followed")
        yield datasets


def _check(name: str, dataset: h5py.Dataset, file_size: int) -> None:
    if dataset.external or dataset.is_virtual:
        raise InputError(f"the dataset {name} is stored in other files, which are not followed")
    is_compressed = dataset.id.get_create_plist().get_nfilters() > 0
    check_claim(f"{name} of shape {dataset.shape}", dataset.nbytes, file_size, is_compressed)
