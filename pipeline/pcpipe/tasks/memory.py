"""How much memory a network's tensors take, on any device and in one thread."""

import weakref
from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode


class TensorMemory(TorchFunctionMode):
    """Finds the most bytes held at once by the tensors that pass through torch's functions.

    Torch keeps no such statistics for a CPU, and a process's size depends on its other threads.
    What an operation or a backward pass holds only inside itself is not seen.
    """

    def __init__(self) -> None:
        super().__init__()
        self.peak = self._held = 0
        self._finalisers: dict[int, weakref.finalize] = {}

    def __torch_function__(
        self, function: Any, types: Any, arguments: Sequence[Any] = (), options: Any = None
    ) -> Any:
        result = function(*arguments, **(options or {}))
        for each in (*arguments, *(result if isinstance(result, tuple | list) else [result])):
            if isinstance(each, Tensor) and not (each.is_sparse or each.is_nested):
                self._hold(each.untyped_storage())
        self.peak = max(self.peak, self._held)
        return result

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        for finaliser in list(self._finalisers.values()):
            finaliser.detach()

    def _hold(self, storage: Any) -> None:
        if (key := id(storage)) not in self._finalisers:
            self._held += storage.nbytes()
            self._finalisers[key] = weakref.finalize(storage, self._free, key, storage.nbytes())

    def _free(self, key: int, size: int) -> None:
        self._held -= size
        del self._finalisers[key]
