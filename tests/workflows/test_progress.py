"""What a user sees while waiting."""

import logging
import os
import re
import subprocess
import sys

import pytest

from pcpipe.workflows import progress

COMPILING = """
import sys, numba, numpy as np, pcpipe.workflows.progress
from pcpipe.readers.mesh import triangulate

numba.njit(lambda: 1)()
print("The user's own is compiled.", file=sys.stderr)
for dtype in (np.int32, np.int64):
    triangulate(np.array([0], dtype), np.array([4], dtype), 1)
"""


@pytest.fixture(autouse=True)
def _show_progress(caplog):
    caplog.set_level(logging.INFO, "pcpipe")


def work():
    with progress.bar("outer", 1, "trials") as outer:
        with progress.bar("inner", 2000, "clouds") as inner:
            inner.update(1000)
            progress.log.info("Half way.")
            inner.update(1000)
        outer.update()


def test_a_short_job_logs_one_line(capsys):
    work()
    lines = [line.partition(" [")[0] for line in capsys.readouterr().err.splitlines()]
    assert lines == ["Half way.", "inner: 2,000/2,000", "outer: 1/1"]


def test_a_long_job_logs_whole_lines(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LOG_FILE_SECONDS", 0)
    work()
    logged = capsys.readouterr().err
    assert logged.count("\ninner: 2,000/2,000 [") == 1
    assert re.fullmatch(r"(Half way\.\n|\w+: [\d,/]+ \[[ -~]+\]\n)+", logged)


def test_a_terminal_gets_a_bar_at_once(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    work()
    assert "\router:   0%|" in capsys.readouterr().err


def test_compiling_is_announced_once_and_loading_never(tmp_path):
    def messages():
        command = [sys.executable, "-c", COMPILING]
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(command, env=variables, capture_output=True, check=True, timeout=120)
        return [line.split()[0] for line in done.stderr.decode().splitlines()]

    assert messages() == ["The", "Compiling"]
    assert messages() == ["The"]
