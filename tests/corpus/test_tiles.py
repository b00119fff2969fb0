"""Tiles as blocks: joined across files, with margins, in shards of their own."""

from dataclasses import replace

import laspy
import numpy as np
import pytest

import pcpipe
from pcpipe.cloud import OVERLAP
from pcpipe.config import DistillConfig, ReadOptions
from pcpipe.corpus import Corpus, Piece, group_of, spans
from pcpipe.errors import DatasetError, UsageError
from pcpipe.readers.formats import las
from pcpipe.shards import plan, process
from support import SHARED, items, needs_shared, table
from surveys import CORNER, save_scan, square


@pytest.fixture
def survey(raw):
    return {name: save_scan(raw / name, square(i)) for i, name in enumerate(["a.las", "b.laz"])}


@pytest.fixture
def short_runs(monkeypatch):
    monkeypatch.setattr(spans, "SPAN_POINTS", 700)
    monkeypatch.setattr(spans, "RUN_POINTS", 400)


def origins(cloud):
    """The file and row of each of a tile's points."""
    starts = np.array(cloud.source_starts or [0])
    files = np.searchsorted(starts, cloud.rows, "right") - 1
    names = np.array(cloud.sources or [cloud.source])[files]
    return list(zip(names.tolist(), (cloud.rows - starts[files]).tolist(), strict=True))


def as_set(xyz):
    return set(map(tuple, xyz.tolist()))


def gaps(xyz, cell):
    return np.maximum(np.array(cell[:2]) - xyz[:, :2], xyz[:, :2] - cell[2:]).max(axis=1)


@pytest.mark.usefixtures("short_runs")
@pytest.mark.parametrize(("side", "count"), [(40, 15), (50, 8)])
def test_each_cell_is_one_cloud_whose_points_name_their_rows(survey, raw, side, count):
    tiles = list(pcpipe.read(raw, tile=side))
    assert len({tile.cell for tile in tiles}) == len(tiles) == count
    assert min(len(tile.xyz) for tile in tiles) > 50
    for tile in tiles:
        np.testing.assert_array_equal(tile.xyz, [survey[name][row] for name, row in origins(tile)])
        assert tile.attributes["intensity"].tolist() == [row for _, row in origins(tile)]
    named = sorted(origin for tile in tiles for origin in origins(tile))
    assert named == [(name, row) for name in survey for row in range(2000)]


@pytest.mark.parametrize(
    ("names", "corner", "epsgs", "count"),
    [
        (["a.las", "b.las"], CORNER, [None, None], 15),
        (["a.las", "b.las"], 0, [None, None], 18),
        (["a.las", "b.las"], CORNER, [25832, 25833], 18),
        (["train/a.las", "test/b.las"], CORNER, [25832] * 2, 18),
        (["pole/a.las", "tree/b.las"], CORNER, [25832] * 2, 18),
        (["04_000001.las", "04_000002.las"], CORNER, [25832] * 2, 18),
    ],
)
def test_only_files_of_one_place_are_joined(raw, names, corner, epsgs, count):
    for i, (name, epsg) in enumerate(zip(names, epsgs, strict=True)):
        save_scan(raw / name, square(i, corner=corner), epsg)
    assert len(list(pcpipe.read(raw, tile=40))) == count


@pytest.mark.usefixtures("short_runs")
@pytest.mark.parametrize("kind", ["las", "npy", "feet", "degrees"])
def test_overlap_and_halo_hold_exactly_the_points_nearby(raw, kind):
    metres, overlap = np.ones(2), np.full(2, 7.0)
    if kind == "npy":
        raw.mkdir(exist_ok=True)
        np.save(raw / "a.npy", xyz := square(0))
    elif kind == "degrees":
        metres = np.array([111_320 * np.cos(np.radians(60)), 111_320])
        xyz = square(0, corner=0) / [*metres, 1] + [10, 60, 0]
        xyz, overlap = save_scan(raw / "a.las", xyz, 4326, scale=1e-8), overlap / metres
    else:
        epsg, metres = (2263, metres * 0.3048) if kind == "feet" else (25832, metres)
        xyz = np.vstack([save_scan(raw / f"{i}.las", square(i), epsg) for i in range(2)])
    options = DistillConfig(tile=40, overlap=7, res=("0.5m",))
    tiles = list(Corpus.open(raw, options).read())
    own = [tile.xyz[tile.core()] for tile in tiles]
    assert sum(map(len, own)) == len(xyz) == len(as_set(np.vstack(own)))
    for tile, core in zip(tiles, own, strict=True):
        cell = np.array(tile.cell)
        in_overlaps = gaps(xyz / [*overlap, 1], cell / np.tile(overlap, 2))
        assert as_set(xyz[in_overlaps < 0.999]) <= as_set(tile.xyz)
        assert as_set(tile.xyz) <= as_set(xyz[in_overlaps < 1.001])
        in_halos = gaps(xyz * [*metres, 1], cell * np.tile(metres, 2)) / options.halo
        assert as_set(xyz[in_halos <= 1]) - as_set(core) <= as_set(tile.halo.xyz)
        assert as_set(tile.halo.xyz) <= as_set(xyz[in_halos < 1.03]) - as_set(core)


def test_tiles_that_are_too_narrow_or_absent_are_refused(survey, raw):
    with pytest.raises(UsageError, match="too small for that spacing"):
        Corpus.open(raw, DistillConfig(tile=10, res=("20m",)))
    with pytest.raises(UsageError, match="needs --tile"):
        list(pcpipe.read(raw, overlap=1))


def test_small_clouds_are_skipped_and_counted(survey, raw):
    corpus, skipped = Corpus.open(raw, ReadOptions(tile=40, overlap=20, min_points=240)), []
    tiles = list(corpus.reader.read(map(Piece.whole, corpus.sources), skipped))
    assert (len(tiles), len(skipped)) == (10, 5)
    assert sum(t.core().sum() for t in tiles) + sum(s.points for s in skipped) == 4000
    assert [len(list(pcpipe.read(raw, min_points=least))) for least in (2000, 2001)] == [2, 0]


@pytest.mark.parametrize(("name", "point_format"), [("a.las", 6), ("a.laz", 6), ("a.laz", 1)])
def test_an_unsorted_file_is_decoded_a_few_times_however_many_shards(
    raw, monkeypatch, name, point_format
):
    xyz = save_scan(raw / name, square(0, 120_000), point_format=point_format)
    monkeypatch.setattr(spans, "SPAN_POINTS", 35_000)
    monkeypatch.setattr(spans, "RUN_POINTS", 4000)
    decoded, blanks = [], las._blanks
    monkeypatch.setattr(las, "_blanks", lambda n, header: decoded.append(n) or blanks(n, header))
    corpus = Corpus.open(raw, ReadOptions(tile=10))
    shards = list(plan.plan_shards(corpus.sources, 1024, is_tiled=True))
    tiles = [tile for shard in shards for tile in corpus.reader.read(shard)]
    assert len(shards) > 20
    assert sum(decoded) <= 2 * len(xyz)
    rows = np.concatenate([tile.rows for tile in tiles])
    np.testing.assert_array_equal(np.sort(rows), np.arange(len(xyz)))
    np.testing.assert_array_equal(np.vstack([tile.xyz for tile in tiles]), xyz[rows])


@pytest.mark.usefixtures("short_runs")
def test_tiles_are_the_same_without_their_sorted_copies(survey, raw):
    corpus = Corpus.open(raw, ReadOptions(tile=30, overlap=3))
    copied = list(corpus.read())
    assert any(file.path.endswith(".sorted") for file in corpus.scratch.folder.walk())
    corpus.scratch.folder.remove()
    for before, after in zip(copied, corpus.read(), strict=True):
        assert origins(before) == origins(after)
        np.testing.assert_array_equal(before.attributes[OVERLAP], after.attributes[OVERLAP])


@needs_shared
def test_copc_tiles_are_its_points(monkeypatch):
    monkeypatch.setattr(spans, "SPAN_POINTS", 70_000)
    path = SHARED / "formats/las/lone-star.copc.laz"
    corpus, xyz = Corpus.open(path, ReadOptions(tile=10)), laspy.read(path).xyz
    corpus.scratch.folder.remove()
    tiles = list(corpus.read())
    assert sum(len(tile.xyz) for tile in tiles) == len(xyz)
    assert all(np.array_equal(tile.xyz, xyz[tile.rows]) for tile in tiles)


@pytest.mark.usefixtures("short_runs")
def test_one_scan_resumes_part_way(survey, raw, out, tmp_path, monkeypatch):
    def distill(to):
        return pcpipe.distill(raw, to, 16, "fps", tile=40, overlap=2, workers=1)

    sampled, sample = [], process._sample

    def failing_once(job, fetched):
        sampled.append(fetched.shard.key)
        if len(sampled) == 5:
            raise KeyboardInterrupt
        return sample(job, fetched)

    with monkeypatch.context() as patch:
        patch.setattr(process, "_sample", failing_once)
        with pytest.raises(KeyboardInterrupt):
            distill(out)
        assert distill(out).clouds == 15
    assert sampled.count(sampled[0]) == 1
    monkeypatch.setattr(spans, "RUN_POINTS", 10**6)
    distill(tmp_path / "whole")
    assert table(out) == table(tmp_path / "whole")
    whole = items(tmp_path / "whole")
    assert all(np.array_equal(item["index"], whole[id]["index"]) for id, item in items(out).items())
    assert pcpipe.verify(out, raw).problems == []


def test_a_new_file_is_appended_unless_it_touches_finished_tiles(survey, raw, out):
    save_scan(raw / "patch.las", square(0)[1:40])  # It has the most points in no cell.
    pcpipe.distill(raw, out, 8, "fps", tile=40)
    save_scan(raw / "far.las", square(6))
    assert pcpipe.distill(raw, out, 8, "fps", tile=40).clouds == 24
    assert pcpipe.verify(out, raw).problems == []
    save_scan(raw / "near.las", square(7))
    with pytest.raises(DatasetError, match=r"near\.las is new, and shares tiles with far\.las"):
        pcpipe.distill(raw, out, 8, "fps", tile=40)
    (problem,) = pcpipe.verify(out, raw).problems
    assert problem.startswith("near.las is not in the dataset")
    assert pcpipe.distill(raw, out, 8, "fps", tile=40, overwrite=True).clouds == 30
    save_scan(raw / "patch.las", square(0)[2:40])
    assert pcpipe.verify(out, raw).problems == ["patch.las has changed"]


def test_files_that_were_cut_alone_still_verify_and_append(survey, raw, out, monkeypatch, caplog):
    def unmarked(corpus, *_):
        return replace(corpus, sources=[replace(s, joins=False) for s in corpus.sources]), []

    with monkeypatch.context() as patch:
        patch.setattr(plan, "_with_tiles", unmarked)
        assert pcpipe.distill(raw, out, 8, "fps", tile=50).clouds == 10
    save_scan(raw / "c.las", square(2))
    assert pcpipe.distill(raw, out, 8, "fps", tile=50).clouds == 14
    assert "not joined with theirs" in caplog.text
    assert pcpipe.verify(out, raw).problems == []


def test_a_probe_reads_only_the_start_of_a_scan(survey, raw, monkeypatch):
    monkeypatch.setattr(las, "_CHUNK_BYTES", 3000)
    clouds = Corpus.open(raw, ReadOptions(tile=50), join=False).probe()
    assert [(cloud.source, cloud.rows.max() < 100) for cloud in clouds] == [
        (n, True) for n in survey
    ]


def test_a_damaged_file_costs_its_neighbours_nothing(survey, raw, out):
    (raw / "b.laz").write_bytes((raw / "b.laz").read_bytes()[:-3000])
    result = pcpipe.distill(raw, out, 8, "fps", tile=40)
    assert (result.clouds, result.rejected) == (9, 1)


@pytest.mark.parametrize(
    ("source", "id", "group"),
    [
        ("dataset/sequences/08/velodyne/000001.bin", "", "sequence 08"),
        ("train/04_000004.laz", "train/04_000004.laz#x0_y0", "sequence 04"),
        (
            "2011_09_26_drive_0001_sync/velodyne_points/data/0.bin",
            "",
            "sequence 2011_09_26_drive_0001",
        ),
        (
            "LIDAR_TOP/n008-2018-08-01-15-16-36-0400__LIDAR_TOP__1.pcd.bin",
            "",
            "sequence n008-2018-08-01-15-16-36-0400",
        ),
        ("a.e57", "a.e57#scan1_x-1_y0", "a.e57"),
        ("train0.h5", "train0.h5#12", "train0.h5#12"),
        ("chair/chair_0001.off", "chair/chair_0001.off", "chair/chair_0001.off"),
    ],
)
def test_groups(source, id, group):
    assert group_of(source, id) == group
