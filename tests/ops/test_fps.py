import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import pcpipe
from ops.clouds import KINDS, clouds
from pcpipe.errors import UsageError
from pcpipe.ops.cpu import exhaustive
from pcpipe.ops.cpu import fps as cpu_fps
from pcpipe.ops.fps import farthest_points, farthest_points_reference

both = pytest.mark.parametrize("fps", [farthest_points, farthest_points_reference])
LINE = torch.tensor([[[x, 0.0, 0.0] for x in (0, 1, 10, 4, 6, 10)]])


@pytest.fixture(autouse=True)
def tuned_kernel(monkeypatch):
    monkeypatch.setattr(cpu_fps, "COLD_PAIRS", -1)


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
    count = data.draw(st.integers(1, min(300, batch.shape[1] - holes)))
    start = torch.from_numpy(random.integers(holes, batch.shape[1], (2, count // 2)))
    start = start if data.draw(st.booleans()) else None
    points = torch.from_numpy(batch)
    picks = farthest_points(points, count, start)
    assert torch.equal(picks, farthest_points_reference(points, count, start))
    assert all(len(set(row)) == count for row in picks.tolist())


@pytest.mark.parametrize("kind", ["blob", "lattice", "outliers", "clusters", "scan"])
@pytest.mark.parametrize("count", [20, 270])
def test_a_large_cloud_equals_reference(kind, count):
    points = torch.tensor(KINDS[kind](np.random.default_rng(0), 50_001), dtype=torch.float32)[None]
    assert torch.equal(farthest_points(points, count), farthest_points_reference(points, count))


def test_more_ties_than_the_shortlist_holds():
    points = torch.tensor(KINDS["grid"](None, 2700), dtype=torch.float32)[None]
    assert torch.equal(farthest_points(points, 1500), farthest_points_reference(points, 1500))


@pytest.mark.parametrize("kind", ["blob", "scan"])
def test_holes_in_a_large_cloud_only_renumber_the_picks(kind):
    random = np.random.default_rng(0)
    cloud = KINDS[kind](random, 80_000).astype(np.float32)
    cloud[random.integers(80_000, size=9000), 2] = random.choice([np.nan, np.inf, -np.inf], 9000)
    finite = np.flatnonzero(np.isfinite(cloud).all(axis=1))
    (holed,), (whole,) = (cpu_fps.farthest_points(c[None], 40)[0] for c in (cloud, cloud[finite]))
    np.testing.assert_array_equal(holed, finite[whole])


@given(clouds(batch=1), st.sampled_from([0, 0.3, 2]))
def test_errors_are_the_true_distances_to_each_prefix(batch, share_given):
    size = batch.shape[1]
    start = np.random.default_rng(0).integers(size, size=(1, int(share_given * size)))
    stops = sorted({1, (size + 9) // 10, (size + 1) // 2, size})
    (picks,), (errors,) = cpu_fps.farthest_points(batch, size, start, stops)
    np.testing.assert_array_equal(picks, cpu_fps.farthest_points(batch, size, start)[0][0])
    for stop, measured in zip(stops, errors, strict=True):
        gaps, _ = KDTree(batch[0, picks[:stop]]).query(batch[0])
        np.testing.assert_allclose(measured, [gaps.mean(), gaps.max()], rtol=1e-5)


@pytest.mark.parametrize("exponent", [-100, 100])
def test_squares_neither_overflow_nor_vanish(exponent):
    batch = np.random.default_rng(0).normal(size=(1, 500, 3)).astype(np.float32)
    scaled = cpu_fps.farthest_points(np.ldexp(batch, exponent), 100)[0]
    np.testing.assert_array_equal(scaled, cpu_fps.farthest_points(batch, 100)[0])


def test_a_cloud_wider_than_the_largest_float():
    batch = np.random.default_rng(0).uniform(-1.9, 1.9, (1, 3000, 3)).astype(np.float32)
    scaled = cpu_fps.farthest_points(np.ldexp(batch, 127), 400)[0]
    np.testing.assert_array_equal(scaled, cpu_fps.farthest_points(batch, 400)[0])


@pytest.mark.parametrize("hole", [np.nan, np.inf, np.finfo(np.float64).max])
@pytest.mark.parametrize("row", [0, 99])
def test_a_hole_does_not_cost_a_far_cloud_its_detail(hole, row):
    cloud = np.random.default_rng(0).random((99, 3))
    holed = np.insert(cloud + 1e9, row, hole, axis=0)
    np.testing.assert_array_equal(pcpipe.sample(holed, 20) - (row == 0), pcpipe.sample(cloud, 20))


@both
def test_weights_multiply_the_squared_distance(fps):
    weights = torch.tensor([[0, 30, 0.25, 1, 0, 0.1]])
    assert fps(LINE, 6, weights=weights).tolist() == [[0, 1, 2, 3, 4, 5]]


@given(clouds(), st.sampled_from(["smooth", "wild", "few values"]), st.data())
def test_weighted_kernel_equals_reference_and_measures_plain_distances(batch, kind, data):
    random, shape = np.random.default_rng(0), batch.shape[:2]
    weights = {
        "smooth": 1 + np.abs(batch[..., 0]),
        "wild": np.exp(random.normal(0, 5, shape)),
        "few values": random.integers(0, 3, shape) * (random.random(shape) < 0.3),
    }[kind].astype(np.float32)
    count = data.draw(st.integers(1, min(300, shape[1])))
    stops = sorted({(count + 1) // 2, count})
    picks, errors = cpu_fps.farthest_points(batch, count, stops=stops, weights=weights)
    expected = farthest_points_reference(torch.tensor(batch), count, weights=torch.tensor(weights))
    np.testing.assert_array_equal(picks, expected)
    for stop, measured in zip(stops, errors[1], strict=True):
        gaps, _ = KDTree(batch[1, picks[1, :stop]]).query(batch[1])
        np.testing.assert_allclose(measured, [gaps.mean(), gaps.max()], rtol=1e-5)


@pytest.mark.parametrize("factor", [2.0**-900, 2.0**900])
def test_only_the_ratios_of_weights_matter(factor):
    random = np.random.default_rng(0)
    batch, weights = random.normal(size=(1, 500, 3)), random.random((1, 500))
    plain, scaled = (cpu_fps.farthest_points(batch, 99, weights=weights * f) for f in (1, factor))
    np.testing.assert_array_equal(scaled[0], plain[0])


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_bad_weights_are_refused(bad):
    with pytest.raises(UsageError, match="finite and not negative"):
        farthest_points(LINE, 2, weights=torch.tensor([[1, 1, bad, 1, 1, 1]]))


@given(clouds(batch=1), st.floats(0.05, 3))
def test_a_spacing_stops_plain_fps_once_the_cloud_is_covered(batch, spacing):
    cloud, spacings = batch[0], [2 * spacing, spacing]
    rows, counts, errors = cpu_fps.spaced_points(cloud, spacings)
    np.testing.assert_array_equal(rows, cpu_fps.farthest_points(batch, len(rows))[0][0])
    for spacing, count, measured in zip(spacings, counts, errors, strict=True):
        kept = KDTree(cloud[rows[:count]])
        gaps = kept.query(cloud)[0]
        assert gaps.max() <= spacing * (1 + 1e-6)
        assert not kept.query_pairs(spacing * (1 - 1e-6))
        np.testing.assert_allclose(measured, [gaps.mean(), gaps.max()], rtol=1e-5)


def test_a_spacing_keeps_given_rows_and_obeys_a_cap():
    line = LINE[0].numpy()
    assert cpu_fps.spaced_points(line, [3], given=np.array([3, 4]))[0].tolist() == [3, 4, 0, 2]
    assert cpu_fps.spaced_points(line, [5, 0.5], most=3)[1].tolist() == [2, 3]


@given(clouds(batch=1), st.booleans(), st.sampled_from([-100, 0, 90]), st.data())
def test_the_exhaustive_kernel_gives_what_the_tuned_one_does(batch, is_weighted, exponent, data):
    random, size = np.random.default_rng(0), batch.shape[1]
    batch = np.ldexp(batch, exponent)
    batch[:, : size // 5] = np.nan
    count = data.draw(st.integers(1, min(300, size - size // 5)))
    start = random.integers(size // 5, size, (1, data.draw(st.integers(0, count))))
    weights = random.integers(0, 4, (1, size)).astype("f4") / 4 if is_weighted else None
    stops, picks = sorted({1, (count + 1) // 2, count}), np.empty(count, np.int64)
    expected = cpu_fps.farthest_points(batch, count, start, stops, weights)
    own = weights[0] if is_weighted else None
    errors, is_exact = exhaustive.sample(batch[0], own, start[0].tolist(), stops, picks)
    np.testing.assert_array_equal(picks, expected[0][0])
    np.testing.assert_allclose(errors, expected[1][0], rtol=0 if is_exact else 1e-14)


def test_only_a_small_measured_job_goes_without_the_tuned_kernel(monkeypatch):
    calls = []
    monkeypatch.setattr(cpu_fps, "_sample_batch", lambda *arguments: calls.append("tuned"))
    monkeypatch.setattr(cpu_fps, "is_compiled", lambda kernel: False)
    monkeypatch.setattr(cpu_fps, "_pairs_measured", 0)
    monkeypatch.setattr(cpu_fps, "COLD_PAIRS", 20)
    assert cpu_fps.farthest_points(LINE.numpy(), 3, stops=[3])[0].tolist() == [[0, 2, 3]]
    assert not calls
    cpu_fps.farthest_points(LINE.numpy(), 3, stops=[3])
    assert calls == ["tuned"]
