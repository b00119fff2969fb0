"""Time PCDNet through `pcpipe.sample` beside the same weights in plain PyTorch, on one core.

    python benchmarks/pcdnet.py MODEL [CORPUS]

Without a corpus, the clouds are generated.
"""

import sys
from collections import defaultdict
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import pcpipe
from pcpipe.config.level import Level
from pcpipe.ops.frames import normalise
from pcpipe.ops.fused.dense import dense, dense_reference
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.run import run_sampler
from pcpipe.synthetic import shapes
from plain import plain_pcdnet
from timing import cpu_seconds, print_table

CLOUDS = 16
RESOLUTIONS = (32, 256, 1024)


def product_seconds(network, cloud, resolutions):
    """The CPU time of the matrix products alone that `network` makes for one `cloud` [N, 3].

    Each weight is applied once, to all the rows that it met: with warm operands, without bias or
    ReLU, and by the faster of torch's two libraries.
    """
    weights, inputs = {}, defaultdict(list)

    def record(rows, weight):
        weights[key := weight.numpy(force=True).tobytes()] = weight.contiguous()
        inputs[key].append(rows.flatten(0, -2).clone())

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments, options=None):
            if operation.overloadpacket is torch.ops.mkldnn._linear_pointwise:
                record(*arguments[:2])
            elif operation.overloadpacket in (torch.ops.aten.mm, torch.ops.aten.addmm):
                record(arguments[-2], arguments[-1].T)
            return operation(*arguments, **(options or {}))

    with torch.no_grad():
        with Recorder():
            network.generate(torch.from_numpy(normalise(cloud[None])), resolutions)
        pairs = [(torch.cat(inputs[key]), weight) for key, weight in weights.items()]
        return sum(
            min(cpu_seconds(partial(product, *pair), 20) for product in (dense, dense_reference))
            for pair in pairs
        )


def overhead(sampler, clouds, resolutions=RESOLUTIONS):
    """What `distill` asks of a sampler, errors included, beside its products."""
    levels = [Level.of(count) for count in resolutions]
    seconds = cpu_seconds(
        lambda: run_sampler(sampler, [CloudBatch.of_points(clouds)], levels), 10
    ) / len(clouds)
    products = product_seconds(sampler.network, clouds[0], resolutions)
    return {
        "Input": f"{clouds.shape[1]:,} → {', '.join(map(str, resolutions))}",
        "Sampling, ms": 1e3 * seconds,
        "Products alone, ms": 1e3 * products,
        "Ratio": seconds / products,
    }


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
    print_table([measure(loaded, np.stack(found), count) for count in RESOLUTIONS])
    print_table([overhead(loaded, np.stack(found))])
