"""A colour's dtype says its depth, whatever the file stored it in."""

import numpy as np
import pytest

from readers.helpers import read_one
from support import save

COLOURS = {"red": [255, 16], "green": [0, 32], "blue": [1, 48]}
BITS = np.uint32([0xFFFF0001, 0xFF102030])
PCD = "FIELDS x y z {name}\nTYPE F F F {kind}\nPOINTS 2\nDATA {encoding}\n"
PLY = (
    "ply\nformat {encoding} 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
    "property float z\nproperty {kind} {name}\nend_header\n"
)
BINARY = np.c_[np.zeros((2, 3), "<u4"), BITS].astype("<u4").tobytes()


def text(values):
    return "".join(f"0 0 0 {value}\n" for value in values).encode()


@pytest.mark.parametrize("name", ["rgb", "rgba"])
@pytest.mark.parametrize(
    ("header", "kind", "encoding", "body"),
    [
        (PCD, "F", "binary", BINARY),
        (PCD, "U", "binary", BINARY),
        (PCD, "U", "ascii", text(BITS)),
        (PCD, "F", "ascii", text(BITS)),
        (PCD, "F", "ascii", text((BITS & 0xFFFFFF).view("f4"))),
        (PLY, "float", "binary_little_endian", BINARY),
        (PLY, "float", "ascii", text(BITS)),
        (PLY, "int", "ascii", text(BITS.view("i4"))),
    ],
    ids=range(8),
)
def test_packed_colours_become_bytes(tmp_path, name, header, kind, encoding, body):
    content = header.format(name=name, kind=kind, encoding=encoding).encode() + body
    found = read_one(save(tmp_path / ("a.pcd" if header is PCD else "a.ply"), content)).attributes
    assert {name: values.tolist() for name, values in found.items()} == COLOURS
    assert {values.dtype for values in found.values()} == {np.dtype(np.uint8)}


@pytest.mark.parametrize("names", ["R G B", "red green blue"])
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("255 0 51", np.uint8([255, 0, 51])),
        ("255.0 0.0 51.0", np.uint8([255, 0, 51])),
        ("0 0 0", np.uint8([0, 0, 0])),
        ("65535 0 51", np.uint16([65535, 0, 51])),
        ("1 0 0.2", np.float64([1, 0, 0.2])),
        ("255 0 127.5", np.float64([1, 0, 0.5])),
    ],
)
def test_text_colours_get_the_dtype_of_their_range(tmp_path, names, row, expected):
    cloud = read_one(save(tmp_path / "a.asc", f"//X Y Z {names}\n1\n1.5 2 3 {row}\n"))
    for name, value in zip(names.split(), expected, strict=True):
        np.testing.assert_array_equal(cloud.attributes[name], np.array([value]), strict=True)


def test_colours_in_arrays_of_floats(tmp_path):
    xyz = np.random.default_rng(0).random((20, 3))
    np.savez(tmp_path / "a.npz", points=xyz, colors=np.floor(xyz * 255))
    found = read_one(tmp_path / "a.npz").attributes["colors"]
    np.testing.assert_array_equal(found, (xyz * 255).astype(np.uint8), strict=True)
