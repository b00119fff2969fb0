"""A real MLflow server, behind a proxy that goes down and comes back."""

import os
import re
import socket
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import pcpipe
from pcpipe.errors import PcpipeError
from pcpipe.tracking import Run, Tracker, find_model
from pcpipe.training.checkpoint import Checkpoint
from support import TINY_NET, content, start_mlflow


class Proxy(ThreadingHTTPServer):
    """While `outage` is set, it gives that status, or for `drop` no answer at all."""

    outage = None
    uploads = 0

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.upstream, self.uri = port, f"http://127.0.0.1:{self.server_port}"


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.outage == "drop":
            return
        if self.server.outage:
            self.send_error(self.server.outage)
            return
        self.server.uploads += self.command == "PUT" and "checkpoint" in self.path
        upstream = HTTPConnection("127.0.0.1", self.server.upstream)
        upstream.request(self.command, self.path, body, dict(self.headers))
        response = upstream.getresponse()
        self.send_response(response.status)
        self.end_headers()
        self.wfile.write(response.read())
        upstream.close()

    do_GET = do_POST = do_PUT = do_PATCH = relay

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server_port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = start_mlflow(folder, port)
    yield port
    os.killpg(server.pid, 9)
    server.wait()


@pytest.fixture
def proxy(server_port, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr("pcpipe.tracking.outbox.RETRY_SECONDS", 0.1)
    with Proxy(server_port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield proxy
        proxy.shutdown()


def after_call(monkeypatch, owner, method, actions):
    """Run `actions[n]` after the method's nth call."""
    original, calls = getattr(owner, method), []

    def wrapped(*arguments):
        result = original(*arguments)
        calls.append(result)
        actions.get(len(calls), lambda: None)()
        return result

    monkeypatch.setattr(owner, method, wrapped)


def setter(proxy, outage):
    return lambda: setattr(proxy, "outage", outage)


@pytest.mark.parametrize("outage", ["drop", 503])
def test_training_goes_on_and_the_store_catches_up(labelled, proxy, monkeypatch, tmp_path, outage):
    # The store is back only after the last epoch, which training must thus reach without it.
    back = threading.Timer(0.5, setter(proxy, None))
    after_call(monkeypatch, Run, "save_checkpoint", {1: setter(proxy, outage), 5: back.start})
    trained = pcpipe.train_task(labelled, epochs=5, settings=TINY_NET, tracking_uri=proxy.uri)

    tracker = Tracker(proxy.uri)
    run = Run.find(tracker, trained.run_id)
    assert run.is_finished
    assert [m.step for m in tracker.client.get_metric_history(run.id, "loss/total")] == [
        1,
        2,
        3,
        4,
        5,
    ]
    assert (proxy.uploads, Checkpoint.from_bytes(run.fetch("checkpoint")).epoch) == (2, 5)
    # Epochs 1 and 5 are both odd, and the later must still not have overwritten the earlier.
    assert sum("checkpoint" in file.path for file in tracker.client.list_artifacts(run.id)) == 2
    assert find_model(tracker, trained.model, "task").file.card.best_epoch == trained.best_epoch
    assert list((tmp_path / "home/.pcpipe/rescued").iterdir()) == []


@pytest.mark.parametrize("chosen", [None, "chosen", "task/weights.safetensors"])
def test_the_weights_outlast_a_store_that_stays_down(
    labelled, net, proxy, monkeypatch, tmp_path, chosen
):
    find_model(Tracker(), "net", "task").file.save(tmp_path / "task")
    options = {"res": 4, "epochs": 3, "tracking_uri": proxy.uri}
    monkeypatch.setenv("PCPIPE_TRACKING_WAIT", "0")
    monkeypatch.setenv("PCPIPE_RESCUE_DIR", chosen or "")
    after_call(monkeypatch, Run, "save_checkpoint", {1: setter(proxy, "drop")})
    with pytest.raises(PcpipeError, match="stayed down for 0 s") as failure:
        pcpipe.train_sampler(labelled, tmp_path / "task", **options)
    folder = re.search(r"safe in (\S+) on .*--sampler", str(failure.value))[1]
    assert folder.startswith(str(tmp_path / ("chosen" if chosen == "chosen" else "home/.pcpipe")))
    assert pcpipe.distill(labelled, "out", 4, folder).clouds == 120

    proxy.outage = None
    resumed = pcpipe.train_sampler(labelled, tmp_path / "task", resume=True, **options)
    assert folder.endswith(resumed.run_id)
    registered, rescued = (
        find_model(Tracker(proxy.uri), m, "sampler") for m in ("sampler", folder)
    )
    assert registered.file == rescued.file


def test_the_dataset_outlasts_it_too_and_is_recorded_later(labelled, proxy, monkeypatch, tmp_path):
    monkeypatch.setenv("PCPIPE_TRACKING_WAIT", "0")
    after_call(monkeypatch, Run, "__enter__", {1: setter(proxy, "drop")})
    with pytest.raises(PcpipeError, match="stayed down"):
        pcpipe.distill(labelled, "out", 8, "fps", tracking_uri=proxy.uri)
    pcpipe.distill(labelled, "unbroken", 8, "fps")
    assert content(tmp_path / "out") == content(tmp_path / "unbroken")

    proxy.outage = None
    begun = Run.latest(Tracker(proxy.uri), "distill", "out")
    assert pcpipe.distill(labelled, "out", 8, "fps", tracking_uri=proxy.uri).run_id == begun.id
    assert begun.is_finished
    assert begun.tracker.client.get_run(begun.id).data.metrics["clouds"] == 120


def test_reads_wait_and_a_refusal_is_no_outage(proxy):
    tracker = Tracker(proxy.uri)
    run = Run.start(tracker, "test", "refused", {"a": 1})
    with pytest.raises(PcpipeError, match="INVALID_PARAMETER_VALUE"):
        run.log({"no (such) name!": 1})

    proxy.outage = "drop"
    threading.Timer(0.3, setter(proxy, None)).start()
    assert Run.find(tracker, run.id).id == run.id
    assert Run.find(tracker, "0" * 32) is None

    proxy.outage = "drop"
    run.log({"no (such) name!": 1})
    run.log({"fine": 2})
    proxy.outage = None
    with pytest.raises(PcpipeError, match="INVALID_PARAMETER_VALUE"):
        run.flush()
    assert tracker.client.get_run(run.id).data.metrics == {"fine": 2}
