"""`--update` gives what a fresh run gives, and samples only what it must."""

import shutil

import numpy as np
import pytest

import pcpipe
from pcpipe.errors import DatasetError
from pcpipe.shards import process
from pcpipe.workflows import distill as workflow
from streets import write_street
from support import ROOT, blob, content, items, save, save_blobs, table
from surveys import save_scan, square


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    monkeypatch.setattr(workflow, "attach_report", lambda *arguments: None)


@pytest.fixture
def sampled(monkeypatch):
    """Each source and level that goes through a sampler."""
    seen = set()

    def spy(sampler, batches, levels, *arguments, run=process.run_sampler, **options):
        seen.update((c.source, level.value) for b in batches for c in b.clouds for level in levels)
        return run(sampler, batches, levels, *arguments, **options)

    monkeypatch.setattr(process, "run_sampler", spy)
    return seen


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize(
    ("format", "sampler", "before", "added"),
    [
        ("zarr", "fps", [8, "0.5m"], 200),
        ("arrow", "random", ["30%"], 8),
        ("parquet", "voxel", [200, "1m"], "30%"),
    ],
)
def test_only_a_new_level_is_sampled(
    raw, out, tmp_path, monkeypatch, sampled, format, sampler, before, added
):
    monkeypatch.setattr("pcpipe.dataset.manifest.PART_POINTS", 64)
    gaps = np.where(np.arange(300)[:, None] % 7, blob(1, 300, "f8"), np.nan)
    save(raw / "a.npz", {"xyz": gaps, "label": np.arange(300) % 3})
    save(raw / "b.npy", np.array([blob(seed) for seed in range(6)]))
    save(raw / "c.ply", "junk")
    write_street(raw / "d.las", 0)
    save(raw / "e.npy", blob(7, 50))
    pcpipe.distill(raw, out, before, sampler, format=format)
    save(raw / "e.npy", blob(8, 50))
    sampled.clear()
    pcpipe.distill(raw, out, [*before, added], sampler, format=format, update=True)
    assert {source for source, level in sampled if level != added} == {"e.npy"}
    pcpipe.distill(raw, tmp_path / "fresh", [*before, added], sampler, format=format)
    assert content(out) == content(tmp_path / "fresh")


def test_moved_points_and_scores_are_kept(labelled, net, small, out, sampled):
    def distill(place, res, **options):
        options |= {"split": "test", "points": "generated"}
        pcpipe.distill(labelled, place, res, small.model, net.model, **options)

    distill(out, 4)
    before, (first, *_) = items(out, 4), table(out)
    sampled.clear()
    distill(out, [4, 8], update=True)
    assert {level for _, level in sampled} == {8}
    np.testing.assert_equal(items(out, 4), before)
    assert table(out)[0].items() > first.items()
    assert None not in {row[f"accuracy_{n}"] for row in table(out) for n in (4, 8)}


def test_clouds_that_share_a_name_keep_their_own_samples(raw, out, tmp_path):
    twins = {"data": np.array([blob(0)] * 2), "id": np.array(["x", "x"])}
    save(raw / "a.npz", twins | {"seg": np.random.default_rng(0).integers(3, size=(2, 100))})
    pcpipe.distill(raw, out, 8)
    pcpipe.distill(raw, out, [8, 16], update=True)
    pcpipe.distill(raw, tmp_path / "fresh", [8, 16])
    assert [row["id"] for row in table(out)] == ["x", "x~2"]
    assert content(out) == content(tmp_path / "fresh")


def test_an_update_loses_no_level_and_copies_no_damage(raw, out):
    pcpipe.distill(save_blobs(raw, 2), out, [8, 16])
    with pytest.raises(DatasetError, match="pass --res 8,16,32 to keep them"):
        pcpipe.distill(raw, out, 32, update=True)
    with pytest.raises(DatasetError, match="seed was 0"):
        pcpipe.distill(raw, out, [8, 16, 32], seed=1, update=True)
    (file,) = out.glob("points.zarr/r8/index/c.*")
    file.write_bytes(b"\1" + file.read_bytes()[1:])
    with pytest.raises(DatasetError, match="does not match its checksum"):
        pcpipe.distill(raw, out, [8, 16, 32], update=True)


def described(dataset):
    """The clouds table by id, without the rows' order or what is null."""
    rows = table(dataset)
    return {r["id"]: {k: v for k, v in r.items() if k != "row" and v is not None} for r in rows}


@pytest.mark.parametrize("side", [40, 50])  # At 50 the files share no cell, but only seams.
def test_a_files_neighbours_are_tiled_again(raw, out, tmp_path, sampled, side):
    levels = [8, "3m"]

    def update():
        sampled.clear()
        pcpipe.distill(raw, out, levels, "sphere", tile=side, update=True)
        redone = set(sampled)
        pcpipe.distill(raw, tmp_path / "fresh", levels, "sphere", tile=side, overwrite=True)
        for res in levels:
            np.testing.assert_equal(items(out, res), items(tmp_path / "fresh", res))
        assert described(out) == described(tmp_path / "fresh")
        return sorted({source[0] for source, _ in redone}), {level for _, level in redone}

    for name, column in {"a": 0, "b": 1, "z": 6}.items():
        save_scan(raw / f"{name}.las", square(column, 600))
    pcpipe.distill(raw, out, levels, "sphere", tile=side)
    save_scan(raw / "b.las", square(1, 900))
    assert update()[0] == ["a", "b"]
    save_scan(raw / "y.las", square(5, 600))
    assert update()[0] == ["y", "z"]
    (raw / "b.las").unlink()
    assert update()[0] == ["a"]
    levels.append("1m")
    assert update()[1] == {"1m"}
    levels.append("5m")
    assert update()[1] == {"1m", "3m", "5m"}
    assert pcpipe.verify(out, raw).problems == []


def test_a_dataset_from_the_first_release_takes_changed_files_but_no_level(raw, out):
    v1 = ROOT / "tests" / "fixtures" / "v1"
    shutil.copytree(v1 / "raw", raw)
    shutil.copytree(v1 / "zarr", out)
    models = v1 / "pcdnet", v1 / "pointnet"
    save(raw / "mug/test/far.npy", blob(0))
    assert pcpipe.distill(raw, out, [4, 8], *models, update=True).clouds == 2
    assert pcpipe.verify(out, raw).problems == []
    with pytest.raises(DatasetError, match="an earlier pcpipe made it"):
        pcpipe.distill(raw, out, [4, 8, 16], *models, update=True)
