"""Reading a file of many clouds shard by shard."""

import os

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from pcpipe.fs.local import LocalLocation
from pcpipe.readers.formats import parquet
from readers.helpers import read_all

CLOUDS = np.random.default_rng(0).random((60, 200, 4), np.float32)


@pytest.fixture(params=["a.npz", "a.parquet", "a.feather"])
def write(request, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BLOCK_BYTES", 20_000)
    path = tmp_path / request.param

    def write(clouds):
        table = pa.table({"xyz": clouds[..., :3].reshape(len(clouds), -1).tolist()})
        if path.suffix == ".npz":
            np.savez_compressed(path, points=clouds)
        elif path.suffix == ".parquet":
            pa.parquet.write_table(table, path, row_group_size=25)
        else:
            pa.feather.write_feather(table, path, chunksize=25)
        return path

    return write


def check(path, start, stop, clouds=CLOUDS):
    found = [cloud.xyz for cloud in read_all(path, range(start, stop))]
    np.testing.assert_array_equal(found, clouds[start:stop, :, :3])


def test_consecutive_shards_open_the_file_once_and_close_it(write, monkeypatch):
    path, streams, open_file = write(CLOUDS), [], LocalLocation.open

    def recording(self):
        streams.append(open_file(self))
        return streams[-1]

    monkeypatch.setattr(LocalLocation, "open", recording)
    for start in range(0, 60, 4):
        check(path, start, start + 4)
    assert [stream.closed for stream in streams] == [True]


def test_shards_in_any_order(write):
    path = write(CLOUDS)
    for start in np.random.default_rng(0).integers(0, 54, 40).tolist():
        check(path, start, start + 7)


def test_a_file_that_changed_is_opened_again(write):
    check(write(CLOUDS), 0, 4)
    path = write(CLOUDS[::-1])
    os.utime(path, (1, 1))
    check(path, 4, 8, CLOUDS[::-1])
