"""Resolving settings: defaults, then a preset, then a file, then flags."""

import difflib
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from importlib import resources
from pathlib import Path
from typing import Any, get_origin

import yaml
from pydantic import TypeAdapter, ValidationError

from pcpipe.config.base import C
from pcpipe.config.label_maps import load_label_map
from pcpipe.errors import UsageError

_PRESETS = resources.files("pcpipe.config") / "presets"


def resolve(
    kinds: Mapping[str, type[C]],
    kind: str,
    preset: str | None,
    file: str | os.PathLike[str] | None,
    overrides: Mapping[str, Any],
    defaults: Mapping[str, Any] | None = None,
) -> C:
    """The settings of a network or method. Its presets are `<kind>` or `<kind>-<variant>`."""
    if kind not in kinds:
        raise UsageError(f"there is no {kind!r}; {suggest(kind, kinds)}")
    presets = presets_of(kind, kinds)
    if (preset := preset or kind) not in presets:
        raise UsageError(f"{kind} has no preset {preset!r}; {suggest(preset, presets)}")
    values = {**(defaults or {}), **_preset(preset)}
    return validate(kinds[kind], values | (read_file(Path(file)) if file else {}) | dict(overrides))


def _preset(name: str) -> dict[str, Any]:
    """A preset may name another as its `base`, and give only the differences."""
    values = yaml.safe_load((_PRESETS / f"{name}.yaml").read_bytes())
    return (_preset(values.pop("base")) if "base" in values else {}) | values


def presets_of(kind: str, kinds: Iterable[str]) -> list[str]:
    stems = sorted(entry.name.removesuffix(".yaml") for entry in _PRESETS.iterdir())
    return [stem for stem in stems if kind_of_preset(stem, kinds) == kind]


def kind_of_preset(preset: str, kinds: Iterable[str]) -> str | None:
    """The longest name that fits, as `pointnet2-seg-narrow` is not a preset of `pointnet2`."""
    return max(
        (kind for kind in kinds if f"{preset}-".startswith(f"{kind}-")), key=len, default=None
    )


def validate(config: type[C], values: Mapping[str, Any]) -> C:
    """Build `config` from plain values. A list may be one number, or text with commas."""
    types = {setting.name: setting.type for setting in fields(config)}
    values = dict(values)
    for key, value in values.items():
        if key not in types:
            raise UsageError(f"there is no setting {key!r}; {suggest(str(key), types)}")
        if get_origin(types[key]) is tuple and isinstance(value, str | int):
            values[key] = str(value).split(",")
        if key == "label_map" and isinstance(value, str | os.PathLike | Mapping):
            values[key] = load_label_map(value)
    if values.get("overlap") and "tile" in types and not values.get("tile"):
        raise UsageError("--overlap is how far tiles reach into each other, so it needs --tile")
    try:
        return TypeAdapter(config).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:  # Raised by the class's own checks, which name the setting.
            raise UsageError(str(first["ctx"]["error"])) from None
        raise UsageError(f"{first['loc'][0]}={first['input']!r}: {first['msg'].lower()}") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """From `--set key=value` flags, whose values are YAML."""
    values = {}
    for assignment in assignments:
        key, has_value, text = assignment.partition("=")
        if not has_value:
            raise UsageError(f"--set takes key=value, not {assignment!r}")
        values[key.strip()] = _parse(text, f"--set {key}")
    return values


def suggest(wrong: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    close = difflib.get_close_matches(wrong, choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


def read_file(file: Path) -> dict[str, Any]:
    try:
        values = _parse(file.read_bytes(), str(file)) or {}
    except OSError as error:
        raise UsageError(f"cannot read the settings in {file}: {error.strerror}") from error
    if not isinstance(values, dict):
        raise UsageError(f"{file} must hold `key: value` lines")
    return values


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise UsageError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from error
