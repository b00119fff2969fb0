"""The stand-ins, beside plain loops that follow each extension's documented conventions."""

import importlib
import sys

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import pcpipe
from pcpipe import compat
from pcpipe.compat import pointnet2_utils, pointops, pytorch3d, torch_cluster, torch_scatter
from pcpipe.errors import UsageError
from pcpipe.ops import backends

SIZES = [50, 0, 3, 21]
BATCH = torch.arange(4).repeat_interleave(torch.tensor(SIZES))


@pytest.fixture(params=["numba", "reference"])
def backend(request):
    torch.manual_seed(0)
    with backends.forced(request.param):
        yield


def plain_fps(cloud, count, candidates=True):
    rows, gaps = [0], torch.full([len(cloud)], torch.inf)
    while len(rows) < count:
        gaps = gaps.minimum((cloud - cloud[rows[-1]]).square().sum(dim=1))
        rows.append(int(gaps.where(torch.as_tensor(candidates), -1).argmax()))
    return rows[:count]


def test_pointnet2_fps_passes_over_the_origin_and_fills_with_row_zero(backend):
    xyz = torch.randn(2, 40, 3)
    xyz[1, 5:15] *= 1e-3
    rows = pointnet2_utils.furthest_point_sample(xyz, 45)
    assert rows.dtype == torch.int32
    assert rows.tolist() == [plain_fps(c, 45, c.square().sum(dim=1) > 1e-3) for c in xyz]


def test_pointnet2_groups_repeat_the_first_row_and_fall_back_on_row_zero(backend):
    xyz, centres = torch.rand(2, 30, 3), torch.rand(2, 9, 3) * 1.5
    features = torch.rand(2, 4, 30, requires_grad=True)
    rows = pointnet2_utils.ball_query(0.45, 5, xyz, centres)
    grouped = pointnet2_utils.QueryAndGroup(0.45, 5)(xyz, centres, features)
    for b, m in np.ndindex(2, 9):
        inside = [i for i in range(30) if torch.dist(xyz[b, i], centres[b, m]) < 0.45] or [0]
        ball = (inside + inside[:1] * 5)[:5]
        assert rows[b, m].tolist() == ball
        expected = torch.cat([(xyz[b, ball] - centres[b, m]).T, features[b, :, ball]])
        assert_close(grouped[b, :, m], expected)
    (gradient,) = torch.autograd.grad(grouped.sum(), features)
    assert gradient[0, 0].tolist() == rows[0].flatten().bincount(minlength=30).tolist()
    whole = pointnet2_utils.GroupAll()(xyz, None, features)
    assert_close(whole[:, :, 0], torch.cat([xyz.mT, features], dim=1))


def test_pointnet2_interpolation(backend):
    unknown, known, features = torch.rand(1, 6, 3), torch.rand(1, 9, 3), torch.rand(1, 4, 9)
    distances, rows = pointnet2_utils.three_nn(unknown.requires_grad_(), known)
    expected = torch.cdist(unknown, known).topk(3, largest=False)
    assert_close((distances, rows), (expected.values, expected.indices.int()))
    assert not distances.requires_grad
    sums = (features[0][:, rows[0]] * distances).sum(dim=2)
    assert_close(pointnet2_utils.three_interpolate(features, rows, distances)[0], sums)
    assert pointnet2_utils.three_nn(unknown, known[:, :1])[0][..., 1:].isinf().all()


@pytest.mark.parametrize("dimensions", [2, 3, 8])
def test_torch_cluster_fps_gives_flat_rows(backend, dimensions):
    points, ptr = torch.randn(74, dimensions), [0, 50, 50, 53, 74]
    each = zip(points.split(SIZES), (15, 0, 1, 7), ptr, strict=False)
    expected = [first + row for cloud, count, first in each for row in plain_fps(cloud, count)]
    assert torch_cluster.fps(points, BATCH, 0.29, False).tolist() == expected
    assert torch_cluster.fps(points, None, torch.tensor(0.29), False, ptr=ptr).tolist() == expected
    drawn = [torch_cluster.fps(points, BATCH) for _ in range(5)]
    assert all(BATCH[rows].bincount().tolist() == [25, 0, 2, 11] for rows in drawn)
    assert len({int(rows[0]) for rows in drawn}) > 1


@pytest.mark.parametrize("dimensions", [2, 3, 8])
def test_torch_cluster_searches_stay_within_each_cloud(backend, dimensions):
    x, y, batch_y = torch.rand(74, dimensions), torch.rand(7, dimensions), [0, 0, 1, 2, 3, 3, 4]
    nearest, within, reach = [], [], 0.3 * dimensions**0.5
    for j, cloud in enumerate(batch_y):
        distances = {i: torch.dist(x[i], y[j]) for i in range(74) if BATCH[i] == cloud}
        nearest += [[j, i] for i in sorted(distances, key=distances.get)[:5]]
        within += [[j, i] for i in distances if distances[i] < reach][:6]
    assert torch_cluster.knn(x, y, 5, BATCH, torch.tensor(batch_y)).T.tolist() == nearest
    assert torch_cluster.radius(x, y, reach, BATCH, torch.tensor(batch_y), 6).T.tolist() == within
    assert torch_cluster.knn(x[:0], y, 5).shape == torch_cluster.radius(x, y[:0], 1).shape == (2, 0)
    with pytest.raises(UsageError, match="must be sorted"):
        torch_cluster.knn(x, x, 1, BATCH.flip(0), BATCH)


def test_torch_cluster_graphs_and_cosines(backend):
    line = torch.tensor([0.0, 1, 3, 7])
    assert torch_cluster.knn_graph(line, 1).tolist() == [[1, 0, 1, 2], [0, 1, 2, 3]]
    edges = torch_cluster.radius_graph(line, 3.5, max_num_neighbors=1, flow="target_to_source")
    assert edges.tolist() == [[0, 1, 2], [1, 0, 0]]
    x, y = torch.tensor([[1.0, 1], [9, 1]]), torch.tensor([[1.0, 0]])
    assert torch_cluster.knn(x, y, 1, cosine=True).tolist() == [[0], [1]]


def test_pytorch3d_fps_pads_with_zeros_and_minus_one(backend):
    points = torch.randn(3, 20, 4, requires_grad=True)
    sampled, rows = pytorch3d.sample_farthest_points(points, torch.tensor([20, 3, 0]), [4, 6, 2])
    expected = [plain_fps(points[0], 4) + [-1] * 2, plain_fps(points[1, :3], 3) + [-1] * 3]
    assert rows.tolist() == [*expected, [-1] * 6]
    assert_close(sampled, points[torch.arange(3)[:, None], rows] * (rows >= 0)[..., None])
    assert torch.autograd.grad(sampled.sum(), points)[0].sum() == 7 * 4
    assert pytorch3d.sample_farthest_points(points, K=4)[1][0].tolist() == expected[0][:4]


@pytest.mark.parametrize("norm", [1, 2])
def test_pytorch3d_searches(backend, norm):
    p1, p2 = torch.rand(2, 5, 3, requires_grad=True), torch.rand(2, 12, 3, requires_grad=True)
    lengths = torch.tensor([5, 2]), torch.tensor([12, 3])
    found = pytorch3d.knn_points(p1, p2, *lengths, norm=norm, K=4, return_nn=True)
    balls = pytorch3d.ball_query(p1, p2, *lengths, K=4, radius=0.6)
    distances, rows = torch.zeros(2, 5, 4), torch.zeros(2, 5, 4, dtype=torch.int64)
    for b, q in np.ndindex(2, 5):
        offsets = p2[b, : lengths[1][b] if q < lengths[0][b] else 0] - p1[b, q]
        k, squares = min(4, len(offsets)), offsets.square().sum(dim=1)
        distances[b, q, :k], rows[b, q, :k] = offsets.abs().pow(norm).sum(1).topk(k, largest=False)
        assert_close(found.knn[b, q, :k], p2[b, rows[b, q, :k]])
        inside = (squares < 0.36).nonzero()[:4, 0]
        assert balls.idx[b, q].tolist() == (inside.tolist() + [-1] * 4)[:4]
        assert_close(balls.dists[b, q], torch.cat([squares[inside], torch.zeros(4)])[:4])
        assert_close(balls.knn[b, q], torch.cat([p2[b, inside], torch.zeros(4, 3)])[:4])
    assert_close((found.dists, found.idx), (distances, rows))
    assert not found.knn[1, :, 3].any()
    assert_close(*(torch.autograd.grad(d.sum(), (p1, p2)) for d in (found.dists, distances)))


def test_install_supplies_only_what_is_missing(tmp_path, monkeypatch):
    (tmp_path / "torch_cluster.py").write_text("fps = 'the real one'")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())
    for name in compat.STAND_INS:
        monkeypatch.delitem(sys.modules, name, raising=False)
    compat.install()
    try:
        assert importlib.import_module("torch_cluster").fps == "the real one"
        assert importlib.import_module("pytorch3d.ops").knn_points is pytorch3d.knn_points
        assert importlib.import_module("pointnet2_ops").pointnet2_utils.GroupAll is not None
        with pytest.raises(ImportError, match=r"no stand-in for pytorch3d\.ops\.cubify"):
            importlib.import_module("pytorch3d.ops").cubify()
        with pytest.raises(ModuleNotFoundError):
            importlib.import_module("pytorch3d.renderer")
    finally:
        for name in compat.STAND_INS:
            sys.modules.pop(name, None)


MODEL = """
import torch
from pointnet2_ops import pointnet2_utils
from pytorch3d.ops import knn_points
from torch_cluster import grid_cluster, knn_graph

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.head = torch.nn.Linear(3, 2)

    def forward(self, xyz):
        assert xyz.shape[2] == 3 and len(knn_graph(xyz[0], 2)) == 2
        rows = pointnet2_utils.furthest_point_sample(xyz, 4)
        centres = pointnet2_utils.gather_operation(xyz.mT, rows).mT
        return self.head(knn_points(centres, xyz, K=3, return_nn=True).knn.amax(dim=(1, 2)))
"""


def test_add_task_supplies_the_extensions_that_a_model_imports(tmp_path):
    (tmp_path / "extended.py").write_text(MODEL)
    torch.save({"head.weight": torch.eye(2, 3), "head.bias": torch.zeros(2)}, tmp_path / "w.pt")
    pcpipe.add_task(
        f"{tmp_path / 'extended.py'}:Net",
        weights=tmp_path / "w.pt",
        name="extended",
        kind="classify",
    )
    guided = pcpipe.load_sampler("guided", task="extended", effort=0.05)
    assert len(set(pcpipe.sample(np.random.default_rng(0).random((64, 3)), 8, guided))) == 8


def test_pointops_searches_stay_within_each_cloud(backend):
    xyz, features = torch.rand(33, 3), torch.rand(33, 2)
    offset, new_offset = torch.tensor([30, 33]), torch.tensor([4, 6])
    picks = pointops.farthest_point_sampling(xyz, offset, new_offset).long()
    assert picks.tolist() == plain_fps(xyz[:30], 4) + [30 + i for i in plain_fps(xyz[30:], 2)]
    grouped, rows = pointops.knn_query_and_group(
        features, xyz, offset, xyz[picks], new_offset, nsample=5, with_xyz=True
    )
    batch = pointops.offset2batch(offset)
    for centre, found, group in zip(picks, rows, grouped, strict=True):
        own = (batch == batch[centre]).nonzero()[:, 0]
        near = own[(xyz[own] - xyz[centre]).norm(dim=1).argsort()[:5]]
        assert found.tolist() == [*near.tolist(), -1, -1][:5]
        assert_close(group[: len(near)], torch.cat([xyz[near] - xyz[centre], features[near]], 1))
        assert not group[len(near) :].any()
    spread = pointops.interpolation(xyz[picks], xyz, features[picks], new_offset, offset)
    assert_close(spread[picks], features[picks])


def test_scatter_reduces_each_group_and_gives_zero_for_an_empty_one():
    values = torch.randn(len(BATCH), 2, generator=torch.Generator().manual_seed(0))
    groups, ptr = values.split(SIZES), torch.tensor([0, *SIZES]).cumsum(0)
    plain = {"sum": torch.sum, "mean": torch.mean, "min": torch.amin, "max": torch.amax}
    for name, reduce in plain.items():
        expected = torch.stack([reduce(g, 0) if len(g) else torch.zeros(2) for g in groups])
        assert_close(torch_scatter.scatter(values, BATCH, 0, reduce=name), expected)
        assert_close(torch_scatter.segment_csr(values, ptr, reduce=name), expected)
    peaks, places = torch_scatter.scatter_max(values, BATCH, dim=0)
    assert_close(torch.cat([values, torch.zeros(1, 2)]).gather(0, places), peaks)
    shares = torch_scatter.scatter_softmax(values.T, BATCH)
    assert_close(shares.T, torch.cat([group.softmax(0) for group in groups]))
