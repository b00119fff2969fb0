"""A connected Ray's nodes, and running functions on them as tasks."""

import socket
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from pcpipe.errors import OutOfMemory, PcpipeError, UsageError, memory_for

T = TypeVar("T")
Check = Callable[[], None]
"""A hashable function that raises a `PcpipeError` if its node cannot reach what a job needs."""

TASKS_PER_CPU = 2  # One runs, and one waits where an autoscaler sees it.
MOST_LOSSES = 8  # Work that has lost more workers than this is probably what kills them.
POLL_SECONDS = 2.0  # The cluster's size is read again this often.
CHECK_SECONDS = 120


class Node(NamedTuple):
    cpus: int
    gpus: int = 0
    memory: int = 0
    id: str = ""


def live_nodes(with_gpus: bool = False) -> list[Node]:
    """The nodes that can be given work. Every worker needs a CPU, even one that uses a GPU."""
    import ray

    nodes = []
    for node in ray.nodes():
        cpus, gpus, memory = (int(node["Resources"].get(k, 0)) for k in ("CPU", "GPU", "memory"))
        if node["Alive"] and cpus and (gpus or not with_gpus):
            nodes.append(Node(cpus, gpus, memory, node["NodeID"]))
    return nodes


def memory_to_reserve(nodes: Sequence[Node], memory: int) -> int:
    """Cap a worker's need at what the largest node has, as Ray would never place a greater one."""
    return min(memory, max((node.memory for node in nodes), default=0))


def on_each_node(nodes: Sequence[Node], function: Callable[..., Any], *arguments: Any) -> list[Any]:
    """Start `function` on each node, however busy it is, and return references to the results."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    task = ray.remote(num_cpus=0, max_retries=0)(function)
    places = (NodeAffinitySchedulingStrategy(node.id, soft=False) for node in nodes)
    return [task.options(scheduling_strategy=place).remote(*arguments) for place in places]


def finished(tasks: list[Any]) -> list[Any]:
    """Wait briefly for one task, then return all that are done, as each wait scans the list."""
    import ray

    ray.wait(tasks, timeout=POLL_SECONDS)
    return ray.wait(tasks, num_returns=len(tasks), timeout=0)[0]


def map_as_tasks(
    function: Callable[[Any, Any], T],
    shared: Any,
    items: Iterable[Any],
    checks: Sequence[Check],
    most: int | None,
    gpus: float,
    memory: int,
) -> Generator[T, None, None]:
    """Yield results as they come, with as many tasks in flight as suits the cluster's size."""
    import ray

    memory = memory_to_reserve(live_nodes(bool(gpus)), memory)
    options: dict[str, Any] = {"num_cpus": 1, "num_gpus": gpus, "memory": memory}
    task: Any = ray.remote(max_retries=MOST_LOSSES, **options)(_run_checked)
    setup = ray.put((function, shared, checks))
    running: list[Any] = []
    items = iter(items)
    with worker_errors(running):
        while True:
            window = most or TASKS_PER_CPU * max(1, int(ray.cluster_resources().get("CPU", 0)))
            room = max(window - len(running), 0)
            running += (task.remote(setup, item) for item in islice(items, room))
            if not running:
                return
            for done in finished(running):
                running.remove(done)
                yield ray.get(done)


def _run_checked(setup: tuple[Callable[[Any, Any], T], Any, Sequence[Check]], item: Any) -> T:
    function, shared, checks = setup
    run_checks(checks)
    with memory_for("a worker"):
        return function(shared, item)


@contextmanager
def worker_errors(running: list[Any]) -> Iterator[None]:
    """Raise a worker's error as it was raised there, and leave no task running."""
    import ray

    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, PcpipeError):
            raise error.cause from None
        raise
    except (ray.exceptions.OutOfMemoryError, ray.exceptions.WorkerCrashedError) as error:
        raise OutOfMemory(
            "workers keep dying, probably for want of memory; lower --workers, or allow more"
        ) from error
    except ray.exceptions.RayError as error:
        raise PcpipeError(f"Ray failed: {str(error).splitlines()[0]}") from error
    finally:
        for task in running:
            ray.cancel(task)


def run_checks(checks: Iterable[Check]) -> None:
    """Each worker runs the checks before its first item, as nodes can join at any time."""
    for check in checks:
        _run_once(check)


@lru_cache(maxsize=64)
def _run_once(check: Check) -> None:
    try:
        check()
    except PcpipeError as error:
        raise UsageError(f"on the Ray node {socket.gethostname()}, {error}") from error


def check_nodes(check: Check) -> None:
    """Run `check` on every node that could be given work."""
    import ray

    answers = on_each_node(live_nodes(), run_checks, [check])
    answered, _ = ray.wait(answers, num_returns=len(answers), timeout=CHECK_SECONDS)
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
