"""PCDNet's pieces against the method's formulas, written out plainly."""

import pytest
import torch

from pcpipe.config.methods import PCDNetConfig
from pcpipe.config.networks import PointNetConfig
from pcpipe.networks.pointnet import PointNet
from pcpipe.ops.fps import farthest_points_reference
from pcpipe.ops.neighbours import gather
from pcpipe.samplers.pcdnet import PCDNet
from pcpipe.samplers.projection import SoftProjection, simplification_loss
from pcpipe.tasks.classification import Classification
from pcpipe.training.modules import ResolutionSchedule
from pcpipe.training.optimisers import Muon


@pytest.fixture
def clouds():
    torch.manual_seed(0)
    return torch.rand(3, 100, 3) - 0.5


def parameters(network):
    return sum(parameter.numel() for parameter in network.parameters())


def test_parameter_counts():
    assert parameters(PCDNet(PCDNetConfig())) == 281_604
    assert parameters(PointNet(PointNetConfig(transforms=True), 40)) == pytest.approx(3.48e6, 0.01)


@pytest.mark.parametrize("is_aware", [True, False])
@torch.no_grad()
def test_shared_work_gives_what_each_resolution_alone_would(clouds, is_aware):
    network = PCDNet(PCDNetConfig(points=100, res=(4, 30), resolution_aware=is_aware))
    for size, generated in zip((4, 30), network.generate(clouds, (4, 30)), strict=True):
        seeds = gather(clouds, farthest_points_reference(clouds, size))
        seed_feature = network.seed_encoder(seeds).sum(dim=1) / (100 if is_aware else size)
        pooled = torch.cat([seed_feature, network.cloud_encoder(clouds).mean(dim=1)], dim=1)
        inputs = torch.cat([seeds, pooled[:, None].expand(-1, size, -1)], dim=2)
        expected = seeds + network.displacement(network.fusion(inputs).relu())
        torch.testing.assert_close(generated, expected)
        projected = network.projection(expected, clouds)
        torch.testing.assert_close(network.propose(clouds, [size]).samples[0], projected)


def test_the_tasks_gradient_reaches_every_weight(clouds):
    network, task = PCDNet(PCDNetConfig()), PointNet(PointNetConfig(transforms=True), 5).eval()
    task(network.propose(clouds, [8]).samples[0]).square().sum().backward()
    assert all(parameter.grad.abs().sum() > 0 for parameter in network.parameters())


def test_soft_projection(clouds):
    projection, points = SoftProjection(16, 0.3), torch.rand(3, 7, 3)
    squared, rows = torch.cdist(points, clouds).square().topk(16, largest=False)
    weights = (-squared / 0.3**2).softmax(dim=2)[..., None]
    torch.testing.assert_close(projection(points, clouds), (weights * gather(clouds, rows)).sum(2))
    assert SoftProjection(16, 0.0).loss().item() == pytest.approx(0.01**2)


def test_simplification_loss():
    sample, cloud = (torch.tensor([[[x, 0.0, 0.0] for x in xs]]) for xs in ((1, 5), (0, 1, 3)))
    settings = PCDNetConfig(worst_gap_weight=2, coverage_weight=0.3, coverage_weight_per_point=0.1)
    expected = (0 + 4) / 2 + 2 * 4 + 0.5 * (1 + 0 + 4) / 3
    assert simplification_loss(sample, cloud, settings).item() == pytest.approx(expected)


def test_distillation_takes_the_logarithm_of_the_samples_output():
    sampled, full = torch.tensor([[0.0, 2.0]]), torch.tensor([[3.0, 1.0]])
    expected = -4 * ((full / 2).softmax(1) * (sampled / 2).log_softmax(1)).sum()
    torch.testing.assert_close(Classification().distillation(sampled, None, full, 2), expected)


def test_resolutions_whose_loss_still_changes_are_drawn_more():
    schedule = ResolutionSchedule((8, 16, 32))
    schedule.record(torch.tensor([4.0, 1.0, 0.0]))
    torch.testing.assert_close(schedule.probabilities, torch.ones(3) / 3)
    schedule.record(torch.tensor([1.0, 2.0, 0.0]))
    expected = torch.tensor([0.75, 0.5, 0.0]).softmax(0)
    schedule.record(torch.tensor([9.0, 9.0, 9.0]))
    torch.testing.assert_close(schedule.probabilities, expected)
    torch.manual_seed(0)
    assert [schedule.draw() for _ in range(2000)].count(8) / 2000 == pytest.approx(
        float(expected[0]), 0.1
    )


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muon_follows_torchs_own(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.ones(shape, requires_grad=True) for _ in range(2))
    optimisers = [
        Muon([ours], 0.1, torch.float32),
        torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.5
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.02, rtol=0)
