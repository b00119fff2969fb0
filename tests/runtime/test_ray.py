"""Real Ray processes, each test's in a network namespace that has only loopback."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import pcpipe
from pcpipe.tracking import Tracker, find_model
from runtime.tracing import assert_stayed_on_loopback, traced
from support import PRIVATE_RAY, ROOT, content, head_home, isolated, items, needs_isolation

pytestmark = needs_isolation

# A program that has imported Ray already, and whose job finishes sooner there.
GUEST = """
import logging, os, signal, sys, ray, pcpipe.tracking
from pcpipe.runtime import choice
from pcpipe.shards import plan

def state():
    variables = {name: value for name, value in os.environ.items() if name.startswith("RAY")}
    return variables, signal.getsignal(signal.SIGTERM), logging.getLogger("ray").level

before = state()
choice.ray_is_sooner, plan.MOST_ROWS = lambda files, cpus: True, 8
pcpipe.distill(sys.argv[1], "chosen", 8, workers=2)
assert state() == before
"""


def test_the_embedded_ray_does_the_same_work_and_stays_on_loopback(labelled, small, tmp_path):
    data = shlex.quote(str(labelled))
    script = f"""
        pcpipe train-sampler --data {data} --name embedded --epochs 1 --address local
        pcpipe distill --in {data} --out ray --res 4,8 --sampler small --task net --address local
        python guest.py {data}
    """
    (tmp_path / "guest.py").write_text(GUEST)
    done = isolated(traced(script), tmp_path / "home")
    assert not re.search("warning|INFO", done.stderr, re.IGNORECASE), done.stderr
    pcpipe.distill(labelled, "inline", [4, 8], "small", "net")
    assert content(tmp_path / "ray") == content(tmp_path / "inline")
    assert "Starting an embedded Ray" in done.stderr
    pcpipe.distill(labelled, "stayed", 8)
    np.testing.assert_equal(items(tmp_path / "chosen"), items(tmp_path / "stayed"))
    assert find_model(Tracker(), "embedded", "sampler").file.card.task == "embedded-task:1"
    assert_stayed_on_loopback()


@pytest.mark.cluster
def test_a_running_cluster_by_address_and_by_submitted_job(labelled, small, store, tmp_path):
    data, jobs = shlex.quote(str(labelled)), shlex.quote(str(ROOT / "jobs"))
    script = f"""
        export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=for-this-test-only
        ray start --head --port 6399 --num-cpus 2 --disable-usage-stats --temp-dir $(mktemp -d)
        pcpipe train-sampler --data {data} --task net --name joined --res 4 --epochs 2 \\
            --address 127.0.0.1:6399
        pcpipe sweep swept.yaml --data {data} --task net --address 127.0.0.1:6399 > table
        RAY_ADDRESS=127.0.0.1:6399 pcpipe distill --in {data} --out joined --res 8 --sampler joined
        RAY_API_SERVER_ADDRESS=http://127.0.0.1:8265 {jobs}/submit.sh \\
            distill --in {data} --out $PWD/submitted --res 8 --sampler joined
    """
    sweep = "samplers: {pcdnet: {epochs: 1, res: 4}}\nseeds: [0, 1]\nres: [4]\n"
    (tmp_path / "swept.yaml").write_text(sweep)
    isolated(script, head_home(tmp_path / "home"), **PRIVATE_RAY)
    assert re.search(r"task +accuracy +pcdnet\* +[\d.]+% \(", (tmp_path / "table").read_text())
    pcpipe.distill(labelled, "inline", 8, "joined")
    expected = content(tmp_path / "inline")
    assert content(tmp_path / "joined") == content(tmp_path / "submitted") == expected


@pytest.mark.cluster
def test_a_cluster_that_grows_and_loses_nodes(tmp_path):
    scenarios = shlex.quote(str(Path(__file__).with_name("changing_cluster.py")))
    script = f"pytest -q -x -p no:cacheprovider --basetemp inner {scenarios}"
    isolated(script, head_home(tmp_path / "home"), **PRIVATE_RAY)
