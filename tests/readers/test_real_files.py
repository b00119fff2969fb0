"""Files from other programs, against what independent readers found in them."""

import json
from pathlib import Path

import numpy as np
import pytest

from pcpipe.fs import locate
from readers.helpers import read_all, read_mesh, read_one

FORMATS = Path(__file__).resolve().parents[3] / "shared/data/formats"
pytestmark = pytest.mark.skipif(not FORMATS.is_dir(), reason="the sample files are absent")
EXPECTED = json.loads((FORMATS / "expected.json").read_text()) if FORMATS.is_dir() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_file_matches_expectation(name):
    expected = EXPECTED[name]
    if name.endswith(".e57"):
        pytest.importorskip("pye57")
    clouds = read_all(FORMATS / name)
    xyz = np.concatenate([cloud.xyz for cloud in clouds])
    low, high = np.array(expected["min"]), np.array(expected["max"])
    tolerance = 1e-6 * (high - low).max()

    # OBJ does not name its vertex colours, so the expectations leave them out.
    unnamed = ["red", "green", "blue"] if name == "obj/pdal_geo.obj" else []

    names = [name for name in expected["attributes"] if name not in ("rgb", "rgba")]
    if names != expected["attributes"]:  # Packed colours are unpacked.
        unnamed = ["red", "green", "blue"]

    assert len(clouds) == expected.get("scans", 1)
    for cloud in clouds:
        assert sorted(cloud.attributes) == sorted(names + unnamed)
        for array in (cloud.xyz, *cloud.attributes.values()):
            assert len(array) == len(cloud.xyz)
            assert array.flags.c_contiguous
            assert array.flags.writeable
            assert array.dtype.isnative
    if expected["kind"] == "mesh":
        assert len(xyz) == 2048
        assert ((low - tolerance <= xyz) & (xyz <= high + tolerance)).all()
        mesh = read_mesh(locate(FORMATS / name))
        assert len(mesh.triangles) == expected["triangles"]
        xyz = mesh.vertices
    else:
        assert len(xyz) == expected["points"]
        xyz = xyz[np.isfinite(xyz).all(axis=1)]
        assert len(xyz) == expected["finite_points"]
    np.testing.assert_allclose([xyz.min(axis=0), xyz.max(axis=0)], [low, high], 0, tolerance)


@pytest.mark.parametrize(
    ("name", "crs", "geographic"),
    [
        ("lonlat_degrees.las", "WGS 84", True),
        ("autzen_trim.laz", "Lambert", False),
        ("v14_format6.las", "New Mexico", False),
    ],
)
def test_crs(name, crs, geographic):
    place = read_one(FORMATS / "las" / name).georeference
    assert crs in place.crs
    assert place.geographic is geographic


def test_extra_dimensions_keep_their_shapes_and_dtypes():
    attributes = read_one(FORMATS / "las/v14_extrabytes.las").attributes
    assert attributes["Colors"].shape == (1065, 3)
    dtypes = [attributes[name].dtype for name in ("intensity", "Intensity", "Time", "Flags")]
    assert dtypes == [np.uint16, np.uint32, np.uint64, np.int8]
