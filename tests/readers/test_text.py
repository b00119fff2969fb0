"""Delimited text as programs, people and spreadsheets save it."""

import numpy as np
import pytest

from pcpipe.errors import InputError
from readers.helpers import read_one
from support import save

POINTS = [[1.5, -2.25, 3.0], [4.0, 5.5, 6.75]]


@pytest.fixture
def read(tmp_path):
    return lambda text, name="a.txt", **options: read_one(save(tmp_path / name, text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "1.5 -2.25 3\n4 5.5 6.75",
        "\ufeff1.5,-2.25,3\r\n4,5.5,6.75\r\n",
        "1.5,-2.25,3\r4,5.5,6.75\r",
        "  1.5   -2.25 \t 3 \n\n4\t5.5  6.75\n\n",
        "1.5, -2.25, 3,\n4, 5.5, 6.75,\n",
        "x;y;z\n1,5;-2,25;3\n;;\n4;5,5;6,75\n",
        "1,5 -2,25 3\n4 5,5 6,75\n",
        '"X","Y","Z"\n"1,5","-2,25","3"\n"4","5,5","6,75"\n',
        "sep=;\nScan 3 of 12 in 2024;;\n;;\nx;y;z\n1.5;-2.25;3\n4;5.5;6.75\n",
        "My first scan\n1.5 -2.25 3\n4 5.5 6.75\n",
        "# 1 2 3\n1.5 -2.25 3 # first\n// note\n4 5.5 6.75\n",
        "//X,Y,Z\n2\n1.5,-2.25,3\n4,5.5,6.75\n",
        "z|x|y\n3|1.5|-2.25\n6.75|4|5.5\n",
        "X (m)\tY (m)\tZ (m)\n1.5\t-2.25\t3\n4\t5.5\t6.75\n",
        "x,y,z\nm,m,m\n1.5,-2.25,3\n4,5.5,6.75\n",
        'name,Northing,Easting,Elevation\n"oak, ""old""",-2.25,1.5,3\nash tree,5.5,4,6.75\n',
        "P1 1.5 -2.25 3\nP2 4 5.5 6.75\n",
        "x,y,z,note\n1.5,-2.25,3,\n4,5.5,6.75,kerb\n",
        "0,1,2\n1.5,-2.25,3.0\n4,5.5,6.75\n",
        ",0,1,2\n0,1.5,-2.25,3\n1,4,5.5,6.75\n",
        " 0 1 2\n0 1.5 -2.25 3\n1 4 5.5 6.75\n",
        ",x,y,z\n0,1.5,-2.25,3\n1,4,5.5,6.75\n",
        "Unnamed: 0,0,1,2\n0,1.5,-2.25,3\n1,4,5.5,6.75\n",
        '"","V1","V2","V3"\n"1",1.5,-2.25,3\n"2",4,5.5,6.75\n',
        '"x" "y" "z"\n"1" 1.5 -2.25 3\n"2" 4 5.5 6.75\n',
        "# frame 0\n# Z1 (m), X1 (m), Y1 (m)\n3,1.5,-2.25\n6.75,4,5.5\n",
        "# Columns: z [in m] x [in m] y [in m]\n3 1.5 -2.25\n6.75 4 5.5\n",
        "%field.z,field.x,field.y\n3,1.5,-2.25\n6.75,4,5.5\n",
        "N;E;H\n-2.25;1.5;3\n5.5;4;6.75\n",
        "# from my scanner\n1.5 -2.25 3\n4 5.5 6.75\n",
    ],
)
def test_reads_like_a_clean_file(read, text):
    cloud = read(text)
    assert (cloud.xyz.tolist(), cloud.xyz.dtype, cloud.attributes) == (POINTS, np.float64, {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Read me first.\n", "no rows"),
        ("1 2 3\n4 5\x01 6\n", "line 2: control byte 0x01"),
        ("1 2\x01 3\n4 5 6\n", "line 1: control byte 0x01"),
        ("1 2 3\n".encode("utf-16"), "save it as UTF-8"),
        ("1 2 3\n4 5", "line 2: expected 3 values"),
        ("1,2,3,4\n4,5,6", "line 2: expected 4 values"),
        ("l.5 2 3\n4 5 6\n", "line 1"),
        ("x,y,z\n#REF!,2,3\n4,5,6\n", "line 2: a formula failed"),
        ("n,x,y,z\na,1,2,3\nTotal,1,2,3\n", "line 3: this is a summary"),
        ('x,y,z\n"1,234",5,6\n', "line 2: .*thousands"),
        ("1 2 oops\n4 5 6\n", "line 1"),
        ("1 2 3\n\n4 five 6\n", "line 3: y is not a number"),
        ("x,y,z\n1,5,2,5,3,5\n", "line 2: .*decimal commas"),
        ("x;y;z\n1,234;2.5;3\n", "line 2: .*thousands"),
        ("x;y;z\n1.234,5;2,5;3\n", "line 2"),
        ("3\n1 2 3\n4 5 6\n", "claims 3 points but holds 2"),
        ("# time a b c\n0.1 1 2 3\n", "its header has no x, y and z"),
        ("# s,a,b,c\n0.1,1,2,3\n", "its header has no x, y and z"),
        ("range,azimuth,elevation\n5.5,1,2\n", "--columns"),
        ("lat,lon,depth\n5.5,1,2\n", "--columns"),
        ("0,1,2\n7,4,9\n", "line 1: this may be a header or a point"),
        ("ncols 3\nnrows 1\ncellsize 1\n7.5 4 9\n", "Esri raster"),
        ("t,a,b,c\n0.1,1,2,3\n", "--columns"),
        ("1,0.5,1.5,2.5\n2,0.1,1.1,2.1\n3,0.2,1.2,2.2\n", "number the points.*--columns"),
    ],
)
def test_faults_name_their_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "extra", "names"),
    [
        ("a.txt", "0 0.6 0.8", "nx ny nz"),
        ("a.xyz", "255 0 17", "red green blue"),
        ("a.xyz", "255 0 17 0 0 1", "red green blue nx ny nz"),
        ("a.xyz", "0.5 9 8 7", "column_4 red green blue"),
        ("a.xyz", "6 9 8 7", "column_4 column_5 column_6 column_7"),
        ("a.txt", "0 0.6 0.8 12.000000", "nx ny nz column_7"),
        ("a.pts", "-900 1 2 3", "intensity red green blue"),
        ("a.pts", "255 0 17", "red green blue"),
    ],
)
def test_unnamed_columns_follow_convention(read, name, extra, names):
    assert list(read(f"1.5 2 3 {extra}\n", name).attributes) == names.split()


def test_labels_written_as_floats_become_integers(read):
    cloud = read("1 2 3 2.000000\n4 5 6 6.000000\n", columns=("x", "y", "z", "label"))
    assert cloud.attributes["label"].dtype == np.int32
    assert cloud.attributes["label"].tolist() == [2, 6]


@pytest.mark.parametrize("above", ["", "2\n", "x y z\n"])
def test_a_point_at_0_1_2_is_no_header(read, above):
    assert read(above + "0 1 2\n3.5 4 5\n").xyz.tolist() == [[0, 1, 2], [3.5, 4, 5]]


def test_given_columns_must_fit(read):
    with pytest.raises(InputError, match="has 3 columns, but --columns names 4"):
        read("1 2 3\n", columns=("x", "y", "z", "label"))


def test_missing_values_are_nan_and_rows_stay(read):
    cloud = read("x,y,z,i\n#N/A,,,1\n1,2,3,NA\n4,5,6,\nnan,nan,nan,4\n")
    assert np.isnan(cloud.xyz).all(axis=1).tolist() == [True, False, False, True]
    np.testing.assert_array_equal(cloud.attributes["i"], [1, np.nan, np.nan, 4])


def test_nanosecond_times_are_exact(read):
    cloud = read("x y z t\n1 2 3 1700000000123456789\n")
    assert cloud.attributes["t"].tolist() == [1700000000123456789]


def test_pts_with_several_scans(read):
    assert read("1\n1.5 -2.25 3\n1\n4 5.5 6.75\n", "a.pts").xyz.tolist() == POINTS


def test_longitude_and_latitude_are_geographic(read):
    cloud = read("lat,lon,alt\n31.5,-94.5,40\n")
    assert cloud.xyz.tolist() == [[-94.5, 31.5, 40]]
    assert cloud.georeference.geographic
