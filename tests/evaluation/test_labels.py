"""Point labels are found, mapped and scored as the definitions say."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.spatial import KDTree

import pcpipe
from pcpipe.cli.output import evaluation_text
from pcpipe.cloud import OVERLAP, Cloud
from pcpipe.config.label_maps import load_label_map
from pcpipe.errors import InputError, UsageError
from pcpipe.labels import Labelling
from pcpipe.ops.confusion import Confusion, confusion
from pcpipe.tasks.metrics import LABEL_MIOU, SCENE_MIOU, Groups, confusions
from pcpipe.workflows.arguments import sampling_config


def labelled(codes, name="label", **flags):
    xyz = np.arange(3.0 * len(codes)).reshape(-1, 3)
    return Cloud(xyz, {name: np.array(codes)}, labelling=sampling_config(**flags).labelling)


def street(seed, size=1500):
    """Ground, a wall, a thin pole with a large code, and some unlabelled points."""
    xyz = np.random.default_rng(seed).random((size, 3)) * [20, 20, 1]
    codes = np.where(xyz[:, 0] > 15, 6, 2)
    codes[np.hypot(xyz[:, 0] - 5, xyz[:, 1] - 5) < 1.2] = 65535
    codes[xyz[:, 1] > 19] = 0
    return xyz.astype(np.float32), codes.astype(np.uint16)


def reference_ious(pairs, ignored=0):
    truth, answers = map(np.concatenate, zip(*pairs, strict=True))
    truth, answers = truth[truth != ignored], answers[truth != ignored]
    return {
        int(c): ((truth == c) & (answers == c)).sum() / ((truth == c) | (answers == c)).sum()
        for c in np.unique(truth)
    }


def carried(xyz, values, kept):
    return values[kept][KDTree(xyz[kept]).query(xyz)[1]]


@pytest.fixture
def streets(tmp_path):
    root = tmp_path / "streets"
    root.mkdir()
    for seed in range(3):
        xyz, codes = street(seed, 1500 + 200 * seed)
        np.savez(root / f"{seed}.npz", xyz=xyz, label=codes)
    return root


def test_ignore_and_drop_take_source_codes_or_the_names_of_classes():
    cloud = labelled([10, 252, 40, 60, 0, 80], label_map="semantickitti", ignore=60, drop="car")
    usable = cloud.usable()
    assert (usable.dropped, usable.rows.tolist()) == (2, [2, 3, 4, 5])
    assert usable.classes().tolist() == [9, -1, -1, 18]
    assert usable.attributes["label"].tolist() == [40, 60, 0, 80]
    assert usable.labelling.name_of(18) == "pole"
    assert sampling_config(ignore="65, 0,0") == sampling_config(ignore=[0, 65])


def test_unclassified_las_has_no_labels_unless_it_is_a_tile_or_they_are_named():
    assert labelled([0, 1, 1], "classification").classes() is None
    assert labelled([0, 1, 1], "classification", label_map="asprs").classes() is None
    for flags in ({"tile": 5}, {"labels": "classification"}):
        assert labelled([0, 1, 1], "classification", **flags).classes().tolist() == [0, 1, 1]
    assert labelled([0, 2, 65], "classification", label_map="asprs").classes().tolist() == [
        -1,
        2,
        65,
    ]


def test_a_code_that_the_map_lacks_is_an_error_unless_it_is_ignored():
    with pytest.raises(InputError, match=r"lacks \(3\)"):
        labelled([1, 3], label_map={1: "a"}).classes()
    assert labelled([1, 3], label_map={1: "a"}, ignore=3).classes().tolist() == [1, -1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "0: ignore\n010: no\n40: road\n60: road\n"),
        ("b.yml", "road: [60, 40]\nno: 10\nignore: [0]\n"),
        ("c.json", '\ufeff{"0": null, "10": "no", "40": "road", "60": "road"}'),
        ("d.csv", "\ufeffcode,name\r\n0,\r\n10, no\r\n40,road\r\n\r\n60,road\r\n"),
        ("e.csv", "road,40\nroad,60\nno,10\nignore,0\n"),
    ],
)
def test_every_form_of_a_map_is_the_same_setting(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    same = {0: None, 10: "no", 40: "road", 60: "road"}
    assert sampling_config(label_map=tmp_path / name) == sampling_config(label_map=same)


def test_a_learning_map_is_named_through_its_inverse(tmp_path):
    (tmp_path / "kitti.yaml").write_text(
        "labels: {0: unlabeled, 13: bus, 20: other-vehicle, 40: road}\n"
        "color_map: {0: [0, 0, 0]}\n"
        "learning_map: {0: 0, 13: 1, 20: 1, 40: 2}\n"
        "learning_map_inv: {0: 0, 1: 20, 2: 40}\n"
        "learning_ignore: {0: True, 1: False, 2: False}\n"
    )
    cloud = labelled([0, 13, 20, 40], label_map=tmp_path / "kitti.yaml")
    assert cloud.classes().tolist() == [-1, 1, 1, 2]
    assert cloud.labelling.name_of(1) == "other-vehicle"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1: a\n1: b\n", "code 1 is both"),
        ("a: [1]\nb: [1]\n", "code 1 is both"),
        ("a: b\n", "not a code"),
        ("1: [a\n", "cannot use"),
        ("", "must give codes"),
        ("0: ignore\n", "names no class"),
    ],
)
def test_a_bad_map_is_one_line_that_names_the_file(tmp_path, text, cause):
    (tmp_path / "map.yaml").write_text(text)
    with pytest.raises(UsageError, match=cause) as error:
        load_label_map(tmp_path / "map.yaml")
    assert "map.yaml" in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("seed", range(3))
def test_answers_are_carried_and_counted_as_a_plain_reference_does(seed):
    random, (xyz, codes) = np.random.default_rng(seed), street(seed)
    xyz = xyz + np.array([6e5, 5e6, 0])
    kept, borrowed = random.choice(len(xyz), 60, replace=False), xyz[:, 0] < 6e5 + 2
    answers = np.where(random.random(len(xyz)) < 0.2, 1 << 40, codes.astype(np.int64))
    cloud = Cloud(xyz, {"label": codes, OVERLAP: borrowed}, labelling=Labelling(ignore=(0,)))
    counts = confusion(cloud, kept, answers[kept])
    expected = reference_ious([(codes[~borrowed], carried(xyz, answers, kept)[~borrowed])])
    assert {row["label"]: row["iou"] for row in counts.rows()} == pytest.approx(expected)
    assert counts.miou == pytest.approx(np.mean(list(expected.values())))
    assert sum(row["kept"] for row in counts.rows()) == ((codes != 0) & ~borrowed)[kept].sum()


def test_leaving_a_part_out_equals_summing_the_others():
    random = np.random.default_rng(0)
    parts = [Confusion.of(*random.integers(-1, 3 + 2 * i, (2, 30))) for i in range(4)]
    expected = [Confusion.total(parts[:i] + parts[i + 1 :]).miou for i in range(4)]
    assert Confusion.total(parts).miou_without(parts) == pytest.approx(expected)


@pytest.mark.parametrize("places", [2, 8])
def test_intervals_cover_the_truth_though_the_sweeps_of_a_sequence_are_copies(places):
    random = np.random.default_rng(0)

    def place():
        right = int(random.uniform(700, 900))
        return Confusion(np.arange(2), np.array([[1000, 100, 1000, right]] * 2))

    groups, covered = Groups(np.zeros(0), np.repeat(np.arange(places), 5)), 0
    for _ in range(100):
        sweeps = confusions(each for _ in range(places) for each in [place()] * 5)
        _, low, high = SCENE_MIOU.estimate(sweeps, groups)
        covered += low <= 800 / 1200 <= high
    assert covered >= 88
    assert LABEL_MIOU.estimate(sweeps[:5], Groups(np.zeros(0), np.zeros(5)))[1:] == (0, 1)


def test_sources_that_all_score_perfectly_give_a_narrow_interval():
    perfect = confusions([Confusion(np.arange(2), np.array([[9000, 90, 9000, 9000]] * 2))] * 2)
    assert 0.99 < LABEL_MIOU.estimate(perfect, Groups(np.zeros(0), np.arange(2))).low < 1


def test_evaluate_without_a_network_reports_label_miou(streets, mlflow_client):
    names = {2: "ground", 6: "wall", 65535: "<pole>"}
    rows = pcpipe.evaluate(streets, sampler="labels", res="2%,100%,2m", ignore=0, label_map=names)
    found = {(row["sampler"], row["res"], row["metric"]): row for row in rows}
    pairs = []
    for cloud in pcpipe.read(streets):
        kept, codes = pcpipe.sample(cloud.xyz, len(cloud.xyz) // 50), cloud.attributes["label"]
        pairs.append((codes, carried(cloud.xyz, codes, kept)))
    expected = {names[code]: iou for code, iou in reference_ious(pairs).items()}
    fps, labels = (found[name, "2%", "label_miou"] for name in ("fps", "labels"))
    assert fps["by_class"] == pytest.approx(expected)
    assert fps["low"] < fps["value"] == pytest.approx(np.mean(list(expected.values())))
    gain = found["labels", "2%", "label_miou_gain"]["value"]
    assert gain == pytest.approx(labels["value"] - fps["value"])
    assert (labels["reads_labels"], fps["reads_labels"]) == (True, False)
    assert "within 1 percentage point of the full cloud is 100% by fps" in rows.verdict[-1]
    text = evaluation_text(rows)
    assert all(part in text for part in ("IoU by class at 2m", "<pole>", "labels!"))
    json.dumps(rows, allow_nan=False)

    metrics = mlflow_client.get_run(rows.run_id).data.metrics
    assert metrics["label_miou_2pct/fps"] == fps["value"]
    assert metrics["iou_2pct/fps/6_wall"] == fps["by_class"]["wall"]
    files = Path(mlflow_client.download_artifacts(rows.run_id, ""))
    lines = pq.read_table(files / "labels.parquet").to_pylist()
    own = [line for line in lines if (line["sampler"], line["res"]) == ("fps", "2pct")]
    assert {line["name"]: line["iou"] for line in own} == pytest.approx(expected)
    assert b"&lt;pole&gt;" in (files / "report.html").read_bytes()


def test_the_verdict_names_the_smallest_level_and_the_classes_that_suffer(streets):
    flags = {"sampler": "fps", "res": "1%,20%,50%", "ignore": 0, "report": False}
    strict = pcpipe.evaluate(streets, **flags, tolerance=0.001)
    assert strict.verdict[-2].startswith("No level tried")
    assert "suffer first there: 65535" in strict.verdict[-1]
    assert "is 20% by fps" in pcpipe.evaluate(streets, **flags, tolerance=0.25).verdict[-2]


def test_tiles_score_every_point_once_however_they_overlap(streets):
    rows = pcpipe.evaluate(streets, sampler="fps", res="10%", tile=10, overlap=2, report=False)
    assert (rows[1]["clouds"], rows[1]["groups"]) == (12, 3)
    assert sum(each["points"] for each in rows[1]["classes"]) == 1500 + 1700 + 1900


def test_a_dataset_scores_as_its_sampler_does_and_brings_its_label_settings(streets, tmp_path):
    pcpipe.distill(streets, tmp_path / "out", "5%,2m", "fps", ignore=0, drop=6)
    rows = pcpipe.evaluate(streets, sampler=[tmp_path / "out"], report=False)
    assert [row["value"] for row in rows if row["metric"] == "label_miou_gain"] == [0, 0]
    assert list(rows[0]["by_class"]) == ["2", "65535"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"labels": "lable"}, "has the attributes: label"),
        ({"label_map": "semantickitti"}, r"lacks \(2,6,65535\)"),
        ({"label_map": "semantic"}, "give a file, semantickitti or asprs"),
        ({"ignore": "noise"}, "--ignore takes label codes"),
        ({"overlap": 1}, "needs --tile"),
        ({"protocol": "retrain"}, "needs a network"),
    ],
)
def test_settings_that_do_not_fit_are_refused_before_the_work(streets, flags, cause):
    with pytest.raises(UsageError, match=cause):
        pcpipe.evaluate(streets, **flags)


def test_label_miou_needs_no_torch(streets):
    script = (
        "import sys, pcpipe; pcpipe.evaluate(sys.argv[1], res='5%', sampler='fps'); "
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, streets], check=True)


def test_val_is_scored_where_the_labels_of_test_are_withheld(raw):
    xyz, codes = street(0)
    for split, arrays in {"val": {"label": codes}, "test": {}}.items():
        (raw / split).mkdir(parents=True)
        np.savez(raw / split / "a.npz", xyz=xyz, **arrays)
    rows = pcpipe.evaluate(raw, sampler="fps", res="5%", report=False)
    assert "Scored the val split" in rows.notes[0]
    assert (rows[1]["low"], rows[1]["high"]) == (0, 1)
    assert "0.0% to" not in evaluation_text(rows)


def test_a_segmenter_is_scored_by_scene_miou_and_never_on_points_that_leak(raw, out):
    for seed, split in enumerate(["train", "val", "test"]):
        xyz, codes = street(seed)
        (raw / split).mkdir(parents=True)
        np.savez(raw / split / "a.npz", xyz=xyz, label=codes, intensity=xyz[:, 2])
    tiny = {"preset": "scenenet-narrow", "epochs": 1, "settings": {"points": 256, "windows": 4}}
    pcpipe.train_task(raw, "scenenet", name="street", ignore=0, **tiny)

    full, sampled = pcpipe.evaluate(raw, "street", "fps", "100%", report=False)
    assert (full["metric"], list(full["by_class"])) == ("miou", ["2", "6", "65535"])
    assert sum(each["points"] for each in sampled["classes"]) == (codes != 0).sum()
    assert full["value"] == pytest.approx(np.mean(list(full["by_class"].values())))

    pcpipe.distill(raw, out, "10%", "labels", ignore=0)
    for data, sampler in ((raw, [out]), (raw, "labels"), (out, "fps")):
        with pytest.raises(UsageError, match=r"give the answers away.*--allow-leak"):
            pcpipe.evaluate(data, "street", sampler, "10%")
    insisted = pcpipe.evaluate(raw, "street", [out], allow_leak=True, report=False)
    assert insisted[1]["reads_labels"]
    assert "give the answers away" in insisted.notes[0]
    with pytest.raises(UsageError, match="give the answers away"):
        pcpipe.evaluate(raw, "street", "labels", protocol="retrain")
