"""The cells and features that the `importance` sampler reads."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcpipe.samplers import importance_cells as ic
from pcpipe.samplers.importance_cells import centred, compare, describe, point_sums


def reference(points, values, in_cell):
    """One cell's features in the neighbourhood of all the `points`, from their eigenvectors."""
    covariance = np.cov(points.T, bias=True) + ic.NOISE_AREA * np.eye(3)
    sizes, axes = np.linalg.eigh(covariance)
    others = sizes.prod() / sizes
    normal = (axes * others / others.sum()) @ axes.T
    centre = points[in_cell].mean(axis=0)
    offset, flat = centre - points.mean(axis=0), covariance[:2, :2]
    relative = values / values[in_cell].mean()
    return [
        len(points),
        sizes.sum(),
        others.sum() / sizes.sum(),
        sizes.prod() / others.sum() + ic.NOISE_AREA,
        covariance[2, 2],
        normal[2, 2] + ic.COARSE_RATIO,
        1 - normal[2, 2] + ic.FINE_RATIO,
        np.linalg.det(flat) / flat.trace() + ic.NOISE_AREA,
        centre[2] - points[:, 2].min() + ic.NOISE_LENGTH,
        points[:, 2].max() - centre[2] + ic.NOISE_LENGTH,
        offset @ normal @ offset + 10 * ic.NOISE_AREA,
        offset[:2] @ offset[:2] / flat.trace() + ic.COARSE_RATIO,
        (relative.mean() + ic.COARSE_RATIO) / (1 + ic.COARSE_RATIO),
        1 + relative.var() / ic.FINE_RATIO,
    ]


def read_only(array):
    array.setflags(write=False)
    return array


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(2, 60), st.sampled_from([0, 500]))
def test_features_match_those_from_eigenvectors(seed, size, shift):
    random = np.random.default_rng(seed)
    squashed = random.normal(size=(size, 3)) * 10 ** random.uniform(-2, 0.5, 3)
    points = read_only(
        (squashed @ np.linalg.qr(random.normal(size=(3, 3)))[0] + shift).astype("f4")
    )
    values, of_points = read_only(random.random((size, 1), "f4")), np.arange(size) % 2
    cells = point_sums(points, values, of_points, 2)
    whole = point_sums(points, values, 0 * of_points, 1)
    features = np.ones((2, 1, 14), np.float32)
    compare(cells, whole, np.zeros(2, int), cells, np.arange(2), features, 0)
    for cell in range(2):
        expected = reference(points.astype(float), values[:, 0].astype(float), of_points == cell)
        np.testing.assert_allclose(features[cell, 0], expected, rtol=2e-3)


@pytest.mark.parametrize(
    "points",
    [
        np.zeros((1, 3)),
        np.ones((500, 3)),
        np.arange(300)[:, None] * [0, 0, 1.0],
        np.repeat(np.eye(3), 200, axis=0),
        np.random.default_rng(0).normal(0, 1e-12, (200, 3)),
    ],
    ids=["one", "copies", "upright line", "three places", "tiny"],
)
def test_degenerate_scenes_have_finite_features(points):
    cells = describe(points, np.zeros((len(points), 1)))
    assert np.isfinite(cells.features).all()
    assert not cells.features[..., ic.SHAPE_FEATURES :].any()


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 20))
def test_each_pick_moves_to_the_middle_of_its_points(seed, count):
    points = np.random.default_rng(seed).random((200, 3), "f4")
    owners = np.linalg.norm(points[:, None] - points[:count], axis=2).argmin(axis=1)
    for pick, row in enumerate(centred(points, np.arange(count))):
        distances = np.linalg.norm(points - points[owners == pick].mean(axis=0), axis=1)
        assert owners[row] == pick
        assert distances[row] <= distances[owners == pick].min() + 1e-6


def test_centring_keeps_picks_among_copies_distinct():
    assert len(set(centred(np.ones((50, 3)), np.array([7, 3, 20])))) == 3


def test_the_scale_of_an_attribute_does_not_matter():
    random = np.random.default_rng(0)
    points, values = random.random((2000, 3)), random.random((2000, 1))
    plain, scaled = (describe(points, values * scale).features for scale in (1, 65535))
    assert plain[..., ic.SHAPE_FEATURES :].std() > 0.1
    np.testing.assert_allclose(scaled, plain, atol=1e-3)
