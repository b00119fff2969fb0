"""Segmenters of scenes: windows, training, users' own, guiding and prediction."""

import re
from dataclasses import replace

import laspy
import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.cli.output import evaluation_text
from pcpipe.cloud import Cloud, id_fraction
from pcpipe.config import NETWORKS, ReadOptions
from pcpipe.config.label_maps import load_label_map
from pcpipe.config.loading import resolve
from pcpipe.corpus import Corpus, CorpusReader
from pcpipe.errors import UsageError
from pcpipe.evaluation.plan import Plan, Scorer
from pcpipe.evaluation.verdict import deployment
from pcpipe.layers.downsampling import FarthestPoints
from pcpipe.models import loading
from pcpipe.models.card import ModelFile, Use, output_classes, uses_of
from pcpipe.tasks.intervals import Estimate, over_seeds
from pcpipe.tasks.memory import TensorMemory
from pcpipe.tasks.windows import windows
from pcpipe.tracking import Tracker, find_model
from pcpipe.training.data import divide
from pcpipe.training.distributed import SINGLE_PROCESS
from pcpipe.training.job import TrainingJob, run_training
from pcpipe.training.scenes import load_scenes
from pcpipe.workflows.evaluate.run import unsure
from pcpipe.workflows.train.session import Inputs
from streets import GROUND, PAINT, POLE, street, write_street

TINY = {
    "points": 256,
    "inference_points": 512,
    "windows": 48,
    "widths": [16, 24],
    "strides": [1, 4],
    "neighbours": [8, 8],
    "blocks": [1, 1],
    "levels": "25%,100%",
}
BY_HEIGHT = """
import torch

class ByHeight(torch.nn.Module):
    def forward(self, points):
        above = points[..., 2:3] - points[..., 2:3].amin(dim=1, keepdim=True) - 0.5
        return torch.cat([-above, above], dim=2)
"""


def miou(truth, answers):
    truth, answers = truth[truth != 0], answers[truth != 0]
    pairs = [(truth == code, answers == code) for code in np.unique(truth)]
    return np.mean([(true & said).sum() / (true | said).sum() for true, said in pairs])


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    for seed, split in enumerate(["train", "train", "val", "test"]):
        write_street(folder / split / f"street-{'abcd'[seed]}.las", seed)
    return folder


@pytest.fixture(scope="module")
def seg(streets):
    return pcpipe.train_task(streets, name="seg", ignore=0, epochs=4, settings=TINY).model


@pytest.fixture(scope="module")
def trained_sampler(streets):
    return pcpipe.train_sampler(streets, name="for-streets", ignore=0, epochs=1).model


@pytest.fixture(scope="module")
def by_height(tmp_path_factory):
    file = tmp_path_factory.mktemp("own") / "by_height.py"
    file.write_text(BY_HEIGHT)
    options = {"normalise": "centre", "points": 256}
    return pcpipe.add_task(f"{file}:ByHeight", "by-height", "segment", **options).model


@pytest.mark.parametrize("count", [1, 64, 65, 1000])
@pytest.mark.parametrize("spread", [0, 50])
def test_windows_are_full_and_answer_for_each_point_once(count, spread):
    points = np.random.default_rng(count).normal(0, spread, (count, 3))
    found = list(windows(points, 64, 0.5))
    assert sorted(np.concatenate([rows[is_core] for rows, is_core in found])) == list(range(count))
    assert {len(set(rows)) for rows, _ in found} == {min(count, 64)}
    assert count <= 64 or max(is_core.sum() for _, is_core in found) <= 32


def test_a_window_shows_what_lies_around_its_core():
    points = np.random.default_rng(0).uniform(0, 100, (4000, 3))
    nearest = torch.cdist(*[torch.tensor(points[:, :2])] * 2).topk(4, largest=False).indices.numpy()
    for rows, is_core in windows(points, 500, 0.5):
        assert np.isin(nearest[rows[is_core]], rows).mean() > 0.99


@pytest.mark.parametrize(("groups", "tested"), [(1, 0), (2, 0), (3, 1), (12, 2)])
def test_a_group_stays_in_one_split(groups, tested):
    group_of = np.arange(5 * groups) % groups
    draws = np.array([id_fraction(str(group)) for group in group_of])
    uses, contents = np.arange(len(draws)) % 2, 1 + np.arange(len(draws))
    training, validation = divide(uses, draws, np.zeros(len(draws), bool), contents, 0.1, True)
    used = set(group_of[training]), set(group_of[validation])
    assert [len(training), len(validation)] == [5 * len(each) for each in used]
    assert used[0].isdisjoint(used[1]) or groups == 1
    assert groups - len(used[0] | used[1]) == tested


def test_windows_are_fresh_follow_the_seed_and_come_at_each_density():
    clouds = [
        Cloud(xyz, {"label": codes}, id=str(seed))
        for seed, (xyz, _, codes) in enumerate(map(street, range(3)))
    ]
    config = resolve(NETWORKS, "scenenet", None, None, TINY | {"levels": "5%,100%"})
    training = load_scenes(clouds, config, torch.device("cpu"), False, SINGLE_PROCESS).training
    first, again, other = (training.draw(16, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(first.points, again.points)
    assert not np.array_equal(first.points, other.points)
    # A 5% sample has 60 points, so mirror images of it fill the window, and no point repeats.
    assert {len(np.unique(window, axis=0)) for window in first.points} == {256}
    heights = [np.unique(window[:, 2]) for window in first.points]
    sparse = [each - each[0] for each in heights if len(each) <= 60]
    assert 3 < len(sparse) < 16
    assert len({each.round(3).tobytes() for each in sparse}) == len(sparse)  # Samples are fresh.
    weights = training.class_weights
    assert weights[0] > weights[POLE] > weights[GROUND]


def test_hills_and_lost_intensities_vary_some_training_windows_and_no_others():
    xyz, intensity, codes = street(0)
    flat = Cloud(xyz * [1, 1, 0], {"label": codes, "intensity": intensity, "heat": intensity})
    settings = {"levels": "100%", "channels": "heat,intensity", "relief": 1, "roughness": 0.1}
    config = resolve(NETWORKS, "scenenet", None, None, TINY | settings)
    loaded = load_scenes([flat], config, torch.device("cpu"), False, SINGLE_PROCESS)
    drawn = loaded.training.draw(32, np.random.default_rng(0))
    heights = drawn.points[..., 2].std(axis=1)
    assert (heights == 0).any()
    assert ((heights > 0) & (heights < 0.1)).any()
    assert (heights > 0.5).any()
    has_heat, has_intensity = drawn.channels.any(axis=1).sum(axis=0)
    assert has_heat == 32 > has_intensity > 16
    assert not loaded.validation.points[..., 2].any()
    assert loaded.validation.channels.any(axis=1).all()


def test_it_learns_from_shape_and_intensity_and_evaluate_counts_every_point(seg, streets):
    card = find_model(Tracker(), seg, "task").file.card
    assert (card.parts, card.settings["channels"]) == ([[GROUND, PAINT, POLE]], ["intensity"])
    (cloud,) = pcpipe.read(streets / "test")
    truth = cloud.attributes["classification"]
    rows = pcpipe.evaluate(streets, seg, "density", res="25%", report=False)
    scores = {row["sampler"]: row["value"] for row in rows if row["metric"] == "miou"}
    assert scores["full"] == pytest.approx(miou(truth, pcpipe.predict(cloud, seg)))
    assert scores["density"] == pytest.approx(miou(truth, pcpipe.predict(cloud, seg, res="25%")))
    assert scores["full"] > 0.9


def test_retraining_pools_its_seeds_and_says_what_a_level_costs(seg, streets):
    options = {"protocol": "retrain", "epochs": 1, "address": "inline"}
    rows = pcpipe.evaluate(streets, seg, "random", res="10%", **options)
    found = {(row["protocol"], row["sampler"], row["metric"]): row for row in rows}
    own, fps = (found["retrain", name, "miou"] for name in ("random", "fps"))
    assert len(own["by_seed"]) == 3
    assert len(set(own["by_seed"] + fps["by_seed"])) > 2
    assert own["value"] == pytest.approx(np.mean(own["by_seed"]))
    assert own["value"] == pytest.approx(np.mean(list(own["by_class"].values())))
    gains = found["retrain", "random", "miou_gain"]["by_seed"]
    assert gains == pytest.approx(np.subtract(own["by_seed"], fps["by_seed"]))
    assert own["training_seconds"] > 0
    assert own["training_bytes"] > own["network_bytes"] > 0
    full, thin = (found["frozen", name, "miou"]["network_bytes"] for name in ("full", "random"))
    assert full > 3 * thin
    assert any(line.startswith("Deploy ") for line in rows.verdict)
    assert "CPU s to train" in evaluation_text(rows)


def test_seeds_widen_an_interval_as_they_differ():
    alike, apart = (
        [Estimate(x, x - 0.03, x + 0.03) for x in (0.5 - d, 0.5, 0.5 + d)] for d in (0, 0.02)
    )
    assert over_seeds(alike, (0, 1)) == pytest.approx((0.5, 0.47, 0.53))
    reach = np.hypot(0.03, 4.303 * 0.02 / 3**0.5)
    assert over_seeds(apart, (0, 1)) == pytest.approx((0.5, 0.5 - reach, 0.5 + reach), abs=1e-4)


@pytest.mark.parametrize(
    ("frozen", "retrained", "sampling_ms", "expected"),
    [
        (0.795, 0.7, 5, "Deploy seg with `predict --sampler fps --res 5%`.* 4.0 times"),
        (0.7, 0.795, 5, "Deploy a network from `train-task --sampler fps --res 5%`"),
        (0.7, 0.75, 5, "Deploy seg on full scenes.*If time matters more, use a network.* 75.0%"),
        (0.8, 0.8, 500, "Deploy seg on full scenes[^%]*$"),
    ],
)
def test_the_verdict_deploys_what_is_as_good_and_faster(frozen, retrained, sampling_ms, expected):
    shared = {"metric": "miou", "classes": [], "reads_labels": False, "needs_task": False}
    thin = shared | {"sampler": "fps", "res": "5%", "network_ms_per_cloud": 20}
    thin["ms_per_cloud"] = sampling_ms
    rows = [
        shared | {"network": "seg", "value": 0.8, "network_ms_per_cloud": 100},
        thin | {"network": "seg", "protocol": "frozen", "value": frozen},
        thin | {"network": "fresh", "protocol": "retrain", "value": retrained},
    ]
    assert re.match(expected, " ".join(deployment(rows, 0.01)))


def test_memory_counts_what_is_held_at_once():
    with TensorMemory() as memory:
        for _ in range(3):
            torch.ones(1000).view(10, 100).exp()
    assert memory.peak == 8000


def test_python_pyfunc_and_files_give_the_same_answers(seg, tmp_path):
    import mlflow.pyfunc

    write_street(tmp_path / "raw" / "new.las", 9, labelled=False)
    (tmp_path / "raw" / "broken.las").write_bytes(b"LASF")
    result = pcpipe.predict(tmp_path / "raw", seg, tmp_path / "out", address="inline")
    assert (result.files, [reject.source for reject in result.rejects]) == (1, ["broken.las"])
    source, written = (laspy.read(tmp_path / folder / "new.las") for folder in ("raw", "out"))
    assert np.array_equal(source.xyz, written.xyz)
    assert miou(street(9)[2], np.array(written.classification)) > 0.9

    xyz = np.vstack([source.xyz, [np.nan] * 3])
    intensity = np.append(source.intensity, 0)
    expected = [*written.classification, -1]
    assert pcpipe.predict(xyz, seg, attributes={"intensity": intensity}).tolist() == expected
    model = mlflow.pyfunc.load_model(f"models:/{seg.replace(':', '/')}")
    assert model.predict(np.column_stack([xyz, intensity])).tolist() == expected
    with pytest.raises(UsageError, match="x, y, z, intensity"):
        model.predict(xyz)


@pytest.mark.parametrize("suffix", ["las", "npz"])
def test_a_scan_is_labelled_tile_by_tile(seg, suffix, tmp_path, monkeypatch):
    xyz, intensity, codes = street(9)
    write_street(tmp_path / "las" / "new.las", 9, labelled=False)
    (tmp_path / "npz").mkdir()
    np.savez(tmp_path / "npz" / "new.npz", xyz=xyz, intensity=intensity)
    (cloud,) = pcpipe.read(tmp_path / suffix)
    expected = pcpipe.predict(cloud, seg, tile=16)
    assert miou(codes, expected) > 0.7
    assert not np.array_equal(expected, pcpipe.predict(cloud, seg, tile=4, overlap=0, res=1))

    if suffix == "las":
        monkeypatch.delattr(CorpusReader, "_read_file")  # It is never read whole.
    result = pcpipe.predict(tmp_path / suffix, seg, tmp_path / "out", tile=16, address="inline")
    monkeypatch.undo()
    (written,) = pcpipe.read(result.out)
    assert np.array_equal(written.xyz, cloud.xyz)
    assert np.array_equal(written.point_labels(), expected)


@pytest.mark.parametrize("from_dataset", [False, True])
def test_a_segmenter_carries_the_sampler_that_it_learned_with(
    streets, trained_sampler, from_dataset, tmp_path
):
    import mlflow.pyfunc

    settings = {name: TINY[name] for name in TINY.keys() - {"levels"}} | {"windows": 8}
    brief = {"name": "thin", "ignore": 0, "epochs": 1, "settings": settings}
    thinning = {"sampler": trained_sampler, "res": 100, "tile": 16}
    if from_dataset:
        pcpipe.distill(streets, tmp_path / "small", address="inline", **thinning)
        model = pcpipe.train_task(tmp_path / "small", **brief).model
    else:
        model = pcpipe.train_task(streets, **brief, **thinning).model
    file = find_model(Tracker(), model, "task").file
    assert file.card.sampling.items() >= thinning.items()

    # It needs no store: its folder is enough.
    file.save(tmp_path / "model")
    xyz, intensity, _ = street(9)
    scene = Cloud(xyz, {"intensity": intensity})
    codes = pcpipe.predict(scene, tmp_path / "model", tracking_uri=f"sqlite:///{tmp_path}/none.db")
    assert np.array_equal(codes, pcpipe.predict(scene, model, overlap=0, **thinning))
    assert not np.array_equal(codes, pcpipe.predict(scene, model, sampler="random"))
    loaded = mlflow.pyfunc.load_model(f"models:/{model.replace(':', '/')}")
    assert np.array_equal(codes, loaded.predict(np.column_stack([xyz, intensity])))


def test_gcd_stands_in_for_its_fps_layers_and_learns(streets):
    settings = TINY | {"windows": 8, "sampling": "gcd"}
    trained = pcpipe.train_task(streets, name="gcd-seg", ignore=0, epochs=1, settings=settings)
    network = loading.load_task(find_model(Tracker(), trained.model, "task").file).network
    xyz, intensity, _ = street(9)
    window = torch.tensor(np.column_stack([xyz - xyz.mean(axis=0), intensity])[None]).float()
    bias = network.sampling.output.bias.requires_grad_()
    assert torch.autograd.grad(network(window).square().mean(), bias)[0].abs().sum() > 0
    assert not torch.equal(network(window), network.predict(window, None, FarthestPoints()).output)


def test_a_scanners_gain_changes_no_answer(seg):
    xyz, intensity, _ = street(9)
    weak, strong = (
        pcpipe.predict(xyz, seg, attributes={"intensity": intensity * n}) for n in (1, 64)
    )
    assert np.array_equal(weak, strong)


@pytest.mark.parametrize("suffix", ["npz", "csv"])
def test_a_source_without_labels_gains_them(seg, suffix, tmp_path):
    xyz, intensity, codes = street(9)
    file = tmp_path / "raw" / f"new.{suffix}"
    file.parent.mkdir()
    if suffix == "npz":
        np.savez(file, xyz=xyz, intensity=intensity)
    else:
        table = np.column_stack([xyz, intensity])
        np.savetxt(file, table, "%.3f", ",", header="x,y,z,intensity", comments="")
    pcpipe.predict(file.parent, seg, tmp_path / "out", res="50%", address="inline")
    (cloud,) = pcpipe.read(tmp_path / "out")
    assert miou(codes, cloud.attributes["label"]) > 0.8


def test_a_grid_is_answered_for_every_point(seg):
    file = find_model(Tracker(), seg, "task").file
    card = replace(file.card, settings=file.card.settings | {"grid": 0.5})
    xyz, intensity, codes = street(9)
    points = (xyz - xyz.mean(axis=0)).astype(np.float32)
    task = loading.load_task(ModelFile(card, file.weights))
    assert miou(codes, task.segment(points, {"intensity": intensity})) > 0.8


def test_a_users_segmenter_is_scored_on_scenes_once_its_labels_match(by_height, streets):
    with pytest.raises(UsageError, match=r"such as 2, 11, 15.*--label-map"):
        pcpipe.evaluate(streets, by_height, [], ignore=0, report=False)
    label_map = {0: -1, GROUND: 0, PAINT: 0, POLE: 1}
    rows = pcpipe.evaluate(streets, by_height, [], label_map=label_map, report=False)
    assert [row["value"] for row in rows if row["metric"] == "miou"] == [1]


def test_guided_keeps_the_answers_and_its_dataset_is_not_trained_on(seg, streets, tmp_path):
    options = {"res": "10%", "task": seg, "address": "inline"}
    scores = {}
    (cloud,) = pcpipe.read(streets / "test")
    answers = pcpipe.predict(cloud, seg)
    for sampler in ("guided", "density"):
        pcpipe.distill(streets, tmp_path / sampler, sampler=sampler, **options)
        rows = pcpipe.open_dataset(tmp_path / sampler, split="test")[0]["index"]
        scores[sampler] = miou(answers, pcpipe.propagate(answers[rows], cloud.xyz[rows], cloud.xyz))
    assert scores["guided"] > scores["density"] + 0.02

    brief = {"ignore": 0, "epochs": 1, "settings": {"windows": 4}}
    with pytest.raises(UsageError, match=r"gives their labels away.*--allow-leak"):
        pcpipe.train_task(tmp_path / "guided", **brief)
    insisted = pcpipe.train_task(tmp_path / "guided", allow_leak=True, **brief)
    card = find_model(Tracker(), insisted.model, "task").file.card
    assert card.sampling == {"sampler": "guided", "res": "10%"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"channels": "classification"}, "holds the answers"),
        ({"channels": "heat"}, "reads heat"),
        ({"samplers": "labels"}, "samplers cannot have 'labels'"),
        ({"levels": "200%"}, "not a level"),
    ],
)
def test_bad_settings_are_refused_before_training(streets, settings, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.train_task(streets, settings=settings)


@pytest.mark.parametrize("tiles", [(20, None), (None, 20), (20, 16)])
def test_a_scan_that_was_trained_on_is_known_however_it_is_tiled(tiles, tmp_path):
    for seed, name in enumerate("abc"):
        write_street(tmp_path / f"{name}.las", seed)
        las = laspy.read(tmp_path / f"{name}.las")
        las.y = las.y + 100 * seed
        las.write(tmp_path / f"{name}.las")
    settings = TINY | {"windows": 4}
    trained = pcpipe.train_task(tmp_path, epochs=1, settings=settings, tile=tiles[0])
    card = find_model(Tracker(), trained.model, "task").file.card
    clouds = list(Corpus.open(tmp_path, ReadOptions(tile=tiles[1])).read())
    uses = {(cloud.source, use) for cloud, use in zip(clouds, uses_of(clouds, [card]), strict=True)}
    assert sorted(use for _, use in uses) == [Use.UNSEEN, Use.SELECTED, Use.TRAINED]
    assert not list(unsure(Plan((), (Scorer("seg", ModelFile(card, b""), "frozen"),), "cpu")))


def test_a_resumed_run_ends_as_an_unbroken_one(streets):
    inputs = Inputs.open(streets, {"ignore": 0}, 256)
    config = resolve(NETWORKS, "scenenet", None, None, TINY | {"windows": 8, "epochs": 2})
    described = {"corpus": inputs.corpus, "data": inputs.data, "hold_out_test": False}
    job = TrainingJob(architecture="scenenet", config=config, device="cpu", **described)
    _, first, last, _ = run_training(job)
    _, resumed, _ = run_training(replace(job, checkpoint=first.checkpoint))
    assert resumed.checkpoint == last.checkpoint != first.checkpoint


@pytest.mark.parametrize(
    ("names", "outputs", "expected"),
    [([], 19, range(1, 20)), ([], 20, range(20)), (["road", "car"], 2, [9, 1])],
)
def test_a_label_map_says_what_a_users_outputs_stand_for(names, outputs, expected):
    assert output_classes(names, outputs, load_label_map("semantickitti")) == list(expected)


def test_an_export_of_points_that_give_the_answers_away_is_refused_too(streets, seg, tmp_path):
    pcpipe.distill(streets, "archive", "50%", "labels", ignore=0)
    pcpipe.export("archive", "thinned", "source")
    with pytest.raises(UsageError, match="gives their labels away"):
        pcpipe.train_task("thinned", ignore=0)
    with pytest.raises(UsageError, match="give the answers away"):
        pcpipe.evaluate(tmp_path / "thinned" / "test", seg, "fps", "50%")
    pcpipe.distill("thinned", "again", "50%", "fps")
    with pytest.raises(UsageError, match="gives their labels away"):
        pcpipe.train_task("again", ignore=0)
