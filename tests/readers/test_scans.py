"""LAS, LAZ and E57 scans, and cutting them into tiles."""

import struct
import sys

import laspy
import numpy as np
import pyproj
import pytest
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct, WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList

from pcpipe.errors import InputError, UsageError
from pcpipe.readers.formats import las
from readers.helpers import XYZ, read_all, read_one
from support import save

UTM = XYZ + np.array([500_000, 5_400_000, 0])


def write_las(path, xyz=UTM, scale=0.001, vlrs=(), evlrs=()):
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = np.full(3, scale), np.floor(xyz.min(axis=0))
    header.add_extra_dim(laspy.ExtraBytesParams("pair", "2u2"))
    header.vlrs.extend(vlrs)
    scan = laspy.LasData(header)
    scan.x, scan.y, scan.z = xyz.T
    scan.intensity = np.arange(len(xyz))
    scan.evlrs = VLRList(evlrs)
    scan.write(path)
    return path


def geotiff(keys):
    record = GeoKeyDirectoryVlr()
    record.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in keys.items()]
    record.geo_keys_header.number_of_keys = len(keys)
    return record


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(las, "_CHUNK_BYTES", 256)


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
def test_las_keeps_precision_attributes_and_crs(tmp_path, small_chunks, name):
    wkt = WktCoordinateSystemVlr(pyproj.CRS(32632).to_wkt())
    cloud = read_one(write_las(tmp_path / name, evlrs=[wkt]))
    np.testing.assert_allclose(cloud.xyz, UTM, 0, 1e-8)
    np.testing.assert_array_equal(
        cloud.attributes["intensity"], np.arange(50, dtype="u2"), strict=True
    )
    assert cloud.attributes["pair"].shape == (50, 2)
    assert pyproj.CRS(cloud.georeference.crs).to_epsg() == 32632
    assert cloud.georeference.scale == (0.001,) * 3


@pytest.mark.parametrize(
    ("record", "has_crs", "geographic", "z_metres"),
    [
        (geotiff({1024: 2, 2048: 4326, 4099: 9002}), True, True, 0.3048),
        (geotiff({1024: 2, 2048: 4269, 4096: 6360}), True, True, 1200 / 3937),
        (geotiff({1024: 2, 2048: 32767}), False, True, 1),
        (geotiff({1024: 1, 2048: 4269, 3072: 32767}), False, False, 1),
        (WktCoordinateSystemVlr("''"), False, False, 1),
    ],
)
def test_las_georeference(tmp_path, record, has_crs, geographic, z_metres):
    place = read_one(write_las(tmp_path / "a.las", XYZ / 10, vlrs=[record])).georeference
    assert (bool(place.crs), place.geographic) == (has_crs, geographic)
    assert place.z_metres == pytest.approx(z_metres)


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize("field", [96, 100, 247], ids=["header size", "records", "points"])
@pytest.mark.parametrize("claim", [4_000_000_000, 40_000])
def test_las_headers_that_lie(tmp_path, name, field, claim):
    data = bytearray(write_las(tmp_path / name).read_bytes())
    struct.pack_into("<I", data, field, claim)
    with pytest.raises(InputError):
        read_one(save(tmp_path / name, data))


def test_laz_chunk_table_that_lies(tmp_path):
    data = bytearray(write_las(tmp_path / "a.laz").read_bytes())
    (table,) = struct.unpack_from("<q", data, struct.unpack_from("<I", data, 96)[0])
    struct.pack_into("<I", data, table + 4, 2_000_000_000)
    with pytest.raises(InputError, match="2,000,000,000 chunks"):
        read_one(save(tmp_path / "a.laz", data))


@pytest.mark.parametrize("name", ["a.las", "a.laz", "a.npy", "a.xyz"])
@pytest.mark.parametrize("side", [60, 0.01])
def test_tiles_partition_the_finite_points(tmp_path, small_chunks, name, side):
    path, gappy = tmp_path / name, np.vstack([[[np.nan] * 3], XYZ])
    if "la" in name:
        write_las(path, XYZ)
    else:
        (np.save if "npy" in name else np.savetxt)(path, gappy)
    whole, tiles = read_one(path), read_all(path, tile=side)
    cells = []
    for tile in tiles:
        x, y = (round(edge / side) for edge in tile.cell[:2])
        assert (np.abs(tile.xyz[:, :2] / side - [x + 0.5, y + 0.5]) <= 0.5 + 1e-6).all()
        cells.append((x, y))
        assert tile.id == f"{name}#x{x}_y{y}"
        assert (np.diff(tile.rows) > 0).all()
        assert tile.georeference == whole.georeference
        np.testing.assert_array_equal(tile.xyz, whole.xyz[tile.rows])
        for field, values in whole.attributes.items():
            np.testing.assert_array_equal(tile.attributes[field], values[tile.rows], strict=True)
    assert cells == sorted(set(cells))
    assert sum(len(tile.xyz) for tile in tiles) == len(XYZ)


def test_tiles_of_degrees_are_square_in_metres(tmp_path):
    xyz = np.random.default_rng(0).random((20_000, 3)) * [0.01, 0.005, 1] + [10, 60, 0]
    path = write_las(tmp_path / "a.las", xyz, 1e-7, [geotiff({1024: 2, 2048: 4326})])
    fullest = max(read_all(path, tile=100), key=lambda tile: len(tile.xyz))
    metres = np.ptp(fullest.xyz[:, :2], axis=0) * [55_800, 111_400]
    np.testing.assert_allclose(metres, 100, rtol=0.03)


@pytest.fixture
def e57_file(tmp_path):
    """Three scans: turned and moved, only moved, and without a pose."""
    pye57 = pytest.importorskip("pye57")
    lib = pye57.libe57
    poses = [
        {
            "rotation": {"z": 0.5**0.5, "y": 0, "x": 0, "w": 0.5**0.5},
            "translation": {"x": 9, "y": 0, "z": 0},
        },
        {"translation": {"x": 0, "y": 0, "z": 7}},
        {},
    ]
    integers = {"colorRed": 65535, "rowIndex": 100_000, "cartesianInvalidState": 2}
    values = {f"cartesian{axis}": column.copy() for axis, column in zip("XYZ", XYZ.T, strict=True)}
    values |= {"colorRed": np.full(50, 6e4), "rowIndex": np.arange(50.0) + 7e4}
    values["cartesianInvalidState"] = 2.0 * (np.arange(50) == 0)
    with pye57.E57(str(tmp_path / "a.e57"), "w") as e57:
        file = e57.image_file

        def structure(content):
            node = lib.StructureNode(file)
            for name, child in content.items():
                node.set(
                    name,
                    structure(child)
                    if isinstance(child, dict)
                    else lib.FloatNode(file, float(child)),
                )
            return node

        for pose in poses:
            prototype = structure({f"cartesian{axis}": 0 for axis in "XYZ"})
            for name, highest in integers.items():
                prototype.set(name, lib.IntegerNode(file, 0, 0, highest))
            scan = structure({"pose": pose} if pose else {})
            points = lib.CompressedVectorNode(file, prototype, lib.VectorNode(file, True))
            scan.set("points", points)
            e57.data3d.append(scan)
            buffers = lib.VectorSourceDestBuffer()
            for name, column in values.items():
                buffers.append(lib.SourceDestBuffer(file, name, column, 50, True, True))
            writer = points.writer(buffers)
            writer.write(50)
            writer.close()
    return tmp_path / "a.e57"


def test_e57_scans_are_posed_and_keep_wide_attributes(e57_file):
    turned, moved, unposed = read_all(e57_file)
    x, y, z = XYZ[1:].T
    np.testing.assert_allclose(turned.xyz.T, [9 - y, x, z], atol=1e-12)
    np.testing.assert_array_equal(moved.xyz.T, [x, y, z + 7])
    np.testing.assert_array_equal(unposed.xyz.T, [x, y, z])
    np.testing.assert_array_equal(
        moved.attributes["colorRed"], np.full(49, 60_000, "u2"), strict=True
    )
    assert moved.attributes["rowIndex"].tolist() == list(range(70_001, 70_050))


def test_e57_tiles_name_their_scan(e57_file):
    ids = [tile.id.partition("#")[2] for tile in read_all(e57_file, range(1, 2), tile=1000)]
    assert ids == ["scan1_x-1_y-1", "scan1_x-1_y0", "scan1_x0_y-1", "scan1_x0_y0"]


def test_a_damaged_e57_is_refused_and_left_in_place(e57_file):
    with pytest.raises(InputError, match="not a valid e57 file"):
        read_all(save(e57_file, e57_file.read_bytes()[:-1024]))
    assert e57_file.exists()


def test_the_missing_extra_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pye57", None)
    monkeypatch.delitem(sys.modules, "pcpipe.readers.formats.e57", raising=False)
    with pytest.raises(UsageError, match=r"pip install 'pcpipe\[e57\]'"):
        read_all(tmp_path / "a.e57")
