"""A model's own source files, kept with it so that it loads on any machine and after any edit."""

import io
import tempfile
import traceback
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch import nn

from pcpipe import compat
from pcpipe.compat.vendored import supplying_operations
from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError
from pcpipe.models.user.devices import AnyDevice
from pcpipe.models.user.factory import find_factory
from pcpipe.models.user.imports import (
    StoredImports,
    afresh,
    hidden_neighbours,
    imports_in_functions,
    skip_initialisers,
    source_files,
)
from pcpipe.models.user.isolation import as_a_script, guarded, seeded

_MLFLOW_CODE = "code"
_CPU = torch.device("cpu")


class Built(NamedTuple):
    model: nn.Module
    imports: StoredImports | None = None
    """What must be active in each call, if the model imports its own files as it runs."""
    exported: Mapping[str, str] = {}
    """The environment variables that its code set, and may read again in a call."""
    modules: tuple[ModuleType, ...] = ()
    """Its own modules, which are not left in `sys.modules`."""


Exercise = Callable[[Built], None]
"""Calls a model once, as some import more files when they run."""


def collect(
    reference: str,
    config: UserConfig,
    include: Iterable[Path],
    device: torch.device,
    exercise: Exercise,
) -> tuple[UserConfig, bytes]:
    """Run `file.py:name` or `module:name`, and archive the files that it imported."""
    place, _, name = reference.rpartition(":")
    if place == "__main__":
        raise UsageError("a script cannot be stored as __main__; name its file, as in train.py:Net")
    root, module = _locate(Path(place)) if place.endswith(".py") else (Path.cwd(), place)
    is_bare = False
    while True:
        config = replace(config, factory=f"{module}:{name}")
        try:
            with guarded(f"cannot build {reference}"), afresh(root, module.partition(".")[0]):
                skipped = skip_initialisers(root, module) if is_bare else {}
                files, is_late = _imported_files(partial(_make, config, root, 0, device), exercise)
            break
        except UsageError as error:
            if _fails_in_initialiser(error, root, module) and not is_bare:
                # A package often imports all its models, and with them much that this one lacks.
                is_bare = True
            elif "relative import" in str(error) and root.name.isidentifier():
                # The checkout is itself a package, without saying so.
                root, module = root.parent, f"{root.name}.{module}"
            elif hidden := hidden_neighbours(root):
                advice = (
                    f"Python's own {hidden[0]} hides the one in {root}; if you need it, rename it"
                )
                raise UsageError(f"{error}. {advice}") from error
            else:
                raise
    included = _included(include, root)
    is_late |= any(name.endswith(".py") for name in included.keys() - files)
    return replace(config, imports_late=is_late), _archive(skipped | files | included)


def _fails_in_initialiser(error: UsageError, root: Path, module: str) -> bool:
    """Whether an import failed under the `__init__.py` of a package around `module`."""
    packages = root.joinpath(*module.split(".")).parents
    initialisers = {str(folder / "__init__.py") for folder in packages}
    cause = error.__cause__
    frames = traceback.extract_tb(cause.__traceback__) if isinstance(cause, ImportError) else []
    return any(frame.filename in initialisers for frame in frames)


def collect_folder(
    folder: Path, config: UserConfig, exercise: Exercise
) -> tuple[UserConfig, bytes]:
    """Archive an MLflow model, with the files that its pickle names but that were not logged."""
    folder = folder.resolve()
    try:
        with guarded("cannot load the MLflow model"), afresh(folder / _MLFLOW_CODE):
            files, is_late = _imported_files(partial(_make, config, folder, 0), exercise)
    except UsageError as error:
        if isinstance(error.__cause__, ImportError):
            advice = "Run add-task in the folder of its source, or log it with code_paths"
            raise UsageError(f"{error}. {advice}") from error
        raise
    code = {f"{_MLFLOW_CODE}/{name}": file for name, file in files.items()}
    return replace(config, imports_late=is_late), _archive(code | _included([folder], folder))


def build(config: UserConfig, code: bytes, device: torch.device = _CPU, seed: int = 0) -> Built:
    """Run the collected code. `seed` decides what it draws but does not save with its weights.

    `device` is where the model will run, which an exported graph must be told as it is loaded.
    """
    with guarded(f"cannot build {config.factory or 'the MLflow model'}"):
        folder = Path(_unpacked(code).name)
        imports = StoredImports(folder if config.factory else folder / _MLFLOW_CODE)
        with imports.active():
            built = _make(config, folder, seed, device)
    modules = tuple(imports.modules.values())
    return built._replace(imports=imports if config.imports_late else None, modules=modules)


def _make(config: UserConfig, folder: Path, seed: int, device: torch.device = _CPU) -> Built:
    compat.install()
    with as_a_script() as exported, seeded(seed), supplying_operations(), AnyDevice(device):
        make = find_factory(config) if config.factory else partial(_from_mlflow, folder, device)
        with seeded(seed):  # Seed again, or one set on import would hide random weights.
            model = make()
    if not isinstance(model, nn.Module):
        raise UsageError(f"{config.factory} gave a {type(model).__name__}, not a torch.nn.Module")
    return Built(model, exported=exported)


def _imported_files(make: Callable[[], Built], exercise: Exercise) -> tuple[dict[str, Path], bool]:
    """The source files that the model imported, and whether it may import some as it runs."""
    exercise(make())
    files = source_files()
    return files, any(imports_in_functions(file, files) for file in files.values())


def _locate(file: Path) -> tuple[Path, str]:
    """The folder to import a file from, and its name there, which relative imports need."""
    if not file.is_file():
        raise UsageError(f"{file} does not exist; check --model")
    file = file.resolve()
    if "." in file.stem:
        raise UsageError(f"Python cannot import {file.name}; take the dots out of its name")
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    return root, ".".join(file.relative_to(root).with_suffix("").parts)


def _from_mlflow(folder: Path, device: torch.device) -> Any:
    """Load either form of MLflow's PyTorch flavour directly, so that workers need no MLflow."""
    if (exported := folder / "data" / "model.pt2").exists():
        from torch.export.passes import move_to_device_pass

        # The graph names the device that it was exported on, which `Module.to` does not change.
        return move_to_device_pass(torch.export.load(exported), device).module()
    return torch.load(folder / "data" / "model.pth", "cpu", weights_only=False)


def _included(paths: Iterable[Path], root: Path) -> dict[str, Path]:
    files = {}
    for path in map(Path.resolve, paths):
        if not (path.exists() and path.is_relative_to(root)):
            raise UsageError(f"--include takes files and folders inside {root}, not {path}")
        for file in (path, *path.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                files[file.relative_to(root).as_posix()] = file
    return files


def _archive(files: Mapping[str, Path]) -> bytes:
    """The archive holds no dates, so that the same files give the same hash."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name].read_bytes())
    return buffer.getvalue()


@cache
def _unpacked(code: bytes) -> tempfile.TemporaryDirectory[str]:
    """The folder lasts as long as the process."""
    folder = tempfile.TemporaryDirectory(prefix="pcpipe-model-")
    with guarded("the model's code is damaged"), zipfile.ZipFile(io.BytesIO(code)) as archive:
        archive.extractall(folder.name)
    return folder
