"""Every kept point and colour can be restored to its source value."""

import json
import shutil
from dataclasses import replace

import duckdb
import laspy
import numpy as np
import pyarrow.dataset
import pytest
import xarray
import zarr

import pcpipe
from pcpipe.ops import frames
from pcpipe.ops.frames import localise
from pcpipe.shards import process, publish
from support import FORMATS, ROOT, blob, items, save, save_blobs, table

pytestmark = pytest.mark.usefixtures("small_shards")
every_format = pytest.mark.parametrize("format", FORMATS)
UTM = np.array([500_000.0, 5_400_000.0, 300.0])


def survey(side, size=200):
    return UTM + np.random.default_rng(0).random((size, 3)) * [side, side, 30]


def save_las(path, xyz, scale):
    las = laspy.create(point_format=6)
    las.header.scales, las.header.offsets = [scale] * 3, xyz[0].round()
    las.xyz = xyz
    path.parent.mkdir(exist_ok=True)
    las.write(path)
    return laspy.read(path).xyz


@pytest.fixture
def sources(raw):
    """Those whose names start with `a` need no float64 copy, and fill the first part."""
    arrays = {
        "a_single.npy": blob(0),
        "a_widened.npy": blob(1).astype("f8"),
        "a_whole.npy": survey(100).round(),
        "near.npy": blob(2, dtype="float64"),
        "specks.npy": np.vstack([survey(100), [1e-20, 0.01, -1e-300]]),
    }
    for name, xyz in arrays.items():
        save(raw / name, xyz)
    return arrays | {
        "a_tile.las": save_las(raw / "a_tile.las", survey(1000), 0.01),
        "stray.las": save_las(raw / "stray.las", np.vstack([survey(100), [0.03, 0.07, 0]]), 0.01),
        "wide.las": save_las(raw / "wide.las", survey(80_000), 0.001),
    }


@every_format
def test_pcpipe_restores_every_point(sources, raw, out, format):
    pcpipe.distill(raw, out, [8, 256], format=format)
    for name, item in items(out, 8, exact=True).items():
        np.testing.assert_array_equal(item["xyz"], sources[name][item["index"]])
        assert (item["xyz"].dtype, item["origin"].any()) == (np.float64, False)
        assert "xyz64" not in item["attributes"]
    whole = items(out)
    for cloud in pcpipe.read(out):
        rows = whole[cloud.id]["index"][: len(sources[cloud.id])]
        np.testing.assert_array_equal(cloud.xyz, sources[cloud.id][rows])
    verified = pcpipe.verify(out, raw)
    assert (verified.problems, verified.rounded) == ([], 0)


def test_zarr_restores_every_point(sources, raw, out):
    pcpipe.distill(raw, out, 32)
    group = zarr.open_group(out / "points.zarr", mode="r")
    for i, row in enumerate(table(out)):
        p, scale, offset = group["r32/xyz"][i] + group["origin"][i], row["scale"], row["offset"]
        if group["has_xyz64"][i]:
            p = group["r32/xyz64"][i]
        elif scale:
            p = np.rint((p - offset) / scale) * scale + offset
        np.testing.assert_array_equal(p, sources[row["id"]][group["r32/index"][i]])
    assert group["has_xyz64"][:].tolist() == [False] * 4 + [True] * 4
    assert not (out / "points.zarr/r32/xyz64/c.0.0.0").exists()
    tree = xarray.open_datatree(out / "points.zarr", engine="zarr", consolidated=False)
    assert tree["r32/xyz64"].dims == tree["r32/xyz"].dims


@pytest.mark.parametrize("format", ["arrow", "parquet"])
def test_duckdb_restores_every_point(sources, raw, out, format):
    pcpipe.distill(raw, out, 32, format=format)
    points = pyarrow.dataset.dataset(out / "r32", format=format).to_table()
    query = f"""
        from (from points select id, origin, unnest(xyz) p, unnest(xyz64) q, unnest(index) i)
        join '{out}/clouds.parquet' c using (id)
        select id, i, p[1] + origin[1] as x, coalesce(
            q[1], round((x - c.offset[1]) / c.scale[1]) * c.scale[1] + c.offset[1], x)
    """
    found = duckdb.sql(query).fetchall()
    assert len(found) == 32 * len(points)
    assert [x for *_, x in found] == [sources[id][i, 0] for id, i, *_ in found]


def test_nothing_is_added_until_an_append_needs_it(raw, out):
    save_las(save_blobs(raw, 4) / "tile.las", survey(1000), 0.001)
    pcpipe.distill(raw, out, 32)
    assert not list(out.rglob("*xyz64*"))
    save(raw / "z.npy", survey(10))
    pcpipe.distill(raw, out, 32)
    assert json.loads((out / "manifest.json").read_text())["has_xyz64"]
    assert pcpipe.verify(out, raw).problems == []


@pytest.mark.parametrize("strays", [1, 150, 600])
@pytest.mark.parametrize(
    ("cloud", "error"),
    [(survey(100), 1e-5), (survey(5000), 3e-4), ((survey(0.01) - UTM) + [11, 48, 0], 1e-9)],
)
def test_records_at_zero_do_not_coarsen_the_rest(cloud, error, strays):
    mixed = np.random.default_rng(0).permutation(np.vstack([cloud, np.zeros((strays, 3))]))
    (local,), (origin,) = localise(mixed[None])
    assert np.abs(local + origin - mixed)[mixed.any(axis=1), :2].max() < error


@pytest.mark.parametrize("strays", [0, 1, 600])
@pytest.mark.parametrize("shift", [0, 10, 30, 1e7])
def test_plain_python_finds_the_kernels_origin(monkeypatch, shift, strays):
    cloud = np.vstack([blob(0, 500, "f8") / 4 + shift, np.full((strays, 3), -shift)])
    expected = not localise(cloud[None])[1].any()
    monkeypatch.setattr(frames, "_localise", None)
    monkeypatch.setattr(frames, "is_compiled", lambda kernel: False)
    monkeypatch.setattr(frames, "_cold_points", 0)
    assert frames.is_near_zero(cloud) == expected


def test_an_origin_without_outliers_is_the_middle_or_zero():
    cloud = survey(1000)
    np.testing.assert_array_equal(localise(cloud[None])[1][0], (cloud.min(0) + cloud.max(0)) / 2)
    assert not localise(np.vstack([blob(0, dtype="f8"), UTM])[None])[1].any()


@pytest.mark.parametrize(
    ("fingerprint", "message"), [(0, "an earlier pcpipe moved"), (7, "does not match its points")]
)
def test_verify_finds_points_that_were_rounded(raw, out, monkeypatch, fingerprint, message):
    save_las(raw / "wide.las", survey(80_000), 0.001)
    with monkeypatch.context() as patch:
        patch.setattr(process, "_xyz64", lambda *_: {})
        patch.setattr("pcpipe.cloud.Cloud.content_hash", lambda _: fingerprint)
        pcpipe.distill(raw, out, 32)
    (problem,) = pcpipe.verify(out, raw).problems
    assert message in problem


def test_slight_rounding_by_the_first_release_is_noted(raw):
    v1 = ROOT / "tests" / "fixtures" / "v1"
    verified = pcpipe.verify(v1 / "zarr", shutil.copytree(v1 / "raw", raw))
    assert (verified.problems, verified.rounded) == ([], 1)


@every_format
def test_a_column_of_colours_has_one_range(raw, out, format):
    red = np.arange(156, 256)
    depths = {"a": red.astype("u1"), "b": red.astype("u2") * 257, "c": (red / 255).astype("f4")}
    for (name, values), white in zip(depths.items(), (255, 65535, 1), strict=True):
        save(
            raw / f"{name}.npz", {"xyz": blob(0), "red": values, "count": red.astype(values.dtype)}
        )
        pcpipe.distill(raw, out, 16, format=format)
        for item in items(out).values():
            expected = red[item["index"]]
            np.testing.assert_allclose(item["attributes"]["red"], expected * white / 255, 1e-6)
            np.testing.assert_array_equal(item["attributes"]["count"], expected)
        assert pcpipe.verify(out, raw).problems == []


@pytest.mark.parametrize(("dtype", "update"), [("u2", False), ("f4", True)])
def test_the_first_releases_wide_bytes_keep_their_meaning(raw, out, monkeypatch, dtype, update):
    red = np.arange(156, 256, dtype="u1")
    for seed in range(5):
        save(raw / f"{seed}.npz", {"xyz": blob(seed), "red": red})

    def widened(items, rejects, most, batched=process.batched):
        clouds = (replace(cloud, attributes={"red": red.astype(dtype)}) for cloud in items)
        return batched(clouds, rejects, most)

    def without_fingerprints(writer, table, add=publish.TableWriter.add):
        add(writer, table.select([name for name in table.column_names if name != "fingerprint"]))

    with monkeypatch.context() as patch:
        patch.setattr(process, "batched", widened)
        patch.setattr(publish.TableWriter, "add", without_fingerprints)
        pcpipe.distill(raw, out, 16)
    assert pcpipe.verify(out, raw).problems == []
    save(raw / "new.npz", {"xyz": blob(9), "red": red.astype("u2") * 257})
    if update:
        (raw / "2.npz").unlink()
    pcpipe.distill(raw, out, 16, update=update)
    for item in items(out).values():
        np.testing.assert_array_equal(item["attributes"]["red"] / 257, red[item["index"]])
    assert pcpipe.verify(out, raw).problems == []
