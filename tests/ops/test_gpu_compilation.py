"""The Triton kernels compile for an H100, exactly as their callers launch them. No GPU is used."""

import re
import subprocess
from types import SimpleNamespace

import pytest
import torch

from pcpipe.ops import backends
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.neighbours import ball_query, knn

triton = pytest.importorskip("triton")


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    """The distinct kernels that the test's calls would have run."""
    from triton.backends.compiler import GPUTarget

    kernels = {}

    def compile_only(function, grid):
        def launch(*arguments, **options):
            kernel = function.run(*arguments, grid=grid, warmup=True, **options)
            kernels[kernel.hash] = kernel

        return launch

    card = SimpleNamespace(
        get_current_device=lambda: "absent",
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(triton.runtime.driver, "_active", card)
    monkeypatch.setattr(triton.JITFunction, "__getitem__", compile_only)
    with backends.forced("triton"):
        yield kernels.values()


def stack_bytes(kernel, folder):
    """What each thread spills from its registers."""
    (binary := folder / "kernel.cubin").write_bytes(kernel.asm["cubin"])
    command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", binary]
    return int(re.search(r"STACK:(\d+)", subprocess.check_output(command, text=True))[1])


def points(size):
    return torch.empty(1, size, 3, device="meta")


def fps(size, count, weighted=False):
    weights = torch.empty(1, size, device="meta") if weighted else None
    farthest_points(points(size), count, None, weights, known_finite=True)


def search(queries, size, k, radius=None):
    pair = points(queries), points(size)
    return knn(*pair, k) if radius is None else ball_query(*pair, radius, k)


CALLS = {
    "fps of small objects": (1, lambda: [fps(300, 1), fps(512, 64)]),
    "fps of large objects": (1, lambda: [fps(5000, 17), fps(8192, 512)]),
    "fps of scans": (2, lambda: [fps(20_001, 100), fps(5_000_000, 4096)]),
    "weighted fps": (3, lambda: [fps(4000, 17, True), fps(20_001, 100, True)]),
    "few picks of scans": (2, lambda: [fps(20_001, 32), fps(1_000_000, 32)]),
    "matching": (1, lambda: [search(1, 100, 1), search(1024, 2048, 1)]),
    "knn of objects": (1, lambda: [search(5, 100, 3), search(512, 2048, 200)]),
    "matching in scans": (1, lambda: [search(10**6, 10**6, 1)]),
    "balls in scans": (1, lambda: [search(999, 10**6, 7, 0.1), search(2**20, 2**20, 64, 2)]),
}


@pytest.mark.parametrize("name", CALLS)
def test_unlike_sizes_share_kernels_that_neither_spill_nor_fuse(name, compiled, tmp_path):
    variants, calls = CALLS[name]
    calls()
    assert len(compiled) == variants
    for kernel in compiled:
        assert ".target sm_90" in kernel.asm["ptx"]
        assert stack_bytes(kernel, tmp_path) == 0
        # Without a stated rounding, the assembler would be free to fuse these itself.
        assert "mul.rn.f32" in kernel.asm["ptx"]
        assert not re.search(r"\b(fma\.\S*|mul\.|add\.|sub\.)f32|\.ftz", kernel.asm["ptx"])


def test_a_barrier_parts_the_picks_that_share_gaps_in_memory(compiled):
    fps(20_001, 100)
    early, late = (kernel.asm["ttir"] for kernel in compiled)
    assert re.search(r"\.barrier\b", late)
    assert not re.search(r"\.barrier\b", early)
