"""What surrounds the kernels on a GPU, run here on the references."""

import sys
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.utils.rnn import pad_sequence

import pcpipe
from ops.clouds import KINDS, clouds
from pcpipe.config.level import parse_levels
from pcpipe.config.methods import PCDNetConfig
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.ops import backends, frames, tensor_frames
from pcpipe.ops.distances import chamfer, hausdorff
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.fused.pooling import linear_max
from pcpipe.ops.neighbours import ball_query, knn
from pcpipe.samplers import learned
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.samplers.pcdnet import PCDNet
from pcpipe.samplers.run import run_sampler

POINTS = np.random.default_rng(0).normal(size=(7, 60, 3)).astype(np.float32)


class Cramped(PCDNet):
    """Records its batches, and runs out of memory on those above `room`."""

    def __init__(self, room=99):
        torch.manual_seed(0)
        super().__init__(PCDNetConfig(initialisation="spread"))
        self.room, self.batches, self.held = room, [], lambda: None

    def generate(self, clouds, resolutions):
        assert self.held() is None, "a failed attempt still holds its memory"
        self.batches.append(len(clouds))
        if len(clouds) > self.room:
            self.held = weakref.ref(activations := clouds.clone())
            raise torch.OutOfMemoryError(activations.shape)
        return super().generate(clouds, resolutions)


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(learned, "MOST_CLOUDS", 4)
    with backends.forced("reference"):
        yield


def run(sampler, points, counts, generate=False):
    batch = CloudBatch.of_points(points)
    return run_sampler(sampler, [batch], parse_levels(counts), generate=generate)[0]


def assert_as_on_the_cpu(samples, generate=False):
    with backends.forced("numba"):
        expected = run(LearnedSampler(Cramped()), POINTS, [4, 20], generate)
    torch.testing.assert_close(samples, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("generate", [False, True])
def test_batches_have_one_shape_and_give_what_the_cpu_does(as_on_a_gpu, generate):
    sampler = LearnedSampler(Cramped())
    samples = run(sampler, POINTS, [4, 20], generate)
    alone = run(sampler, POINTS[5:6], [4, 20], generate)
    assert sampler.network.batches == [4, 4, 4]
    assert_as_on_the_cpu(samples, generate)
    for field in ("rows", "chamfer", "hausdorff"):
        np.testing.assert_array_equal(getattr(alone[1], field)[0], getattr(samples[1], field)[5])


def test_a_batch_that_does_not_fit_is_split(as_on_a_gpu):
    sampler = LearnedSampler(Cramped(room=3))
    with pytest.warns(UserWarning, match="out of memory, so clouds go 2 at a time"):
        samples = run(sampler, POINTS, [4, 20])
    assert sampler.network.batches == [4, 2, 2, 2, 2]
    assert_as_on_the_cpu(samples)


@pytest.mark.filterwarnings("ignore:.*out of memory")
def test_a_cloud_that_does_not_fit(as_on_a_gpu):
    with pytest.raises(PcpipeError, match=r"60 points does not fit.*--device cpu"):
        run(LearnedSampler(Cramped(room=0)), POINTS, [4])


@pytest.mark.parametrize("is_learned", [False, True])
@pytest.mark.parametrize("form", ["batch", "single", "far", "integers", "ragged"])
def test_tensors_never_become_arrays(as_on_a_gpu, monkeypatch, is_learned, form):
    sampler = LearnedSampler(Cramped()) if is_learned else "fps"
    points = {"single": POINTS[0], "far": POINTS + np.float64(5e6), "integers": POINTS * 1e4}
    points = points.get(form, POINTS).astype(int if form == "integers" else float)
    if form == "ragged":
        points[1, 40:], points[2, :20, 0], points[4, 30] = np.nan, np.inf, np.nan
    with backends.forced("numba"):
        expected = pcpipe.sample(points, 12, sampler)
    monkeypatch.setattr(torch.Tensor, "numpy", None)
    assert pcpipe.sample(torch.from_numpy(points), 12, sampler).tolist() == expected.tolist()


@pytest.mark.parametrize("is_learned", [False, True])
def test_bad_tensors(as_on_a_gpu, is_learned):
    sampler = LearnedSampler(Cramped()) if is_learned else "fps"
    holed = torch.tensor(POINTS).index_fill(1, torch.arange(55), torch.nan)
    for points, message in [(holed, "with 5 finite"), (holed[None], r"\[1, 7, 60, 3\]")]:
        with pytest.raises(UsageError, match=message):
            pcpipe.sample(points, 6, sampler)


@pytest.mark.parametrize("backend", ["numba", "triton", "reference"])
def test_nothing_reaches_a_kernel_that_would_read_out_of_bounds(backend):
    points = torch.tensor(POINTS)
    for message, call in {
        "outside the cloud": lambda: farthest_points(points, 2, torch.full((7, 1), 60)),
        r"\[7, K\]": lambda: farthest_points(points, 2, torch.zeros(3, 1).long()),
        "61 points": lambda: farthest_points(points, 61),
        r"\[B, N, D\]": lambda: knn(points[0], points[0], 1),
        "cannot find 2": lambda: knn(points[..., :2], points, 2),
        "62 points": lambda: knn(points, points, 62),
        "cannot find 1": lambda: ball_query(points, points[:2], 1, 1),
    }.items():
        with backends.forced(backend), pytest.raises(UsageError, match=message):
            call()


def test_a_gpu_without_triton_gets_one_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.warns(UserWarning, match="need triton") as warnings:
        assert not any(backends.runs_triton(torch.device("cuda:99")) for _ in range(2))
    assert len(warnings) == 1


@given(clouds(), st.sampled_from([0, 50, 2000, 5e6]))
def test_tensor_frames_equal_the_kernels(batch, offset):
    far = batch + np.array([0, offset, 0])
    found = tensor_frames.localised(torch.from_numpy(far))
    np.testing.assert_array_equal(found, frames.localise(far)[0])
    found = tensor_frames.normalised(torch.from_numpy(batch))
    np.testing.assert_allclose(found, frames.normalise(batch), atol=1e-7)


@pytest.mark.parametrize("distance", [chamfer, hausdorff])
def test_padding_changes_no_distance_or_gradient(distance):
    sets = [[torch.randn(n, 3, requires_grad=True) for n in sizes] for sizes in ((9, 4), (3, 8))]
    together = distance(*(pad_sequence(each, True, torch.nan) for each in sets))
    apart = torch.cat([distance(a[None], b[None]) for a, b in zip(*sets, strict=True)])
    torch.testing.assert_close(together, apart)
    inputs = sets[0] + sets[1]
    torch.testing.assert_close(*(torch.autograd.grad(d.sum(), inputs) for d in (together, apart)))


@pytest.mark.parametrize("kind", ["blob", "plane", "outliers", "clusters"])
def test_leaves_hold_each_point_once_in_boxes_that_seldom_overlap(kind):
    pytest.importorskip("triton")
    from pcpipe.ops.gpu.leaves import build_leaves

    cloud = torch.tensor(KINDS[kind](np.random.default_rng(0), 5003), dtype=torch.float32)
    cloud[::7, 2] = torch.nan
    points, rows, (low, high, _) = build_leaves(cloud[None], 32)
    is_real, finite = rows[0] < len(cloud), cloud.isfinite().all(dim=1)
    assert torch.equal(rows[0, is_real].sort().values, finite.nonzero()[:, 0].int())
    assert torch.equal(points[0].T[is_real], cloud[rows[0, is_real]])
    boxes = ((low <= cloud[finite, :, None]) & (cloud[finite, :, None] <= high)).all(1).sum(1)
    assert boxes.min() == 1
    assert boxes.float().mean() < 1.1


def test_fused_pooling_does_not_take_float16_for_bfloat16():
    features = torch.tensor([[[1.5], [2.0], [4.25]]], dtype=torch.float16)
    assert linear_max(features, torch.tensor([[1.0], [-1.0]])).tolist() == [[4.25, -1.5]]


def test_the_host_takes_over_fps_from_a_full_device(as_on_a_gpu, monkeypatch):
    def full(*arguments, **options):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("pcpipe.ops.fps.farthest_points_reference", full)
    assert pcpipe.sample(torch.tensor(POINTS), 9).tolist() == pcpipe.sample(POINTS, 9).tolist()


def test_tensors_get_the_origin_of_arrays_despite_outliers():
    scans = POINTS * np.float64(20) + [5e5, 4e6, 100]
    scans[0, 0], scans[1, :40], scans[2, 9], scans[3, 3:], scans[4, 1] = 0, 0, 1e9, np.nan, np.nan
    local = tensor_frames.localised(torch.from_numpy(scans))
    np.testing.assert_array_equal(local, frames.localise(scans)[0])
