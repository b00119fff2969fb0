"""Torch's modes and process-wide flags, which must not decide what pcpipe computes."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch
from torch.backends import cuda, cudnn, mkldnn

from pcpipe.errors import PcpipeError


class Setting(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], object]

    @classmethod
    def attribute(cls, owner: object, name: str) -> "Setting":
        return cls(partial(getattr, owner, name), partial(setattr, owner, name))

    def assign(self, value: Any) -> None:
        if self.read() != value:
            self.write(value)


@contextmanager
def restored(settings: Iterable[Setting]) -> Iterator[None]:
    """On exit, restore each setting that has changed, in the order given."""
    before = [(setting, setting.read()) for setting in settings]
    try:
        yield
    finally:
        for setting, value in before:
            setting.assign(value)


def _older_flag(setting: Setting, default: Any) -> Setting:
    """Torch refuses to read its older TF32 flags once `fp32_precision` contradicts them."""

    def read() -> Any:
        try:
            return setting.read()
        except RuntimeError:
            return default

    return Setting(read, setting.write)


_MATMUL_PRECISION = _older_flag(
    Setting(torch.get_float32_matmul_precision, torch.set_float32_matmul_precision), "highest"
)
_CUDNN_TF32 = _older_flag(Setting.attribute(cudnn, "allow_tf32"), True)
_BENCHMARK = Setting.attribute(cudnn, "benchmark")
_DETERMINISM = Setting(torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode)
_BACKEND_PRECISIONS = [
    Setting.attribute(owner, "fp32_precision") for owner in (torch.backends, cudnn)
]
_OPERATION_PRECISIONS = [
    Setting.attribute(owner, "fp32_precision")
    for owner in (cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv, mkldnn.rnn)  # type: ignore[attr-defined]
]

ROUNDING = [
    _MATMUL_PRECISION,
    _CUDNN_TF32,
    *_BACKEND_PRECISIONS,
    *_OPERATION_PRECISIONS,
    _BENCHMARK,
    _DETERMINISM,
]
"""The flags that decide how float32 rounds. Writing one may overwrite those after it."""


class _StrictFlags:
    """All threads share the flags, so the first to enter sets them and the last restores them."""

    def __init__(self) -> None:
        self._lock, self._undo = threading.Lock(), ExitStack()
        self.holders = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self.holders:
                self._undo.enter_context(restored(ROUNDING))
                _MATMUL_PRECISION.assign("highest")
                _CUDNN_TF32.assign(False)
                for setting in filter(_is_reduced, _OPERATION_PRECISIONS):
                    setting.write("ieee")
                _BENCHMARK.assign(False)
                # At level 1, an operation that has no deterministic form warns instead of failing.
                _DETERMINISM.assign(max(_DETERMINISM.read(), 1))
            self.holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self.holders -= 1
            if not self.holders:
                self._undo.close()


_STRICT = _StrictFlags()


def _is_reduced(precision: Setting) -> bool:
    return precision.read() in ("tf32", "bf16")


def strict_float32(device: torch.device) -> AbstractContextManager[None]:
    """Turn off TF32, cuDNN's choice of kernels by timing, and sums in no fixed order.

    A CPU needs none of this, unless the caller has lowered the precision of its products.
    """
    # The flags are read first: if they look strict because another thread holds them, this one
    # must hold them too.
    is_reduced = any(map(_is_reduced, _OPERATION_PRECISIONS[-3:]))
    return _STRICT if device.type == "cuda" or is_reduced or _STRICT.holders else nullcontext()


def cpu_by_default() -> AbstractContextManager[object]:
    """Undo the caller's default device. A device context slows each call, so it is rarely used."""
    return nullcontext() if torch.empty(0).is_cpu else torch.device("cpu")


@contextmanager
def standard_modes(device: torch.device) -> Iterator[None]:
    """Run a network on `device` in true float32, whatever modes the caller is in."""
    with cpu_by_default(), torch.autocast(device.type, enabled=False), strict_float32(device):
        yield


T = TypeVar("T")


def within_memory(
    run: Callable[[slice], T], clouds: int, points: int, device: torch.device, size: int = 0
) -> list[T]:
    """Call `run` on slices of a batch of `clouds`, `size` at a time or else all at once.

    A slice that runs out of memory is halved, and those after it keep the smaller size. The last
    slice may reach past the end. `points` is the clouds' size, for the error if one does not fit.
    """
    results: list[T] = []
    done, size = 0, size or clouds
    while done < clouds:
        try:
            results.append(run(slice(done, done + size)))
            done += size
            continue
        except torch.OutOfMemoryError:
            size //= 2  # Leaving this block frees the tensors that the traceback holds.
        if not size:
            raise PcpipeError(
                f"a cloud of {points:,} points does not fit in the memory of {device}; "
                "free some, or use --device cpu"
            )
        warnings.warn(
            f"{device} ran out of memory, so clouds go {size} at a time; "
            "near ties may fall differently",
            stacklevel=2,
        )
    return results
