"""Running as Ray tasks."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import pcpipe
from pcpipe.errors import PcpipeError, UsageError
from pcpipe.runtime.embedded import embedded_ray

T = TypeVar("T")

JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # Set inside `ray job submit`.
TASKS_PER_CPU = 2  # One running and one waiting, so that no worker idles.
CONNECT_SECONDS = 10
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}

# Under `uv run`, Ray would upload the working directory, corpus and all.
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")


@contextmanager
def connect(address: str, cpus: int) -> Iterator[None]:
    """Start an embedded Ray for `local`, or join a cluster. A caller's own connection is kept."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
    elif address == "local":
        with embedded_ray(cpus, **_QUIET):
            yield
    else:
        with _joined(address):
            yield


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


def map_on_ray(
    function: Callable[[Any, Any], T],
    shared: Any,
    items: Iterable[Any],
    most: int | None,
    gpus: float,
) -> Iterator[T]:
    """Yield results as they come, with a bounded number of tasks in flight."""
    import ray

    task = ray.remote(num_cpus=1, num_gpus=gpus)(function)
    shared_reference = ray.put(shared)
    window = most or TASKS_PER_CPU * max(1, int(ray.cluster_resources().get("CPU", 0)))
    running: list[Any] = []

    def next_result() -> T:
        (done,), running[:] = ray.wait(running)
        return ray.get(done)

    with _own_errors(running):
        for item in items:
            running.append(task.remote(shared_reference, item))
            if len(running) >= window:
                yield next_result()
        while running:
            yield next_result()


def stream_on_ray(
    function: Callable[[Any], Iterator[T]], argument: Any, gpus: float
) -> Generator[T, None, None]:
    """Run a generator as one task, on as many CPUs as the largest node has."""
    import ray

    largest = max(int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
    # A retry would start again from the first epoch; `--resume` starts from the last.
    task: Any = ray.remote(num_cpus=max(1, largest), num_gpus=gpus, max_retries=0)(function)
    stream = task.remote(argument)
    with _own_errors([stream]):
        for reference in stream:
            yield ray.get(reference)


def gpus_for(device: str) -> int:
    """How many GPUs a task that runs a network asks for."""
    import ray

    has_gpus = ray.cluster_resources().get("GPU", 0) > 0
    if device.startswith("cuda") and not has_gpus:
        raise UsageError("this Ray has no GPU; use --device cpu")
    return int(has_gpus and device != "cpu")


@contextmanager
def _own_errors(running: list[Any]) -> Iterator[None]:
    """Raise a worker's error as it was raised there, and leave no task running."""
    import ray

    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, PcpipeError):
            raise error.cause from None
        raise
    except ray.exceptions.RayError as error:
        raise PcpipeError(f"Ray failed: {str(error).splitlines()[0]}") from error
    finally:
        for task in running:
            ray.cancel(task)
