"""Shares and spacings, which lie end to end, as pcpipe and other readers find them."""

import json
import math
import pickle

import duckdb
import numpy as np
import pyarrow.dataset
import pytest
import torch
import xarray
import zarr

import pcpipe
from pcpipe.errors import DatasetError
from support import FORMATS, blob, items, save, table

SIZES = [300, 7, 1000, 300, 300, 41, 650]
LEVELS = [8, "30%", "0.5m"]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("pcpipe.dataset.manifest.PART_POINTS", 256)
    monkeypatch.setattr("pcpipe.dataset.table_parts.GROUP_POINTS", 64)
    monkeypatch.setattr("pcpipe.dataset.stored.GROUP_POINTS", 64)
    monkeypatch.setattr("pcpipe.shards.plan.MOST_ROWS", 4)


@pytest.fixture
def sources(raw):
    """Clouds of many sizes. One lacks colours, one needs float64, and one file is rejected."""
    found = {}
    for seed, size in enumerate(SIZES):
        own = {"xyz": blob(seed, size, "f8" if seed == 5 else "f4"), "time": np.arange(size) / 7}
        if seed != 2:
            own["rgb"] = np.random.default_rng(seed).integers(1, 256, (size, 3), "u1")
        found[save(raw / f"b{seed}.npz", own).name] = own
    save(raw / "b3.broken.npy", b"not an array")
    return found


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_every_reader_finds_the_kept_points(sources, raw, out, format, compress, monkeypatch):
    pcpipe.distill(raw, out, LEVELS, format=format, compress=compress)
    assert json.loads((out / "manifest.json").read_text())["format_version"] == 2
    assert pcpipe.verify(out, raw).problems == []
    assert items(out, 8)["b1.npz"]["xyz"].shape == (8, 3)
    monkeypatch.setattr("pcpipe.dataset.loader.CACHE_BYTES", 1)
    for res, key in {"30%": "30pct", "0.5m": "0.5m"}.items():
        found = items(out, res)
        assert list(found) == list(sources)
        for (name, item), row in zip(found.items(), table(out), strict=True):
            source, index = sources[name], item["index"]
            assert len(set(index)) == len(index) == item["count"] == row[f"count_{key}"]
            assert res != "30%" or len(index) == math.ceil(len(source["xyz"]) * 3 / 10)
            np.testing.assert_array_equal(item["xyz"], source["xyz"][index].astype("f4"))
            colours = source.get("rgb", np.zeros((1000, 3)))[index]
            np.testing.assert_array_equal(item["attributes"]["rgb"], colours)
            assert item["has_attribute"] == {"time": True, "rgb": "rgb" in source}
        exact = items(out, res, exact=True)["b5.npz"]
        np.testing.assert_array_equal(exact["xyz"], sources["b5.npz"]["xyz"][exact["index"]])
        check = check_zarr if format == "zarr" else check_tables
        check(out, f"r{key}", format, list(found.values()))


def check_zarr(out, folder, format, expected):
    group = zarr.open_group(out / "points.zarr", mode="r")[folder]
    offsets = group["offsets"][:]
    assert offsets.dtype == np.int64
    assert offsets.tolist() == np.cumsum([0, *(item["count"] for item in expected)]).tolist()
    colours = np.concatenate([item["attributes"]["rgb"] for item in expected])
    np.testing.assert_array_equal(group["attributes/rgb"][:], colours)
    level = xarray.open_zarr(out / "points.zarr", group=folder, consolidated=False, chunks=None)
    for name in ("xyz", "index"):
        np.testing.assert_array_equal(level[name], np.concatenate([i[name] for i in expected]))
    assert len(list((out / "points.zarr" / folder / "xyz").glob("c.*"))) > 1


def check_tables(out, folder, format, expected):
    stored = pyarrow.dataset.dataset(out / folder, format=format).to_table()
    for row, item in zip(stored.to_pylist(), expected, strict=True):
        assert (row["id"], row["xyz"]) == (item["id"], item["xyz"].tolist())
        has_colours = item["has_attribute"]["rgb"]
        assert row["attributes/rgb"] == (
            item["attributes"]["rgb"].tolist() if has_colours else None
        )
    origin = f"'{out / folder}/*.parquet'" if format == "parquet" else "stored"
    [(points,)] = duckdb.sql(f"select sum(len(xyz)) from {origin}").fetchall()
    assert points == sum(item["count"] for item in expected)
    assert len(list((out / folder).iterdir())) > 1


@pytest.mark.parametrize("format", FORMATS)
def test_an_append_keeps_the_rows_and_disturbs_no_reader(sources, raw, out, format):
    def distill():
        pcpipe.distill(raw, out, "10%", format=format, compress=format == "zarr")

    distill()
    expected, untouched = list(items(out).values()), pickle.dumps(pcpipe.open_dataset(out))
    save(
        raw / "a.npz", {"xyz": blob(9, 4000), "rgb": np.ones((4000, 3), "u2"), "new": np.ones(4000)}
    )
    distill()
    np.testing.assert_equal(list(pickle.loads(untouched)), expected)
    assert items(out)["a.npz"]["count"] == 400
    assert pcpipe.verify(out, raw).problems == []


@pytest.mark.parametrize("res", [8, "30%"])
def test_collate_lays_clouds_end_to_end(sources, raw, out, res):
    pcpipe.distill(raw, out, res)
    dataset = pcpipe.open_dataset(out)
    batch = next(iter(torch.utils.data.DataLoader(dataset, 3, collate_fn=pcpipe.collate)))
    counts = [8, 7, 8] if res == 8 else [90, 3, 300]
    assert batch["offset"].tolist() == np.cumsum(counts).tolist()
    assert batch["batch"].tolist() == np.repeat([0, 1, 2], counts).tolist()
    assert (batch["id"], batch["origin"].shape) == (list(sources)[:3], (3, 3))
    second, item = batch["batch"] == 1, dataset[1]
    np.testing.assert_array_equal(batch["xyz"][second], item["xyz"][: counts[1]])
    np.testing.assert_array_equal(
        batch["attributes"]["time"][second], batch["index"][second].numpy() / 7
    )
    assert batch["has_attribute"]["rgb"].tolist() == [True, True, False]
    assert pcpipe.collate([item])["origin"].shape == (1, 3)


def test_an_attribute_that_few_clouds_have_takes_little_room(raw, out, monkeypatch):
    monkeypatch.setattr("pcpipe.dataset.manifest.PART_POINTS", 1 << 20)
    features = np.random.default_rng(0).random((1000, 50))
    save(raw / "a.npy", blob(0, 9000))
    save(raw / "b.npz", {"xyz": blob(1, 1000), "features": features})
    save(raw / "c.npy", blob(2, 9000))
    pcpipe.distill(raw, out, "100%", "random")
    files = (out / "points.zarr/r100pct/attributes/features").iterdir()
    assert sum(file.stat().st_size for file in files) < 1.6 * features.nbytes
    stored = zarr.open_array(out / "points.zarr/r100pct/attributes/features", mode="r")[:]
    for cache in (1, 1 << 30):
        monkeypatch.setattr("pcpipe.dataset.loader.CACHE_BYTES", cache)
        found = items(out)
        expected = np.pad(features[found["b.npz"]["index"]], ((9000, 9000), (0, 0)))
        np.testing.assert_array_equal(stored, expected)
        own = [item["attributes"]["features"] for item in found.values()]
        np.testing.assert_array_equal(np.concatenate(own), expected)


@pytest.mark.parametrize("format", ["zarr", "arrow"])
def test_an_update_redoes_only_what_has_changed(sources, raw, out, tmp_path, format):
    def distill(place=out, **options):
        return pcpipe.distill(raw, place, LEVELS, format=format, **options)

    distill()
    opened = pcpipe.open_dataset(out)
    for name in ("b0.npz", "b1.npz", "b2.npz", "b3.npz"):  # A whole part, so the next one moves.
        (raw / name).unlink()
    assert distill(update=True).clouds == 3
    assert pcpipe.verify(out, raw).problems == []
    save(raw / "b5.npz", sources["b0.npz"] | {"xyz": blob(50, 300)})
    with pytest.raises(DatasetError, match="--update"):
        distill()
    pace = distill(update=True).throughput
    assert round(pace["clouds_per_second"] * pace["seconds"]) == 1
    distill(tmp_path / "fresh")
    for res in LEVELS:
        np.testing.assert_equal(items(out, res), items(tmp_path / "fresh", res))
    with pytest.raises(DatasetError, match="has changed since it was opened"):
        opened[0]
