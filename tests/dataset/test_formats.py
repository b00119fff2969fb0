"""What a finished dataset holds, as other tools and `open_dataset` see it."""

import json
import pickle

import duckdb
import numpy as np
import pyarrow.dataset
import pytest
import torch
import xarray
import zarr
from scipy.spatial import KDTree

import pcpipe
from pcpipe.errors import DatasetError, UsageError
from support import FORMATS, blob, items, save, save_blobs, table

pytestmark = pytest.mark.usefixtures("small_shards")
every_format = pytest.mark.parametrize("format", FORMATS)


@pytest.fixture
def mixed(raw):
    """Attributes that are missing, of two dtypes, of two shapes, and oddly named."""
    save_blobs(raw / "plain", 5)
    ramp = np.arange(100)
    save(raw / "x/a.npz", {"xyz": blob(5), "i": ramp.astype("u1"), "rgb": np.ones((100, 3), "u2")})
    save(raw / "x/b.npz", {"xyz": blob(6), "i": -ramp.astype("i2"), "I": ramp > 9, "a b": ramp / 2})
    save(raw / "x/c.npz", {"xyz": blob(7), "rgb": np.ones((100, 4), "u2")})
    return raw


def test_plain_zarr_and_xarray(mixed, out):
    pcpipe.distill(mixed, out, [8, 32])
    group = zarr.open_group(out / "points.zarr", mode="r")
    assert group["label"][:].tolist() == [0] * 5 + [1] * 3
    assert group["has_attribute/i"][:].tolist() == [False] * 5 + [True, True, False]
    for row in range(8):
        rows = pcpipe.sample(blob(row), 32)
        np.testing.assert_array_equal(group["r32/index"][row], rows)
        np.testing.assert_array_equal(group["r8/xyz"][row], blob(row)[rows[:8]])
    tree = xarray.open_datatree(out / "points.zarr", engine="zarr", consolidated=False)
    assert tree["r32/xyz"].dims == ("cloud", "r32_point", "axis")
    assert tree["r8/attributes/rgb"].values[5].tolist() == [[1, 1, 1]] * 8


def test_plain_zarr_reads_shards_of_several_chunks(raw, out):
    pcpipe.distill(save_blobs(raw, 5), out, 10_000)
    xyz = zarr.open_array(out / "points.zarr/r10000/xyz", mode="r")
    assert (xyz.shards[0], xyz.chunks[0]) == (4, 2)
    np.testing.assert_array_equal(xyz[:], [item["xyz"] for item in items(out).values()])


@pytest.mark.parametrize("format", ["arrow", "parquet"])
def test_plain_pyarrow_and_duckdb(mixed, out, format):
    pcpipe.distill(mixed, out, 8, format=format)
    points = pyarrow.dataset.dataset(out / "r8", format=format).to_table()
    assert points["id"].to_pylist() == [row["id"] for row in table(out)]
    assert points["attributes/i"].null_count == 6
    source = f"'{out}/r8/*.parquet'" if format == "parquet" else "points"
    query = (
        f"from {source} join '{out}/clouds.parquet' using (id) select xyz[1], count where row = 6"
    )
    ((first, count),) = duckdb.sql(query).fetchall()
    assert (list(first), count) == (blob(6)[0].tolist(), 8)


@every_format
def test_attributes_follow_their_points_and_none_is_narrowed(mixed, out, format):
    pcpipe.distill(mixed, out, 16, format=format)
    a, b, c = (items(out)[f"x/{name}.npz"] for name in "abc")
    np.testing.assert_array_equal(a["attributes"]["i"], a["index"])
    np.testing.assert_array_equal(b["attributes"]["i"], -b["index"])
    np.testing.assert_array_equal(b["attributes"]["I"], b["index"] > 9)
    np.testing.assert_array_equal(b["attributes"]["a b"], b["index"] / 2)
    assert (a["attributes"]["i"].dtype, a["attributes"]["rgb"].dtype) == (np.int16, np.uint16)
    assert [name for name, has in c["has_attribute"].items() if has] == ["rgb_2"]
    stored = [
        (a["name"], a["stored"])
        for a in json.loads((out / "manifest.json").read_text())["attributes"]
    ]
    assert stored == [("i", "i"), ("rgb", "rgb"), ("I", "I_2"), ("a b", "a_b"), ("rgb", "rgb_2")]
    assert pcpipe.verify(out, mixed).problems == []


def test_large_integers_are_not_merged_into_floats(raw, out):
    save(raw / "a.npz", {"xyz": blob(0), "time": np.full(100, 2**60 + 1)})
    save(raw / "b.npz", {"xyz": blob(0), "time": np.full(100, 0.5)})
    pcpipe.distill(raw, out, 2)
    assert [cloud.attributes["time"][0].item() for cloud in pcpipe.read(out)] == [2**60 + 1, 0.5]


@every_format
def test_small_clouds_are_padded_with_their_own_points(raw, out, format):
    pcpipe.distill(save_blobs(raw, 1, 200), out, [32, 256, 1024], format=format)
    assert [items(out, res)["000.npy"]["count"] for res in (32, 256, 1024)] == [32, 200, 200]
    item = items(out, 1024)["000.npy"]
    assert sorted(item["index"][:200]) == list(range(200))
    np.testing.assert_array_equal(item["xyz"], blob(0, 200)[item["index"]])
    assert "label" not in item


def test_index_counts_the_rows_that_were_dropped(raw, out):
    points = blob(0)
    points[[0, 40]] = np.nan
    pcpipe.distill(save(raw / "a.npy", points), out, 98)
    assert sorted(items(out)["a.npy"]["index"]) == sorted(set(range(100)) - {0, 40})
    assert (table(out)[0]["points"], table(out)[0]["points_dropped"]) == (98, 2)


@every_format
def test_far_clouds_keep_their_precision_and_near_ones_have_no_origin(raw, out, format):
    far = blob(0, dtype="float64") + np.array([500_000, 5_400_000, 300])
    save(raw / "far.npy", far)
    save(raw / "near.npy", blob(0, dtype="float64") + 3)
    save(raw / "single.npy", far.astype(np.float32))
    pcpipe.distill(raw, out, 32, format=format)
    item, near, single = items(out).values()
    np.testing.assert_allclose(item["xyz"] + item["origin"], far[item["index"]], rtol=0, atol=1e-6)
    assert not near["origin"].any()
    assert not single["origin"].any()
    np.testing.assert_array_equal(single["xyz"], far.astype(np.float32)[single["index"]])
    unit = (far - far.mean(axis=0)) / np.linalg.norm(far - far.mean(axis=0), axis=1).max()
    normalized = items(out, normalize=True)["far.npy"]["xyz"]
    np.testing.assert_allclose(normalized, unit[item["index"]], atol=1e-6)


@pytest.mark.parametrize("sampler", ["fps", "random", "small"])
@pytest.mark.parametrize("points", ["real", "generated"])
def test_errors_are_as_defined(raw, out, small, sampler, points):
    cloud = blob(0) * 5 + 20
    pcpipe.distill(save(raw / "a.npy", cloud), out, [4, 30], sampler, points=points)
    for res in (4, 30):
        item = items(out, res)["a.npy"]
        there, _ = KDTree(item["xyz"]).query(cloud)
        back, nearest = KDTree(cloud).query(item["xyz"])
        assert table(out)[0][f"chamfer_{res}"] == pytest.approx(
            (there.mean() + back.mean()) / 2, 1e-5
        )
        assert table(out)[0][f"hausdorff_{res}"] == pytest.approx(max(*there, *back), 1e-5)
        np.testing.assert_array_equal(nearest, item["index"])
        assert back.any() == ((sampler, points) == ("small", "generated"))


@pytest.mark.parametrize("axes", [(0, 0, 0), (1, 0, 0), (1, 1, 0)])
def test_degenerate_clouds_have_finite_errors(raw, out, small, axes):
    result = pcpipe.distill(save(raw / "a.npy", blob(0) * axes), out, 8, "small")
    assert np.isfinite(list(result.resolutions[0].values())).all()
    assert np.isfinite(items(out, normalize=True)["a.npy"]["xyz"]).all()


@every_format
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_data_loader_with_workers(mixed, out, format):
    pcpipe.distill(mixed, out, 8, format=format)
    dataset = pcpipe.open_dataset(out)
    assert pickle.loads(pickle.dumps(dataset))[-1]["id"] == dataset[7]["id"]
    batches = list(torch.utils.data.DataLoader(dataset, 4, num_workers=2))
    assert [batch["xyz"].shape for batch in batches] == [(4, 8, 3)] * 2
    assert batches[1]["label"].tolist() == [0, 1, 1, 1]
    for batch, alone in zip(batches, torch.utils.data.DataLoader(dataset, 4), strict=True):
        assert (type(batch), batch.pop("id")) == (dict, alone.pop("id"))
        assert not batch["xyz"].is_shared()  # It came through the pipe.
        torch.testing.assert_close(batch, alone, rtol=0, atol=0, equal_nan=True)


@every_format
def test_a_dataset_larger_than_the_cache_gives_the_same_items(mixed, out, format, monkeypatch):
    monkeypatch.setattr("pcpipe.dataset.table_parts.ROW_GROUP", 2)
    pcpipe.distill(mixed, out, 8, format=format)
    expected = list(pcpipe.open_dataset(out))
    for name in ("stored.ROW_GROUP", "loader.CACHE_BYTES", "loader.MAPPED_ARRAYS"):
        monkeypatch.setattr(f"pcpipe.dataset.{name}", 2)
    dataset = pcpipe.open_dataset(out)
    for index in np.random.default_rng(0).integers(8, size=20):
        np.testing.assert_equal(dataset[index], expected[index])


def test_open_dataset_says_what_there_is(labelled, out):
    with pytest.raises(UsageError, match="not a pcpipe dataset"):
        pcpipe.open_dataset(out)
    pcpipe.distill(labelled, out, [4, 8], split="test")
    assert len(pcpipe.open_dataset(out, 4, "test")) == 30
    with pytest.raises(UsageError, match="no resolution 5; it has 4, 8"):
        pcpipe.open_dataset(out, 5)
    with pytest.raises(UsageError, match="no split 'train'; it has test"):
        pcpipe.open_dataset(out, split="train")
    manifest = json.loads((out / "manifest.json").read_text())
    save(out / "manifest.json", json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(DatasetError, match="version 99; upgrade"):
        pcpipe.open_dataset(out)


@every_format
def test_a_dataset_is_a_corpus(labelled, out, tmp_path, format):
    pcpipe.distill(labelled, out, 200, format=format, split="test")
    pcpipe.distill(out, tmp_path / "again", 16, split="test")
    first, again = items(out), items(tmp_path / "again")
    assert first.keys() == again.keys()
    for name, item in again.items():
        np.testing.assert_array_equal(item["xyz"], first[name]["xyz"][:16])
        assert item["label"] == first[name]["label"]
