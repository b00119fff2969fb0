"""Time PCDNet through `pcpipe.sample` beside the same weights in plain PyTorch, on one core.

    python benchmarks/pcdnet.py MODEL [CORPUS]

Without a corpus, the clouds are generated.
"""

import sys
from itertools import islice

import numpy as np
import torch
from torch.nn import functional

import pcpipe
from pcpipe import shapes
from timing import cpu_seconds, print_table

CLOUDS = 16


def plain_fps(clouds, count, gaps=None):
    batch = torch.arange(len(clouds))
    gaps = torch.full(clouds.shape[:2], torch.inf) if gaps is None else gaps
    picks = torch.empty(len(clouds), count, dtype=torch.long)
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


@torch.no_grad()
def plain_pcdnet(network, clouds, count):
    clouds = clouds - clouds.mean(dim=1, keepdim=True)
    clouds = clouds / clouds.norm(dim=2).amax(dim=1)[:, None, None]
    seeds = clouds.take_along_dim(plain_fps(clouds, count)[..., None], dim=1)
    seed_feature = plain_mlp(network.seed_encoder, seeds).mean(dim=1)
    seed_feature *= min(count, network.config.res[-1]) / network.config.points
    pooled = torch.cat([seed_feature, plain_mlp(network.cloud_encoder, clouds).mean(dim=1)], dim=1)
    hidden = plain_mlp(network.fusion, torch.cat([seeds, pooled[:, None].expand(-1, count, -1)], 2))
    moved = seeds + plain_mlp(network.displacement, hidden, last_relu=False)
    samples = []
    for cloud, rows in zip(clouds, torch.cdist(moved, clouds).argmin(dim=2), strict=True):
        rows = rows.unique()
        gaps = torch.cdist(cloud, cloud[rows]).amin(dim=1).square()
        samples.append(torch.cat([rows, plain_fps(cloud[None], count - len(rows), gaps[None])[0]]))
    return torch.stack(samples)


def measure(sampler, clouds, count):
    tensor = torch.from_numpy(clouds)

    def plain(batch_size):
        return torch.cat(
            [plain_pcdnet(sampler.network, b, count) for b in tensor.split(batch_size)]
        )

    def ours():
        return [pcpipe.sample(cloud, count, sampler) for cloud in clouds]

    plain_seconds, best = min((cpu_seconds(lambda b=b: plain(b), 3), b) for b in (1, 4, CLOUDS))
    seconds = cpu_seconds(ours)
    shared = [np.isin(a, b).mean() for a, b in zip(ours(), plain(best), strict=True)]
    return {
        "Input": f"{clouds.shape[1]:,} → {count:,}",
        "pcpipe, ms": 1e3 * seconds / len(clouds),
        "Plain, ms": 1e3 * plain_seconds / len(clouds),
        "Its best batch": best,
        "Speed-up": plain_seconds / seconds,
        "Points in common": np.mean(shared),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    model, *corpus = sys.argv[1:]
    if corpus:
        found = [cloud.xyz for cloud in islice(pcpipe.read(corpus[0]), CLOUDS)]
    else:
        found = [shapes.generate("chair", 2048, np.random.default_rng(n)) for n in range(CLOUDS)]
    loaded = pcpipe.load_sampler(model)
    print_table([measure(loaded, np.stack(found), count) for count in (32, 256, 1024)])
