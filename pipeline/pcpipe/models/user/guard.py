"""Running a user's code, which was written as if it had the process to itself."""

import random
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
import torch

from pcpipe.errors import PcpipeError, UsageError

_LIBRARIES = (
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    Path(__file__).parents[2],
)
_LONGEST_CAUSE = 300
# A model may keep state on itself during a call, and all that is swapped here is the process's.
_RUNNING = threading.RLock()
_NUMPY = np.random.mtrand._rand


@contextmanager
def guarded(attempt: str) -> Iterator[None]:
    """One at a time, printing to standard error, and failing with one line that says where."""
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
    with ExitStack() as batch:
        for generator in _torch_generators(device):
            batch.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
        batch.callback(_NUMPY.set_state, _NUMPY.get_state())
        batch.callback(random.setstate, random.getstate())
        _NUMPY.seed(seed)
        random.seed(seed)
        yield


def random_state(device: torch.device) -> bytes:
    """Differs after any draw from those generators."""
    of_torch = [generator.get_state().tolist() for generator in _torch_generators(device)]
    _, key, *rest = _NUMPY.get_state()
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
    path = Path(file)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return path.is_absolute() and not (is_installed or any(map(path.is_relative_to, _LIBRARIES)))


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:_LONGEST_CAUSE]
