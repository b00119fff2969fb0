"""Reading weights as training scripts save them, without running anything in the file."""

import argparse
import os
import zipfile
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from pcpipe.errors import UsageError
from pcpipe.models.user.isolation import one_line

State = Mapping[str, Tensor]

# Checkpoints keep scores and flags beside the weights. These types are allowed in the old file
# format, for which torch cannot list the classes that a file names.
_SCALAR = np.float64(0).__reduce__()[0]
_HARMLESS: list[Any] = [
    argparse.Namespace,
    _SCALAR,
    (_SCALAR, "numpy.core.multiarray.scalar"),
    np.dtype,
    *(type(np.dtype(name)) for name in ("f4", "f8", "i4", "i8")),
]
_SHOWN = 3


def load_weights(model: torch.nn.Module, file: Path) -> None:
    """From safetensors, a state dict, or a checkpoint that holds exactly one that fits."""
    wanted = model.state_dict().keys()
    found = {
        f"{place}/{prefix}".strip("/."): part
        for place, state in _state_dicts(_read(file))
        for prefix, part in _parts(state, list(wanted))
    }
    if not found:
        raise _not_plain(file)
    fitting = [place for place, state in found.items() if state.keys() == wanted]
    if len(fitting) > 1:
        raise UsageError(
            f"{file} holds several sets of weights ({', '.join(fitting)}); save the one to use "
            "in a file of its own"
        )
    nearest = max(found.values(), key=lambda state: len(state.keys() & wanted))
    state = found[fitting[0]] if fitting else nearest
    try:
        missing, unexpected = model.load_state_dict(state, strict=False)
    except RuntimeError as error:
        cause = one_line(error)
        raise UsageError(f"{file} does not fit the model; check --arg: {cause}") from error
    if missing or unexpected:
        lists = {"lacks": missing, "has the unknown": unexpected}
        causes = (f"{verb} {', '.join(keys[:_SHOWN])}" for verb, keys in lists.items() if keys)
        raise UsageError(f"{file} does not fit the model: it {', and '.join(causes)}")


def saved_weights(model: torch.nn.Module) -> bytes:
    """The tensors are copied first, since safetensors refuses those that share memory."""
    state = model.state_dict()
    return safetensors.torch.save({k: v.cpu().contiguous().clone() for k, v in state.items()})


def _read(file: Path) -> Any:
    try:
        if file.suffix == ".safetensors":
            return safetensors.torch.load_file(file)
        with torch.serialization.safe_globals(_stand_ins(file)):
            return torch.load(file, "cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, safetensors.SafetensorError) as error:
        cause = str(error).partition("\n")[0] or "it is empty"
        raise UsageError(f"cannot read the weights in {file}: {cause}") from error
    except Exception as error:  # Unpickling another kind of file can raise anything.
        raise _not_plain(file) from error


def _not_plain(file: Path) -> UsageError:
    return UsageError(
        f"{file} holds no plain weights, and loading anything else could run code; save them with "
        "torch.save(model.state_dict(), FILE)"
    )


class _Skipped:
    """Stands in for an object in a checkpoint, such as Lightning's settings or a path."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class _SkippedMapping:
    """Stands in for a custom mapping, since torch's safe loader fills only built-in ones."""

    def __new__(cls, *arguments: Any) -> Any:
        return OrderedDict()


def _stand_ins(file: Path) -> list[Any]:
    """A stand-in for each class and function that the file names, so that none is imported."""
    if not zipfile.is_zipfile(file):
        return _HARMLESS
    names = torch.serialization.get_unsafe_globals_in_checkpoint(file)
    return [(_SkippedMapping if n.lower().endswith("dict") else _Skipped, n) for n in names]


def _state_dicts(saved: Any, place: str = "") -> list[tuple[str, State]]:
    if not isinstance(saved, Mapping):
        return []
    if (saved or not place) and all(
        isinstance(k, str) and isinstance(v, Tensor) for k, v in saved.items()
    ):
        return [(place, saved)]
    return [each for key, value in saved.items() for each in _state_dicts(value, f"{place}/{key}")]


def _parts(state: State, wanted: list[str]) -> Iterator[tuple[str, State]]:
    """The whole `state`, and each part of it that has the first of the `wanted` keys.

    DataParallel, torch.compile and Lightning add prefixes to a checkpoint's keys, and Lightning
    its losses' weights too. A wrapper around the network adds a prefix to the model's keys.
    """
    yield "", state
    shared = os.path.commonprefix([key.split(".")[:-1] for key in wanted])  # noqa: RUF071
    for depth in range(len(shared) + 1 if wanted else 0):
        own = "".join(f"{name}." for name in shared[:depth])
        ending = wanted[0].removeprefix(own)
        prefixes = [key.removesuffix(ending) for key in state if f".{key}".endswith(f".{ending}")]
        for prefix in prefixes:
            inside = (key for key in state if key.startswith(prefix))
            yield prefix, {own + key.removeprefix(prefix): state[key] for key in inside}
        if prefixes:  # A shorter ending would only find the same part again.
            return
