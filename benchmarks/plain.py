"""PCDNet in plain PyTorch, on any device: the baseline for sampling and for a training step."""

import numpy as np
import torch
from torch.nn import functional

from pcpipe.config.networks import PointNetConfig
from pcpipe.networks.pointnet import PointNet
from pcpipe.samplers.pcdnet import PCDNet
from pcpipe.tasks.classification import Classification
from pcpipe.training.examples import Examples
from pcpipe.training.modules import SamplerModule


def plain_fps(clouds, count, gaps=None):
    batch = torch.arange(len(clouds), device=clouds.device)
    gaps = clouds.new_full(clouds.shape[:2], torch.inf) if gaps is None else gaps
    picks = batch.new_empty(len(clouds), count)
    for step in range(count):
        picks[:, step] = pick = gaps.argmax(dim=1)
        gaps = gaps.minimum((clouds - clouds[batch, pick, None]).square().sum(dim=2))
    return picks


def plain_mlp(module, inputs, last_relu=True):
    layers = [layer for layer in module.modules() if isinstance(layer, torch.nn.Linear)]
    for layer in layers:
        inputs = functional.linear(inputs, layer.weight, layer.bias)
        inputs = inputs.relu() if last_relu or layer is not layers[-1] else inputs
    return inputs


def complete_in_turn(clouds, nearest, count):
    """The distinct `nearest` rows, then FPS. This way is the faster on a CPU."""
    samples = []
    for cloud, rows in zip(clouds, nearest, strict=True):
        rows = rows.unique()
        gaps = torch.cdist(cloud, cloud[rows]).amin(dim=1).square()
        samples.append(torch.cat([rows, plain_fps(cloud[None], count - len(rows), gaps[None])[0]]))
    return torch.stack(samples)


def complete_together(clouds, nearest, count):
    """The same, in the fewer calls that suit a GPU."""
    gaps = torch.cdist(clouds, clouds.take_along_dim(nearest[..., None], dim=1)).amin(2).square()
    distinct = [rows.unique() for rows in nearest]
    extra = plain_fps(clouds, count - min(map(len, distinct)), gaps)
    return torch.stack([torch.cat(parts)[:count] for parts in zip(distinct, extra, strict=True)])


@torch.no_grad()
def plain_pcdnet(network, clouds, count, complete=complete_in_turn):
    clouds = clouds - clouds.mean(dim=1, keepdim=True)
    clouds = clouds / clouds.norm(dim=2).amax(dim=1)[:, None, None]
    seeds = clouds.take_along_dim(plain_fps(clouds, count)[..., None], dim=1)
    seed_feature = plain_mlp(network.seed_encoder, seeds).mean(dim=1)
    seed_feature *= min(count, network.config.res[-1]) / network.config.points
    pooled = torch.cat([seed_feature, plain_mlp(network.cloud_encoder, clouds).mean(dim=1)], dim=1)
    hidden = plain_mlp(network.fusion, torch.cat([seeds, pooled[:, None].expand(-1, count, -1)], 2))
    moved = seeds + plain_mlp(network.displacement, hidden, last_relu=False)
    return complete(clouds, torch.cdist(moved, clouds).argmin(dim=2), count)


def plain_pointnet(task, points):
    for layer in (*task.stem, *task.encoder):
        points = (
            layer.norm(layer.linear(points).flatten(0, 1)).relu().unflatten(0, points.shape[:2])
        )
    return task.head(points.amax(dim=1))


def plain_loss(network, task, clouds, labels, teacher, count):
    """The same losses, with the teacher's outputs cached as in pcpipe."""
    config = network.config
    seeds = clouds.take_along_dim(plain_fps(clouds, count)[..., None], dim=1)
    seed_feature = plain_mlp(network.seed_encoder, seeds).sum(dim=1) / config.points
    pooled = torch.cat([seed_feature, plain_mlp(network.cloud_encoder, clouds).mean(dim=1)], dim=1)
    hidden = plain_mlp(network.fusion, torch.cat([seeds, pooled[:, None].expand(-1, count, -1)], 2))
    moves = plain_mlp(network.displacement, hidden, last_relu=False).float()
    distances, rows = torch.cdist(seeds + moves, clouds).topk(config.neighbours, largest=False)
    weights = (-distances.square() / network.projection.loss()).softmax(dim=2)
    sample = (weights[..., None] * clouds[:, None].take_along_dim(rows[..., None], dim=2)).sum(2)
    squared, logits = torch.cdist(sample, clouds).square(), plain_pointnet(task, sample).float()
    strays = squared.amin(dim=2)
    simplification = strays.mean() + strays.amax(dim=1).mean() + count / 64 * squared.amin(1).mean()
    distillation = functional.cross_entropy(logits, teacher.softmax(dim=1))
    return (
        functional.cross_entropy(logits, labels)
        + distillation
        + simplification
        + moves.norm(dim=2).mean()
    )


def training_steps(config, clouds, precision, device="cpu"):
    """A network, then pcpipe's and the plain forward and backward pass of it on `clouds`.

    Both sides would share the optimiser, so it is left out.
    """
    device, rows = torch.device(device), np.arange(len(clouds))
    network = PCDNet(config).to(device)
    task = PointNet(PointNetConfig(), 40).to(device).eval().requires_grad_(False)
    examples = Examples(clouds, np.zeros_like(rows), None, rows, device)
    module = SamplerModule(network, task, Classification(), config, examples, examples)
    batch = examples.batch(rows)

    def step(loss):
        network.zero_grad()
        # The cache of cast weights cannot be captured in a CUDA graph, and each is used once.
        is_mixed = precision == "bfloat16"
        with torch.autocast(device.type, torch.bfloat16, is_mixed, cache_enabled=False):
            total = loss()
        total.backward()
        return total.detach()

    def ours():
        return sum(weight * term for weight, term in module.losses(batch, 0).values())

    def plain():
        return plain_loss(network, task, *batch.targets[:2], module.teachers, config.res[0])

    return network, lambda: step(ours), lambda: step(plain)
