"""What LAS headers, records and flags mean."""

import io
import struct

import laspy
import numpy as np
import pyproj
import pytest

from las_files import geotiff_records, make_las, needs_pdal, patch, pdal_metadata, saved
from pcpipe.errors import InputError
from pcpipe.readers.formats import las
from readers.helpers import read_all, read_one

US_FOOT = 1200 / 3937
COUNT, LONG_COUNT = 107, 247  # Places in the header.


def place_of(tmp_path, keys):
    return read_one(saved(make_las(vlrs=geotiff_records(keys)), tmp_path / "a.las")).georeference


def lonlat(wkt, x, y):
    crs = pyproj.CRS(wkt)
    return pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform(x, y)


@pytest.mark.parametrize("code", [32115, 2260], ids=["named in metres", "named in feet"])
@pytest.mark.parametrize("height", [5703, 5103], ids=["a vertical system", "a vertical datum"])
def test_unit_keys_override_the_codes(tmp_path, code, height):
    place = place_of(tmp_path, {1024: 1, 3072: code, 3076: 9003, 4096: height, 4099: 9003})
    assert place.unit_lengths == pytest.approx((US_FOOT, US_FOOT), rel=1e-12)
    assert lonlat(place.crs, 7e5, 1.4e6) == pytest.approx(lonlat(2260, 7e5, 1.4e6), abs=1e-7)
    assert "North American Vertical Datum 1988" in place.crs


@pytest.mark.parametrize(
    ("keys", "lengths"),
    [
        ({}, (1, 1)),
        ({3072: 2260}, (US_FOOT, US_FOOT)),
        ({3072: 2260, 4099: 9001}, (US_FOOT, 1)),
        ({3072: 32618, 4099: 9002}, (1, 0.3048)),
        ({1024: 1, 3076: 9002}, (0.3048, 0.3048)),
        ({1024: 1, 3076: 9002, 4099: 9001}, (0.3048, 1)),
        ({1024: 2, 2048: 4326}, (1, 1)),  # The coordinates are too large for degrees.
    ],
)
def test_the_lengths_of_units(tmp_path, keys, lengths):
    assert place_of(tmp_path, keys).unit_lengths == pytest.approx(lengths, rel=1e-12)


# Registered systems, and the keys that spell them out.
SPELLED_OUT = {
    32618: {2048: 4326, 3074: 16018},
    32718: {2050: 6326, 3075: 1, 3080: -75.0, 3081: 0.0, 3082: 5e5, 3083: 1e7, 3092: 0.9996},
    2994: {2050: 6152, 3075: 8, 3076: 9002, 3078: 43.0, 3079: 45.5, 3084: -120.5, 3085: 41.75}
    | {3086: 1312335.958, 3087: 0.0},
    24200: {2048: 4242, 3075: 9, 3080: -77.0, 3081: 18.0, 3082: 25e4, 3083: 15e4, 3092: 1.0},
    5070: {2056: 7019, 3075: 11, 3078: 29.5, 3079: 45.5, 3080: -96.0, 3081: 23.0},
    3413: {2057: 6378137.0, 2059: 298.257223563, 3075: 15, 3081: 70.0, 3095: -45.0, 3092: 1.0},
    26931: {2048: 4269, 3075: 3, 3082: 5e6, 3083: -5e6, 3088: -133 - 2 / 3, 3089: 57.0}
    | {3093: 0.9999, 3094: 323.1301023611, 3096: 323.1301023611},
}
CUSTOM = {1024: 1, 2048: 32767, 3072: 32767, 3074: 32767, 3076: 9001}


@pytest.mark.parametrize("code", SPELLED_OUT)
def test_a_projection_given_by_parameters(tmp_path, code):
    place = place_of(tmp_path, CUSTOM | SPELLED_OUT[code])
    assert lonlat(place.crs, 6e5, 8e5) == pytest.approx(lonlat(code, 6e5, 8e5), abs=1e-7)


@needs_pdal
@pytest.mark.parametrize("keys", [CUSTOM | SPELLED_OUT[2994], {1024: 1, 3072: 32115, 3076: 9003}])
def test_pdal_reads_keys_alike(tmp_path, keys):
    ours = place_of(tmp_path, keys).crs
    theirs = pdal_metadata(tmp_path / "a.las")["srs"]["horizontal"]
    assert lonlat(ours, 6e5, 8e5) == pytest.approx(lonlat(theirs, 6e5, 8e5), abs=1e-7)


def test_files_of_one_survey_share_a_small_header(tmp_path):
    evlrs = [laspy.VLR("LASF_Spec", 65535, "", bytes(9000)), laspy.VLR("firm", 1, "", b"notes")]
    first, second = (
        read_one(saved(make_las(count, 6, evlrs=evlrs), tmp_path / name)).georeference.header
        for count, name in ((10, "a.las"), (30, "b.laz"))
    )
    assert first == second
    assert [record.record_data for record in laspy.read(io.BytesIO(first)).evlrs] == [b"notes"]


@pytest.mark.parametrize(("type", "scale"), [("i2", 0.01), ("i2", None), ("f4", None)])
def test_no_data_is_nan(tmp_path, type, scale):
    scaling = {"scales": np.array([scale]), "offsets": np.zeros(1)} if scale else {}
    scan = make_las(4, extra=[laspy.ExtraBytesParams("height", type, no_data=[-9999], **scaling)])
    scan.points.array["height"] = [-9999, 1250, 0, -9999]
    heights = read_one(saved(scan, tmp_path / "a.las")).attributes["height"]
    np.testing.assert_array_equal(heights, np.array([np.nan, 1250, 0, np.nan]) * (scale or 1))


def test_dimensions_are_named_by_every_extra_bytes_record(tmp_path):
    scan = make_las(extra=[laspy.ExtraBytesParams("a", "u2"), laspy.ExtraBytesParams("b", "f4")])
    scan.a, scan.b = np.arange(40), np.arange(40) / 4
    data = saved(scan, tmp_path / "a.las").read_bytes()
    head = data[227:247] + struct.pack("<H", 192) + data[249:281]
    (tmp_path / "a.las").write_bytes(data[:227] + head + data[281:473] + head + data[473:])
    attributes = read_one(patch(tmp_path / "a.las", 96, "<II", 227 + 2 * 246, 2)).attributes
    np.testing.assert_array_equal([attributes["a"], attributes["b"]], [scan.a, scan.b])


@pytest.mark.parametrize(("last", "dtype"), [(255, "uint8"), (256, "uint16")])
@pytest.mark.parametrize("tile", [None, 1000])
def test_the_whole_file_decides_the_depth_of_its_colours(tmp_path, monkeypatch, last, dtype, tile):
    monkeypatch.setattr(las, "_CHUNK_BYTES", 256)
    scan = make_las(point_format=2)
    scan.green = [*range(39), last]
    green = read_one(saved(scan, tmp_path / "a.laz"), tile=tile).attributes["green"]
    np.testing.assert_array_equal(green, scan.green.astype(dtype), strict=True)


@pytest.mark.parametrize("claim", [0, 10])
@pytest.mark.parametrize("name", ["a.las", "b.las", "b.laz"])
def test_points_beyond_a_stale_count_are_read(tmp_path, name, claim):
    if name.startswith("a"):
        path = patch(saved(scan := make_las(), tmp_path / name), COUNT, "<I", claim)
    else:
        scan = make_las(point_format=6, evlrs=[laspy.VLR("firm", 1, "", bytes(range(200)))])
        path = patch(saved(scan, tmp_path / name), LONG_COUNT, "<Q", claim)
    np.testing.assert_array_equal(read_one(path).xyz, scan.xyz)


@pytest.mark.parametrize(("count", "claim"), [(40, 0), (40, 10), (50_100, 900), (50_100, 50_050)])
def test_a_stale_count_that_cannot_be_mended_is_named(tmp_path, count, claim):
    path = saved(make_las(count), tmp_path / "a.laz")
    assert len(read_one(path).xyz) == count
    with pytest.raises(InputError, match=f"count of {claim:,} points is too small"):
        read_one(patch(path, COUNT, "<I", claim))


@pytest.mark.parametrize("count", [50_000, 100_000])
@pytest.mark.parametrize("point_format", [1, 6])
def test_a_full_last_chunk(tmp_path, count, point_format):
    scan = make_las(count, point_format)
    np.testing.assert_array_equal(read_one(saved(scan, tmp_path / "a.laz")).xyz, scan.xyz)


def test_trailing_bytes_never_become_points(tmp_path):
    data = saved(make_las(), path := tmp_path / "a.las").read_bytes()
    path.write_bytes(data + bytes(280))
    assert len(read_one(path).xyz) == 40
    path.write_bytes(data + b"junk" * 70)
    with pytest.raises(InputError, match="too small"):
        read_one(path)


def test_a_header_may_count_a_record_that_was_removed(tmp_path):
    path = saved(make_las(vlrs=geotiff_records({3072: 32618})), tmp_path / "a.las")
    assert pyproj.CRS(read_one(patch(path, 100, "<I", 2)).georeference.crs).to_epsg() == 32618


def save_as_laszip_1(scan, path):
    """One chunk, without its size, its table or the table's place."""
    data = saved(scan, path).read_bytes()
    (start,) = struct.unpack_from("<I", data, 96)
    (table,) = struct.unpack_from("<q", data, start)
    path.write_bytes(data[:start] + data[start + 8 : table])
    return patch(patch(path, 227 + 54, "<H", 1), 227 + 54 + 12, "<I", 0)


def test_the_oldest_laz_is_read(tmp_path):
    scan = make_las()
    np.testing.assert_array_equal(
        read_one(save_as_laszip_1(scan, tmp_path / "a.laz")).xyz, scan.xyz
    )


@pytest.mark.parametrize("tile", [None, 2])
def test_withheld_points_are_dropped_and_counted(tmp_path, tile):
    scan = make_las(200)
    scan.withheld = scan.x < scan.x.min() + 5
    path = saved(scan, tmp_path / "a.las")
    assert len(read_one(path).xyz) == 200
    clouds = [cloud.usable() for cloud in read_all(path, tile=tile)]
    assert all(len(cloud.xyz) for cloud in clouds)
    assert sum(cloud.dropped for cloud in clouds) == np.count_nonzero(scan.withheld) > 0
    rows = np.sort(np.concatenate([cloud.rows for cloud in clouds]))
    np.testing.assert_array_equal(rows, np.flatnonzero(np.array(scan.withheld) == 0))
