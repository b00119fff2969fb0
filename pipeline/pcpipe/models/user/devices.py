"""Running code that names `cuda` on another device."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from pcpipe.ops.modes import Setting, restored

_TYPES = ("Bool", "Byte", "Double", "Float", "Half", "Int", "Long")
# What scripts call in `torch.cuda` only for its effect on a GPU.
_IDLE = ("empty_cache", "set_device", "synchronize")


class AnyDevice(TorchFunctionMode):
    """While it is entered, whatever asks for CUDA gets `device`. Enter it under `guarded`.

    On a GPU it changes nothing, and only notes the requests.
    """

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.device, self._redirects = device, device.type != "cuda"
        self.was_asked = False

    def __enter__(self) -> Self:
        self._undo = ExitStack()
        if self._redirects:
            # These are not torch functions, so no mode sees them.
            stand_ins = {f"{kind}Tensor": self._constructor(kind) for kind in _TYPES}
            stand_ins |= {name: self._idle(getattr(torch.cuda, name)) for name in _IDLE}
            self._undo.enter_context(restored(Setting.attribute(torch.cuda, n) for n in stand_ins))
            vars(torch.cuda).update(stand_ins)
        super().__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        self._undo.close()

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is Tensor.cuda:
            self._note()
            if self._redirects:
                return args[0].to(self.device)
        elif function is Tensor.type and len(args) == 2 and isinstance(args[1], _Constructor):
            self._note()
            return args[0].to(self.device, args[1].dtype)
        elif function in (Tensor.to, torch._C._nn._parse_to):  # `Module.to` calls the second.
            args = tuple(map(self._placed, args))
        if "device" in kwargs:
            kwargs = kwargs | {"device": self._placed(kwargs["device"])}
        return function(*args, **kwargs)

    def _placed(self, value: Any) -> Any:
        if not (isinstance(value, str | torch.device) and str(value).startswith("cuda")):
            return value
        self._note()
        return self.device if self._redirects else value

    def _constructor(self, kind: str) -> Any:
        return _Constructor(self, getattr(torch, f"{kind}Tensor"))

    def _idle(self, original: Callable[..., None]) -> Callable[..., None]:
        """A library that is imported meanwhile may keep this, so it later acts as the original."""

        def idle(*arguments: Any, **options: Any) -> None:
            self._note()
            if getattr(torch.cuda, original.__name__) is original:
                original(*arguments, **options)

        return idle

    def _note(self) -> None:
        self.was_asked = True


class _Constructor:
    """Stands in for `torch.cuda.FloatTensor` and its kin. A model may keep it for later calls."""

    def __init__(self, mode: AnyDevice, on_cpu: Any) -> None:
        self._mode, self._on_cpu, self.dtype = mode, on_cpu, on_cpu.dtype

    def __call__(self, *arguments: Any) -> Tensor:
        self._mode.was_asked = True
        return self._on_cpu(*arguments).to(self._mode.device)
