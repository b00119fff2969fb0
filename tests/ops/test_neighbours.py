import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from ops.clouds import KINDS, clouds
from pcpipe.errors import UsageError
from pcpipe.ops.cpu.knn import index, nearest_in, nearest_rows
from pcpipe.ops.distances import chamfer, hausdorff
from pcpipe.ops.neighbours import gather, knn, knn_reference, match


def on_a_line(*xs):
    return torch.tensor([[[x, 0.0, 0.0] for x in xs]])


@pytest.mark.parametrize("search", [knn, knn_reference])
def test_hand_worked_neighbours_skip_holes(search):
    assert search(on_a_line(4.4), on_a_line(0, torch.nan, 5, 3, 9), 3).tolist() == [[[2, 3, 0]]]


@given(clouds(), st.sampled_from([1, 2, 16, 17, 40]), st.sampled_from([3, 60, 150]))
def test_kernel_finds_what_the_reference_does(batch, k, queries):
    points, k = torch.from_numpy(batch), min(k, batch.shape[1])
    noise = torch.randn(2, queries, 3, generator=torch.Generator().manual_seed(0))
    near = points[:, torch.arange(queries) % batch.shape[1]] + noise * (noise > 0)
    found, expected = knn(near, points, k), knn_reference(near, points, k)
    # Equally near points may come in either order.
    distances = [
        (gather(points, rows) - near[:, :, None]).norm(dim=3) for rows in (found, expected)
    ]
    torch.testing.assert_close(*distances, rtol=1e-5, atol=0)
    assert (found.sort().values.diff() > 0).all()


@pytest.mark.parametrize("k", [1, 16])
def test_a_scan_equals_a_k_d_tree(k):
    cloud = KINDS["scan"](np.random.default_rng(0), 20_000).astype(np.float32)
    queries = cloud[::3] + np.float32(0.5)
    (rows,) = nearest_rows(queries[None], cloud[None], k)
    expected, _ = KDTree(cloud).query(queries, range(1, k + 1))
    np.testing.assert_allclose(
        np.linalg.norm(cloud[rows] - queries[:, None], axis=2), expected, 1e-5
    )


@pytest.mark.parametrize("count", [0, 1, 200])
def test_a_query_that_is_not_finite_gets_row_zero(count):
    cloud = KINDS["blob"](np.random.default_rng(0), 200)[None]
    queries, expected = cloud[:, :count].copy(), np.arange(count)
    queries[:, ::3, 1], expected[::3] = np.nan, 0
    np.testing.assert_array_equal(nearest_rows(queries, cloud, 2)[0, :, 0], expected)


def test_more_neighbours_than_points():
    with pytest.raises(UsageError, match="3 points from a cloud with 2"):
        knn(on_a_line(0), on_a_line(0, 1), 3)


def test_matching_drops_repeats_and_completes_by_fps():
    assert match(on_a_line(1.1, 0.9, 3.2), on_a_line(0, 1, 3, 10, 6), 3).tolist() == [[1, 2, 3]]


def test_hand_worked_distances():
    a, b = on_a_line(0, 1, 5), on_a_line(0, 2)
    assert chamfer(a, b).item() == pytest.approx((4 / 3 + 1 / 2) / 2)
    assert hausdorff(a, b).item() == 3


@pytest.mark.parametrize("seed", range(3))
def test_distances_and_gradients_equal_those_of_all_pairs(seed):
    torch.manual_seed(seed)
    a, b = (torch.randn(2, size, 3, requires_grad=True) for size in (90, 40))
    pairs = (a[:, :, None] - b[:, None]).norm(dim=3)
    from_a, from_b = pairs.amin(dim=2), pairs.amin(dim=1)
    for ours, plain in (
        (chamfer(a, b), (from_a.mean(dim=1) + from_b.mean(dim=1)) / 2),
        (hausdorff(a, b), torch.cat([from_a, from_b], dim=1).amax(dim=1)),
    ):
        gradients = [torch.autograd.grad(d.sum(), (a, b), retain_graph=True) for d in (ours, plain)]
        torch.testing.assert_close(ours, plain)
        torch.testing.assert_close(*gradients)


def test_coinciding_points_have_a_finite_gradient():
    a = on_a_line(0, 1).requires_grad_()
    (chamfer(a, a.detach()) + hausdorff(a, a.detach())).backward()
    np.testing.assert_array_equal(a.grad, 0)


@given(clouds(), st.sampled_from([9, 33, 150]))
def test_many_neighbours_on_hard_clouds(batch, k):
    queries, cloud, k = batch[0, :200], batch[1], min(k, batch.shape[1])
    rows = nearest_rows(queries[None], cloud[None], k)[0]
    assert (np.diff(np.sort(rows)) > 0).all()
    expected = KDTree(cloud).query(queries, range(1, k + 1))[0]
    np.testing.assert_allclose(
        np.linalg.norm(cloud[rows] - queries[:, None], axis=2), expected, rtol=1e-5
    )


@given(clouds())
def test_one_index_serves_many_calls(batch):
    tree = index(batch[0])
    for queries in np.array_split(batch[1], 2):
        distances = np.linalg.norm(batch[0, nearest_in(tree, queries)] - queries, axis=1)
        np.testing.assert_allclose(distances, KDTree(batch[0]).query(queries)[0], rtol=1e-5)
