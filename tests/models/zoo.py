"""Models as users write them. `add-task` imports this file by its path."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Plain(nn.Module):
    """Channels first, with batch norm, dropout, log-probabilities and a second output."""

    def __init__(self, classes=3, inputs=3):
        super().__init__()
        self.points = nn.Sequential(nn.Conv1d(inputs, 16, 1), nn.ReLU(), nn.Conv1d(16, 40, 1))
        self.head = nn.Sequential(nn.BatchNorm1d(40), nn.Dropout(0.2), nn.Linear(40, classes))

    def pool(self, features):
        return torch.max(features, 2)[0]

    def forward(self, x):
        pooled = self.pool(self.points(x))
        return self.head(pooled).log_softmax(1), pooled[:, None]


class Pooled(Plain):
    def pool(self, features):
        return functional.adaptive_max_pool1d(features, 1).squeeze(2).relu_()


class Averaged(Plain):
    def pool(self, features):
        return features.relu().mean(2)


class Mixed(Plain):
    def pool(self, features):
        return features.amax(2) + features.mean(2)


class Aside(Averaged):
    """Its only max-pooling feeds the output that is not used."""

    def forward(self, x):
        return super().forward(x)[0], x.amax(2, keepdim=True)


class Looping(Plain):
    """How many poolings come before the last depends on the cloud's size."""

    def pool(self, features):
        peaks = [block.amax(2) for block in features.split(100, dim=2)]
        return (features.amax(2) + torch.stack(peaks).amax(0)) / 2


class Viewing(Plain):
    def forward(self, x):
        return super().forward(x.view(len(x), 3, -1))


class Guessing(Plain):
    def forward(self, x):
        return super().forward(x.mT if x.shape[2] == 3 else x)


class Masked(Plain):
    def forward(self, x):
        return super().forward(x)[0].index_fill(1, torch.tensor(2), -torch.inf)


class Standardised(Plain):
    """Gives NaN for points that are all in one place."""

    def forward(self, x):
        return super().forward(x / x.std((1, 2), keepdim=True))


class Turned(Plain):
    """Its features depend on the whole cloud, as with PointNet's transforms."""

    def forward(self, x):
        return super().forward(x - 0.3 * x.amax(2, keepdim=True))


class Neighbourly(Plain):
    def pool(self, features):
        return features.topk(20, dim=2).values.mean(2)


class Squeezed(Plain):
    def pool(self, features):
        return features.amax(2, keepdim=True).squeeze()


class Drawing(Plain):
    def pool(self, features):
        return features[..., torch.randperm(features.shape[2])[1:]].amax(2)


class DrawingWithNumpy(Plain):
    def pool(self, features):
        start = np.random.randint(features.shape[2])  # noqa: NPY002
        return features.roll(start, 2)[..., 1:].amax(2)


class Rounded(Plain):
    def forward(self, x):
        return super().forward((20 * x).round() / 20)


class Detached(Plain):
    def forward(self, x):
        return super().forward(x.detach())


class Sociable(Plain):
    def pool(self, features):
        return features.amax(2) - features.mean((0, 2))


class Ambiguous(Plain):
    def forward(self, x):
        scores, pooled = super().forward(x)
        return {"features": pooled[:, 0], "scores": scores.exp()}


class Echo(nn.Module):
    """Shows what it was given: [B, N, C] to [B, 2C]."""

    def forward(self, x):
        return torch.cat([x.amin(1), x.amax(1)], dim=1)


class Halves(nn.Module):
    """Segments by height, channels first, and is told the class."""

    def forward(self, x, category):
        height = x[..., 2] - x[..., 2].mean(1, keepdim=True) + 0 * category.sum(1, keepdim=True)
        return 20 * torch.stack([-height, height, -height.abs() - 1], dim=1)


class FiftyParts(nn.Module):
    """Channels first, beside a global feature as wide as a usual cloud is large."""

    def forward(self, x):
        scores = x[:, None, :, 2] * torch.arange(50)[:, None]
        return scores, x.new_ones(len(x), 50, 1)


class Shrunk(nn.Module):
    def forward(self, x):
        return (x / 2).mT


class Stretched(nn.Module):
    def forward(self, x):
        return x / x.std((1, 2), keepdim=True)


def traced():
    return torch.fx.symbolic_trace(Plain())


class Shares(Plain):
    def forward(self, x):
        return super().forward(x)[0].exp()


def shares_in(dtype):
    return Shares().to(getattr(torch, dtype))


class Packed(Plain):
    """Pools as PyG's `global_max_pool` does, with all clouds' points along one axis."""

    def pool(self, features):
        count, channels, size = features.shape
        batch = torch.arange(count).repeat_interleave(size)[:, None].expand(-1, channels)
        pooled = features.new_zeros(count, channels)
        return pooled.scatter_reduce_(
            0, batch, features.mT.flatten(0, 1), "amax", include_self=False
        )


class Segmented(Plain):
    def pool(self, features):
        lengths = torch.full((len(features),), features.shape[2])
        return torch.segment_reduce(features.mT.flatten(0, 1), reduce="max", lengths=lengths)
