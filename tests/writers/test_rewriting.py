"""Each form comes back as it was, but for its rows or for one attribute."""

import gzip
import io
import struct
import zipfile

import lzf
import numpy as np
import pytest

import pcpipe
from pcpipe.config import ReadOptions
from pcpipe.corpus import Corpus
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.fs import locate
from pcpipe.rewriting.edit import NewValues
from pcpipe.rewriting.sources import Rewriter
from support import blob, save, snapshot

COUNT = 48
XYZ = (blob(0, COUNT) * 640).round() / 64
LABELS = np.arange(COUNT) % 5 + 2
RECORDS = np.rec.fromarrays([*XYZ.T, LABELS], formats="<f4,<f4,<f4,u1", names="x,y,z,label")
ROWS = np.flatnonzero(np.arange(COUNT) % 4 != 1)


def lines(pattern, rows=range(COUNT)):
    return "".join(pattern.format(*XYZ[row].tolist(), LABELS[row]) for row in rows)


def ply(encoding, body, more=""):
    properties = "".join(f"property float {axis}\n" for axis in "xyz") + "property uchar label\n"
    header = f"ply\nformat {encoding} 1.0\ncomment mine\nelement vertex {COUNT}\n{properties}"
    return f"{header}{more}end_header\n".encode() + body


def pcd(encoding, body):
    header = "VERSION .7\nFIELDS x y z label\nSIZE 4 4 4 1\nTYPE F F F U\nCOUNT 1 1 1 1\n"
    header += f"WIDTH 8\nHEIGHT 6\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {COUNT}\nDATA {encoding}\n"
    return header.encode() + body


def compressed():
    body = b"".join(RECORDS[name].tobytes() for name in RECORDS.dtype.names)
    packed = lzf.compress(body, 2 * len(body))
    return struct.pack("<II", len(packed), len(body)) + packed


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, content)
    return stream.getvalue()


TEXT = lines("{} {} {} {}\n").encode()
BINARY_PLY = ply("binary_little_endian", RECORDS.tobytes())
FORMS = {
    "binary ply": {"a.ply": BINARY_PLY},
    "big ply": {"a.ply": ply("binary_big_endian", RECORDS.byteswap().tobytes())},
    "text ply": {"a.ply": ply("ascii", TEXT + b"7\n", "element camera 1\nproperty float f\n")},
    "gzipped": {"a.ply.gz": gzip.compress(BINARY_PLY)},
    "zipped": {"all.zip": zipped("a.ply", BINARY_PLY)},
    "text pcd": {"a.pcd": pcd("ascii", TEXT)},
    "binary pcd": {"a.pcd": pcd("binary", RECORDS.tobytes())},
    "compressed pcd": {"a.pcd": pcd("binary_compressed", compressed())},
    "csv": {"a.csv": '\ufeffname,x,y,z,"label"\r\n' + lines('"a, b",{},{},{},{}\r\n')},
    "decimal commas": {"a.csv": "x;y;z;label\n" + lines("{};{};{};{}\n").replace(".", ",")},
    "commented": {"a.txt": "# a survey\n//x y z label\n" + lines("  {}\t{} {}  {}\n").rstrip()},
    "counted": {"a.pts": f"{COUNT}\n" + lines("{} {} {}\n"), "a.labels": lines("{3}\n")},
    "records": {"a.npy": np.asarray(RECORDS)},
    "transposed": {"a.npy": XYZ.T, "a_label.npy": LABELS.astype("u1")},
    "npz": {"a.npz": {"points": XYZ, "label": LABELS.astype("u1")}},
    "pointcept": {"s/coord.npy": XYZ, "s/label.npy": LABELS[:, None].astype("u1")},
}


def rewritten(raw, out, files, options=None, **change):
    for name, content in files.items():
        save(raw / name, content)
    corpus = Corpus.open(raw, options or ReadOptions())
    (source,) = corpus.sources
    Rewriter.of(corpus, corpus.sources, locate(out)).write(source, **change)
    (cloud,) = pcpipe.read(out, vertices=True)
    return cloud


@pytest.mark.parametrize("form", FORMS)
def test_only_the_kept_rows_stay(raw, out, form):
    cloud = rewritten(raw, out, FORMS[form], rows=ROWS)
    np.testing.assert_array_equal(cloud.xyz, XYZ[ROWS])
    np.testing.assert_array_equal(cloud.attributes["label"], LABELS[ROWS])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "values"), [("label", LABELS + 100), ("score", XYZ[:, 0] % 1)])
def test_an_attribute_is_set_or_added(raw, out, form, name, values):
    cloud = rewritten(raw, out, FORMS[form], new=NewValues(name, lambda part: values[part.rows]))
    np.testing.assert_array_equal(cloud.xyz, XYZ)
    np.testing.assert_equal(cloud.attributes, {"label": LABELS} | {name: values})


@pytest.mark.parametrize("form", ["binary ply", "text ply", "text pcd", "npz", "pointcept"])
def test_nothing_wraps_around(raw, out, form):
    with pytest.raises(PcpipeError, match="label is uint8, which cannot hold 258"):
        rewritten(raw, out, FORMS[form], new=NewValues("label", lambda _: LABELS + 256))
    assert not snapshot(out)


def test_text_keeps_its_own_characters(raw, out):
    rewritten(raw, out, FORMS["csv"], rows=ROWS)
    expected = '\ufeffname,x,y,z,"label"\r\n' + lines('"a, b",{},{},{},{}\r\n', ROWS)
    assert (out / "a.csv").read_bytes() == expected.encode()


def test_faces_stay_only_while_every_vertex_does(raw, tmp_path):
    faces = "element face 1\nproperty list uchar int vertex_indices\n"
    mesh, vertices = {"a.ply": ply("ascii", TEXT + b"3 0 1 2\n", faces)}, ReadOptions(vertices=True)
    with pytest.raises(UsageError, match="it is a mesh"):
        rewritten(raw, tmp_path / "refused", mesh, rows=ROWS)
    rewritten(raw, tmp_path / "thin", mesh, vertices, rows=ROWS)
    assert b"face" not in (tmp_path / "thin/a.ply").read_bytes()
    rewritten(raw, tmp_path / "same", mesh, vertices, new=NewValues("label", lambda _: LABELS))
    assert (tmp_path / "same/a.ply").read_bytes() == mesh["a.ply"]


def test_a_room_keeps_its_objects(raw, out):
    files = {"office_1/office_1.txt": lines("{} {} {}\n")}
    for name, rows in ("wall_1", range(20)), ("chair_1", range(20, COUNT)):
        files[f"office_1/Annotations/{name}.txt"] = lines("{} {} {}\n", rows)
    cloud = rewritten(raw, out, files, rows=ROWS)
    np.testing.assert_array_equal(cloud.attributes["label"], np.where(ROWS < 20, 2, 8))
