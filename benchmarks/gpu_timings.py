"""The tables that `gpu.py` prints. A time is the median wall time of whole calls, in ms."""

import statistics
import time
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from typing import NamedTuple

import torch

import pcpipe
from clouds import generate
from pcpipe.config.methods import PCDNetConfig
from pcpipe.ops.backends import forced
from pcpipe.ops.distances import chamfer
from pcpipe.ops.fps import farthest_points
from pcpipe.ops.frames import normalise
from pcpipe.ops.neighbours import ball_query, knn, match
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.samplers.pcdnet import PCDNet
from plain import complete_together, plain_pcdnet, training_steps

SECONDS_PER_TIMING = 0.3
MOST_REFERENCE_PAIRS = 1 << 34


class Plan(NamedTuple):
    device: str
    fps: list[tuple[str, int, int, int]]
    """The kind of cloud, how many, their points, and how many to pick."""
    searches: list[tuple[str, int, int, int]]
    """Likewise, with the number of queries."""
    batch: int
    points: int
    keeps: tuple[int, ...]
    precisions: tuple[str, ...]


_OBJECTS = [(32, 512, 128), (32, 1024, 32), (32, 2048, 1024), (256, 2048, 512), (16, 8192, 2048)]
_LARGER = [(8, 16_384, 4096), (8, 24_000, 32), (8, 40_000, 2048)]
_SCANS = [(1, 120_000, 32), (1, 120_000, 4096), (1, 1_000_000, 32), (1, 1_000_000, 16_384)]
FULL = Plan(
    "cuda",
    [("object", *shape) for shape in _OBJECTS + _LARGER]
    + [(kind, *shape) for kind in ("rings", "clusters") for shape in _SCANS],
    [("object", 32, 2048, 512), ("rings", 1, 120_000, 16_384), ("tile", 1, 10**6, 10**6)],
    batch=64,
    points=2048,
    keeps=(32, 256, 1024),
    precisions=("float32", "bfloat16"),
)
TINY = Plan("cpu", [("tile", 1, 8, 2)], [("tile", 1, 4, 2)], 1, 4, (2,), ("float32",))


def milliseconds(action, device) -> float:
    def once():
        started = time.perf_counter()
        action()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - started

    times = [once()]
    if device == "cuda":  # The first call compiled, and the second warms the allocator.
        once()
        times = [once()]
        while sum(times) < SECONDS_PER_TIMING:
            times.append(once())
    return 1e3 * statistics.median(times)


def fps_rows(plan):
    """Each side is timed with its checks, which wait for the device, and without."""
    peer = find_spec("torch_fps") and plan.device == "cuda" and import_module("torch_fps")
    for kind, batch, size, count in plan.fps:
        clouds = torch.from_numpy(generate(kind, size, batch)).to(plan.device)
        row = {"Input": f"{kind}, {batch} x {size:,} → {count:,}"}
        for label, is_bare in (("", False), (", unchecked", True)):
            call = partial(farthest_points, clouds, count, known_finite=is_bare)
            row[f"pcpipe{label}"] = ours = milliseconds(call, plan.device)
            if peer:
                mask = clouds.new_ones(batch, size, dtype=torch.bool)
                options = {"random_start": False, "validate": not is_bare, "assume_finite": is_bare}
                call = partial(peer.farthest_point_sampling, clouds, mask, count, **options)
                row[f"torch-fps{label}"] = theirs = milliseconds(call, plan.device)
                row[f"Speed-up{label}"] = theirs / ours
        yield row


def option_rows(plan):
    """`pcpipe.sample` with weights, to a spacing, and of packed clouds, beside its plain call."""
    for kind, batch, size, count in plan.searches[:2]:
        clouds = torch.from_numpy(normalise(generate(kind, size, batch))).to(plan.device)
        offsets = torch.linspace(0, 1, batch + 1).square().mul(batch * size).round().long()
        calls = {
            "Plain": partial(pcpipe.sample, clouds, count),
            "Weighted": partial(pcpipe.sample, clouds, count, weights=clouds.norm(dim=2)),
            "Spacing": partial(pcpipe.sample, clouds, f"{2 / count**0.5:.4f}m"),
            "Packed, 25%": partial(pcpipe.sample, clouds.flatten(0, 1), "25%", offsets=offsets),
        }
        times = {name: milliseconds(call, plan.device) for name, call in calls.items()}
        yield {"Input": f"{kind}, {batch} x {size:,} → {count:,}"} | times


def search_rows(plan):
    for kind, batch, size, count in plan.searches:
        clouds = torch.from_numpy(normalise(generate(kind, size, batch))).to(plan.device)
        queries = clouds[:, torch.randperm(size)[:count]] + 1e-3
        kept = min(count, 16_384)
        for name, call in {
            "kNN, 16": partial(knn, queries, clouds, min(16, size)),
            "Ball query, 32": partial(ball_query, queries, clouds, 8 / size**0.5, min(32, size)),
            f"Matching, {kept:,}": partial(match, queries[:, :kept], clouds, kept),
            "Chamfer": partial(chamfer, queries, clouds),
        }.items():
            row = {"Input": f"{kind}, {batch} x {count:,} in {size:,}", "Operation": name}
            row |= {"pcpipe": milliseconds(call, plan.device), "Reference": "not run"}
            if batch * size * count <= MOST_REFERENCE_PAIRS:
                with forced("reference"):
                    row["Reference"] = milliseconds(call, plan.device)
            yield row


def graphed(action):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        action()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph):
        action()
    return graph.replay


def compiled(network, action):
    """The dense layers only: the kernels between them are fused already."""
    torch.compiler.reset()
    for layers in (network.cloud_encoder, network.seed_encoder, network.displacement):
        layers.compile()
    return action


def variants(network, action, device):
    """What pcpipe leaves off. Compiling changes the network, so this comes last."""
    makers = {"CUDA graph": graphed, "torch.compile": partial(compiled, network)}
    times = {}
    for name, make in makers.items() if device == "cuda" else ():
        try:
            times[name] = milliseconds(make(action), device)
        except Exception as error:
            times[name] = f"failed: {error!r:.100}"
    return times


def sampling_rows(plan, objects):
    """Untrained weights. Trained ones cost the same, but for the FPS that completes a sample."""
    clouds = torch.from_numpy(objects).to(plan.device)
    for count in (count for count in plan.keeps if count <= clouds.shape[1]):
        network = PCDNet(PCDNetConfig(initialisation="spread")).to(plan.device).eval()
        sampler, timed = LearnedSampler(network), partial(milliseconds, device=plan.device)
        ours = timed(partial(pcpipe.sample, clouds, count, sampler))
        plain = timed(partial(plain_pcdnet, network, clouds, count, complete_together))
        row = {"Input": f"{len(clouds)} x {clouds.shape[1]:,} → {count:,}"}
        row |= {"pcpipe": ours, "Plain": plain, "Speed-up": plain / ours}
        bare = partial(sampler.select_on_gpu, clouds, count)
        with torch.autocast(plan.device, torch.bfloat16):
            row["bfloat16"] = timed(bare)
        yield row | variants(network, bare, plan.device)


def training_rows(plan, objects):
    clouds = normalise(objects[:, :1024])
    size = clouds.shape[1]
    for count, precision in product(plan.keeps[:2], plan.precisions):
        config = PCDNetConfig(res=(count,), points=size, neighbours=min(16, size))
        network, *steps = training_steps(config, clouds, precision, plan.device)
        ours, plain = (milliseconds(step, plan.device) for step in steps)
        row = {"Input": f"{len(clouds)} x {size:,} → {count:,}", "Precision": precision}
        row |= {"pcpipe": ours, "Plain": plain, "Speed-up": plain / ours}
        yield row | variants(network, steps[0], plan.device)


def tables(plan, objects=None):
    if objects is None:
        objects = generate("object", max(plan.points, 100), plan.batch)[:, : plan.points]
    yield "FPS, ms" + ("" if find_spec("torch_fps") else " (no torch-fps here)"), fps_rows(plan)
    yield "FPS with options, ms", option_rows(plan)
    yield "Searches, ms", search_rows(plan)
    yield "PCDNet sampling, ms", sampling_rows(plan, objects)
    yield "PCDNet training step, ms", training_rows(plan, objects)
