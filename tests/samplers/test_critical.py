import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.errors import UsageError
from pcpipe.ops.frames import normalise
from pcpipe.samplers.critical import CriticalSampler
from pcpipe.samplers.guided import network
from pcpipe.samplers.guided.sampler import GuidedSampler
from support import blob


@pytest.fixture(scope="module")
def clouds(labelled):
    return np.array([cloud.xyz for cloud in pcpipe.read(labelled) if cloud.split == "test"], "f4")


@pytest.fixture(scope="module")
def critical(net):
    return pcpipe.load_sampler("critical", task="net")


def test_it_keeps_the_pooled_features_better_than_fps(clouds, critical):
    (guide,), unit = critical.guides, torch.from_numpy(normalise(clouds))
    features = torch.stack([guide.run(cloud).features for cloud in unit])

    def shortfall(sampler):
        rows = torch.from_numpy(pcpipe.sample(clouds, 6, sampler))[..., None]
        return (features.amax(1) - features.take_along_dim(rows, 1).amax(1)).square().sum()

    assert shortfall(critical) < shortfall("fps") / 2


def test_its_points_do_not_carry_the_networks_answer(clouds, critical):
    """A teacher that gives every cloud another class moves the guided points, and none of these."""
    task = critical.guides[0].task
    contrary = replace(task, network=copy.deepcopy(task.network))
    contrary.network.head[-1].linear.weight.neg_()
    assert (contrary.predict(clouds).argmax(1) != task.predict(clouds).argmax(1)).all()

    def share_kept(sampler):
        rows, others = (pcpipe.sample(clouds, 6, sampler([each])) for each in (task, contrary))
        return (rows == others).mean()

    assert share_kept(CriticalSampler) == 1
    assert share_kept(lambda tasks: GuidedSampler(tasks, 0.2)) < 0.5


def test_a_network_without_a_max_pool_is_refused(critical, monkeypatch):
    monkeypatch.setattr(network, "find_pooling", lambda *_: (None, False))
    with pytest.raises(UsageError, match="needs a network that max-pools"):
        CriticalSampler([critical.guides[0].task])


def test_each_size_is_a_prefix_of_the_next_in_any_company(clouds, critical):
    rows = pcpipe.sample(clouds[:3], 50, critical)
    for size in (1, 7, 40):
        assert np.array_equal(pcpipe.sample(clouds[2], size, critical), rows[2, :size])


@pytest.mark.parametrize(
    "cloud",
    [blob(0, 6), np.zeros((40, 3)), np.tile(blob(0, 3), (9, 1)), blob(0, 9000) + 5e6],
    ids=["no spare", "one place", "three places", "large and far"],
)
def test_awkward_clouds_give_distinct_rows(critical, cloud):
    rows = pcpipe.sample(cloud, 6, critical)
    assert len(set(rows)) == 6
    assert 0 <= rows.min() <= rows.max() < len(cloud)
