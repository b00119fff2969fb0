import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from ops.clouds import KINDS, clouds
from pcpipe.errors import UsageError
from pcpipe.ops import cpu_fps
from pcpipe.ops.fps import farthest_points, farthest_points_reference

both = pytest.mark.parametrize("fps", [farthest_points, farthest_points_reference])
LINE = torch.tensor([[[x, 0.0, 0.0] for x in (0, 1, 10, 4, 6, 10)]])


@both
def test_hand_worked_order_with_ties_to_the_lowest_row(fps):
    assert fps(LINE, 6).tolist() == [[0, 2, 3, 4, 1, 5]]


@both
def test_given_rows_come_first_without_their_repeats(fps):
    assert fps(LINE, 4, torch.tensor([[3, 3, 1, 3]])).tolist() == [[3, 1, 2, 4]]


@both
def test_too_few_finite_points(fps):
    holed = LINE.clone()
    holed[0, 1, 2] = torch.inf
    with pytest.raises(UsageError, match="6 points from a cloud with 5 finite"):
        fps(holed, 6)


def test_a_given_row_outside_the_cloud_is_refused():
    with pytest.raises(UsageError, match="outside the cloud"):
        farthest_points(LINE, 2, torch.tensor([[6]]))


@given(clouds(), st.data())
def test_kernel_equals_reference(batch, data):
    random = np.random.default_rng(0)
    holes = data.draw(st.integers(0, batch.shape[1] // 3))
    batch[:, :holes, 1] = np.nan
    count = data.draw(st.integers(1, min(200, batch.shape[1] - holes)))
    start = torch.from_numpy(random.integers(holes, batch.shape[1], (2, count // 2)))
    start = start if data.draw(st.booleans()) else None
    points = torch.from_numpy(batch)
    picks = farthest_points(points, count, start)
    assert torch.equal(picks, farthest_points_reference(points, count, start))
    assert all(len(set(row)) == count for row in picks.tolist())


@pytest.mark.parametrize("kind", ["blob", "lattice", "outliers", "clusters"])
@pytest.mark.parametrize("count", [20, 150])
def test_a_deep_tree_equals_reference(kind, count):
    points = torch.tensor(KINDS[kind](np.random.default_rng(0), 70_001), dtype=torch.float32)[None]
    assert torch.equal(farthest_points(points, count), farthest_points_reference(points, count))


@given(clouds(batch=1))
def test_errors_are_the_true_distances_to_each_prefix(batch):
    stops = sorted({1, (batch.shape[1] + 1) // 2, batch.shape[1]})
    (picks,), (errors,) = cpu_fps.farthest_points(batch, stops[-1], stops=stops)
    for stop, measured in zip(stops, errors, strict=True):
        gaps, _ = KDTree(batch[0, picks[:stop]]).query(batch[0])
        np.testing.assert_allclose(measured, [gaps.mean(), gaps.max()], rtol=1e-5)


@pytest.mark.parametrize("exponent", [-100, 100])
def test_squares_neither_overflow_nor_vanish(exponent):
    batch = np.random.default_rng(0).normal(size=(1, 500, 3)).astype(np.float32)
    scaled = cpu_fps.farthest_points(np.ldexp(batch, exponent), 100)[0]
    np.testing.assert_array_equal(scaled, cpu_fps.farthest_points(batch, 100)[0])
