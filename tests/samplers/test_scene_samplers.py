import numpy as np
import pytest
from scipy.spatial import KDTree

import pcpipe
from pcpipe.cloud import Cloud
from pcpipe.config.level import parse_levels
from pcpipe.errors import UsageError
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.condensing import Cells, add_picks, removal_costs
from pcpipe.samplers.density import density_weights
from pcpipe.samplers.labels import label_rows
from pcpipe.samplers.run import run_sampler


def street(seed=0, ground=6000):
    """Ground that thins out with range, a road with a winding edge, and a pole."""
    random = np.random.default_rng(seed)
    ranges, angles = 2 * 20 ** random.random(ground), random.uniform(0, 2 * np.pi, ground)
    x, y = ranges * np.cos(angles), ranges * np.sin(angles)
    flat = np.column_stack([x, y, random.normal(0, 0.01, ground)])
    pole = random.normal([4, 5, 0], 0.03, (60, 3)) + np.linspace(0, [0, 0, 3], 60)
    classes = np.concatenate([abs(y - np.sin(x)) > 3, np.full(60, 7)])
    return np.concatenate([flat, pole]).astype(np.float32), classes


def mistakes(xyz, classes, rows):
    answers = classes[rows][KDTree(xyz[rows]).query(xyz)[1]]
    return np.count_nonzero((answers != classes) & (classes >= 0))


def test_density_lies_between_fps_and_random():
    xyz, _ = street()
    samples = (pcpipe.sample(xyz, 300, name) for name in ("fps", "density", "random"))
    fps, density, random = (np.median(np.hypot(*xyz[rows, :2].T)) for rows in samples)
    assert 0.9 * fps > density > 1.1 * random


def test_density_favours_walls_and_has_no_unit():
    floor = np.random.default_rng(0).random((2000, 3), np.float32) * np.float32([1, 1, 0])
    xyz = np.concatenate([floor, floor[:, [0, 2, 1]] + 2])
    weights = density_weights(xyz)
    assert weights[2000:].mean() > 1.5 * weights[:2000].mean()
    np.testing.assert_allclose(density_weights(xyz * 2**20), weights)


@pytest.mark.parametrize("count", [150, 600, 6000])
def test_labels_recovers_every_class_and_still_covers_the_cloud(count):
    xyz, classes = street()
    rows = label_rows(xyz, classes, count)
    assert len(set(rows)) == count
    assert mistakes(xyz, classes, rows) < mistakes(xyz, classes, pcpipe.sample(xyz, 150)) / 20
    assert count == 150 or mistakes(xyz, classes, rows) == 0
    cover = pcpipe.sample(xyz, count // 20)
    assert KDTree(xyz[rows]).query(xyz)[0].max() < KDTree(xyz[cover]).query(xyz)[0].max() * 1.5


def test_exchanges_help_when_points_are_short(monkeypatch):
    xyz, classes = street()
    exchanged = mistakes(xyz, classes, label_rows(xyz, classes, 50))
    monkeypatch.setattr("pcpipe.samplers.labels.EXCHANGES", 0)
    assert exchanged < 0.8 * mistakes(xyz, classes, label_rows(xyz, classes, 50))


def test_ignored_points_take_none_of_the_budget():
    xyz, classes = street()
    classes[::3] = -1 - np.arange(len(classes[::3])) % 2
    rows = label_rows(xyz, classes, 200)
    assert mistakes(xyz, classes, rows) < 10
    assert np.count_nonzero(classes[rows] < 0) <= 20


def test_cells_agree_with_a_plain_search():
    xyz, classes = street(ground=1000)
    weights = np.arange(1.0, 9)
    cells = Cells.of(xyz, classes, weights)
    rows = cells.tree.rows[: len(xyz)]
    xyz, classes = xyz[rows], classes[rows]
    picks = np.random.default_rng(0).permutation(len(xyz))[:40]
    add_picks(cells, picks, 40, False)

    def cost(kept):
        answers = classes[kept][KDTree(xyz[kept]).query(xyz)[1]]
        return (weights[classes] + weights[answers])[answers != classes].sum()

    owners, heirs = picks[KDTree(xyz[picks]).query(xyz, 2)[1]].T
    assert cells.owners[: len(xyz)].tolist() == owners.tolist()
    assert cells.cost == cost(picks)
    losses = [cost(picks[picks != pick]) - cost(picks) for pick in picks]
    assert removal_costs(cells, heirs.copy())[picks].tolist() == losses


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("name", ["density", "labels"])
def test_awkward_clouds_give_distinct_rows_and_the_same_each_time(name, seed):
    random = np.random.default_rng(seed)
    size = random.choice([1, 2, 3, 17, 300])
    xyz = random.integers(0, random.choice([1, 3, 100], 3), (size, 3)) * random.choice([1e-9, 1e9])
    attributes = {"label": random.integers(-1, random.choice([0, 1, 4, 10**6]), size)}
    for count in {1, min(2, size), size // 2 + 1, size}:
        rows = pcpipe.sample(xyz, count, name, attributes=attributes)
        assert len(set(rows) & set(range(size))) == len(rows) == count
        assert rows.tolist() == pcpipe.sample(xyz, count, name, attributes=attributes).tolist()


def test_labels_refuses_bare_points_and_spreads_over_a_corpus_file_without_labels():
    xyz, _ = street()
    with pytest.raises(UsageError, match="needs each point's class"):
        pcpipe.sample(xyz, 10, "labels")
    batch = CloudBatch.of([Cloud(xyz, id="plain.ply")])
    ((sample,),) = run_sampler(BUILT_IN["labels"], [batch], parse_levels(300))
    ((even,),) = run_sampler(BUILT_IN["density"], [batch], parse_levels(300))
    assert sample.chamfer == pytest.approx(even.chamfer, rel=0.1)
