"""Reports and MLflow's UI, in Chromium."""

import io
import os
import shlex
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

import pcpipe
from pcpipe.errors import UsageError
from runtime.tracing import addresses, traced
from support import PCPIPE, blob, save, save_blobs

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
AWKWARD = "<img src=x onerror=alert(1)>$^$ {{7}} 点.npy"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    flags = [
        "--enable-unsafe-swiftshader",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 1000}) as context:
        context.set_default_timeout(45_000)
        yield context.new_page()


def open_report(page, file):
    """Returns the list that gathers errors, dialogs and requests to the network."""
    trouble = []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda request: request.url.startswith("http") and trouble.append(request))
    page.goto(Path(file).resolve().as_uri())
    page.wait_for_selector(".panel canvas")
    return trouble


def pixels(element):
    return matplotlib.image.imread(io.BytesIO(element.screenshot()))[..., :3]


def has_sample(image):
    return (np.abs(image - [0.835, 0.369, 0]).max(axis=2) < 0.1).any()


def test_an_evaluations_report_draws_and_turns(page, labelled, net, small, mlflow_client):
    rows = pcpipe.evaluate(labelled, "net", "small", [4, 8])
    trouble = open_report(page, mlflow_client.download_artifacts(rows.run_id, "report.html", "."))
    assert page.locator(".findings li").all_inner_texts() == rows.verdict
    assert "flatters" in page.inner_text("body")
    legend = page.locator(".chart").first.locator(".legendtext").all_text_contents()
    assert legend == ["small*", "fps", "full cloud"]
    plotted = page.evaluate("document.querySelector('.chart').data[0].y")
    assert plotted == [row["value"] for row in rows[1:3]]

    before, after, _ = page.locator(".panel").all()
    assert has_sample(still := pixels(after))
    assert not has_sample(pixels(before))
    before.hover()
    box = before.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 20, box["y"] + 40, steps=4)
    page.mouse.up()
    page.wait_for_function(
        "document.querySelectorAll('.panel')[1].layout.scene.camera.eye.z != 0.6"
    )
    assert not np.array_equal(turned := pixels(after), still)
    page.locator(".choices button").last.click()
    assert not np.array_equal(pixels(after), turned)
    assert not trouble


def test_show_finds_the_worst_cloud_and_keeps_its_name_as_text(page, raw, out):
    for seed in range(8):
        save(raw / f"{seed}.npy", np.repeat(blob(seed, 8), 9, axis=0) + 1e-3 * blob(9, 72))
    save(raw / AWKWARD, blob(0).astype("f8") + 5e6)
    pcpipe.distill(raw, out, [8, 16], "fps")
    shown = pcpipe.show(out, source=raw, count=2)
    assert (Path(shown.out).name, shown.ids[0]) == ("out.html", AWKWARD)
    trouble = open_report(page, shown.out)
    assert page.locator(".choices button").first.inner_text().startswith(AWKWARD)
    captions = page.locator("#panels figcaption").all_inner_texts()
    assert captions == ["Full cloud: 100 points", "8 points", "16 points"]
    reach = page.evaluate("Math.max(...report.views[0].points.flat().map(Math.abs))")
    assert 0.5 < reach <= 1
    assert not trouble
    assert has_sample(
        matplotlib.image.imread(pcpipe.show(out, "a.png", ids=[AWKWARD]).out)[..., :3]
    )


def test_a_view_shows_the_right_cloud_of_a_file_of_many(raw, out):
    from pcpipe.config import ReadOptions
    from pcpipe.corpus import CorpusReader
    from pcpipe.dataset.stored import StoredDataset
    from pcpipe.fs import locate
    from pcpipe.workflows.dataset_page import views_of

    clouds = np.array([blob(seed) for seed in range(6)])
    clouds[1] = np.nan
    pcpipe.distill(save(raw / "many.npy", clouds).parent, out, 8, "fps")
    reader = CorpusReader(locate(raw), ReadOptions(), ())
    for view in views_of(StoredDataset(locate(out)), range(5), [8], reader):
        assert view.is_whole
        assert np.allclose(view.before[0], view.after["8 points"][0], atol=1e-6)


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


@pytest.fixture
def ui(tmp_path, small):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = traced(shlex.join([*PCPIPE, "ui", "--port", str(port)]))
    server = subprocess.Popen(command, shell=True, start_new_session=True)
    try:
        while server.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait(60)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_ui_leads_from_a_sampler_to_its_curves_and_datasets(page, ui, labelled, tmp_path):
    out = tmp_path / "[my](set)_*1*"
    pcpipe.distill(labelled, out, 4, "small")

    def follow(page, name):
        with page.expect_popup() as opened:
            page.get_by_role("link", name=name).click()
        return opened.value

    page.goto(f"{ui}/#/models/small/versions/1")
    sampler = follow(page, "Its run")
    sampler.get_by_text("validation/accuracy_4").first.wait_for()
    dataset = follow(sampler, f"Dataset made from it: {out}")
    report = follow(dataset, "Open the report")
    report = report.frame_locator("iframe").first
    report.locator(".panel canvas").first.wait_for()
    assert report.locator("h1").inner_text() == f"{out.name}, sampled by small:1"

    used = addresses(r"(?:bind|connect|send\w+)")
    assert used
    assert [(ip, port) for ip, port in used if not ip.is_loopback or port == 53] == []
