import numpy as np
import pytest
import torch

from pcpipe.config.loading import resolve
from pcpipe.config.methods import SampleNetConfig, SNetConfig
from pcpipe.samplers.snet import SampleNet
from pcpipe.tasks.intervals import mean_of_groups, mean_of_seeds
from pcpipe.tasks.objective import Targets
from pcpipe.tasks.reconstruction import Reconstruction
from pcpipe.tasks.segmentation import Segmentation
from pcpipe.training.optimisers import learning_rate


def on_a_line(*xs):
    return torch.tensor([[[x, 0.0, 0.0] for x in xs]])


def test_miou_counts_only_the_classes_own_parts():
    targets = Targets(on_a_line(0, 1, 2, 3, 4), torch.tensor([0]), torch.tensor([[0, 0, 1, 1, -1]]))
    logits = torch.eye(4)[[0, 1, 1, 1, 0]][None] + torch.tensor([0, 0, 0, 9])
    miou = Segmentation([[0, 1, 2], [3], [0, 1, 2, 3]]).measure(logits, targets.points, targets)[
        "miou"
    ]
    assert miou.item() == pytest.approx((1 / 2 + 2 / 3 + 1) / 3)


def test_a_samples_parts_spread_to_every_point():
    targets = Targets(on_a_line(0, 1, 2, 8, 9), torch.tensor([-1]), torch.tensor([[0, 0, 1, 1, 1]]))
    miou = Segmentation([[0, 1]]).measure(torch.eye(2)[None], on_a_line(0, 9), targets)["miou"]
    assert miou.item() == pytest.approx((2 / 3 + 2 / 3) / 2)


def test_reconstruction_errors_and_the_gate_of_each_cloud():
    targets, drawn = Targets(on_a_line(0, 1, 5), torch.tensor([-1])), on_a_line(0, 2)
    measured = Reconstruction().measure(drawn, targets.points, targets)
    assert [m.item() for m in measured.values()] == pytest.approx(
        [(1 / 2 + 4 / 3) / 2, (1 + 3) / 2]
    )
    assert Reconstruction(squared=True).loss(drawn, drawn, targets).item() == pytest.approx(
        1 / 2 + 10 / 3
    )
    losses, teachers = torch.tensor([1.0, 2.0, 4.0]), torch.tensor([1.5, 2.05, 3.0])
    assert Reconstruction(margin=0.1).distillation(None, losses, teachers, 1).item() == (2 + 4) / 3


@pytest.mark.parametrize(("preset", "expected"), [("paper", 1.00e6), ("reconstruct-paper", 1.77e6)])
def test_samplenets_size(preset, expected):
    config = resolve({"samplenet": SampleNetConfig}, "samplenet", f"samplenet-{preset}", None, {})
    assert sum(p.numel() for p in SampleNet(config).parameters()) == pytest.approx(expected, 0.01)


def test_schedules():
    def rates(**settings):
        config = SNetConfig(learning_rate=1, epochs=10, final_rate=0.2, **settings)
        return [learning_rate(config, step, 1000) for step in (0, 500, 999)]

    assert rates(schedule="cosine") == pytest.approx([0.05, 0.6, 0.2], abs=1e-4)
    assert rates(schedule="step", decay=0.5, decay_epochs=3) == [1, 0.5, 0.2]


def test_intervals_of_class_means_and_of_seeds():
    value, low, _ = mean_of_groups(np.array([0.0, 1, 1, 1, 1, 1]), np.array([*"aabbbb"]))
    # Student's t with four degrees of freedom is 2.776.
    assert (value, value - low) == pytest.approx((0.75, 2.776 * 0.5 / 2), 1e-3)
    assert mean_of_seeds([1, 2, 3]) == pytest.approx((2, -0.484, 4.484), abs=1e-3)
