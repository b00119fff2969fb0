"""Runs and models in MLflow. Nothing else imports it, and this does so only on first use."""

import os

# MLflow reads these when it is imported. They stop its telemetry and its catalogue download.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

from pcpipe.tracking.metrics import metric_name
from pcpipe.tracking.registry import Model, check_name, find_model, newest_version, register
from pcpipe.tracking.run import Run
from pcpipe.tracking.tracker import Tracker

__all__ = [
    "Model",
    "Run",
    "Tracker",
    "check_name",
    "find_model",
    "metric_name",
    "newest_version",
    "register",
]
