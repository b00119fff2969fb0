"""Connecting to Ray: joining a cluster, or starting an embedded one that stays on loopback."""

import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import pcpipe
from pcpipe.errors import UsageError, terminable

JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # Ray sets this inside `ray job submit`.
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
    connection = _embedded(cpus, one_card) if _is_embedded else _joined(address)
    try:
        # Ray always reports a worker's death on standard output, which we keep for results.
        with terminable(), redirect_stdout(sys.stderr), _as_a_guest(connection):
            yield
    finally:
        _is_embedded = False


@contextmanager
def _as_a_guest(connection: AbstractContextManager[None]) -> Iterator[None]:
    """Hold the connection, and undo what Ray and its settings change in this process."""
    from ray._private import ray_constants

    logger = logging.getLogger("ray")
    with ExitStack() as stack:
        # The first error ends a job, and Ray would print those of all its other tasks.
        stack.enter_context(mock.patch.dict(os.environ, RAY_IGNORE_UNHANDLED_ERRORS="1"))
        if "RAY_ENABLE_UV_RUN_RUNTIME_ENV" not in os.environ:
            # Under `uv run`, Ray would upload the working directory, corpus and all.
            upload = mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False)
            stack.enter_context(upload)
        stack.callback(logger.setLevel, logger.level)
        with _sigterm_handler_kept():
            stack.enter_context(connection)
        try:
            yield
        finally:
            with _sigterm_handler_kept():
                stack.close()


@contextmanager
def _sigterm_handler_kept() -> Iterator[None]:
    """Restore the SIGTERM handler, which Ray replaces both on connecting and on leaving."""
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
    """Refuse a wrong address at once, where Ray would keep trying it for minutes."""
    if address == "auto":
        return
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        if not (url.hostname and url.port):
            raise ValueError("it is neither HOST:PORT, `auto` nor `local`")
        socket.create_connection((url.hostname, url.port), CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot join Ray at {address}: {error}; check --address") from error


@contextmanager
def _embedded(cpus: int, one_card: bool) -> Iterator[None]:
    options: dict[str, Any] = _QUIET | {"num_cpus": cpus, "include_dashboard": False}
    # With the first, Ray binds every port to 127.0.0.1 and does not look for an outward address.
    variables = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    if one_card:
        # Ray would renumber each worker's card as `cuda:0`, but the job names its card.
        variables["RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES"] = "1"
        options["num_gpus"] = 1
    with mock.patch.dict(os.environ, variables), tempfile.TemporaryDirectory() as home:
        import ray
        from ray._private import ray_constants
        from ray._private.node import Node

        # Even with statistics off, Ray's API server asks the clouds' metadata addresses where it
        # is, unless its home folder holds this file. That one process gets a home that does.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        token = os.environ.get("RAY_AUTH_TOKEN_PATH") or _default_token()
        start_api_server = Node.start_api_server

        def start_in_private_home(node: Node, **arguments: Any) -> None:
            found = {"RAY_AUTH_TOKEN_PATH": token} if os.path.exists(token) else {}
            with mock.patch.dict(os.environ, HOME=home, **found):
                start_api_server(node, **arguments)

        with (
            mock.patch.object(Node, "start_api_server", start_in_private_home),
            # Ray read the first variable when it was imported, which may have been earlier.
            mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        ):
            try:
                ray.init("local", **options)
                yield
            finally:
                ray.shutdown()


def _default_token() -> str:
    """The token's path. Ray would create a missing token too, but with a log line about it."""
    path = Path.home() / ".ray" / "auth_token"
    with suppress(OSError):  # It exists, or Ray will say why it cannot.
        path.parent.mkdir(0o700, exist_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_hex(32))
    return str(path)
