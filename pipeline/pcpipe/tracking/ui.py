"""The MLflow UI, on loopback."""

import json
import os
import socket
import sys
import tempfile
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NoReturn

from pcpipe.errors import UsageError
from pcpipe.tracking.pages import ML_VIEW, Pages
from pcpipe.tracking.tracker import Tracker

HOST = "127.0.0.1"
APP = "pcpipe"  # The entry point of `create_app`, in the group below.
_APPS = "mlflow.app"
_HOME_VARIABLE = "PCPIPE_UI_HOME"
# A browser never sends the part of an address after `#`, so only the page can tell a bare one.
# The assistant would open by itself, and take a quarter of the width from charts and reports.
_OPEN_ON_RUNS = """<script>
localStorage["mlflow.workflowType_v1"] ??= JSON.stringify({view});
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = "true";
if (!location.hash) location.replace({home});
</script>"""


def address(tracker: Tracker, port: int) -> str:
    """The address that `serve` will show the runs at. Raises if it could not."""
    if tracker.uri.startswith("http"):
        raise UsageError(f"{tracker.uri} is a server with its own UI; open it in a browser")
    if tracker.is_empty:
        raise UsageError(f"there are no runs in {tracker.database}; check --tracking-uri")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}; choose another with --port") from error
    return f"http://{HOST}:{port}/{Pages(tracker.experiment).runs()}"


def log_file(tracker: Tracker) -> Path:
    """Where the server's own messages go: they include tracebacks from features we never use."""
    if tracker.database:
        return tracker.database.with_name("ui.log")
    return Path(tempfile.mkdtemp(prefix="pcpipe-"), "ui.log")


def serve(tracker: Tracker, port: int, log: Path) -> NoReturn:
    """Replace this process with the server, so that signals reach it."""
    settings = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Several more processes, for LLM scorers.
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        _HOME_VARIABLE: Pages(tracker.experiment).runs(),
    }
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", tracker.uri]
    command += ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    command += ["--uvicorn-opts", "--log-level warning"]
    if entry_points(group=_APPS, name=APP):  # A checkout that is not installed has none.
        command += ["--app-name", APP]
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    os.execve(sys.executable, command, settings | dict(os.environ))


def create_app() -> Any:
    """MLflow's server, whose bare address opens on the runs rather than on tracing."""
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    home = json.dumps(os.environ.get(_HOME_VARIABLE, "#/experiments"))
    script = _OPEN_ON_RUNS.format(view=json.dumps(ML_VIEW), home=home)
    index = Path(pages.static_folder or "", "index.html").read_text("utf-8")
    pages.view_functions["serve"] = lambda: index.replace("</head>", f"{script}</head>", 1)
    return app
