"""What the benchmarks share."""

import argparse
import resource
import subprocess
import time
from collections.abc import Callable
from typing import Any

from tabulate import tabulate


def seconds_of(action: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> float:
    started = clock()
    action()
    return clock() - started


def cpu_seconds(action: Callable[[], Any], repeats: int = 5) -> float:
    """The least CPU time of several calls, after one that warms caches and compiles kernels."""
    action()
    return min(seconds_of(action) for _ in range(repeats))


def cpu_seconds_of(*commands: list[str], **options: Any) -> float:
    """The CPU time of whole commands. `options` are those of `subprocess.run`."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started = used()
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
    return used() - started


def print_table(rows: list[dict[str, Any]]) -> None:
    print(tabulate(rows, headers="keys", tablefmt="github", floatfmt=".3g"), end="\n\n", flush=True)


def race(
    *actions: Callable[[], Any], budget: float = 0.3, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """The least time of each action. They take turns, so that all meet the same conditions.

    Each runs twice, and up to ten times until it has used `budget` seconds.
    """
    times: list[list[float]] = [[] for _ in actions]
    for turn in range(10):
        for action, spent in zip(actions, times, strict=True):
            if turn < 2 or sum(spent[1:]) < budget:
                spent.append(seconds_of(action, clock))
    return [min(spent) for spent in times]


def arguments(description: str | None, inputs: str | None = None) -> argparse.Namespace:
    """A suite's command line: `--quick`, and any number of `inputs` if it names their form."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="fewer and smaller inputs")
    if inputs:
        parser.add_argument("inputs", nargs="*", metavar=inputs)
    return parser.parse_args()
