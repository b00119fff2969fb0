"""`pcpipe.ops`, beside SciPy."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, directed_hausdorff

from pcpipe import ops
from pcpipe.errors import UsageError
from pcpipe.ops import backends

cases = given(
    seed=st.integers(0, 99),
    dimensions=st.sampled_from([1, 2, 3, 3, 7, 64]),
    size=st.sampled_from([1, 5, 130, 4200]),
    k=st.sampled_from([1, 4, 21]),
    backend=st.sampled_from(["numba", "reference"]),
)


def ragged(seed, dimensions, size):
    random = np.random.default_rng(seed)
    queries, points = (random.normal(size=(2, n, dimensions)).astype("f4") for n in (19, size))
    return queries, points, [19, 11], [size, int(random.integers(size + 1))]


@cases
def test_knn_equals_a_k_d_tree(seed, dimensions, size, k, backend):
    queries, points, query_lengths, lengths = ragged(seed, dimensions, size)
    with backends.forced(backend):
        distances, rows = ops.knn(queries, points, k, query_lengths, lengths)
    for b, (count, length) in enumerate(zip(query_lengths, lengths, strict=True)):
        expected = np.full((19, k), np.inf)
        expected[:count] = KDTree(points[b, :length]).query(queries[b, :count], range(1, k + 1))[0]
        np.testing.assert_allclose(distances[b], expected, rtol=1e-5)
        np.testing.assert_array_equal(rows[b] == -1, np.isinf(expected))
        measured = np.linalg.norm(points[b, rows[b]] - queries[b, :, None], axis=2)
        np.testing.assert_allclose(measured[rows[b] >= 0], expected[rows[b] >= 0], rtol=1e-5)


@cases
def test_a_ball_has_the_lowest_rows_within_its_radius(seed, dimensions, size, k, backend):
    queries, points, query_lengths, lengths = ragged(seed, dimensions, size)
    radius = dimensions**0.5 * (0.2 + seed / 99)
    with backends.forced(backend):
        _, rows = ops.ball_query(queries, points, radius, k, query_lengths, lengths)
    for b, length in enumerate(lengths):
        for q, near in enumerate(cdist(queries[b], points[b, :length]) < radius):
            inside = np.flatnonzero(near).tolist() if q < query_lengths[b] else []
            assert rows[b, q].tolist() == (inside + [-1] * k)[:k]


def test_far_float64_clouds_keep_their_detail():
    a, b = np.random.default_rng(0).random((2, 300, 3)) + np.array([5e5, 6e6, 0])
    there, back = KDTree(b).query(a), KDTree(a).query(b)
    np.testing.assert_array_equal(ops.knn(a, b, 1).rows[:, 0], there[1])
    assert ops.chamfer(a, b) == pytest.approx((there[0].mean() + back[0].mean()) / 2)
    farthest = max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])
    assert ops.hausdorff(a, b) == pytest.approx(farthest)
    np.testing.assert_array_equal(ops.farthest_points(a, 50), ops.farthest_points(a - a[0], 50))


def test_interpolation_weighs_the_real_neighbours_by_inverse_distance():
    points, values = torch.tensor([[[0.0], [4], [1]]]), torch.tensor([[[8.0], [4], [torch.nan]]])
    found = ops.interpolate(torch.ones(1, 2, 1), points, values, [1], [2])
    torch.testing.assert_close(found, torch.tensor([[[7.0], [0]]]))


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: ops.knn(a, b, 3, [4, 2], [6, 2]).distances.nan_to_num(posinf=0),
        lambda a, b: ops.ball_query(a, b, 0.6, 3, [4, 2], [6, 2]).distances.nan_to_num(posinf=0),
        lambda a, b: ops.chamfer(a, b, [4, 2], [6, 2]),
        lambda a, b: ops.hausdorff(a, b, [4, 2], [6, 2]),
    ],
)
def test_gradients_among_padding(function):
    pair = (torch.tensor(np.random.default_rng(n).random((2, n, 3))) for n in (4, 6))
    assert torch.autograd.gradcheck(function, [each.requires_grad_() for each in pair])


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_fps_takes_starts_weights_and_lengths(kind):
    line = kind([[0.0], [1], [10], [4], [6]])
    assert ops.farthest_points(line, 3, start=[3, 4]).tolist() == [3, 4, 0]
    assert ops.farthest_points(line, 2, weights=[1, 200, 1, 1, 1]).tolist() == [0, 1]
    assert ops.farthest_points(line[None], 2, start=1, lengths=[2]).tolist() == [[1, 0]]
    with pytest.raises(UsageError, match="from 0 to 5"):
        ops.farthest_points(line[None], 2, lengths=[6])


def test_fps_of_arrays_loads_no_torch():
    program = (
        "import sys, numpy, pcpipe.ops; assert 'numba' not in sys.modules;"
        "pcpipe.ops.farthest_points(numpy.eye(3), 2); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
