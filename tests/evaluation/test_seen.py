"""Scores are on clouds that no model saw, wherever those clouds turn up again."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pcpipe
from pcpipe.cli.output import evaluation_text
from pcpipe.cloud import Cloud, id_fraction
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import InputError
from pcpipe.models.card import CARD, UNKNOWN_CONTENT, CloudSet, ModelFile, cloud_keys
from pcpipe.tracking import Tracker, find_model
from support import CLASSES, ROOT, TINY_NET, blob, save

V1 = ROOT / "tests" / "fixtures" / "v1"


def save_clouds(folder, seeds, name="{}"):
    for seed in seeds:
        save(folder / CLASSES[seed % 2] / f"{name.format(seed)}.npy", blob(seed, 16))
    return folder


def train(data, name, **settings):
    return pcpipe.train_task(data, name=name, epochs=1, settings=TINY_NET | settings).model


def stored(name, role="task"):
    return find_model(Tracker(), name, role).file


def scored(data, task, sampler="fps", **options):
    return pcpipe.evaluate(data, task, sampler, 8, report=False, **options)


def counts(rows):
    return [rows[0][key] for key in ("clouds", "trained_clouds", "selected_clouds")]


@pytest.fixture(scope="module")
def unsplit(tmp_path_factory):
    return save_clouds(tmp_path_factory.mktemp("unsplit"), range(40))


@pytest.fixture(scope="module")
def model(unsplit):
    """Trained on 33 clouds and selected on 3, which leaves 4."""
    return train(unsplit, "unsplit-40")


def test_a_renamed_copy_is_known_and_new_clouds_are_all_scored(model, raw):
    rows = scored(save_clouds(raw, range(50), "copy of {}"), model)
    assert counts(rows) == [14, 0, 0]
    assert "Left out 36 clouds" in evaluation_text(rows)


def test_seen_clouds_that_are_asked_for_are_counted_and_named(model, unsplit):
    rows = scored(unsplit, model, split="all")
    assert counts(rows) == [40, 33, 3]
    assert "trained on 33 of the 40 clouds" in evaluation_text(rows)


def test_a_network_trained_on_a_dataset_knows_its_source(unsplit, out):
    pcpipe.distill(unsplit, out, 8, "fps")
    assert counts(scored(unsplit, train(out, "distilled"))) == [4, 0, 0]


def test_copies_across_splits_are_not_scored_and_validation_is_named(raw):
    save_clouds(raw / "train", range(12))
    save_clouds(raw / "val", range(10, 16))
    model = train(raw, "copies")
    rows = scored(raw, model)
    assert counts(rows) == [4, 0, 4]
    assert "chose a model's best epoch" in " ".join(rows.notes)
    save_clouds(raw / "test", range(8, 16))
    with pytest.raises(InputError, match="trained or selected on all 8 clouds"):
        scored(raw, model)
    save_clouds(raw / "test", range(16, 19))
    assert counts(scored(raw, model)) == [3, 0, 0]


def test_what_a_transfer_network_or_a_sampler_saw_is_left_out(model, tmp_path, out):
    other = save_clouds(tmp_path / "other", range(100, 120))
    assert counts(scored(other, model)) == [20, 0, 0]
    assert counts(scored(other, model, transfer=train(other, "other-20"))) == [2, 0, 0]
    sampler = pcpipe.train_sampler(other, model, name="other-sampler", res=8, epochs=1).model
    assert counts(scored(other, model, sampler)) == [2, 0, 0]
    pcpipe.distill(other, out, 8, sampler)
    assert counts(scored(other, model, out)) == [2, 0, 0]


def test_later_training_on_a_renamed_copy_holds_out_the_same_clouds(model, raw):
    save_clouds(raw, range(40), "copy of {}")
    sampler = pcpipe.train_sampler(raw, model, name="renamed", res=8, epochs=1).model
    assert counts(scored(raw, model, sampler, protocol="retrain", epochs=1)) == [4, 0, 0]


def test_retraining_leaves_out_copies_of_its_own_training_clouds(model, raw):
    save_clouds(raw / "train", range(100, 112))
    save_clouds(raw / "test", range(108, 115))
    assert counts(scored(raw, model, protocol="retrain", epochs=1)) == [3, 0, 0]


def save_table(path, clouds):
    path.parent.mkdir(exist_ok=True)
    labels = [number % 2 for number in range(len(clouds))]
    pq.write_table(pa.table({"xyz": [xyz.tolist() for xyz in clouds], "label": labels}), path)
    return path


def test_another_file_in_the_same_folder_is_scored_whole(raw):
    first = save_table(raw / "a.parquet", [blob(seed, 16) for seed in range(20)])
    second = save_table(raw / "b.parquet", [blob(seed, 16) for seed in range(20, 50)])
    assert counts(scored(second, train(first, "first-file"))) == [30, 0, 0]


@pytest.mark.parametrize(("settings", "points"), [({}, 90), ({"points": 128}, 128)])
def test_the_training_size_comes_from_all_clouds_unless_it_is_set(raw, settings, points):
    file = save_table(raw / "a.parquet", [blob(n, 90 if n == 7 else 16) for n in range(12)])
    assert stored(train(file, "ragged", **settings)).card.settings["points"] == points


def test_ids_count_only_where_a_content_is_unknown():
    whole, sample = Cloud(blob(0), id="a"), Cloud(blob(0)[:8], id="a", fingerprint=UNKNOWN_CONTENT)
    asked = cloud_keys([whole, sample, replace(whole, id="b"), Cloud(blob(1), id="a")])
    assert CloudSet.of(cloud_keys([whole])).holds(asked).tolist() == [True, True, True, False]
    assert CloudSet.of(cloud_keys([sample])).holds(asked).tolist() == [True, True, False, True]


def test_a_network_trained_on_a_version_1_dataset_knows_its_source_by_id(unsplit, out, monkeypatch):
    pcpipe.distill(unsplit, out, 8, "fps")
    read = StoredDataset.clouds

    def without_fingerprints(*arguments):
        return (replace(cloud, fingerprint=UNKNOWN_CONTENT) for cloud in read(*arguments))

    monkeypatch.setattr(StoredDataset, "clouds", without_fingerprints)
    rows = scored(unsplit, train(out, "by-id"))
    assert counts(rows) == [4, 0, 0]
    assert "known by id" in " ".join(rows.notes)


def test_the_record_takes_sixteen_characters_a_cloud():
    keys = np.random.default_rng(0).integers(1, 2**48, (2000, 2), np.uint64)
    record = CloudSet.of(keys[:1000])
    assert len(record.contents + record.ids + record.ids_without_content) == 16_000
    assert record.holds(keys).tolist() == [True] * 1000 + [False] * 1000


def test_a_version_1_card_is_presumed_to_have_learned_from_the_corpus(unsplit, tmp_path):
    folder = shutil.copytree(V1 / "pointnet", tmp_path / "old")
    card = json.loads((folder / CARD).read_text())
    card["data"]["held_out_below"] = 0.2
    save(folder / CARD, json.dumps(card))
    assert ModelFile.load(folder).card.data.trained is None
    rows = scored(unsplit, folder)
    assert rows[0]["clouds"] == sum(id_fraction(cloud.id) < 0.2 for cloud in pcpipe.read(unsplit))
    assert "too old to record" in " ".join(rows.notes)
