"""What all groups of settings share."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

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
