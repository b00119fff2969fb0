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


def join(
    group: ProcessGroup, host: str, from_leader: Callable[[Any], Any], with_gpus: bool
) -> None:
    """Form torch's default process group. `from_leader(value)` gives all the first one's value."""
    is_private = ip_address(host).is_loopback
    if interface := _interface(host):
        # Gloo would listen wherever the machine's name leads. A cluster may know better than we.
        if is_private:
            os.environ.update(GLOO_SOCKET_IFNAME=interface, NCCL_SOCKET_IFNAME=interface)
        os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if with_gpus else "gloo",
        store=_file_store(group, from_leader)
        if is_private
        else _tcp_store(group, host, from_leader),
        rank=group.rank,
        world_size=group.size,
        timeout=TIMEOUT,
    )


def _file_store(group: ProcessGroup, from_leader: Callable[[Any], Any]) -> distributed.Store:
    """Workers on loopback share a machine, and need no port. Torch's would also query the DNS."""
    path = None
    if group.rank == 0:
        descriptor, path = tempfile.mkstemp(prefix="pcpipe-workers-")  # The last to leave deletes.
        os.close(descriptor)
    return distributed.FileStore(from_leader(path), group.size)


def _tcp_store(
    group: ProcessGroup, host: str, from_leader: Callable[[Any], Any]
) -> distributed.Store:
    if group.rank:
        leader, port = from_leader(None)
        return distributed.TCPStore(leader, port, group.size, timeout=TIMEOUT)
    # Left to itself, the store would listen on every interface.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, 0), family=family)
    _, port = from_leader((host, listener.getsockname()[1]))
    return distributed.TCPStore(
        host, port, group.size, True, TIMEOUT, master_listen_fd=listener.detach()
    )


def _interface(host: str) -> str | None:
    wanted = "127.0.0.1" if ip_address(host).is_loopback else host
    owners = {
        a.address: name for name, addresses in psutil.net_if_addrs().items() for a in addresses
    }
    return owners.get(wanted)
