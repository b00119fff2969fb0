"""A project's own copy of `pointnet2_utils.py`, whose CUDA extension has not been built.

Such copies name their extension in many ways, and often change the grouping classes. So the file
is run as it is, and only the operations that it took from the extension are replaced.
"""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

from pcpipe.compat import absent, pointnet2_utils

OPERATIONS = [name for name in pointnet2_utils.__all__ if name.islower()]


@contextmanager
def supplying_operations() -> Iterator[None]:
    """Mend each such file that is imported meanwhile."""
    finder = _Finder()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.rpartition(".")[2] != "pointnet2_utils":
            return None
        others = (each for each in sys.meta_path if not isinstance(each, _Finder))
        spec = next(filter(None, (each.find_spec(name, path) for each in others)), None)
        if not (spec and isinstance(source := spec.loader, SourceFileLoader)):
            return spec
        # Other files of this name are plain PyTorch, and have no such operation.
        if b"grouping_operation" in source.get_data(source.path):
            spec.loader = _Loader(name, source.path)
        return spec


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """Run the statements one by one, and go on past an import that fails."""
        names, is_built = vars(module), True
        for statement in ast.parse(self.get_data(self.path), self.path).body:
            try:
                exec(compile(ast.Module([statement], []), self.path, "exec"), names)
            except Exception:
                imported = [node for node in ast.walk(statement) if isinstance(node, ast.alias)]
                if not imported:
                    raise
                is_built = False
                for each in imported:
                    names.setdefault(each.asname or each.name.partition(".")[0], _Absent(each.name))
        if not is_built:
            names.update({n: getattr(pointnet2_utils, n) for n in OPERATIONS if n in names})


class _Absent(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return absent(self.__name__, name)
