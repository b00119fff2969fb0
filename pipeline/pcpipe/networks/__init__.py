"""From a network's name and settings to the network."""

from pcpipe.config import networks
from pcpipe.config.training import TaskConfig
from pcpipe.errors import UsageError
from pcpipe.layers.downsampling import Downsampler
from pcpipe.networks.autoencoders import Autoencoder, DenseDecoder, FoldingDecoder
from pcpipe.networks.base import Network
from pcpipe.networks.pointcnn import PointCNN, PointCNNSegmenter
from pcpipe.networks.pointmlp import PointMLP, PointMLPSegmenter
from pcpipe.networks.pointnet import PointNet
from pcpipe.networks.pointnet2 import PointNet2, PointNet2Segmenter
from pcpipe.networks.pointnext import PointNeXt, PointNeXtSegmenter


def build_network(
    name: str, config: TaskConfig, classes: int, parts: int, sampling: Downsampler | None = None
) -> Network:
    """An untrained network. A backbone adopts `sampling`, which `nn.sampling_layer` builds."""
    match config:
        case networks.PointNetConfig() if name == "pointnet":
            return PointNet(config, classes)
        case networks.PointNet2Config() if name == "pointnet2":
            return PointNet2(config, classes, sampling)
        case networks.PointCNNConfig() if name == "pointcnn":
            return PointCNN(config, classes, sampling)
        case networks.PointMLPConfig() if name == "pointmlp":
            return PointMLP(config, classes, sampling)
        case networks.PointNeXtConfig() if name == "pointnext":
            return PointNeXt(config, classes, sampling)
        case networks.PointNet2SegConfig() if name == "pointnet2-seg":
            return PointNet2Segmenter(config, classes, parts, sampling)
        case networks.PointCNNSegConfig() if name == "pointcnn-seg":
            return PointCNNSegmenter(config, parts, sampling)
        case networks.PointMLPSegConfig() if name == "pointmlp-seg":
            return PointMLPSegmenter(config, classes, parts, sampling)
        case networks.PointNeXtSegConfig() if name == "pointnext-seg":
            return PointNeXtSegmenter(config, classes, parts, sampling)
        case networks.DenseAutoencoderConfig() if name == "ae":
            return Autoencoder(config, DenseDecoder(config))
        case networks.FoldingNetConfig() if name == "foldingnet":
            return Autoencoder(config, FoldingDecoder(config))
    raise UsageError(f"there is no network {name!r} with the settings of {type(config).__name__}")
