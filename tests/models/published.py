"""Models in the styles of published code. `add-task` imports this file by its path."""

import torch
from torch import nn


def summary(values, batch):
    """[B, 2C] the least and the greatest of each cloud's rows."""
    clouds = values.split(batch.bincount().tolist())
    return torch.stack([torch.cat([own.amin(0), own.amax(0)]) for own in clouds])


class PosFirst(nn.Module):
    def forward(self, pos, x, batch):
        return summary(torch.cat([pos, x], dim=1), batch)


class FeaturesFirst(PosFirst):
    def forward(self, x, pos, batch, ptr):
        assert ptr.diff().equal(batch.bincount())
        return super().forward(pos, x, batch)


class OnlyFeatures(nn.Module):
    def forward(self, x, batch):
        return summary(x, batch)


class OnData(PosFirst):
    def forward(self, data):
        return super().forward(data.pos, data.x, data.batch)


class OnDict(nn.Module):
    def forward(self, data_dict):
        batch = torch.repeat_interleave(data_dict["offset"].diff(prepend=torch.tensor([0])))
        return {"cls_logits": summary(data_dict["feat"] @ torch.eye(6), batch)}


class OddlyNamed(PosFirst):
    def forward(self, where, what, whose):
        return super().forward(where, what, whose)


class OnGraph(nn.Module):
    def forward(self, x, edge_index):
        return x


class Broken(nn.Module):
    def forward(self, data):
        return data.pos[data.batch] / data.curvature


class Sparse(nn.Module):
    """Gives each point the parity of its cell's height, and insists on one point to a cell."""

    def forward(self, data_dict):
        cells, coord, ends = data_dict["grid_coord"], data_dict["coord"], data_dict["offset"]
        for own in cells.tensor_split(ends[:-1]):
            assert len(own.unique(dim=0)) == len(own)
            assert not own.amin(0).any()
        scores = nn.functional.one_hot(cells[:, 2] % 2, 2) + 0.01 * coord[:, :2].tanh()
        return {"coord": coord, "seg_logits": scores}


class ByPlace(nn.Module):
    """Says whether each point is in the far half of its room, from channels as S3DIS's."""

    def forward(self, x):
        return torch.stack([0.5 - x[:, 3], x[:, 3] - 0.5], dim=1) + 1e-6 * x[:, :1]


class Gain(nn.Module):
    def __init__(self, gain=1.0):
        super().__init__()
        self.gain = gain

    def forward(self, x):
        return self.gain * x


class Configured(nn.Module):
    def __init__(self, args, encoder, shift=0.0):
        super().__init__()
        self.scale, self.encoder, self.shift = args.k * args.width, encoder, shift

    def forward(self, x):
        return self.scale * self.encoder(x).amax(1) + self.shift


class OnCuda(nn.Module):
    def __init__(self):
        super().__init__()
        torch.cuda.set_device(0)
        self.one, self.same = torch.ones(1).cuda(), nn.Identity().to("cuda")

    def forward(self, x):
        two = torch.full([1], 2.0, device=torch.device("cuda")) * torch.cuda.FloatTensor([1])
        x = x.cuda().to("cuda:0").type(torch.cuda.FloatTensor)
        return self.same(x).amax(1) * self.one * two


def farthest_point_sample(xyz, npoint):
    rows = [torch.zeros(len(xyz), dtype=torch.long)]
    while len(rows) < npoint:
        picked = xyz.take_along_dim(torch.stack(rows, 1)[..., None], 1)
        rows.append(torch.cdist(xyz, picked).amin(2).argmax(1))
    return torch.stack(rows, 1)


class Levels(nn.Module):
    """Gives the coordinates of its second level's centres."""

    def __init__(self, style):
        super().__init__()
        self.level = getattr(self, style)

    def forward(self, xyz):
        return self.level(self.level(xyz, 8), 4).flatten(1)

    def own(self, xyz, count):
        return xyz[torch.arange(len(xyz))[:, None], farthest_point_sample(xyz, count), :]

    def pointnet2(self, xyz, count):
        from pointnet2_ops import pointnet2_utils

        rows = pointnet2_utils.furthest_point_sample(xyz, count)
        return pointnet2_utils.gather_operation(xyz.mT.contiguous(), rows).mT

    def pytorch3d(self, xyz, count):
        import pytorch3d.ops

        return pytorch3d.ops.sample_farthest_points(xyz, K=count)[0]

    def packed(self, xyz, count):
        import torch_cluster

        pos, batch = xyz.flatten(0, 1), torch.arange(len(xyz)).repeat_interleave(xyz.shape[1])
        rows = torch_cluster.fps(pos, batch, min(1, (count - 0.5) / xyz.shape[1]), False)
        return pos[rows].view(len(xyz), -1, 3)


class LongestAxis(nn.Module):
    """Names the direction in which a cloud reaches farthest: x, y, z, -x, -y or -z."""

    def forward(self, x):
        return torch.cat([x.amax(1), -x.amin(1)], dim=1)
