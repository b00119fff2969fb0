"""The task networks, a module for each architecture. `config.networks` registers them."""

from pcpipe.config import NETWORKS, TaskConfig
from pcpipe.layers.downsampling import Downsampler
from pcpipe.networks.base import Network


def build_network(
    name: str, config: TaskConfig, classes: int, parts: int, sampling: Downsampler | None = None
) -> Network:
    """An untrained network. A backbone adopts `sampling`, which `nn.sampling_layer` builds."""
    network = NETWORKS.build(name, config, classes, parts)
    if sampling is not None:
        network.sampling = sampling
    return network
