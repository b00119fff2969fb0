"""Stand-ins for the compiled extensions that point-cloud research code imports.

Each module has the signatures and conventions of one extension, and calls pcpipe's kernels.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

# For each name that can be supplied, the module here that has its contents. None is a bare package.
STAND_INS = {
    "pointnet2_ops": None,
    "pointnet2_ops.pointnet2_utils": "pointnet2_utils",
    "pointops": "pointops",
    "pyg_lib": "pyg_lib",
    "pytorch3d": None,
    "pytorch3d.ops": "pytorch3d",
    "pytorch3d.ops.knn": "pytorch3d",
    "torch_cluster": "torch_cluster",
    "torch_scatter": "torch_scatter",
}


def install() -> None:
    """Make the extensions importable under their own names, unless they are really installed."""
    if _FINDER not in sys.meta_path:
        sys.meta_path.append(_FINDER)  # As the last finder, it is asked only for what is missing.
    if "torch_geometric" in sys.modules:  # It looks for its extension only as it is imported.
        with suppress(ImportError, OSError):  # A real one may have been built for another torch.
            import_module("pyg_lib")


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in STAND_INS:
            return None
        return ModuleSpec(name, self, origin="pcpipe.compat", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make the module."""

    def exec_module(self, module: ModuleType) -> None:
        if source := STAND_INS[module.__name__]:
            stand_in = import_module(f"pcpipe.compat.{source}")
            for name in stand_in.__all__:
                setattr(module, name, getattr(stand_in, name))
            module.__getattr__ = partial(absent, module.__name__)  # type: ignore[method-assign]
        for name in STAND_INS:
            if name.rpartition(".")[0] == module.__name__:
                import_module(name)


def absent(module: str, name: str) -> Callable[..., NoReturn]:
    """A function that fails only if it is called. Libraries import many that a model never uses."""
    if name.startswith("_"):
        raise AttributeError(name)

    def refuse(*arguments: Any, **options: Any) -> NoReturn:
        raise ImportError(f"pcpipe has no stand-in for {module}.{name}; install the extension")

    return refuse


_FINDER = _Finder()
