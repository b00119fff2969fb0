"""Calling a user's constructor, which may want an `args` object or another module."""

import ast
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from torch import nn

from pcpipe.config.user import UserConfig
from pcpipe.errors import UsageError

_CALL = re.compile(r"[A-Za-z_][\w.]*\(.*\)", re.DOTALL)
_OPTIONS_NAMES = {"args", "cfg", "conf", "config", "hparams", "opt", "options", "opts", "params"}
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Record(dict[str, Any]):
    """A dict whose keys are attributes too, so that it can pass for either kind of object."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{name} was not given", name=name, obj=self)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return self


def split_arguments(given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The `arguments` and `expressions` of a `UserConfig`, from the values of `--arg`."""
    calls = {k: v for k, v in given.items() if isinstance(v, str) and _CALL.fullmatch(v)}
    return {"arguments": {k: v for k, v in given.items() if k not in calls}, "expressions": calls}


def find_factory(config: UserConfig) -> Callable[[], Any]:
    """Import the factory, and give the function that calls it with its arguments."""
    place, _, name = str(config.factory).partition(":")
    module = importlib.import_module(place)
    found: Any = reduce(getattr, name.split("."), module)

    def make() -> Any:
        if isinstance(found, nn.Module):
            return found
        made = {key: _evaluate(text, module) for key, text in config.expressions.items()}
        return _call(found, name, _nested({**config.arguments, **made}))

    return make


def _nested(values: Mapping[str, Any]) -> Record:
    """Turn each mapping into a `Record`, and a key such as `args.k` into one inside another."""
    nested = Record()
    for key, value in values.items():
        *outer, last = key.split(".")
        inner = reduce(lambda record, name: record.setdefault(name, Record()), outer, nested)
        inner[last] = _as_records(value)
    return nested


def _as_records(value: Any) -> Any:
    if type(value) is not dict:
        return value
    return Record({key: _as_records(each) for key, each in value.items()})


def _call(factory: Callable[..., Any], name: str, given: Record) -> Any:
    """The arguments that `factory` has no parameter for go into its `args`, if it takes one."""
    every = inspect.signature(factory).parameters.values()
    own = {each.name: each for each in every if each.kind not in _VARIADIC}
    missing = [key for key, each in own.items() if each.default is each.empty and key not in given]
    bundle = next((key for key in own if key in _OPTIONS_NAMES and key in missing), None)
    if bundle:
        missing.remove(bundle)
        options = Record({key: value for key, value in given.items() if key not in own})
        given = Record({key: given[key] for key in given if key in own} | {bundle: options})
    if missing:
        flags = " ".join(f"--arg {key}=VALUE" for key in missing)
        raise UsageError(f"{name} needs {flags}. A module is a call, as in 'KEY=Net(width=64)'")
    try:
        return factory(**given)
    except AttributeError as error:
        holder = next((key for key, value in dict.items(given) if value is error.obj), None)
        if not (holder and isinstance(error.obj, Record)):
            raise
        # Name all that the constructor reads, so that one more attempt is enough.
        read = [str(error.name), *re.findall(rf"\b{holder}\.(\w+)\b(?!\()", _source(factory))]
        prefix = "" if holder == bundle else f"{holder}."
        lacking = (key for key in dict.fromkeys(read) if key not in error.obj)
        flags = " ".join(f"--arg {prefix}{key}=VALUE" for key in lacking)
        raise UsageError(f"{name} reads more from its {holder}; pass {flags}") from error


def _source(factory: Any) -> str:
    try:
        return inspect.getsource(factory.__init__ if isinstance(factory, type) else factory)  # type: ignore[misc]
    except (OSError, TypeError):
        return ""


def _evaluate(text: str, module: ModuleType) -> Any:
    """Make a call whose arguments are literals, names or further calls."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Call):
            options = {str(each.arg): value(each.value) for each in node.keywords}
            return value(node.func)(*map(value, node.args), **options)
        if isinstance(node, ast.Name | ast.Attribute):
            return _look_up(ast.unparse(node), module)
        return ast.literal_eval(node)

    try:
        return value(ast.parse(text, mode="eval").body)
    except SyntaxError as error:
        raise UsageError(f"--arg has {text}, which is not a call in Python: {error.msg}") from error


def _look_up(name: str, module: ModuleType) -> Any:
    """Find a name in `module`, in a file beside it, or else among all that can be imported."""
    first, *rest = name.split(".")
    if hasattr(module, first):
        return reduce(getattr, rest, getattr(module, first))
    folder, package = Path(module.__file__ or "").parent, module.__name__.rpartition(".")[0]
    if rest:
        is_beside = package and (folder / f"{first}.py").exists()
        return pkgutil.resolve_name(f"{package}.{name}" if is_beside else name)
    definition = re.compile(rf"^(class|def) {name}\b".encode(), re.MULTILINE)
    files = sorted(
        file.stem for file in folder.glob("*.py") if definition.search(file.read_bytes())
    )
    files = [file for file in files if file.lower() == name.lower()] or files
    if len(files) == 1:
        return _look_up(f"{files[0]}.{name}", module)
    choices = " or ".join(f"{file}.{name}" for file in files) or f"MODULE.{name}"
    raise UsageError(f"--arg names {name}, but not the module that has it; write {choices}")
