"""How training workers find each other, listening only at the address that Ray knows them by."""

import os
import socket
import tempfile
from collections.abc import Callable
from datetime import timedelta
from ipaddress import ip_address
from typing import Any

import psutil
from torch import distributed

from pcpipe.training.distributed import ProcessGroup

TIMEOUT = timedelta(minutes=30)  # Each worker first reads the corpus, at its own pace.


def join(group: ProcessGroup, host: str, broadcast: Callable[[Any], Any], with_gpus: bool) -> None:
    """Form torch's default process group. `broadcast(value)` returns rank 0's value to all."""
    is_private = ip_address(host).is_loopback
    if interface := _interface(host):
        # Gloo would listen at the hostname's address. On a cluster, an existing setting wins.
        if is_private:
            os.environ.update(GLOO_SOCKET_IFNAME=interface, NCCL_SOCKET_IFNAME=interface)
        os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    store = _file_store(group, broadcast) if is_private else _tcp_store(group, host, broadcast)
    backend = "cpu:gloo,cuda:nccl" if with_gpus else "gloo"
    distributed.init_process_group(
        backend, store=store, rank=group.rank, world_size=group.size, timeout=TIMEOUT
    )


def _file_store(group: ProcessGroup, broadcast: Callable[[Any], Any]) -> distributed.Store:
    """Workers on loopback share a machine, so they need no TCP store, which would query the DNS."""
    path = None
    if group.rank == 0:
        # Torch deletes the file when the last worker leaves.
        descriptor, path = tempfile.mkstemp(prefix="pcpipe-workers-")
        os.close(descriptor)
    return distributed.FileStore(broadcast(path), group.size)


def _tcp_store(
    group: ProcessGroup, host: str, broadcast: Callable[[Any], Any]
) -> distributed.Store:
    if group.rank:
        leader, port = broadcast(None)
        return distributed.TCPStore(leader, port, group.size, timeout=TIMEOUT)
    # Left to itself, the store would listen on every interface.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, 0), family=family)
    _, port = broadcast((host, listener.getsockname()[1]))
    return distributed.TCPStore(
        host, port, group.size, True, TIMEOUT, master_listen_fd=listener.detach()
    )


def _interface(host: str) -> str | None:
    wanted = "127.0.0.1" if ip_address(host).is_loopback else host
    for name, addresses in psutil.net_if_addrs().items():
        if any(found.address == wanted for found in addresses):
            return name
    return None
