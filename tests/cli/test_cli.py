import json
import socket
import subprocess
import sys
import time
import urllib.request

import psutil
import pytest

from pcpipe.cli import cli, main
from support import PCPIPE, blob, save, save_blobs


@pytest.fixture
def run(monkeypatch, capsys):
    """In this process, which is quicker. Gives the exit code and both streams."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["pcpipe", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("distil", "No such command"),
        ("distill --in DATA", "Missing option '--out'"),
        ("distill --in nowhere --out o", "nowhere does not exist"),
        ("distill --in DATA --out o --res 8,x", "'x' is not a level"),
        ("distill --in DATA --out o --res 0", "'0' is not a level"),
        ("distill --in DATA --out o --format csv", "'csv' is not one of"),
        ("distill --in DATA --out o --sampler fsp", "did you mean 'fps'"),
        ("distill --in DATA --out o --task small", "is a sampler, not a task network"),
        ("distill --in DATA --out o --split tset", "its splits: test, train"),
        ("distill --in DATA --out o --workers 0", "at least 1"),
        ("distill --in DATA --out o --tile -1", "tile must be"),
        ("distill --in DATA --out o --sampler small --device tpu9", "use --device cpu"),
        ("distill --in DATA --out nothing://o", "cannot open nothing://o"),
        ("distill --in DATA --out o --tracking-uri runs", "not a tracking URI"),
        ("distill --in DATA --out o --address 127.0.0.1", "neither HOST:PORT"),
        ("train-task --data DATA --net pointnot", "did you mean 'pointnet'"),
        ("train-task --data DATA --name a/b", "cannot name a model"),
        ("train-task --data DATA --name small", "already names a sampler"),
        ("train-task --data DATA --config none.yaml", "cannot read the settings in none.yaml"),
        ("train-task --data DATA/mug/train", "has no class labels"),
        ("train-sampler --data DATA --name fps", "cannot name a model 'fps'"),
        ("train-sampler --data DATA --task net --res 129", "cannot train to pick 129 of 128"),
        ("evaluate --data DATA --task nett", "did you mean 'net'"),
        ("verify DATA", "not a pcpipe dataset"),
        ("ui --tracking-uri none.db", "there are no runs"),
    ],
)
def test_wrong_usage_is_one_line_and_leaves_nothing(run, labelled, small, tmp_path, line, message):
    code, out, err = run("--quiet " + line.replace("DATA", str(labelled)))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not any(tmp_path.iterdir())


def test_results_and_exit_codes(run, raw, out):
    save(save_blobs(raw, 3) / "bad\x1b[2J.ply", "junk")
    save(raw / "photo.jpg", "")
    code, text, _ = run("inspect raw")
    assert (code, "npy (3), ply (1)" in text) == (0, True)

    code, text, progress = run("distill --in raw --out out --res 4,8")
    assert code == 3
    assert "fps" in text.splitlines()[0]
    assert "fps" in progress.splitlines()[0]
    assert ".jpg (1)" in text
    assert "inputs/s" in progress
    assert r"Rejected bad\x1b[2J.ply" in progress

    code, text, _ = run("distill --in raw --out out --res 4,8 --json")
    assert (code, json.loads(text)["clouds"]) == (3, 3)
    assert run("distill --in raw --out out --res 5")[0] == 1
    assert run("verify out --in raw")[0] == run("export out --to ply --out ply")[0] == 0
    save(raw / "000.npy", blob(7))
    assert run("verify out --in raw")[:2] == (1, "000.npy has changed\nProblems found: 1.\n")


def test_evaluate_prints_the_contracts_rows(run, labelled, net):
    rows = json.loads(run(f"evaluate --data {labelled} --task net --sampler fps --res 8 --json")[1])
    assert [(r["sampler"], r["protocol"], r["metric"]) for r in rows] == [
        ("full", "frozen", "accuracy"),
        ("fps", "frozen", "accuracy"),
        ("full", "frozen", "class_accuracy"),
        ("fps", "frozen", "class_accuracy"),
    ]
    assert all(0 <= row["low"] <= row["value"] <= row["high"] <= 1 for row in rows)


@pytest.mark.parametrize("name", cli.commands)
def test_help_has_an_example(run, name):
    assert f"Example:\n    pcpipe {name}" in run(f"{name} --help")[1]


def test_help_loads_nothing_heavy():
    program = "import sys, pcpipe.cli; print({'numpy', 'torch', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_ui_serves_the_store_on_loopback(run, labelled, small, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    url = f"http://127.0.0.1:{port}"
    distill = f"distill --in {labelled} --out out --res 4 --sampler small --tracking-uri {url}"
    code, _, message = run(distill)
    assert (code, "check --tracking-uri" in message) == (1, True)
    with psutil.Popen([*PCPIPE, "ui", "--port", str(port)], stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if server.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            assert b"MLflow" in urllib.request.urlopen(url).read()
            assert json.loads(run(f"{distill} --json")[1])["sampler"] == "small:1"
            sockets = [c for p in (server, *server.children(True)) for c in p.net_connections()]
            assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}
        finally:
            server.terminate()


def test_distill_with_fps_loads_neither_torch_nor_ray(raw):
    program = f"import sys, pcpipe; pcpipe.distill({str(save_blobs(raw, 2))!r}, 'out', 8, 'fps')"
    program += "; print({'torch', 'ray', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
