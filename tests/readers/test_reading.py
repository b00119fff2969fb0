"""What holds for every format: dispatch, blame, lying headers and damaged bytes."""

import io
import subprocess
import sys
import tracemalloc
import zipfile

import fsspec
import h5py
import laspy
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from hypothesis import given, settings
from hypothesis import strategies as st

from pcpipe import fs
from pcpipe.errors import InputError, StorageError
from pcpipe.readers import format_of
from pcpipe.readers.base import FORMATS
from readers import samples
from readers.helpers import XYZ, read_all, read_one
from support import save


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def hdf5(stream, **dataset):
    with h5py.File(stream, "w") as file:
        file.create_dataset("data", **dataset)


def laz(stream):
    scan = laspy.create()
    scan.header.scales = np.full(3, 0.125)
    scan.x, scan.y, scan.z = XYZ.T
    scan.write(stream, do_compress=True)


TABLE = pa.table(dict(zip("xyz", XYZ.T, strict=True)))
LIBRARY_FILES = {
    "a.h5": written(lambda stream: hdf5(stream, data=XYZ)),
    "a.npy": written(lambda stream: np.save(stream, XYZ)),
    "a.npz": written(lambda stream: np.savez(stream, XYZ)),
    "a.laz": written(laz),
    "a.parquet": written(lambda stream: pa.parquet.write_table(TABLE, stream)),
    "a.arrow": written(lambda stream: pa.feather.write_feather(TABLE, stream)),
}
PARSED_FILES = {
    **samples.POINT_FILES,
    **samples.MESH_FILES,
    "a.npy": LIBRARY_FILES["a.npy"],
    "a.csv": b'Title\nx;y;z;note\n1,5;2;3;"a;b"\n4;5;6;\n',
    "a.ptx": b"1\n2\n" + b"0 0 0\n" * 4 + b"1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 1\n0 0 0 0\n",
    "a.pts": b"2\n1.5 2 3 -9 1 2 3\n4 5 6 -9 1 2 3\n",
}


def test_format_of():
    assert format_of("a.XYZ.gz").name == "text"
    assert format_of("a/b.COPC.LAZ").name == "laz"
    assert format_of("a.h5").holds_many
    assert [format_of(name) for name in ("ply", "a.ply.bak", "a.ply/b")] == [None] * 3


def test_importing_is_cheap():
    heavy = "{'numba', 'h5py', 'pyarrow', 'laspy', 'torch', 'ray', 'mlflow'}"
    code = f"import sys, pcpipe.readers; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize("suffix", sorted({f.suffixes[0] for f in FORMATS.values()}))
@pytest.mark.parametrize(
    "content", [None, b"", b"\x00\xffnonsense" * 99], ids=["absent", "empty", "junk"]
)
def test_unreadable_files_are_input_errors_without_their_name(tmp_path, suffix, content):
    if suffix == "e57":
        pytest.importorskip("pye57")
    path = tmp_path / f"unusual.{suffix}"
    with pytest.raises(InputError) as caught:
        read_all(path if content is None else save(path, content))
    assert "unusual" not in str(caught.value)


@pytest.fixture
def remote(request):
    name = request.param
    fsspec.filesystem("memory").pipe(f"/readers/{name}", LIBRARY_FILES[name])
    yield f"memory://readers/{name}"
    fsspec.filesystem("memory").rm(f"/readers/{name}")


@pytest.mark.parametrize("remote", LIBRARY_FILES, indirect=True)
def test_remote_files_and_their_outages(remote, monkeypatch):
    """The outage comes first, as a process keeps what it has downloaded."""

    def fail(*args, **kwargs):
        raise ConnectionError("reset")

    monkeypatch.setattr(fs.remote, "RETRY_DELAYS", ())
    monkeypatch.setattr(MemoryFileSystem, "cat_file", fail)
    monkeypatch.setattr(MemoryFileSystem, "get_file", fail)
    with pytest.raises(StorageError, match="reset"):
        read_all(remote)
    monkeypatch.undo()
    np.testing.assert_array_equal(read_one(remote).xyz, XYZ)


def lying_files(count):
    header = {"descr": "<f4", "fortran_order": False, "shape": (count, 3)}
    npy = written(lambda stream: np.lib.format.write_array_header_1_0(stream, header))

    def npz(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("points.npy", npy)

    return {
        **{f"{e}.ply": samples.ply_points(e, count) for e in samples.PLY_ENCODINGS},
        **{f"{e}.pcd": samples.pcd(e, count) for e in samples.PCD_ENCODINGS},
        "faces.ply": samples.ply_mesh("binary_big_endian").replace(b"face 2", b"face %d" % count),
        "a.off": samples.off(f"OFF\n{count} 2 0\n"),
        "a.stl": samples.stl_binary(count),
        "a.glb": samples.glb(count),
        "a.pts": f"{count}\n1 2 3\n",
        "a.npy": npy,
        "a.npz": written(npz),
        "a.h5": written(lambda s: hdf5(s, shape=(count, 3), dtype="f4", compression="gzip")),
    }


@pytest.mark.parametrize("count", [4_000_000_000, 100_000_000])
@pytest.mark.parametrize("name", lying_files(1))
def test_a_header_that_lies_allocates_nothing_large(tmp_path, name, count):
    path = save(tmp_path / name, lying_files(count)[name])
    with pytest.raises(InputError, match=r"claims|header is wrong"):
        read_all(path)  # Also imports and compiles, which the measurement leaves out.
    tracemalloc.start()
    with pytest.raises(InputError):
        read_all(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1 << 20


EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 4),
        st.binary(max_size=3) | st.sampled_from([b"-1", b"9" * 10, b"\n", b" ", b"nan", b"1e99"]),
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", PARSED_FILES)
@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(edits=EDITS)
def test_damaged_files_give_a_cloud_or_an_input_error(tmp_path_factory, name, edits):
    data = bytearray(PARSED_FILES[name])
    for place, removed, inserted in edits:
        at = int(place * len(data))
        data[at : at + removed] = inserted
    try:
        clouds = read_all(save(tmp_path_factory.getbasetemp() / name, data), mesh_points=8)
    except InputError:
        return
    for cloud in clouds:
        assert cloud.xyz.shape[1:] == (3,)
        assert all(len(values) == len(cloud.xyz) for values in cloud.attributes.values())
