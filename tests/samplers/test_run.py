import numpy as np
import pyproj
import pytest
from scipy.spatial import KDTree

import pcpipe
from pcpipe.cloud import Cloud, Georeference
from pcpipe.config.level import parse_levels
from pcpipe.samplers.base import CloudBatch, Ranking, Sampler
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.run import run_sampler
from support import blob, items, save, table


class HighPoints(Sampler):
    """Scores the points that are over half a metre up, unless they are labelled 0."""

    def choose(self, inputs):
        for given in inputs:
            weights = (given.batch.points_in_metres[..., 2] > 0.5).astype(np.float32)
            for own, cloud in zip(weights, given.batch.clouds, strict=True):
                if "label" in cloud.attributes:
                    own[cloud.point_labels() == 0] = 0
            yield Ranking(weights=weights)


@pytest.fixture
def high(monkeypatch):
    monkeypatch.setitem(BUILT_IN, "high", HighPoints())
    return "high"


def test_a_scoring_sampler_runs_through_sample(high):
    points = np.insert(blob(0, 300), 5, np.nan, axis=0)
    rows = pcpipe.sample(points, 16, high)
    assert len(set(rows)) == 16
    assert (points[rows[1:], 2] > 0.5).all()  # FPS starts from the first row, whatever its score.


def test_a_scoring_sampler_runs_through_distill_with_attributes(high, raw, out):
    clouds = {f"{size}.npz": blob(size, size) for size in (200, 300)}
    for name, xyz in clouds.items():
        save(raw / name, {"xyz": xyz, "label": (xyz[:, 0] > 0).astype(np.int32)})
    pcpipe.distill(raw, out, [4, 16], high)
    stored = items(out, 16)
    assert stored.keys() == clouds.keys()
    for row in table(out):
        xyz = stored[row["id"]]["xyz"]
        assert (xyz[1:, 2] > 0.5).all()
        assert (xyz[1:, 0] > 0).all()
        distances = KDTree(xyz).query(clouds[row["id"]])[0]
        assert row["hausdorff_16"] == pytest.approx(distances.max(), rel=1e-5)


def test_a_scoring_sampler_runs_through_evaluate(high, labelled, net, monkeypatch):
    class Even(Sampler):
        def choose(self, inputs):
            return [Ranking(weights=np.ones(each.batch.points.shape[:2])) for each in inputs]

    monkeypatch.setitem(BUILT_IN, "even", Even())
    rows = pcpipe.evaluate(labelled, "net", sampler=["fps", "even", high], res=8)
    errors = {row["sampler"]: row["chamfer"] for row in rows if "chamfer" in row}
    assert errors["even"] == pytest.approx(errors["fps"])
    assert errors[high] > errors["fps"]


def test_a_sampler_reads_metres():
    feet = Georeference(crs=pyproj.CRS(2263).to_wkt())
    cloud = Cloud(3 * blob(0, 300), georeference=feet)
    ((sample,),) = run_sampler(HighPoints(), [CloudBatch.of([cloud])], parse_levels(30))
    assert (cloud.xyz[sample.rows[0, 1:], 2] > 0.5 / 0.3048).all()


@pytest.mark.parametrize("name", ["fps", "random", "voxel", "sphere"])
def test_clouds_of_unequal_size_get_their_own_counts(name):
    batches = [CloudBatch.of_points(blob(size, size)[None]) for size in (15, 200)]
    levels = parse_levels("20,10%")
    measured = run_sampler(BUILT_IN[name], batches, levels)
    unmeasured = run_sampler(BUILT_IN[name], batches, levels, measure=False)
    assert [[len(set(s.rows[0])) for s in own] for own in measured] == [[15, 2], [20, 20]]
    for own, same in zip(measured, unmeasured, strict=True):
        assert [s.rows.tolist() for s in own] == [s.rows.tolist() for s in same]


@pytest.mark.parametrize("name", ["fps", "sphere", "voxel", "random", "density"])
def test_a_spacing_gives_each_cloud_of_a_batch_its_own_count(name):
    points = np.array([blob(0, 400), 3 * blob(1, 400)])
    levels = parse_levels("8,10%,1m,0.5m")
    (samples,) = run_sampler(BUILT_IN[name], [CloudBatch.of_points(points)], levels)
    (farthest,) = run_sampler(BUILT_IN["fps"], [CloudBatch.of_points(points)], levels)
    assert [each.sizes.tolist() for each in samples[:2]] == [[8, 8], [40, 40]]
    for spacing, sample, same in zip([1, 0.5], samples[2:], farthest[2:], strict=True):
        assert sample.sizes[0] < sample.sizes[1]
        for i, xyz in enumerate(points):
            kept = xyz[sample.rows_of(i)]
            assert set(sample.rows[i]) == set(sample.rows_of(i))
            assert sample.hausdorff[i] == pytest.approx(KDTree(kept).query(xyz)[0].max(), rel=1e-5)
            if name in ("fps", "sphere"):
                assert sample.hausdorff[i] <= spacing < KDTree(kept).query(kept, 2)[0][:, 1].min()
            elif name == "voxel":
                cells = np.unique(xyz // spacing, axis=0)
                assert sorted(map(tuple, kept // spacing)) == list(map(tuple, cells))
            else:
                assert len(set(sample.rows[i])) == same.sizes[i]


@pytest.mark.parametrize("name", ["fps", "sphere", "voxel", "random", "density"])
def test_a_cap_holds_at_every_kind_of_level(name):
    batch, levels = CloudBatch.of_points(blob(0, 400)[None]), parse_levels("8,50,50%,0.01m")
    (samples,) = run_sampler(BUILT_IN[name], [batch], levels, most=20)
    assert [len(set(sample.rows[0])) for sample in samples] == [8, 20, 20, 20]
