"""Joining Ray, and running as its tasks."""

import logging
import os
import socket
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import pcpipe
from pcpipe.errors import OutOfMemory, PcpipeError, UsageError, is_out_of_memory
from pcpipe.runtime.checks import Check, run_checks
from pcpipe.runtime.embedded import embedded_ray

T = TypeVar("T")
log = logging.getLogger(__name__)

JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # Set inside `ray job submit`.
TASKS_PER_CPU = 2  # One running, and one waiting where an autoscaler sees it.
MOST_LOSSES = 8  # Work that outlives no worker is probably what kills them.
LOOK_SECONDS = 2.0  # Between looks at the cluster's size.
CONNECT_SECONDS = 10
GPU_WAIT_SECONDS = 900
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}

# Under `uv run`, Ray would upload the working directory, corpus and all.
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
# The first error ends a job, and Ray would print those of all its other tasks.
os.environ.setdefault("RAY_IGNORE_UNHANDLED_ERRORS", "1")

_is_embedded = False


@contextmanager
def connect(address: str, cpus: int) -> Iterator[None]:
    """Start an embedded Ray for `local`, or join a cluster. A caller's own connection is kept."""
    global _is_embedded
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    _is_embedded = address == "local"
    connection = embedded_ray(cpus, **_QUIET) if _is_embedded else _joined(address)
    try:
        # However quiet, Ray prints a worker's death to standard output, which is for results.
        with redirect_stdout(sys.stderr), connection:
            yield
    finally:
        _is_embedded = False


@contextmanager
def _joined(address: str) -> Iterator[None]:
    _check_reachable(address)
    import ray

    # Workers run this very code, whatever they have installed. A submitted job brings its own.
    code = {} if JOB_VARIABLE in os.environ else {"py_modules": [str(Path(pcpipe.__file__).parent)]}
    try:
        ray.init(address, runtime_env=code, **_QUIET)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"cannot join Ray at {address}: {cause} Check --address.") from error
    try:
        yield
    finally:
        ray.shutdown()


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
    return function(shared, item)


def gpus_for(device: str) -> int:
    """How many GPUs a task that runs a network asks for. For `cuda`, this waits for the first."""
    if device.startswith("cuda") and not _has_gpus():
        if _is_embedded:
            raise UsageError("this machine has no GPU; use --device cpu")
        _summon_gpu()
    return int(device != "cpu" and _has_gpus())


def _has_gpus() -> bool:
    return any(node.get("GPU") for node in live_nodes())


def _summon_gpu() -> None:
    """Ray does not tell whether its autoscaler has a GPU group, so the only way is to ask."""
    import ray

    minutes = round(GPU_WAIT_SECONDS / 60)
    log.warning("This Ray has no GPU yet. Waiting up to %d minutes for it to add one.", minutes)
    demand = ray.remote(num_cpus=1, num_gpus=1)(lambda: None).remote()
    deadline = time.monotonic() + GPU_WAIT_SECONDS
    with own_errors([demand]):
        while not _has_gpus():
            if time.monotonic() > deadline:
                raise UsageError("no GPU joined this Ray; add a GPU group, or use --device cpu")
            time.sleep(0.5)


@contextmanager
def own_errors(running: list[Any]) -> Iterator[None]:
    """Raise a worker's error as it was raised there, and leave no task running."""
    import ray

    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, PcpipeError) or is_out_of_memory(error.cause):
            raise error.cause from None
        raise
    except ray.exceptions.OutOfMemoryError as error:
        raise OutOfMemory(
            "Ray ended a worker for want of memory; lower --workers, or allow more memory"
        ) from error
    except ray.exceptions.RayError as error:
        raise PcpipeError(f"Ray failed: {str(error).splitlines()[0]}") from error
    finally:
        for task in running:
            ray.cancel(task)
