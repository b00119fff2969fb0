"""The MLflow UI, on loopback."""

import os
import socket
import sys
from typing import NoReturn

from pcpipe.errors import UsageError
from pcpipe.tracking.tracker import Tracker

HOST = "127.0.0.1"


def address(tracker: Tracker, port: int) -> str:
    """The page of pcpipe's runs, once `serve` can be seen to work."""
    if tracker.uri.startswith("http"):
        raise UsageError(f"{tracker.uri} is a server with its own UI; open it in a browser")
    if tracker.is_empty:
        raise UsageError(f"there are no runs in {tracker.database}; check --tracking-uri")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}; choose another with --port") from error
    return f"http://{HOST}:{port}/#/experiments/{tracker.experiment}/runs"


def serve(tracker: Tracker, port: int) -> NoReturn:
    """Become the server, so that signals reach it."""
    quiet = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Several more processes, for LLM scorers.
        "MLFLOW_LOGGING_LEVEL": "ERROR",
    }
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", tracker.uri]
    command += ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    command += ["--uvicorn-opts", "--log-level warning"]
    os.execve(sys.executable, command, quiet | dict(os.environ))
