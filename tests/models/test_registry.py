"""A new network or learned method takes one module, a preset and one registration."""

import subprocess
import sys
from dataclasses import dataclass

import pytest
import torch

import pcpipe
from pcpipe.config import METHODS, NETWORKS, SamplerConfig, TaskConfig, loading
from pcpipe.layers import head, mlp
from pcpipe.networks.base import Network, Prediction
from pcpipe.samplers.learned import Proposal, SamplerNetwork
from support import blob


@dataclass(frozen=True, kw_only=True)
class DeepSetConfig(TaskConfig):
    width: int = 4


class DeepSet(Network):
    def __init__(self, config, classes, parts):
        super().__init__()
        self.encoder, self.head = mlp((3, config.width)), head((config.width, classes))

    def predict(self, points, categories=None, sampling=None):
        return Prediction(self.head(self.encoder(points).mean(dim=1)))


class Queries(SamplerNetwork):
    """Learns the same places for every cloud."""

    def __init__(self, config):
        super().__init__()
        self.places = torch.nn.Parameter(torch.rand(config.res[-1], 3) - 0.5)

    def generate(self, clouds, resolutions):
        return [self.places[:size].expand(len(clouds), -1, -1) for size in resolutions]

    def propose(self, clouds, resolutions):
        return Proposal(self.generate(clouds, resolutions), {})


@pytest.fixture
def registered(tmp_path, monkeypatch):
    presets = tmp_path / "presets"
    presets.mkdir()
    (presets / "deepset.yaml").write_text("width: 12\nepochs: 1\npoints: 64")
    (presets / "queries.yaml").write_text("res: [4]\nepochs: 1")
    monkeypatch.setattr(loading, "_PRESETS", presets)
    NETWORKS.register("deepset", f"{__name__}:DeepSet")(DeepSetConfig)
    METHODS.register("queries", f"{__name__}:Queries")(SamplerConfig)
    yield
    del NETWORKS["deepset"], METHODS["queries"]


def test_a_new_network_and_a_new_method_train_are_stored_and_run(registered, labelled):
    pcpipe.train_task(labelled, "deepset", "deep")
    pcpipe.train_sampler(labelled, task="deep", method="queries", name="places")

    sampler, cloud = pcpipe.load_sampler("places"), blob(0, 200)
    assert isinstance(sampler.network, Queries)
    rows = pcpipe.sample(cloud, 4, sampler)
    assert len(set(rows)) == 4
    assert set(rows) != set(pcpipe.sample(cloud, 4))

    (guide,) = pcpipe.load_sampler("guided", task="deep").guides
    assert isinstance(guide.task.network, DeepSet)
    assert guide.task.network.encoder[0].linear.out_features == 12


def test_settings_and_cards_need_no_torch():
    script = """
import dataclasses, sys
from pcpipe.config import METHODS, NETWORKS, loading
from pcpipe.models.card import Card
for role, registry in (("task", NETWORKS), ("sampler", METHODS)):
    for name in registry:
        config = loading.resolve(registry, name, None, None, {})
        card = Card(role=role, architecture=name, settings=dataclasses.asdict(config))
        assert card.config() == config
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
