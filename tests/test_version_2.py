"""Datasets in format version 2, which every later release must open. Never remake the fixtures.

Their parts hold 16 points, so that a cloud spans two Zarr shards.
"""

import shutil

import numpy as np
import pytest

import pcpipe
from support import FORMATS, ROOT, blob, items, save, table

V2 = ROOT / "tests" / "fixtures" / "v2"


@pytest.mark.parametrize("name", [*FORMATS, "compressed-zarr", "compressed-arrow"])
def test_datasets_open_whole(name):
    assert pcpipe.verify(V2 / name, V2 / "raw").problems == []
    far, near = items(V2 / name, "30%", exact=True).values()
    assert (far["count"], near["count"]) == (8, 12)
    np.testing.assert_array_equal(far["xyz"], np.load(V2 / "raw/far.npy")[far["index"]])
    np.testing.assert_array_equal(near["attributes"]["label"], near["index"] % 3)
    assert not far["has_attribute"]["label"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_dataset_can_be_appended_to(raw, out, format):
    shutil.copytree(V2 / "raw", raw)
    shutil.copytree(V2 / format, out)
    save(raw / "new.npz", {"xyz": blob(0), "label": np.ones(100, "u1")})
    assert pcpipe.distill(raw, out, [4, "30%", "2m"], format=format, ignore=0).clouds == 3
    assert pcpipe.verify(out, raw).problems == []
    assert [row["points"] for row in table(out, "labels") if row["res"] == "2m"] == [113, 13]
