"""Count and time the task networks, and set PointNeXt with GCD beside plain PyTorch, on one core.

python benchmarks/networks.py [--quick]
"""

import copy
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from pcpipe.config import NETWORKS, loading
from pcpipe.nn import GCD
from pcpipe.ops.distances import chamfer
from pcpipe.ops.frames import normalise
from pcpipe.synthetic import shapes
from plain import plain_fps
from timing import arguments, cpu_seconds, print_table

CLASSES, CATEGORIES, PARTS = 40, 16, 50
FULL_SIZE_BATCH = 4
HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def take(values, rows):
    return values[torch.arange(len(rows)).view(-1, *[1] * (rows.ndim - 1)), rows]


def plain_layer(linear, norm, inputs, relu=True):
    outputs = linear(inputs)
    outputs = functional.batch_norm(
        outputs.flatten(0, -2), None, None, norm.weight, norm.bias, True
    )
    return (outputs.relu_() if relu else outputs).unflatten(0, inputs.shape[:-1])


def plain_mlp(first, rest, inputs):
    for linear, norm in zip([first, *rest.linears], rest.norms, strict=True):
        inputs = plain_layer(partial(torch.nn.Linear.forward, linear), norm, inputs)
    return inputs


def joined(points, code):
    return torch.cat([points, code[:, None].expand(-1, points.shape[1], -1)], dim=2)


@torch.no_grad()
def plain_distances(queries, points):
    with torch.autocast("cpu", enabled=False):
        return torch.cdist(queries, points)


def plain_gcd(gcd, points, count, code, original_size):
    seeds = plain_fps(points.detach(), count)
    origins = take(points, seeds)
    rows = plain_distances(origins, points).topk(gcd.settings.convex_neighbours, largest=False)[1]
    patches = take(points, rows)
    pooled = plain_mlp(gcd.seed_input, gcd.seed_encoder, joined(origins, code)).sum(dim=1)
    inputs = joined(torch.cat([patches.flatten(2), origins], dim=2), pooled / original_size)
    weights = gcd.output(plain_mlp(gcd.patch_input, gcd.patch_encoder, inputs)).softmax(dim=2)
    return (patches * weights[..., None]).sum(dim=2), seeds


def plain_stage(stage, points, features, centres, seeds):
    size = points.shape[1]
    rows = torch.arange(size).where(plain_distances(centres, points) < stage.radius, size)
    rows = rows.topk(stage.neighbours, largest=False).values
    rows = rows.where(rows < size, rows[..., :1].where(rows[..., :1] < size, seeds[..., None]))
    offsets = (take(points, rows) - centres[:, :, None]) / stage.radius
    groups = torch.cat([offsets.to(features.dtype), take(features, rows)], dim=3)
    for layer in (stage.first, *stage.hidden, stage.last):
        groups = plain_layer(layer.linear, layer.norm, groups, relu=layer is not stage.last)
    return (groups.max(dim=2).values + stage.shortcut(take(features, seeds))).relu()


def plain_pointnext(network, cloud):
    """The training pass as the papers state it, on the weights of `network`."""
    gcd, points, features = network.sampling, cloud, network.stem(cloud)
    first, rest, last = gcd.cloud_encoder
    code = plain_layer(last.linear, last.norm, plain_mlp(first, rest, cloud)).max(dim=1).values
    for stage, stride in zip(network.stages, network.config.strides, strict=True):
        centres, seeds = plain_gcd(gcd, points, points.shape[1] // stride, code, cloud.shape[1])
        points, features = centres, plain_stage(stage, points, features, centres, seeds)
    features = torch.cat([points, features], dim=2)
    for layer in network.summary.layers:
        features = plain_layer(layer.linear, layer.norm, features)
    return network.head(features.max(dim=1).values)


def build(name, preset=None):
    config = loading.resolve(NETWORKS, name, preset, None, {})
    classes = CATEGORIES if config.kind == "segment" else CLASSES
    return NETWORKS.build(name, config, classes, PARTS), config


def chairs(count, points):
    made = [shapes.generate("chair", points, np.random.default_rng(n)) for n in range(count)]
    return torch.from_numpy(normalise(np.stack(made)))


def step_milliseconds(forward, trained, clouds, kind="classify", bfloat16=HAS_BFLOAT16):
    """For each cloud, of the forward pass, the loss, the backward pass and AdamW."""
    optimiser = torch.optim.AdamW(trained.parameters(), fused=True)

    def step():
        with torch.autocast("cpu", torch.bfloat16, bfloat16):
            output = forward(clouds)
            if kind == "reconstruct":
                loss = chamfer(output, clouds).mean()
            else:
                logits = output.flatten(0, -2)
                loss = functional.cross_entropy(logits, torch.arange(len(logits)) % CLASSES)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    return 1e3 * cpu_seconds(step, 3) / len(clouds)


def parameters(module):
    return f"{sum(parameter.numel() for parameter in module.parameters()):,}"


def describe(name):
    network, config = build(name, f"{name}-narrow")
    timed = partial(
        step_milliseconds, clouds=chairs(config.batch_size, config.points), kind=config.kind
    )
    row = {
        "Network": name,
        "Parameters": parameters(build(name)[0]),
        "Narrow": parameters(network),
        "Points": config.points,
        "Narrow step, ms a cloud": timed(network, network),
    }
    if hasattr(config, "sampling"):
        frozen, gcd = network.eval().requires_grad_(False), GCD(near_fps=True)
        row["Frozen with GCD inside"] = timed(lambda x: frozen.predict(x, None, gcd).output, gcd)
    return row


def race(preset, bfloat16):
    torch.manual_seed(0)
    network, config = build("pointnext", preset)
    network.sampling = GCD()
    peer = copy.deepcopy(network)
    clouds = chairs(FULL_SIZE_BATCH if preset == "pointnext" else config.batch_size, config.points)
    forwards = network, partial(plain_pointnext, peer)
    outputs = []
    for forward in forwards:
        torch.manual_seed(0)  # For the same dropout.
        outputs.append(forward(clouds).detach())
    ours, plain = (
        step_milliseconds(forward, trained, clouds, bfloat16=bfloat16)
        for forward, trained in zip(forwards, (network, peer), strict=True)
    )
    return {
        "With GCD": preset,
        "Batch": f"{len(clouds)} x {config.points:,}",
        "Precision": "bfloat16" if bfloat16 else "float32",
        "pcpipe, ms a cloud": ours,
        "Plain, ms a cloud": plain,
        "Speed-up": plain / ours,
        "Float32 logits differ by": float(torch.dist(*outputs) / outputs[1].norm()),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    quick = arguments(__doc__).quick
    names = ["pointnet"] if quick else NETWORKS
    print_table([*map(describe, names), {"Network": "GCD", "Parameters": parameters(GCD())}])
    presets = ["pointnext-narrow"] if quick else ["pointnext", "pointnext-narrow"]
    precisions = sorted({False, HAS_BFLOAT16})
    print_table([race(p, low) for p in presets for low in precisions])
