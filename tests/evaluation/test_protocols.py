import numpy as np
import pytest

import pcpipe
from pcpipe.errors import DatasetError, UsageError
from pcpipe.evaluation.verdict import score_tables
from pcpipe.tasks.intervals import paired_rates
from support import CLASSES, TINY_NET, blob, save, save_shapes


@pytest.fixture(scope="module")
def second(labelled):
    settings = TINY_NET | {"learning_rate": 0.01}
    return pcpipe.train_task(labelled, name="second", epochs=8, seed=1, settings=settings)


@pytest.fixture(scope="module")
def rows(labelled, net, second, small):
    options = {"transfer": "second", "protocol": "retrain", "epochs": 6, "effort": 0.2}
    return pcpipe.evaluate(labelled, "net", "guided,small", [4, 8], **options)


def one(rows, sampler, res=4, protocol="frozen", metric="accuracy"):
    wanted = {"sampler": sampler, "res": res, "protocol": protocol, "metric": metric}
    (row,) = (row for row in rows if wanted.items() <= row.items())
    return row


def test_only_the_network_that_shaped_a_sampler_is_marked(rows, net):
    marked = {(r["sampler"], r["protocol"], r["network"]) for r in rows if r["own_network"]}
    assert marked == {("guided", "frozen", net.model), ("small", "frozen", net.model)}


def test_a_samplers_own_network_is_never_called_a_transfer(labelled, net, second, small):
    rows = pcpipe.evaluate(labelled, "second", "small", 4, transfer="net", report=False)
    own = [row for row in rows if row["sampler"] == "small" and row["network"] == net.model]
    assert {(row["protocol"], row["own_network"]) for row in own} == {("frozen", True)}


def test_transfer_is_the_other_networks_score_of_the_same_samples(rows, labelled):
    alone = pcpipe.evaluate(labelled, "second", "small", 4, report=False)
    assert one(rows, "small", protocol="transfer")["value"] == one(alone, "small")["value"]
    assert one(rows, "full", 128, "transfer")["value"] == one(alone, "full", 128)["value"]


@pytest.mark.parametrize("protocol", ["frozen", "transfer", "retrain"])
def test_a_gain_is_the_difference_from_fps(rows, protocol):
    guided, fps = (one(rows, name, protocol=protocol)["value"] for name in ("guided", "fps"))
    gain = one(rows, "guided", protocol=protocol, metric="accuracy_gain")
    assert gain["low"] < gain["value"] == pytest.approx(guided - fps)
    assert gain["high"] > gain["value"]


def test_a_retrained_network_learns_and_is_also_tested_on_fps(rows):
    assert one(rows, "guided", 8, "retrain")["value"] > 0.7
    on_fps = {name: one(rows, name, 8, "retrain", "accuracy_on_fps") for name in ("guided", "fps")}
    assert on_fps["fps"]["value"] == one(rows, "fps", 8, "retrain")["value"]
    assert on_fps["guided"]["value"] != one(rows, "guided", 8, "retrain")["value"]


def test_classes_and_costs(rows):
    guided = one(rows, "guided")
    assert list(guided["by_class"]) == CLASSES
    assert np.mean(list(guided["by_class"].values())) == pytest.approx(guided["value"])
    assert (guided["bytes_per_cloud"], one(rows, "full", 128)["bytes_per_cloud"]) == (48, 1536)
    assert guided["ms_per_cloud"] > 0 < guided["forward_passes"]


def test_the_paired_interval_covers_the_truth_and_is_narrower_than_unpaired():
    random, covered, widths = np.random.default_rng(0), 0, []
    for _ in range(400):
        luck = random.random(200)
        estimate = paired_rates(luck < 0.8, (luck < 0.75) | (luck > 0.99))
        covered += estimate.low <= 0.04 <= estimate.high
        widths.append(estimate.high - estimate.low)
    assert covered > 0.92 * 400
    assert np.mean(widths) < 0.08  # Unpaired, it is 0.16.


def test_retraining_on_guided_samples_leads_with_ordinary_inputs(rows):
    own = [row for row in rows if (row["protocol"], row["sampler"]) == ("retrain", "guided")]
    assert [row["metric"] for row in own[:5]] == [
        "accuracy_on_full",
        "accuracy_on_full_gain",
        "accuracy_on_fps",
        "accuracy_on_fps_gain",
        "accuracy",
    ]
    rival = one(rows, "fps", 4, "retrain", "accuracy_on_full")
    assert own[1]["value"] == pytest.approx(own[0]["value"] - rival["value"])
    *_, table = score_tables(rows)
    assert list(table.rows[0])[2] == "accuracy on full clouds"
    assert f"trained on guided, on full clouds it scores {own[0]['value']:.1%}" in rows.verdict[0]


@pytest.mark.parametrize("format", ["zarr", "parquet"])
def test_a_dataset_scores_as_its_sampler_does(rows, labelled, out, format):
    pcpipe.distill(labelled, out, [4, 8], "guided", "net", format=format, split="test", effort=0.2)
    beside = pcpipe.evaluate(labelled, "net", out, transfer="second", report=False)
    alone = pcpipe.evaluate(out, "net", transfer="second")
    for protocol in ("frozen", "transfer"):
        wanted = one(rows, "guided", protocol=protocol)
        for found in (one(each, str(out), protocol=protocol) for each in (beside, alone)):
            for key in ("value", "by_class", "own_network", "chamfer"):
                assert found[key] == pytest.approx(wanted[key])
    gain = one(beside, str(out), metric="accuracy_gain")
    assert gain["low"] == one(rows, "guided", metric="accuracy_gain")["low"]
    assert {row["sampler"] for row in alone} == {str(out)}


def test_a_dataset_is_refused_beside_other_clouds(net, raw, out):
    pcpipe.distill(save_shapes(raw, {"test": 2}), out, 4, "fps")
    save(raw / "mug" / "test" / "1.npy", blob(0, 128))
    with pytest.raises(DatasetError, match=r"mug/test/1\.npy is not what"):
        pcpipe.evaluate(raw, "net", out)


def test_a_folder_does_not_hide_the_sampler_that_it_is_named_after(labelled, net):
    pcpipe.distill(labelled, "fps", 4, "random")
    sampler, dataset = pcpipe.evaluate(labelled, "net", "fps,fps/", 4, report=False)[1:3]
    assert sampler["chamfer"] < dataset["chamfer"]


def test_retraining_never_sees_the_scored_clouds(net, raw):
    # The labels are random, so only a network that saw a cloud could know its class.
    for seed in range(150):
        save(raw / CLASSES[seed % 2] / f"{seed}.npy", blob(seed, 8))
    options = {"protocol": "retrain", "epochs": 25, "report": False}
    row = one(pcpipe.evaluate(raw, "net", "fps", 8, **options), "fps", 8, "retrain")
    assert row["clouds"] == 15
    assert row["value"] < 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "transfer"}, "--transfer NAME"),
        ({"protocol": "retrian"}, "did you mean 'retrain'"),
        ({"transfer": "net"}, "given twice"),
        ({"protocol": "retrain", "split": "train"}, "must name another"),
        ({"protocol": "retrain", "split": "all"}, "must name another"),
        ({"protocol": "retrain", "retrain_net": "ae"}, "cannot classify"),
        ({"protocol": "retrain", "res": 1 << 24}, "the limit is"),
        ({"tolerance": 1}, "is a share"),
    ],
)
def test_wrong_usage(labelled, net, options, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.evaluate(labelled, "net", "fps", **{"res": 4} | options)


def test_a_dataset_without_splits_is_scored_on_held_out_clouds(raw, out):
    for seed in range(40):
        save(raw / CLASSES[seed % 2] / f"{seed}.npy", blob(seed, 16))
    pcpipe.train_task(raw, name="blobs", epochs=1, settings=TINY_NET)
    pcpipe.distill(raw, out, 8, "fps")
    assert pcpipe.evaluate(out, "blobs", report=False)[0]["clouds"] == 4
