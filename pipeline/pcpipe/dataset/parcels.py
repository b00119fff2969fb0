"""Getting a batch out of a `DataLoader`'s worker quickly.

Torch passes each tensor in shared memory of its own, whose handle takes a new connection between
the two processes. A small tensor is much cheaper to send down the pipe that is already open.
"""

import sys
from contextlib import suppress
from typing import Any

MOST_PIPED_BYTES = 1 << 19


def for_sending(fields: dict[str, Any]) -> dict[str, Any]:
    """An item or a batch: as it is or, in a worker, as a dict that travels well."""
    loading = sys.modules.get("torch.utils.data")
    return _Parcel(fields) if loading and loading.get_worker_info() else fields


class _Parcel(dict[str, Any]):
    """It arrives as a plain dict. Torch's collation gives a batch the type of its items."""

    def __copy__(self) -> "_Parcel":
        return _Parcel(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ({name: _packed(value) for name, value in self.items()},)


class _Piped:
    """A tensor's values, which arrive as a tensor again."""

    def __init__(self, tensor: Any) -> None:
        self._values = tensor.numpy()

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.modules["torch"].from_numpy, (self._values,)


def _packed(value: Any) -> Any:
    if type(value) is dict:
        return _Parcel(value)
    if type(value) is sys.modules["torch"].Tensor:
        with suppress(TypeError, RuntimeError):  # Numpy cannot hold every kind of tensor.
            if value.nbytes <= MOST_PIPED_BYTES:
                return _Piped(value)
    return value
