"""Parquet and Arrow files."""

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from pcpipe.cloud import Reject
from pcpipe.config import ReadOptions
from pcpipe.errors import InputError
from pcpipe.fs import locate
from pcpipe.readers import count_clouds
from readers.helpers import XYZ, read_all, read_one
from readers.samples import LABELS
from support import save

AXES = dict(zip("xyz", XYZ.T, strict=True))
BATCH = XYZ.reshape(10, 5, 3)


@pytest.fixture(params=["parquet", "file", "stream"])
def write(request, tmp_path):
    def write(**columns):
        table = pa.table(columns)
        if request.param == "parquet":
            pq.write_table(table, path := tmp_path / "a.parquet", row_group_size=3)
            return path
        new = pa.ipc.new_file if request.param == "file" else pa.ipc.new_stream
        with new(path := tmp_path / "a.arrow", table.schema) as writer:
            writer.write_table(table, max_chunksize=3)
        return path

    return write


@pytest.mark.parametrize(
    "coordinates",
    [AXES, {"xyz": XYZ.tolist()}, {"xyz": pa.array(XYZ.tolist(), pa.list_(pa.float32(), 3))}],
)
def test_a_row_per_point(write, coordinates):
    path = write(**coordinates, label=LABELS, note=["text"] * 50, normal=XYZ.tolist())
    assert count_clouds(locate(path), ReadOptions())[:2] == (1, 50)
    cloud = read_one(path)
    np.testing.assert_array_equal(cloud.xyz, XYZ)
    assert list(cloud.attributes) == ["label", "normal"]
    np.testing.assert_array_equal(cloud.attributes["label"], LABELS, strict=True)


@pytest.mark.parametrize(
    "coordinates",
    [
        {"xyz": BATCH.tolist()},
        {"xyz": BATCH.reshape(10, 15).tolist()},
        {"xyz": pa.FixedShapeTensorArray.from_numpy_ndarray(BATCH)},
        {"points": [[dict(zip("xyz", point, strict=True)) for point in row] for row in BATCH]},
        {axis: values.reshape(10, 5).tolist() for axis, values in AXES.items()},
    ],
)
def test_a_row_per_cloud(write, coordinates):
    parts = LABELS.reshape(10, 5)
    names = list("abcdefghij")
    path = write(**coordinates, id=names, label=range(10), split=["test"] * 10, seg=list(parts))
    assert count_clouds(locate(path), ReadOptions()).clouds == 10
    for row, cloud in zip(range(4, 8), read_all(path, range(4, 8)), strict=True):
        assert (cloud.id, cloud.label, cloud.split) == (names[row], row, "test")
        np.testing.assert_array_equal(cloud.xyz, BATCH[row])
        np.testing.assert_array_equal(cloud.attributes["seg"], parts[row], strict=True)


def test_ragged_rows_with_gaps(write):
    xyz = [XYZ[:2].tolist(), None, XYZ[:1].tolist(), []]
    first, null, third, empty = read_all(
        write(xyz=xyz, i=[[1, 2], None, None, []], label=list("abcd"))
    )
    assert (first.attributes["i"].tolist(), first.class_name) == ([1, 2], "a")
    assert (len(third.xyz), third.attributes) == (1, {})
    assert [null, empty] == [Reject("", "holds no points", row) for row in (1, 3)]


def test_a_table_of_something_else(write):
    with pytest.raises(InputError, match="among its columns: path, split"):
        read_all(write(path=["a"], split=["test"]))


def test_a_compressed_buffer_that_lies_about_its_size(tmp_path):
    pa.feather.write_feather(pa.table(AXES), path := tmp_path / "a.arrow", "lz4")
    true, false = (size.to_bytes(8, "little") + b"\x04\x22\x4d\x18" for size in (400, 2**60))
    with pytest.raises(InputError, match="header is wrong"):
        read_all(save(path, path.read_bytes().replace(true, false)))
