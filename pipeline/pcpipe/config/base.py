"""What all groups of settings share."""

import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from pcpipe.errors import UsageError

MAX_RESOLUTION = 1 << 24


def within(default: Any, low: float, high: float = math.inf) -> Any:
    """A number, or a tuple of them, between inclusive bounds."""
    return field(default=default, metadata={"bounds": (low, high)})


@dataclass(frozen=True, kw_only=True)
class Config:
    """Refuses values out of bounds."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is None or "bounds" not in setting.metadata:
                continue
            low, high = setting.metadata["bounds"]
            numbers = value if isinstance(value, tuple) else (value,)
            if not numbers or not all(low <= n <= high and math.isfinite(n) for n in numbers):
                allowed = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                raise UsageError(f"{setting.name} must be {allowed}, not {value}")
            if setting.name == "res":
                object.__setattr__(self, "res", tuple(sorted(set(numbers))))


C = TypeVar("C", bound=Config)


class Registry(dict[str, type[C]]):
    """The settings class of each network or method, by the name that users and model cards give.

    The class that implements it is named rather than imported, so that settings can be resolved
    and cards read without loading torch.
    """

    def __init__(self) -> None:
        self._implementations: dict[str, str] = {}

    def register(self, name: str, implementation: str) -> Callable[[type], Any]:
        """Decorates a settings class. `implementation` has the form `package.module:Class`."""

        def add(settings: type) -> type:
            self[name], self._implementations[name] = settings, implementation
            return settings

        return add

    def build(self, name: str, config: C, *arguments: Any) -> Any:
        """Import the implementation of `name`, and call it with `config` and the `arguments`."""
        if not isinstance(config, self.get(name, ())):
            raise UsageError(f"there is no {name!r} with the settings of {type(config).__name__}")
        return pkgutil.resolve_name(self._implementations[name])(config, *arguments)
