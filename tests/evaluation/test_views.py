"""What goes into a report's pictures, and what `show` refuses."""

import json
import re
import shutil
from pathlib import Path

import laspy
import numpy as np
import pytest

import pcpipe
from pcpipe.cloud import Cloud
from pcpipe.corpus import CorpusReader
from pcpipe.dataset.stored import StoredDataset
from pcpipe.errors import UsageError
from pcpipe.evaluation.views import Drawn, view_of
from pcpipe.fs import locate
from pcpipe.report import view as limits
from pcpipe.report.view import RIGHT
from pcpipe.workflows.dataset_views import views_of
from streets import write_street
from support import blob, save, save_blobs, table


def all_views(out, raw=None):
    dataset = StoredDataset(locate(out))
    settings = dataset.manifest.settings
    reader = raw and CorpusReader(locate(raw), settings, ())
    return views_of(dataset, range(dataset.manifest.clouds), settings.levels, reader)


def data_of(file):
    return json.loads(re.search(r'application/json">(.*)</script>', Path(file).read_text())[1])


def test_a_view_shows_the_right_cloud_of_a_file_of_many(raw, out):
    clouds = np.array([blob(seed) for seed in range(6)])
    clouds[1] = np.nan
    pcpipe.distill(save(raw / "many.npy", clouds).parent, out, 8, "fps")
    for view, cloud in zip(all_views(out, raw), np.delete(clouds, 1, 0), strict=True):
        assert view.is_whole
        assert np.allclose(view.xyz, cloud - cloud.mean(axis=0), atol=1e-5)


def test_a_mesh_is_drawn_with_the_points_that_were_sampled(raw, out):
    save(raw / "flat" / "a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")
    pcpipe.distill(raw, out, 8, "fps")
    assert all_views(out, raw)[0].is_whole


def test_wrong_points_are_those_that_the_score_counts_in_tiles_across_files(raw, out):
    for seed in range(2):
        write_street(raw / f"{seed}.las", seed)
    pcpipe.distill(raw, out, "5%", "fps", tile=20, overlap=2, ignore=0)
    rows = table(out)
    assert any(len(row["sources"] or ()) > 1 for row in rows)
    for view, row in zip(all_views(out, raw), rows, strict=True):
        wrong = sum(each["points"] - each["correct"] for each in row["label_confusion_5pct"])
        assert (view.panels[1].mistakes != RIGHT).sum() == wrong
        assert view.panels[1].is_kept.sum() == row["count_5pct"]


def test_a_networks_answers_are_carried_to_every_point_and_generated_ones_are_added():
    cloud = Cloud(np.arange(4, dtype="f4")[:, None] * [1, 0, 0], {"label": np.array([3, 3, 7, -1])})
    moved = np.array([[0, 1, 0], [3, 1, 0]], "f4")
    sample = Drawn("mine", 2, rows=np.array([0, 3]), moved=moved, answers=np.array([3, 9]))
    view = view_of(cloud, "", [Drawn(answers=np.array([7, 3, 7, 3])), sample])
    labels = [each.label for each in view.classes]
    full, sampled = (
        {i: labels[place] for i, place in enumerate(panel.mistakes) if place != RIGHT}
        for panel in view.panels
    )
    assert (full, sampled) == ({0: 7}, {2: 9})
    assert np.allclose(view.xyz[view.panels[1].is_kept], moved - [1.5, 0, 0])
    assert view.panels[0].is_kept.tolist() == view.is_source.tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize("most_kept", [20_000, 3000])
def test_a_huge_cloud_is_thinned_honestly(monkeypatch, most_kept):
    monkeypatch.setattr(limits, "MOST_KEPT", most_kept)
    monkeypatch.setattr(limits, "MOST_DROPPED", 1000)
    samples = [Drawn("mine", count, rows=np.arange(count)) for count in (3000, 9000)]
    view = view_of(Cloud(blob(0, 30_000)), "", [Drawn(), *samples])
    full, few, many = (panel.is_kept for panel in view.panels)
    share = min(1, most_kept / 9000)
    assert [few.sum(), many.sum()] == pytest.approx([3000 * share, 9000 * share], rel=1 - share)
    assert many.sum() / few.sum() == pytest.approx(3, rel=0.1)
    assert full.all()
    assert full.sum() - many.sum() == pytest.approx(1000, rel=0.1)
    assert [panel.points for panel in view.panels] == [30_000, 3000, 9000]


def test_without_its_source_or_with_another_only_the_samples_are_drawn(raw, out):
    write_street(raw / "a.las", 0)
    pcpipe.distill(raw, out, "5%,20%", "fps")
    assert data_of(pcpipe.show(out).out)["views"][0]["is_whole"]
    las = laspy.read(raw / "a.las")
    las.points = las.points[np.arange(1200)[::-1]]  # The same size and centre, but other rows.
    las.write(raw / "a.las")
    for view in (*all_views(out, raw), *all_views(out)):
        assert [(panel.level, panel.points) for panel in view.panels] == [("5%", 60), ("20%", 240)]
        assert len(view.xyz) == 240
    shutil.rmtree(raw)
    assert not data_of(pcpipe.show(out).out)["views"][0]["is_whole"]


def test_a_run_stores_fewer_clouds_than_show_draws_and_marks_flattery(raw, out, mlflow_client):
    for seed in range(6):
        labels = np.random.default_rng(seed).integers(2, 6, 40_000)
        save(raw / f"{seed}.npz", {"xyz": blob(seed, 40_000), "label": labels})
    run = pcpipe.distill(raw, out, "1%", "labels").run_id
    file = Path(mlflow_client.download_artifacts(run, "report.html", "."))
    assert file.stat().st_size < 1_450_000
    views = data_of(file)["views"]
    assert 1 < len(views) < len(data_of(pcpipe.show(out).out)["views"]) == 6
    assert views[0]["panels"][1]["caption"].endswith("%!")
    scores = re.findall(r">\d+\.\d%(.)", file.read_text())
    assert scores == ["!"] * 5


def test_show_refuses_what_it_cannot_draw_or_would_destroy(raw, out, tmp_path):
    pcpipe.distill(save_blobs(raw, 2), out, 8, "fps")
    refused = {"out": "a.jpg"}, {"ids": ["nobody"]}, {"res": 9}, {"count": 0}, {"source": "gone"}
    for options in refused:
        with pytest.raises(UsageError):
            pcpipe.show(out, **options)
    assert pcpipe.show(out) == pcpipe.show(out)
    mine = save(tmp_path / "out.html", "my own page")
    with pytest.raises(UsageError, match="not a pcpipe report"):
        pcpipe.show(out)
    assert mine.read_text() == "my own page"
