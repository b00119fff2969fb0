"""Joining Ray, and running as its tasks."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock
from urllib.parse import urlsplit

import pcpipe
from pcpipe.errors import OutOfMemory, PcpipeError, UsageError, memory_for, terminable
from pcpipe.runtime.checks import Check, run_checks
from pcpipe.runtime.embedded import embedded_ray

T = TypeVar("T")

JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # Set inside `ray job submit`.
TASKS_PER_CPU = 2  # One running, and one waiting where an autoscaler sees it.
MOST_LOSSES = 8  # Work that outlives no worker is probably what kills them.
LOOK_SECONDS = 2.0  # Between looks at the cluster's size.
CONNECT_SECONDS = 10
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}

_is_embedded = False


def is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def is_embedded() -> bool:
    return _is_embedded


@contextmanager
def connect(address: str, cpus: int, one_card: bool = False) -> Iterator[None]:
    """Start an embedded Ray for `local`, or join a cluster. A caller's own connection is kept.

    With `one_card`, an embedded Ray's workers all use the GPU that the job's device names.
    """
    global _is_embedded
    if is_connected():
        yield
        return
    _is_embedded = address == "local"
    connection = embedded_ray(cpus, one_card, **_QUIET) if _is_embedded else _joined(address)
    try:
        # However quiet, Ray prints a worker's death to standard output, which is for results.
        with terminable(), redirect_stdout(sys.stderr), _as_a_guest(connection):
            yield
    finally:
        _is_embedded = False


@contextmanager
def _as_a_guest(connection: AbstractContextManager[None]) -> Iterator[None]:
    """Hold the connection, and undo what Ray and its settings change in this process."""
    from ray._private import ray_constants

    logger = logging.getLogger("ray")
    with ExitStack() as batch:
        # The first error ends a job, and Ray would print those of all its other tasks.
        batch.enter_context(mock.patch.dict(os.environ, RAY_IGNORE_UNHANDLED_ERRORS="1"))
        if "RAY_ENABLE_UV_RUN_RUNTIME_ENV" not in os.environ:
            # Under `uv run`, Ray would upload the working directory, corpus and all.
            upload = mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)
            batch.enter_context(upload)
        batch.callback(logger.setLevel, logger.level)
        with _sigterm_handler_kept():
            batch.enter_context(connection)
        try:
            yield
        finally:
            with _sigterm_handler_kept():
                batch.close()


@contextmanager
def _sigterm_handler_kept() -> Iterator[None]:
    """Ray replaces the handler both on connecting and on leaving."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


@contextmanager
def _joined(address: str) -> Iterator[None]:
    _check_reachable(address)
    import ray
    from ray._private.services import find_node_ids

    # A driver attaches to a Ray node on its own machine, and Ray would wait a minute for one.
    if address != "auto" and not address.startswith("ray://") and not find_node_ids():
        raise _not_a_node(address)
    # Workers run this very code, whatever they have installed. A submitted job brings its own.
    code = {} if JOB_VARIABLE in os.environ else {"py_modules": [str(Path(pcpipe.__file__).parent)]}
    try:
        ray.init(address, runtime_env=code, **_QUIET)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).splitlines()[0]
        if "No node info found" in cause:  # This machine's nodes are another cluster's.
            raise _not_a_node(address) from error
        raise UsageError(f"cannot join Ray at {address}: {cause} Check --address.") from error
    try:
        yield
    finally:
        ray.shutdown()


def _not_a_node(address: str) -> UsageError:
    return UsageError(
        f"this machine is not a node of the Ray cluster at {address}; run the command on one, "
        "submit it with `ray job submit`, or first join with "
        f"`ray start --address {address} --num-cpus 0`"
    )


def _check_reachable(address: str) -> None:
    """Ray itself would try again for minutes."""
    if address == "auto":
        return
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        if not (url.hostname and url.port):
            raise ValueError("it is neither HOST:PORT, `auto` nor `local`")
        socket.create_connection((url.hostname, url.port), CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot join Ray at {address}: {error}; check --address") from error


def live_nodes() -> list[dict[str, float]]:
    """The resources of each."""
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def memory_to_reserve(nodes: list[dict[str, float]], memory: int, on_gpus: bool) -> int:
    """Cap a worker's need at what the largest node has, as Ray would never place a greater one."""
    usable = (node for node in nodes if node.get("CPU") and (node.get("GPU") or not on_gpus))
    return min(memory, int(max((node.get("memory", 0) for node in usable), default=0)))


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

    memory = memory_to_reserve(live_nodes(), memory, bool(gpus))
    options: dict[str, Any] = {"num_cpus": 1, "num_gpus": gpus, "memory": memory}
    task: Any = ray.remote(max_retries=MOST_LOSSES, **options)(_run_checked)
    setup = ray.put((function, shared, checks))
    running: list[Any] = []
    items = iter(items)
    with own_errors(running):
        while True:
            window = most or TASKS_PER_CPU * max(1, int(ray.cluster_resources().get("CPU", 0)))
            room = max(window - len(running), 0)
            running += (task.remote(setup, item) for item in islice(items, room))
            if not running:
                return
            ray.wait(running, timeout=LOOK_SECONDS)
            done, running[:] = ray.wait(running, num_returns=len(running), timeout=0)
            yield from map(ray.get, done)


def _run_checked(setup: tuple[Callable[[Any, Any], T], Any, Sequence[Check]], item: Any) -> T:
    function, shared, checks = setup
    run_checks(checks)
    with memory_for("a worker"):
        return function(shared, item)


@contextmanager
def own_errors(running: list[Any]) -> Iterator[None]:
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
