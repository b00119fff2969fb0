"""A caller's modes and flags change no result, and are as they were afterwards."""

from contextlib import contextmanager

import pytest
import torch

import pcpipe
from pcpipe.models import loading
from pcpipe.ops import modes
from pcpipe.ops.fused import pooling

CUDA = torch.device("cuda")
CLOUDS = torch.randn(3, 200, 3, generator=torch.Generator().manual_seed(0))


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


MODES = {
    "autocast": lambda: torch.autocast("cpu"),
    "another default device": lambda: torch.device("meta"),
    "float64": lambda: default_dtype(torch.float64),
    "bfloat16": lambda: default_dtype(torch.bfloat16),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["fps", "small", "guided"])
def test_samplers_load_and_pick_alike_in_any_mode(small, name, mode):
    def picks():
        loading.load_task.cache_clear()
        loading.load_sampler.cache_clear()
        options = {"task": "net", "effort": 0.1} if name == "guided" else {}
        return pcpipe.sample(CLOUDS, 8, pcpipe.load_sampler(name, **options))

    with MODES[mode]():
        found = picks()
    assert found.equal(picks())


def flags():
    return [setting.read() for setting in modes.ROUNDING]


@pytest.mark.parametrize(
    "lower",
    [
        lambda: None,
        lambda: torch.set_float32_matmul_precision("medium"),
        lambda: setattr(torch.backends.cuda.matmul, "allow_tf32", True),
        lambda: setattr(torch.backends.cuda.matmul, "fp32_precision", "tf32"),
        lambda: setattr(torch.backends, "fp32_precision", "tf32"),
        lambda: setattr(torch.backends.cudnn, "benchmark", True),
    ],
)
def test_float32_is_strict_until_the_last_holder_leaves(lower):
    original = flags()
    with modes.restored(modes.ROUNDING):
        lower()
        callers = flags()
        first, second = modes.strict_float32(CUDA), modes.strict_float32(CUDA)
        first.__enter__()
        with second:
            first.__exit__(None, None, None)  # As another thread would.
            assert torch.backends.cuda.matmul.fp32_precision != "tf32"
            assert torch.backends.cudnn.conv.fp32_precision != "tf32"
            assert not torch.backends.cudnn.benchmark
            assert torch.are_deterministic_algorithms_enabled()
        assert flags() == callers
    assert flags() == original


def test_pooling_in_blocks_is_its_reference(monkeypatch):
    monkeypatch.setattr(pooling, "GPU_BLOCK_OUTPUTS", 3 * 16 * 30)
    features, weight = CLOUDS.clone().requires_grad_(), CLOUDS[0, :16].clone().requires_grad_()
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        found = pooling.linear_max_in_blocks(features, weight)
    assert max(each.numel() for each in saved) < features.numel()
    results = [
        (peaks, torch.autograd.grad(peaks.sin().sum(), (features, weight)))
        for peaks in (found, pooling.linear_max_reference(features, weight))
    ]
    torch.testing.assert_close(*results)
