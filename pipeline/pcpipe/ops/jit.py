"""The decorators that compile numba kernels, and keep their cache in step with the source."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

# Kernels see only their module's globals, so only imports at the top level count. Parsing the files
# in full would add tens of milliseconds to every start.
_IMPORT = re.compile(r"^(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)
# Compiled code refers to an exception by its name, and so holds nothing of this module.
_NEVER_COMPILED = {"pcpipe.errors"}


@cache
def fingerprint(module: str) -> str:
    """Hash a loaded module and all that it imports from its own package, directly or not."""
    digests, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:12]


@cache
def _read(name: str) -> tuple[str, set[str]]:
    """A module's hash and imports. Each is read once, as a later edit is not what was loaded."""
    module = sys.modules.get(name)
    file = getattr(module, "__file__", None)
    if module is None or file is None or not Path(file).is_file():
        return "", set()
    source = Path(file).read_text("utf-8")
    imported = set()
    for origin, listed in _IMPORT.findall(source):
        names = re.findall(r"[\w.]+", listed)
        if origin:
            origin = resolve_name(origin, module.__package__)
            names = [origin, *(f"{origin}.{each}" for each in names)]
        imported.update(names)
    package = name.partition(".")[0]
    own = {each for each in imported if each.partition(".")[0] == package and each in sys.modules}
    return hashlib.sha256(source.encode()).hexdigest(), own - _NEVER_COMPILED


F = TypeVar("F", bound=Callable[..., Any])
log = logging.getLogger(__name__)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _CompileNotice(event.Listener):
    """Tells the user why a first run pauses. Numba reports every cache miss, ours or not."""

    def on_start(self, compiling: event.Event) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith("pcpipe."):
            _say_once()

    def on_end(self, compiling: event.Event) -> None:
        pass


@cache
def _say_once() -> None:
    log.info("Compiling kernels for their first use, which takes some seconds.")


event.register("numba:compile", _CompileNotice())


def kernel(function: F) -> F:
    """Compile `function` on first use, and keep the machine code for later processes.

    Kernels are serial and release the GIL. Callers parallelise with threads or Ray, and forked
    DataLoader workers stay safe. There is no fastmath, so ties break alike on every machine.
    """
    # Numba checks only the kernel's own file for edits, yet compiles in the helpers and constants
    # that it imports. It names cache files after the function, so the name covers those too.
    function.__qualname__ += f"_{fingerprint(function.__module__)}"
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package nor the user's cache folder is writable.
        return cast(F, numba.njit(nogil=True, **_OPTIONS)(function))


def is_compiled(function: Any) -> bool:
    """Whether a kernel has machine code for some signature, in this process or in the cache."""
    return bool(function.signatures) or _is_on_disk(function)


@cache
def _is_on_disk(function: Any) -> bool:
    folder = function.stats.cache_path
    return folder is not None and any(Path(folder).glob(f"*{function.py_func.__qualname__}*.nbi"))


def helper(function: F) -> F:
    """Let kernels call `function`. With no entry from Python to build, it compiles sooner."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: F) -> F:
    """Compile a helper of a hot loop into its callers. It must not allocate arrays."""
    return register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function)


def as_kernel_input(array: np.ndarray, dtype: type) -> np.ndarray:
    """A contiguous, read-only view or copy, so that one compiled signature serves every caller."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view
