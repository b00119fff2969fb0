"""Sampling layers for use inside a network, pcpipe's or your own."""

from pcpipe.config.base import MAX_RESOLUTION
from pcpipe.config.networks import BackboneConfig
from pcpipe.layers.apes import EdgeSampling
from pcpipe.layers.asnl import AdaptiveSampling
from pcpipe.layers.downsampling import Cache, Centres, Downsampler, FarthestPoints, PerLevel
from pcpipe.samplers.gcd import GCD

__all__ = ["GCD", "Cache", "Centres", "Downsampler", "FarthestPoints", "sampling_layer"]


def sampling_layer(config: BackboneConfig) -> Downsampler | None:
    """A fresh layer of the kind that `config.sampling` names, or None for FPS."""
    if config.sampling == "fps":
        return None
    if config.sampling == "gcd":
        return GCD.from_settings(config)
    channels = {
        stage: inputs
        for stage, inputs in enumerate(config.stage_inputs)
        if config.stage_size(stage, MAX_RESOLUTION) < MAX_RESOLUTION
    }
    if config.sampling == "asnl":
        return PerLevel({stage: AdaptiveSampling(inputs) for stage, inputs in channels.items()})
    attention = config.apes_attention
    return PerLevel({stage: EdgeSampling(inputs, attention) for stage, inputs in channels.items()})
