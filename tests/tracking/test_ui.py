"""MLflow's UI, in Chromium."""

import os
import shlex
import shutil
import signal
import socket
import subprocess

import pytest

import pcpipe
from runtime.tracing import addresses, traced
from support import PCPIPE, TINY_NET, is_listening, until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(
    not (CHROMIUM and shutil.which("strace")), reason="needs Chromium and strace"
)


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(90_000)
        yield page


@pytest.fixture
def ui(tmp_path, labelled, monkeypatch):
    """A store of its own, as MLflow's lists show only the newest of many models."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/store/m.db")
    pcpipe.train_task(labelled, name="net", epochs=12, settings=TINY_NET | {"learning_rate": 0.01})
    pcpipe.train_sampler(labelled, "net", name="small", res=[4, 8], epochs=2)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = traced(shlex.join([*PCPIPE, "ui", "--port", str(port)]))
    server = subprocess.Popen(command, shell=True, start_new_session=True)
    try:
        until(lambda: server.poll() is not None or is_listening(port))
        yield f"http://127.0.0.1:{port}/"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait(60)


def test_the_ui_leads_from_a_model_to_its_datasets_and_charts(page, ui, labelled, tmp_path):
    out = tmp_path / "[my](set)_*1*<b>"
    for folder in ("a-long-name-" * 4, "another-long-name-" * 4, out):
        pcpipe.distill(labelled / "mug" / "test", folder, 4, "small")

    pcpipe.evaluate(labelled, "net", "small", 4, report=False)

    def follow(name):
        """A click would load the whole UI again, in a new tab. A trial one checks that it could."""
        link = page.get_by_role("link", name=name).first
        link.click(trial=True)
        page.evaluate("address => { location.href = address }", link.get_attribute("href"))

    page.goto(ui)
    page.get_by_role("link", name=f"distill {out.name} by small:1 at 4").first.wait_for()
    page.get_by_role("link", name="Models", exact=True).click()
    page.get_by_role("link", name="small", exact=True).first.click()
    follow("Its run")
    page.get_by_role("link", name="all", exact=True).first.click(trial=True)
    follow(f"{out.name} by small:1")
    follow("Open the report")
    heading = page.frame_locator("iframe").first.locator("h1")
    assert heading.inner_text() == f"{out.name}, sampled by small:1"
    page.go_back()
    follow("small:1 for net:1")
    follow("Chart at 4")
    page.get_by_text("fps, as a baseline").first.wait_for()

    used = addresses(r"(?:bind|connect|send\w+)")
    assert used
    assert [(ip, port) for ip, port in used if not ip.is_loopback or port == 53] == []
