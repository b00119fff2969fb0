"""Keeping a model's modules apart from all others, as every project has a `model` or a `utils`."""

import ast
import importlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from pcpipe.models.user.isolation import is_users

Modules = dict[str, ModuleType]

_NEVER_HIDDEN = {*sys.stdlib_module_names, "numpy", "pcpipe", "torch"}
_IMPORTERS = ("import_module", "__import__")


class StoredImports:
    """The modules under `root`. While active, they win over any others of their names."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names = {Path(file.relative_to(root).parts[0]).stem for file in root.rglob("*.py")}
        self.modules: Modules = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """This comes before `sys.path`, to which the code may add the folder it was copied from."""
        return PathFinder.find_spec(name, [str(self._root)]) if name in self._names else None

    @contextmanager
    def active(self) -> Iterator[None]:
        with _set_aside(lambda: _modules_in(self._names), [self._root]):
            sys.modules.update(self.modules)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                self.modules = _modules_in(self._names)


@contextmanager
def afresh(root: Path, entry: str = "") -> Iterator[None]:
    """Import as a new script in `root` would, so that `source_files` lists all its imports.

    Modules in `root` shadow libraries of their names. Only `entry` may shadow one of Python's.
    """
    hiding = (_neighbours(root) - _NEVER_HIDDEN) | (_neighbours(root) & {entry})
    with _set_aside(lambda: _users_modules() | _modules_in(hiding), [root, Path.cwd()]):
        importlib.invalidate_caches()
        yield


def skip_initialisers(root: Path, module: str) -> dict[str, Path]:
    """Make the packages around `module` without running their `__init__.py`. Use under `afresh`.

    Gives the empty files to store in place of those.
    """
    parts, skipped = module.split("."), {}
    for names in (parts[:depth] for depth in range(1, len(parts))):
        spec = ModuleSpec(".".join(names), None, is_package=True)
        spec.submodule_search_locations = [str(root.joinpath(*names))]
        package = sys.modules[spec.name] = module_from_spec(spec)
        del package.__file__  # It is None, on which `inspect` fails for a name that it has seen.
        skipped["/".join([*names, "__init__.py"])] = Path(os.devnull)
    return skipped


def hidden_neighbours(root: Path) -> list[str]:
    """The modules in `root` that cannot be imported, as Python's own come first."""
    return sorted(_neighbours(root) & _NEVER_HIDDEN & sys.modules.keys())


def source_files() -> dict[str, Path]:
    """The files of the user's modules, each at the path that its import name gives."""
    files = {}
    for name, module in _users_modules().items():
        if (file := vars(module).get("__file__")) and not _is_generated(name):
            ending = "/__init__.py" if Path(file).name == "__init__.py" else ".py"
            files[name.replace(".", "/") + ending] = Path(file)
    return files


def imports_in_functions(file: Path, own: Iterable[str]) -> bool:
    """Whether a function in `file` may import one of its `own` project's files."""
    packages = {Path(Path(name).parts[0]).stem for name in own}

    def is_own_import(node: ast.AST) -> bool:
        if isinstance(node, ast.ImportFrom):
            return node.level > 0 or _package(node.module or "") in packages
        if isinstance(node, ast.Import):
            return any(_package(alias.name) in packages for alias in node.names)
        return isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_IMPORTERS)

    nodes = ast.walk(ast.parse(file.read_bytes()))
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
    return any(is_own_import(node) for function in functions for node in ast.walk(function))


@contextmanager
def _set_aside(find: Callable[[], Modules], roots: Sequence[Path]) -> Iterator[None]:
    """Unload the modules that `find` gives, and afterwards put them back in place of any new."""

    def remove() -> Modules:
        return {name: sys.modules.pop(name) for name in find()}

    aside, path = remove(), sys.path.copy()
    sys.path[:0] = map(str, roots)
    try:
        yield
    finally:
        remove()
        sys.modules.update(aside)
        sys.path[:] = path


def _neighbours(root: Path) -> set[str]:
    packages = (file.parent for file in root.glob("*/__init__.py"))
    return {path.stem for path in (*root.glob("*.py"), *packages) if is_users(str(path))}


def _modules_in(packages: Iterable[str]) -> Modules:
    wanted = set(packages) - {"__main__"}
    prefixes = tuple(f"{package}_" for package in wanted)
    return {
        name: each
        for name, each in sys.modules.copy().items()
        if _package(name) in wanted or (name.startswith(prefixes) and _is_generated(name))
    }


def _users_modules() -> Modules:
    """A package with compiled parts is a library, as it must be installed and loads only once."""
    found, compiled = {}, set()
    for name, module in sys.modules.copy().items():
        # `vars` avoids attribute access, on which a lazy module would import more.
        known = vars(module) if isinstance(module, ModuleType) else {}
        file, spec = known.get("__file__"), known.get("__spec__")
        places = known.get("__path__", ()) if spec and spec.origin is None else [file]
        # Torch and PyG write modules of their own into temporary folders.
        if name.startswith(("__main__", "__mp_main__", "_remote_module", "torch_geometric.")):
            continue
        if any(isinstance(place, str) and is_users(place) for place in places):
            found[name] = module
            if file and not file.endswith(".py"):
                compiled.add(_package(name))
    return {name: module for name, module in found.items() if _package(name) not in compiled}


def _is_generated(name: str) -> bool:
    """PyG writes a module for each layer's class, named after the module that defines the class."""
    if not name.endswith(("_propagate", "_edge_updater")):
        return False
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return Path(file).parent == Path(tempfile.gettempdir())


def _package(module: str) -> str:
    return module.partition(".")[0]
