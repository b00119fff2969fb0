"""The MLflow UI, on loopback."""

import os
import socket
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from pcpipe.errors import UsageError
from pcpipe.tracking.run import ML_VIEW
from pcpipe.tracking.tracker import Tracker

HOST = "127.0.0.1"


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
    return f"http://{HOST}:{port}/#/experiments/{tracker.experiment}/runs?{ML_VIEW}"


def log_file(tracker: Tracker) -> Path:
    """Where the server's own messages go: they include tracebacks from features we never use."""
    if tracker.database:
        return tracker.database.with_name("ui.log")
    return Path(tempfile.mkdtemp(prefix="pcpipe-"), "ui.log")


def serve(tracker: Tracker, port: int, log: Path) -> NoReturn:
    """Replace this process with the server, so that signals reach it."""
    quiet = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Several more processes, for LLM scorers.
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", tracker.uri]
    command += ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    command += ["--uvicorn-opts", "--log-level warning"]
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    os.execve(sys.executable, command, quiet | dict(os.environ))
