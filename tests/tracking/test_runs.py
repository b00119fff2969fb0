"""What runs hold: names, metrics, marks and links."""

import json
import re
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import ENDPOINT_NOT_FOUND

import pcpipe
from pcpipe.cli.output import distilled_notes, distilled_table, sweep_table
from pcpipe.tracking import Run, Tracker, find_model, register
from pcpipe.tracking.pages import NOTE, NOTE_LENGTH, described
from support import save_blobs


def links(client, run_id, label):
    """The addresses after one label in a run's description."""
    note = client.get_run(run_id).data.tags.get(NOTE, "")
    line = note.partition(f"**{label}:**")[2].partition("**")[0].partition("\n")[0]
    return [urlsplit(address) for address in re.findall(r"\]\(#(\S+)\)", line)]


def linked_runs(client, run_id, label):
    return [address.path.rpartition("/")[2] for address in links(client, run_id, label)]


def found_by(client, address):
    (wanted,) = parse_qs(address.query)["searchFilter"]
    return client.search_runs([address.path.split("/")[2]], wanted)


def charted(client, run_id):
    address = next(each for each in links(client, run_id, "See") if each.path == "/metric")
    runs, names = (
        json.loads(parse_qs(address.query)[key][0]) for key in ("runs", "plot_metric_keys")
    )
    lines = {run.info.run_name: run for run in map(client.get_run, runs)}
    assert all(name in run.data.metrics for name in names for run in lines.values())
    return lines


def curve(client, run, name):
    return {each.step: each.value for each in client.get_metric_history(run.info.run_id, name)}


def test_evaluations_compare_level_by_level(labelled, net, small, mlflow_client):
    before = time.time()
    rows = pcpipe.evaluate(labelled, "net", "small", [4, 8], report=False)
    seconds = time.time() - before
    pinned = pcpipe.evaluate(labelled, "net:1", "small:1", 4, report=False)
    run, other = (mlflow_client.get_run(each.run_id) for each in (rows, pinned))
    assert run.info.run_name == f"evaluate small:1 at 4,8 on {labelled.name} under net:1"
    assert before <= run.info.start_time / 1000 + 0.001 <= before + seconds / 10
    assert set(other.data.metrics) < set(run.data.metrics)

    scores = {(r["sampler"], r["res"]): r["value"] for r in rows if r["metric"] == "accuracy"}
    assert run.data.metrics["accuracy_4/small_own_network"] == scores["small", 4]
    fps = {size: scores["fps", size] for size in (4, 8)}
    assert curve(mlflow_client, run, "accuracy/fps") == fps
    lines = charted(mlflow_client, rows.run_id)
    assert {name: each.data.metrics["flattered"] for name, each in lines.items()} == {
        "full under net:1": 0,
        "fps under net:1": 0,
        "* small:1 under net:1 (flattered)": 1,
    }
    assert curve(mlflow_client, lines["fps under net:1"], "by_resolution/accuracy") == fps
    full = curve(mlflow_client, lines["full under net:1"], "by_resolution/accuracy")
    assert full == dict.fromkeys((4, 8), rows[0]["value"])

    assert re.search(r"small\*.*\n\* This very network", sweep_table(rows), re.DOTALL)

    assert linked_runs(mlflow_client, pinned.run_id, "Made with") == [net.run_id, small.run_id]
    for model in (net, small):
        newest = linked_runs(mlflow_client, model.run_id, "Evaluations")[:2]
        assert newest == [pinned.run_id, rows.run_id]
    assert mlflow_client.search_runs([run.info.experiment_id])[0].info.run_id == pinned.run_id


def test_a_sampler_shares_its_validation_charts_with_fps(small, mlflow_client):
    lines = charted(mlflow_client, small.run_id)
    own, fps = lines["train small:1 for net:1"], lines["fps, as a baseline"]
    expected = curve(mlflow_client, own, "validation/fps_accuracy_4")
    assert len(expected) == 6
    assert curve(mlflow_client, fps, "validation/accuracy_4") == expected
    assert fps.info.status == "FINISHED"


def test_a_model_is_listed_once_however_often_it_is_registered(net, mlflow_client):
    tracker = Tracker()
    file = find_model(tracker, "net", "task").file
    with Run.start(tracker, "add-task", "listed.twice", {}) as run:
        register(run, "listed.twice", file)
        register(run, "listed.twice", file)
    (listed,) = mlflow_client.search_logged_models([tracker.experiment], "name = 'listed_twice'")
    assert (listed.source_run_id, listed.status) == (run.id, "READY")
    assert find_model(tracker, listed.model_uri, "task").file.hash == file.hash


def test_a_server_without_a_models_page_still_registers(net, monkeypatch):
    def refuse(*_, **__):
        raise MlflowException("no such endpoint", ENDPOINT_NOT_FOUND)

    tracker = Tracker()
    monkeypatch.setattr(tracker.client, "create_logged_model", refuse)
    with Run.start(tracker, "add-task", "unlisted", {}) as run:
        model = register(run, "unlisted", find_model(tracker, "net", "task").file)
    assert find_model(tracker, "unlisted", "task").file.hash == model.file.hash


def test_distill_marks_only_what_is_flattered(labelled, small, tmp_path, mlflow_client):
    own = pcpipe.distill(labelled, tmp_path / "own", 4, "small", "net")
    fair = pcpipe.distill(labelled, tmp_path / "fair", 4, "fps", "net")
    seen = pcpipe.distill(labelled, tmp_path / "seen", 4, "fps", "net", split="train")
    for result, marks in ((own, ["**", ""]), (fair, ["", ""]), (seen, ["†", "†"])):
        lines = distilled_table(result).splitlines()[2:]
        assert [re.sub("[^*†]", "", line) for line in lines] == marks
        assert {note[0] for note in distilled_notes(result)} & {"*", "†"} == set(marks[0])
        run = mlflow_client.get_run(result.run_id)
        assert run.data.metrics["flattered"] == any(marks)
        assert run.info.run_name.endswith("(flattered)") == any(marks)
        assert ("**Flattered:**" in run.data.tags[NOTE]) == any(marks)


def test_links_back_are_few_and_complete_and_spare_a_users_words(mlflow_client):
    tracker = Tracker()
    with Run.start(tracker, "train-task", "used", {}) as network:
        network.tag({NOTE: "My best one.\n- [An older link](#/)"})

    def use(command):
        with Run.start(tracker, command, "user", {}) as run:
            run.link({"task": network.id}, ["0" * 32])
        return run.id

    sampler, *datasets = map(use, ["train-sampler", *["distill"] * 4])
    assert linked_runs(mlflow_client, sampler, "Made with") == [network.id]
    assert linked_runs(mlflow_client, network.id, "Samplers") == [sampler]
    assert linked_runs(mlflow_client, network.id, "Datasets")[:-1] == datasets[:1:-1]
    everything = found_by(mlflow_client, links(mlflow_client, network.id, "Datasets")[-1])
    assert [run.info.run_id for run in everything] == datasets[::-1]
    note = mlflow_client.get_run(network.id).data.tags[NOTE]
    assert note.endswith("\n\nMy best one.\n- [An older link](#/)")
    assert described(full := "x" * NOTE_LENGTH, "See", ["more"]) == full


def test_a_report_is_linked_only_once_it_is_there(raw, out, monkeypatch, mlflow_client):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Run, "attach", interrupt)
        with pytest.raises(KeyboardInterrupt):
            pcpipe.distill(save_blobs(raw, 2), out, 4, "fps")
    run_id = Run.latest(Tracker(), "distill", out.name).id
    assert mlflow_client.get_run(run_id).info.status == "KILLED"
    assert not links(mlflow_client, run_id, "See")

    assert pcpipe.distill(raw, out, 4, "fps").run_id == run_id
    (report,) = links(mlflow_client, run_id, "See")
    name = report.path.partition("/artifacts/")[2]
    assert Path(mlflow_client.download_artifacts(run_id, name, ".")).stat().st_size


def test_a_setting_that_a_run_lacks_had_its_default():
    with Run.start(Tracker(), "train-task", "older", {"old": 1}) as run:
        defaults = {"old": 0, "new": (2, 3)}
        assert run.changed_params({"old": 1, "new": (2, 3)}, defaults) == []
        assert run.changed_params({"old": 1, "new": 4}, defaults) == ["new was 2,3 and is now 4"]
