"""What the benchmarks share."""

import time
from collections.abc import Callable
from typing import Any

from tabulate import tabulate


def cpu_seconds(action: Callable[[], Any], repeats: int = 5) -> float:
    """The least CPU time of several calls, after one that warms caches and compiles kernels."""
    action()
    times = []
    for _ in range(repeats):
        started = time.process_time()
        action()
        times.append(time.process_time() - started)
    return min(times)


def print_table(rows: list[dict[str, Any]]) -> None:
    print(tabulate(rows, headers="keys", tablefmt="github", floatfmt=".3g"), end="\n\n")
