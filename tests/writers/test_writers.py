"""Clouds as LAZ, PLY and HDF5, read back by other libraries."""

import io
from dataclasses import replace

import h5py
import laspy
import numpy as np
import pyproj
import pytest

from las_files import (
    UTM,
    geotiff_records,
    make_las,
    needs_pdal,
    patch,
    pdal_metadata,
    pdal_points,
    saved,
)
from pcpipe.cloud import Cloud, Georeference
from pcpipe.errors import PcpipeError
from pcpipe.writers import hdf5, laz, ply
from readers.helpers import XYZ, read_one
from support import SHARED, needs_shared, save

BYTES = np.random.default_rng(0).integers(0, 256, (50, 3), dtype=np.uint8)
HEIGHT = laspy.ExtraBytesParams(
    "height", "i2", "Above ground", offsets=np.ones(1), scales=np.array([0.01]), no_data=[-32768]
)


def as_laz(cloud):
    return laspy.read(io.BytesIO(laz.encode(cloud)))


def records_of(records):
    return [(r.user_id, r.record_id, r.record_data_bytes()) for r in records or ()]


@pytest.mark.parametrize("point_format", range(11))
def test_any_las_record_comes_back_byte_for_byte(tmp_path, point_format):
    extra = [HEIGHT, laspy.ExtraBytesParams("pair", "2u8"), laspy.ExtraBytesParams("blob", "5u1")]
    scan = make_las(point_format=point_format, extra=extra)
    content = scan.points.array.view(np.uint8)
    content[:] = np.random.default_rng(point_format).integers(0, 256, content.shape)
    scan.points.array["height"][::2] = -32768
    rows = np.arange(0, 40, 3)
    exported = as_laz(read_one(saved(scan, tmp_path / "a.las")).take(rows))
    assert exported.header.version == scan.header.version
    assert exported.points.array.dtype == scan.points.array.dtype
    assert exported.points.array.tobytes() == scan.points.array[rows].tobytes()
    np.testing.assert_array_equal(exported.header.mins, scan.xyz[rows].min(axis=0))
    np.testing.assert_array_equal(exported.header.maxs, scan.xyz[rows].max(axis=0))


@pytest.fixture
def survey(tmp_path):
    keys = geotiff_records({1024: 1, 3072: 32115, 3076: 9003, 4096: 5703, 4099: 9003})
    scan = make_las(
        extra=[HEIGHT],
        vlrs=[*keys, laspy.VLR("firm", 7, "Flight", b"\1\2")],
        evlrs=[laspy.VLR("firm", 8, "Log", b"late")],
    )
    scan.header.file_source_id, scan.header.system_identifier = 12, "Scanner"
    scan.header.global_encoding.gps_time_type = laspy.header.GpsTimeType.STANDARD
    scan.gps_time, scan.return_number = 3e8 + np.arange(40), np.arange(40) % 2 + 1
    scan.points.array["height"] = np.where(np.arange(40) % 2, 1250, -32768)
    return patch(saved(scan, tmp_path / "a.las"), 90, "<HH", 45, 2011)


def test_the_header_and_its_records_are_carried(survey):
    data, source = laz.encode(read_one(survey).take(np.arange(5))), laspy.read(survey)
    assert data[:94] == survey.read_bytes()[:94]
    exported = laspy.read(io.BytesIO(data))
    assert records_of(exported.vlrs) == records_of(source.vlrs)
    assert records_of(exported.evlrs) == records_of(source.evlrs) != []
    assert exported.header.number_of_points_by_return[:3].tolist() == [3, 2, 0]


@needs_pdal
def test_pdal_reads_an_export_as_its_source(survey, tmp_path):
    exported = save(tmp_path / "b.laz", laz.encode(read_one(survey)))
    before, after = pdal_metadata(survey), pdal_metadata(exported)
    for name in (
        "srs",
        "global_encoding",
        "creation_doy",
        "filesource_id",
        "count",
        "minx",
        "maxz",
    ):
        assert before[name] == after[name]
    np.testing.assert_array_equal(pdal_points(exported), pdal_points(survey))


def test_attributes_that_the_source_lacked_are_added(survey):
    cloud = read_one(survey)
    cloud.attributes["label"] = np.arange(40) - 1
    exported = as_laz(cloud)
    assert exported.label.tolist() == list(range(-1, 39))
    assert exported.points.array["height"][:2].tolist() == [-32768, 1250]


@pytest.mark.parametrize("widen", [1, np.uint16(257), 1 / 255])
def test_a_las_file_of_byte_colours(tmp_path, widen):
    scan = make_las(50, point_format=2)
    scan.red, scan.green, scan.blue = BYTES.T
    cloud = read_one(saved(scan, tmp_path / "a.las"))
    cloud.attributes |= {name: cloud.attributes[name] * widen for name in ("red", "green", "blue")}
    exported = as_laz(cloud)
    assert exported.points.array.tobytes() == scan.points.array.tobytes()
    assert records_of(exported.vlrs) == []
    in_ply = read_one(save(tmp_path / "a.ply", ply.encode(cloud)))
    np.testing.assert_array_equal(in_ply.attributes["red"], BYTES[:, 0], strict=True)


def test_a_las_cloud_of_an_earlier_dataset_has_no_header(survey):
    cloud = read_one(survey)
    cloud.georeference = replace(cloud.georeference, header=None)
    exported, source = as_laz(cloud), laspy.read(survey)
    for name in source.point_format.standard_dimension_names:
        np.testing.assert_array_equal(exported[name], source[name])
    assert exported.header.global_encoding.gps_time_type == laspy.header.GpsTimeType.STANDARD
    to_degrees = pyproj.Transformer.from_crs(exported.header.parse_crs(), 4269, always_xy=True)
    assert to_degrees.transform(7e5, 1.4e6) == pytest.approx((-73.7, 42.7), abs=0.05)


@pytest.mark.parametrize(
    "colours",
    [
        dict(zip(("red", "green", "blue"), BYTES.T, strict=True)),
        dict(zip("RGB", BYTES.T.astype(float), strict=True)),
        dict(zip(("colorRed", "colorGreen", "colorBlue"), BYTES.T * np.uint16(257), strict=True)),
        {"color": BYTES / np.float32(255)},
    ],
    ids=lambda colours: next(iter(colours)),
)
def test_colours_take_each_formats_depth(tmp_path, colours):
    exported = as_laz(Cloud(XYZ, colours))
    assert list(exported.point_format.extra_dimension_names) == []
    np.testing.assert_array_equal(np.c_[exported.red, exported.green, exported.blue] / 257, BYTES)
    found = read_one(save(tmp_path / "a.ply", ply.encode(Cloud(XYZ, colours)))).attributes
    assert list(found) == ["red", "green", "blue"]
    np.testing.assert_array_equal(np.column_stack(list(found.values())), BYTES, strict=True)


def test_cloudcompares_names_fill_las_fields():
    fields = {"Intensity": np.arange(50.0) * 9, "scalar_Classification": np.arange(50.0)}
    exported = as_laz(Cloud(XYZ, fields))
    assert list(exported.point_format.extra_dimension_names) == []
    np.testing.assert_array_equal([exported.intensity, exported.classification], [*fields.values()])
    assert set(exported.return_number) == set(exported.number_of_returns) == {1}


@pytest.fixture
def sweep():
    intensity, labels = np.linspace(0, 1, 50, dtype="f4"), np.resize(np.uint16([40, 259]), 50)
    return Cloud(XYZ.astype("f4"), {"intensity": intensity, "label": labels})


def test_a_sweep_fills_las_fields_and_loses_nothing(sweep):
    exported = as_laz(sweep)
    assert exported.intensity[[0, -1]].tolist() == [0, 65535]
    assert exported.classification[:2].tolist() == [40, 0]
    np.testing.assert_array_equal(exported.source_intensity, sweep.attributes["intensity"])
    np.testing.assert_array_equal(exported.label, sweep.attributes["label"])


@needs_pdal
def test_pdal_reads_a_new_header(sweep, tmp_path):
    sweep.georeference = Georeference(pyproj.CRS(32618).to_wkt())
    points = pdal_points(path := save(tmp_path / "a.laz", laz.encode(sweep)))
    np.testing.assert_array_equal([points[axis] for axis in "XYZ"], XYZ.T)
    names = ["Intensity", "ReturnNumber", "NumberOfReturns", "Classification", "label"]
    assert points[names][-1].tolist() == (65535, 1, 1, 0, 259)
    assert pyproj.CRS(pdal_metadata(path)["srs"]["wkt"]).to_epsg() == 32618


@pytest.mark.parametrize("seed", range(20))
def test_a_new_grid_holds_decimal_coordinates(seed):
    random = np.random.default_rng(seed)
    decimals = random.integers(2, 7)
    steps = random.integers(0, 10 ** random.integers(1, 10), (50, 3))
    xyz = (UTM * random.integers(-1, 2) + steps / 10.0**decimals).round(decimals)
    exported = as_laz(Cloud(xyz))
    assert exported.header.scales.tolist() == [float(f"1e-{decimals}")] * 3
    np.testing.assert_allclose(exported.xyz, xyz, 0, 1e-8)


@pytest.mark.parametrize("size", [0, 1e-12, 1, 1e9])
def test_a_new_grid_is_finer_than_float32(size):
    xyz = (np.random.default_rng(0).normal(size=(50, 3)) * size).astype("f4")
    np.testing.assert_allclose(as_laz(Cloud(xyz)).xyz, xyz, 0, 2e-8 * size)


def test_points_that_no_grid_holds_are_refused():
    with pytest.raises(PcpipeError, match="would move its points"):
        laz.encode(Cloud(np.vstack([XYZ + UTM, [0, 0, 0]])))


@pytest.mark.parametrize(("whole", "names"), [(7, ["v", "v"]), (2**60 + 1, ["v", "v_"])])
def test_hdf5_keeps_an_attribute_whose_type_varies(whole, names):
    values = [np.full(50, whole), np.full(50, 0.25, "f4")]
    hdf5.write(stream := io.BytesIO(), [hdf5.Stack.of(Cloud(XYZ, {"v": v}), 50) for v in values])
    with h5py.File(stream) as file:
        assert [file[name][i, 0].item() for i, name in enumerate(names)] == [whole, 0.25]


def test_whole_floats_serve_as_point_labels():
    cloud = Cloud(XYZ[:3], {"scalar_Label": np.float32([3, np.nan, 0]), "label": np.full(3, 0.5)})
    assert cloud.point_labels("scalar_Label").tolist() == [3, -1, 0]
    assert cloud.point_labels() is None


@needs_shared
def test_real_las_files_come_back_byte_for_byte():
    paths = [*(SHARED / "formats" / "las").iterdir(), *(SHARED / "lidarhd" / "test").iterdir()]
    for path in paths:
        source = laspy.read(path).points.array
        rows = np.arange(0, len(source), 9)
        exported = as_laz(read_one(path).take(rows))
        assert exported.points.array.tobytes() == source[rows].tobytes(), path
    names = list(exported.point_format.extra_dimension_names)
    assert names == ["Deviation", "confidence", "Distance", "Group", "Normal"]
