"""A Ray of our own, which listens on loopback and contacts nobody."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

PRIVATE = {
    # Ray then binds every port to 127.0.0.1, and does not look for an outward address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}


@contextmanager
def embedded_ray(cpus: int, one_card: bool, **options: Any) -> Iterator[None]:
    variables = dict(PRIVATE)
    if one_card:
        # Ray would show each worker one card as `cuda:0`. They now number the cards as we do.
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
            # Read from the environment on import, which has already happened.
            mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        ):
            try:
                ray.init("local", num_cpus=cpus, include_dashboard=False, **options)
                yield
            finally:
                ray.shutdown()


def _default_token() -> str:
    """Its path. Ray would make a missing one too, with a log line that no setting silences."""
    path = Path.home() / ".ray" / "auth_token"
    with suppress(OSError):  # It exists, or Ray will say why it cannot.
        path.parent.mkdir(0o700, exist_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(secrets.token_hex(32))
    return str(path)
