"""Running a user's code, which was written as if it had the process to itself.

What it changes is restored afterwards. This guards against accidents, and is no sandbox.
"""

import logging
import multiprocessing
import os
import random
import re
import signal
import sys
import sysconfig
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from torch.backends import cuda, cudnn, mkldnn

from pcpipe.errors import PcpipeError, UsageError
from pcpipe.ops.modes import ROUNDING, Setting, cpu_by_default, restored

_VISIBLE_DEVICES = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
_LIBRARIES = (
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    Path(__file__).parents[2],
)
# PyG is often run from a checkout.
_LIBRARY_FOLDERS = {"site-packages", "dist-packages", "torch_geometric"}
_LONGEST_CAUSE = 300
# Calls take turns, as a model may keep state on itself, and the settings here are process-wide.
_RUNNING = threading.RLock()


@contextmanager
def guarded(attempt: str) -> Iterator[None]:
    """Run code under the lock, send its prints to standard error, and give its errors one line."""
    try:
        with _RUNNING, redirect_stdout(sys.stderr):
            yield
    except (PcpipeError, torch.OutOfMemoryError):
        raise
    except (Exception, SystemExit) as error:
        own = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        cause = f"{type(error).__name__}: {one_line(error)}{place}"
        if isinstance(error, SystemExit):
            cause = f'it exits{place}; put its script under `if __name__ == "__main__":`'
        raise UsageError(f"{attempt}: {cause}") from error


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Torch's, numpy's and Python's shared generators start from `seed`, and are then set back."""
    with ExitStack() as stack:
        for generator in _torch_generators(device):
            stack.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        stack.callback(random.setstate, random.getstate())
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        yield


def random_state(device: torch.device) -> bytes:
    """A snapshot of the generators that `seeded` sets, which differs after any draw."""
    of_torch = [generator.get_state().tolist() for generator in _torch_generators(device)]
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return repr((of_torch, list(key), rest, random.getstate())).encode()


def _torch_generators(device: torch.device | None) -> list[torch.Generator]:
    """The host's and that of `device`, or without one those of all GPUs, if CUDA has started."""
    if device is None:
        return [torch.default_generator, *torch.cuda.default_generators]
    if device.type != "cuda":
        return [torch.default_generator]
    return [torch.default_generator, torch.cuda.default_generators[device.index]]


@cache
def is_users(file: str) -> bool:
    """Whether a source file is the user's own, rather than Python's, a library's or pcpipe's."""
    path = Path(file)
    if not path.is_absolute() or _LIBRARY_FOLDERS & set(path.parts):
        return False
    is_installed = (path.relative_to(top).parts[0] in _installed_in(top) for top in path.parents)
    return not (any(map(path.is_relative_to, _LIBRARIES)) or any(is_installed))


@cache
def _installed_in(folder: Path) -> set[str]:
    """The packages that an installer put in a folder, as `pip install --target` does."""
    records = (file.read_text(errors="replace") for file in folder.glob("*.dist-info/RECORD"))
    return {re.split("[/,]", line)[0] for record in records for line in record.splitlines()}


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:_LONGEST_CAUSE]


def _set_environment(wanted: Mapping[str, str]) -> None:
    """The environment is not cleared first, as other threads may be reading it."""
    for name in os.environ.keys() - wanted:
        del os.environ[name]
    os.environ.update(wanted)


def _set_default_device(device: torch.device) -> None:
    torch.set_default_device(None if device.type == "cpu" else device)


def _current_gpu() -> int:
    """Asking torch would start CUDA, in a job that may never use it."""
    return torch.cuda.current_device() if torch.cuda.is_initialized() else 0


def _set_warning_filters(filters: list[object]) -> None:
    warnings.resetwarnings()
    warnings.filters[:] = filters  # type: ignore[index]


_GRAD_MODE = Setting(torch.is_grad_enabled, torch.set_grad_enabled)
_AROUND_CALLS = [
    *ROUNDING,
    Setting.attribute(cudnn, "enabled"),
    Setting.attribute(cudnn, "deterministic"),
    Setting.attribute(mkldnn, "enabled"),
    Setting(torch.get_num_threads, torch.set_num_threads),
    Setting(torch.get_default_dtype, torch.set_default_dtype),
    Setting(lambda: torch.Tensor().type(), torch.set_default_tensor_type),
    Setting(lambda: torch.empty(0).device, _set_default_device),
    Setting(torch.is_anomaly_enabled, torch.set_anomaly_enabled),
    Setting(_current_gpu, torch.cuda.set_device),
    Setting(os.getcwd, os.chdir),
    Setting(os.environ.copy, _set_environment),
]
_AROUND_SCRIPTS = [
    *_AROUND_CALLS,
    _GRAD_MODE,
    *(
        Setting(partial(torch.is_autocast_enabled, kind), partial(torch.set_autocast_enabled, kind))
        for kind in ("cpu", "cuda")
    ),
    Setting(cuda.flash_sdp_enabled, cuda.enable_flash_sdp),
    Setting(cuda.mem_efficient_sdp_enabled, cuda.enable_mem_efficient_sdp),
    Setting(cuda.math_sdp_enabled, cuda.enable_math_sdp),
    Setting(np.geterr, lambda handling: np.seterr(**handling)),
    Setting(np.get_printoptions, lambda options: np.set_printoptions(**options)),
    Setting(lambda: list(warnings.filters), _set_warning_filters),
    Setting(lambda: logging.root.level, logging.root.setLevel),
    Setting(lambda: logging.root.manager.disable, logging.disable),
    Setting(lambda: list(logging.root.handlers), partial(setattr, logging.root, "handlers")),
    Setting(
        partial(multiprocessing.get_start_method, allow_none=True),
        partial(multiprocessing.set_start_method, force=True),
    ),
    *(
        Setting(partial(signal.getsignal, number), partial(signal.signal, number))
        for number in (signal.SIGINT, signal.SIGTERM)
    ),
    *(Setting.attribute(sys, name) for name in ("argv", "stderr", "excepthook")),
]


@contextmanager
def as_a_script() -> Iterator[dict[str, str]]:
    """Run code with no flags to parse, and set back what it changes.

    The dict that this gives is filled, at the end, with the variables that the code exported.
    """
    # CUDA reads CUDA_VISIBLE_DEVICES only once, so it must do so before a script can change it.
    torch.cuda.is_available()
    before, exported = os.environ.copy(), dict[str, str]()
    with cpu_by_default(), restored(_AROUND_SCRIPTS):
        sys.argv = sys.argv[:1]
        # Published code is seldom edited, so these would only repeat at every load.
        for category in (FutureWarning, DeprecationWarning):
            warnings.simplefilter("ignore", category)
        yield exported
        changed = os.environ.items() - before.items()
        exported.update(each for each in changed if each[0] not in _VISIBLE_DEVICES)


@contextmanager
def as_a_call(exported: Mapping[str, str]) -> Iterator[None]:
    """Call a model with the variables that its script `exported`, and set back what it changes."""
    # Gradients that were off may be left on: the guided sampler turns them on inside a call.
    with restored([*_AROUND_CALLS, _GRAD_MODE] if torch.is_grad_enabled() else _AROUND_CALLS):
        os.environ.update(exported)
        yield
