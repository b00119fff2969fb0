"""Putting GCD in the place of a user's FPS calls, without editing their code.

FPS gives rows, and a network then takes those rows' coordinates in a way of its own. So its FPS
still runs, GCD moves the points that it picked, and the tensor that next holds exactly the picked
points' coordinates is exchanged for the moved ones.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pcpipe.compat import STAND_INS
from pcpipe.ops.neighbours import gather

Move = Callable[[Tensor, Tensor], Tensor]
"""From points [B, n, 3] and the rows [B, M] that FPS picked, to each pick's shift [B, M, 3]."""
Place = tuple[dict[str, Any], str]
"""A namespace, and the name of an FPS function in it."""

_FPS_NAME = re.compile(r"(^|_)fps($|_)|f[au]r?thest_?(point|sampl)", re.IGNORECASE)
_LIBRARIES = (*STAND_INS, "pcpipe.compat", "torch_geometric.nn")


class _Level(NamedTuple):
    picked: Tensor
    shifts: Tensor


def fps_places(model: nn.Module, code: Iterable[ModuleType]) -> list[Place]:
    """Wherever the model could look up a function that is named like FPS."""
    libraries = [each for name, each in sys.modules.copy().items() if name.startswith(_LIBRARIES)]
    owners = (*code, *libraries, *model.modules())
    return [
        (vars(owner), name)
        for owner in owners
        for name, value in vars(owner).items()
        if callable(value) and not isinstance(value, type) and _is_fps(name, value)
    ]


def _is_fps(name: str, function: Any) -> bool:
    return bool(_FPS_NAME.search(name) or _FPS_NAME.search(str(getattr(function, "__name__", ""))))


class MovedCentres(TorchFunctionMode):
    """Serves one forward pass over a batch of `clouds`, all of one size."""

    def __init__(self, move: Move, clouds: int) -> None:
        super().__init__()
        self._move, self._clouds, self._is_busy = move, clouds, False
        self._levels: list[_Level] = []
        self.taken: set[int] = set()
        """The levels whose moved centres the network has taken up."""

    @contextmanager
    def at(self, places: list[Place]) -> Iterator[None]:
        """Enter this under `guarded`, since the namespaces are shared."""
        originals = [namespace[name] for namespace, name in places]
        try:
            for (namespace, name), fps in zip(places, originals, strict=True):
                namespace[name] = self._watched(fps)
            with self:
                yield
        finally:
            for (namespace, name), fps in zip(places, originals, strict=True):
                namespace[name] = fps

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        return result if self._is_busy else self._exchanged(result)

    def _watched(self, fps: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*arguments: Any, **options: Any) -> Any:
            known = len(self._levels)
            result = fps(*arguments, **options)
            if self._is_busy or len(self._levels) > known:  # It only wraps another FPS function.
                return result
            with self._busy():
                self._add_level([*arguments, *options.values()], result)
                return tuple(map(self._exchanged, result)) if type(result) is tuple else result

        return watched

    @contextmanager
    def _busy(self) -> Iterator[None]:
        """The tensors that are made meanwhile are our own, and must not be exchanged."""
        self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False

    def _add_level(self, arguments: list[Any], result: Any) -> None:
        """Whatever the signature, the points are the first floats, and the rows are integers."""
        results, clouds = result if isinstance(result, tuple) else (result,), self._clouds
        points = next((x for x in arguments if torch.is_tensor(x) and x.is_floating_point()), None)
        rows = next((x for x in results if torch.is_tensor(x) and not x.is_floating_point()), None)
        if points is None or rows is None:
            return
        if points.ndim == 2 and not (len(points) % clouds or rows.numel() % clouds):
            points = points.unflatten(0, (clouds, -1))
            firsts = torch.arange(clouds, device=rows.device) * points.shape[1]
            rows = rows.reshape(clouds, -1) - firsts[:, None]
        elif points.ndim == 3 and points.shape[2] != 3:
            points = points.mT
        if points.shape[::2] != (clouds, 3) or rows.shape[:-1] != (clouds,):
            return
        size, rows = points.shape[1], rows.long()
        # A level that keeps every point samples nothing.
        if 0 < rows.shape[1] < size and ((rows >= 0) & (rows < size)).all():
            self._levels.append(_Level(gather(points, rows), self._move(points, rows)))

    def _exchanged(self, value: Any) -> Any:
        if not (isinstance(value, Tensor) and value.is_floating_point()):
            return value
        for number, (picked, shifts) in enumerate(self._levels):
            if value.numel() != picked.numel():
                continue
            for seen, shift in ((picked, shifts), (picked.mT, shifts.mT)):
                if value.reshape(seen.shape).equal(seen):
                    self.taken.add(number)
                    return value + shift.reshape(value.shape).to(value.dtype)
        return value
