import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.config.methods import BasisNetConfig
from pcpipe.ops.frames import normalise
from pcpipe.samplers.basisnet import BasisNet
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.samplers.projection import snap
from pcpipe.synthetic import shapes
from pcpipe.tracking import Tracker, find_model
from support import items

CLOUDS = np.stack([shapes.generate("chair", 300, np.random.default_rng(n)) for n in range(3)])


@pytest.fixture
def network():
    torch.manual_seed(0)
    return BasisNet(BasisNetConfig(res=(4, 8, 24), learned_points=8, widths=(16,))).eval()


def test_training_gives_the_task_real_points_and_passes_their_gradient_on(network):
    clouds = torch.from_numpy(normalise(CLOUDS))
    samples = [snap(each, clouds)[0] for each in network.propose(clouds, (4, 8, 24)).samples]
    for size, sample in zip((4, 8, 24), samples, strict=True):
        assert sample.shape == (3, size, 3)
        assert (sample[:, :, None] - clouds[:, None]).norm(dim=3).amin(dim=2).max() < 1e-6
    samples[2].sum().backward()
    assert network.output.bias.grad.tolist() == [0] * 3 * 12 + [3] * 3 * 8


@pytest.mark.parametrize(("count", "learned"), [(2, 2), (4, 4), (7, 4), (8, 8), (200, 8)])
def test_all_but_the_learned_points_are_those_that_fps_would_add(network, count, learned):
    cloud = CLOUDS[0]
    rows = pcpipe.sample(cloud, count, LearnedSampler(network))
    assert len(set(rows)) == count
    gaps = np.linalg.norm(cloud[:, None] - cloud[rows], axis=2)
    farthest = np.minimum.accumulate(gaps, axis=1).argmax(axis=0)
    assert rows[learned:].tolist() == farthest[learned - 1 : -1].tolist()
    assert rows[1] != farthest[0]


def test_by_default_small_samples_are_placed_whole_and_large_ones_are_mostly_fps():
    network = BasisNet(BasisNetConfig(res=(16, 32, 64, 128))).eval()
    placed = network.generate(torch.from_numpy(normalise(CLOUDS)), (32, 64, 100, 128, 256))
    assert [positions.shape[1] for positions in placed] == [32, 64, 64, 32, 32]


def test_the_learned_points_depend_on_neither_order_nor_frame_nor_batch(network):
    sampler, order = LearnedSampler(network), np.random.default_rng(0).permutation(300)
    rows = pcpipe.sample(CLOUDS, 8, sampler)[1]
    assert order[pcpipe.sample(4 * CLOUDS[1, order] + 7, 8, sampler)].tolist() == rows.tolist()


def test_fps_completes_generated_points_too(labelled, small, out):
    pcpipe.distill(labelled, out, 50, small.model, split="test", points="generated")
    assert {len(set(item["index"][8:])) for item in items(out, 50).values()} == {42}


@pytest.mark.parametrize(
    ("settings", "method"),
    [({}, "basisnet"), ({"seeds": "random"}, "pcdnet"), ({"selection_period": 1}, "pcdnet")],
)
def test_a_classifier_gets_it_unless_a_setting_is_pcdnets(labelled, net, settings, method):
    trained = pcpipe.train_sampler(
        labelled, "net", name="usual", res=4, epochs=1, settings=settings
    )
    assert find_model(Tracker(), trained.model, "sampler").file.card.architecture == method


@pytest.mark.parametrize(("settings", "steps"), [({}, 8), ({"fewest_steps": 1}, 1)])
def test_a_small_corpus_is_cut_into_enough_batches(labelled, net, settings, steps):
    trained = pcpipe.train_sampler(labelled, "net", name="cut", res=4, epochs=1, settings=settings)
    assert pcpipe.load_sampler(trained.model).network.norm.num_batches_tracked == steps


def test_only_some_epochs_are_validated_and_one_of_those_is_kept(labelled, net, mlflow_client):
    options = {"name": "seldom", "res": 4, "epochs": 5, "settings": {"validations": 2}}
    trained = pcpipe.train_sampler(labelled, "net", **options)
    history = mlflow_client.get_metric_history(trained.run_id, "validation/score")
    assert [metric.step for metric in history] == [3, 5]
    assert trained.validation_score == max(metric.value for metric in history)
