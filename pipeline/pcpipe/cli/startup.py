"""A shorter start for the command's own process. Python callers' processes are left as they are."""

import atexit
import gc
import os
import sys
from contextlib import suppress

MANY_MODULES = 50

_is_own_process = False


def take_over_process() -> None:
    """Call this first, and only in a process that ends with the command."""
    global _is_own_process
    _is_own_process = True
    # Each copy of OpenBLAS would spin on every core for a tenth of a second after it loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    _spare_imports_from_collection()


def _spare_imports_from_collection() -> None:
    """Imports make a million lasting objects, and Python would keep scanning them."""
    modules = len(sys.modules)

    def freeze_after_imports(phase: str, _: object) -> None:
        nonlocal modules
        if phase == "start" and len(sys.modules) > modules + MANY_MODULES:
            modules = len(sys.modules)
            gc.freeze()

    gc.set_threshold(200_000)
    gc.callbacks.append(freeze_after_imports)
    atexit.register(gc.freeze)


def skip_pandas(records: bool = False) -> None:
    """Start Arrow, and MLflow if the command `records` a run, as they do where there is no pandas.

    Both would import it, yet only MLflow's models need it. So a command must not call this if it
    may register a model, or run a user's, whose code may use those.
    """
    if not _is_own_process or "pandas" in sys.modules:
        return
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        import pyarrow

        pyarrow.array([])  # It looks for pandas once, on first use.
        if records:
            from pcpipe.tracking.tracker import import_mlflow

            with suppress(ImportError):  # It is then imported as usual, when it is needed.
                import_mlflow()
    finally:
        sys.meta_path.remove(finder)


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is not needed", name=name)
