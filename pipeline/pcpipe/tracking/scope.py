"""MLflow's process-wide settings, changed only while pcpipe is calling it.

The application that pcpipe runs in may use MLflow too.
"""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
# By default one request blocks for minutes. With these it fails soon, and pcpipe repeats it.
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}

_lock = threading.Lock()
_undo = ExitStack()
_callers = 0


@contextmanager
def quiet_mlflow(impatient: bool = False) -> Iterator[None]:
    """Calls may nest, and overlap on threads. The last to leave puts the settings back."""
    global _callers
    import mlflow  # Its import sets the level of its logger.

    with _lock:
        if not _callers:
            logger = logging.getLogger(mlflow.__name__)
            _undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        for variable, value in (_DEFAULTS | _IMPATIENT if impatient else _DEFAULTS).items():
            if variable not in os.environ:
                os.environ[variable] = value
                _undo.callback(os.environ.pop, variable, None)
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _undo.close()
