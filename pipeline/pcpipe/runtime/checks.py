"""Finding out that a node cannot reach what a job needs, before it is given any of the job."""

import socket
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pcpipe.errors import PcpipeError, UsageError

Check = Callable[[], None]
"""Raises a `PcpipeError`, with the remedy, where something is out of reach. It is hashable."""

ANSWER_SECONDS = 120


def run_checks(checks: Iterable[Check]) -> None:
    """Every worker does so too, as nodes can join at any time."""
    for check in checks:
        _run_once(check)


@lru_cache(maxsize=64)
def _run_once(check: Check) -> None:
    try:
        check()
    except PcpipeError as error:
        raise UsageError(f"on the Ray node {socket.gethostname()}, {error}") from error


def on_each_node(resource: str, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    """Start `function` on every node that has `resource`, however busy it is."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    task = ray.remote(num_cpus=0, max_retries=0)(function)
    return [
        task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(*arguments)
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get(resource)
    ]


def check_nodes(checks: Sequence[Check]) -> None:
    """Run the checks on every node that could be given work."""
    import ray

    answers = on_each_node("CPU", run_checks, checks)
    answered, _ = ray.wait(answers, num_returns=len(answers), timeout=ANSWER_SECONDS)
    for answer in answered:
        with suppress(ray.exceptions.RayError):  # A node that was just lost gets no work.
            try:
                ray.get(answer)
            except ray.exceptions.RayTaskError as error:
                cause = error.cause
                if isinstance(cause, PcpipeError):
                    raise cause from None
                raise UsageError(
                    f"a Ray node cannot run pcpipe; install its dependencies there: {cause!r}"
                ) from error
