"""One job at a time on an output."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import filelock
import psutil

from pcpipe.errors import DatasetError, StorageError
from pcpipe.fs import Location
from pcpipe.fs.remote import RemoteLocation

LOCK = ".pcpipe-lock"
RENEW_SECONDS = 15
LEASE_SECONDS = 120
MARGIN_SECONDS = 30  # This allows for a request that is under way, and for clocks that differ.


def locked(root: Location) -> AbstractContextManager[None]:
    """Hold `root` against other jobs, or refuse at once. A dead job's lock is taken over."""
    return _lease(root) if isinstance(root, RemoteLocation) else _file_lock(root)


def _in_use(root: Location, hint: str = "") -> DatasetError:
    return DatasetError(f"another job is writing {root}; wait for it or choose another --out{hint}")


@contextmanager
def _file_lock(root: Location) -> Iterator[None]:
    """The operating system releases this lock when its process ends, however that happens."""
    lock = filelock.FileLock((root / LOCK).url, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise _in_use(root) from None
    except OSError as error:
        raise StorageError(f"cannot write to {root}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _lease(root: RemoteLocation) -> Iterator[None]:
    """Object stores have no locks, so the holder renews a numbered lease.

    A successor must create the next number, exclusively, so only one of several can win. A holder
    that fails to renew in time changes nothing more, as it may have a successor.
    """
    folder = root / LOCK
    earlier = [int(entry.path) for entry in folder.walk() if entry.path.isdecimal()]
    latest = max(earlier, default=0)
    lease, renewed = folder / str(latest + 1), time.time()
    try:
        if latest and _is_live(json.loads((folder / str(latest)).read())):
            raise _in_use(root, f" (a dead job's lock expires after {LEASE_SECONDS} s)")
        _create(lease)
    except (FileExistsError, FileNotFoundError):
        raise _in_use(root) from None

    finished = threading.Event()

    def check() -> None:
        # The wall clock, unlike the monotonic one, also runs while the machine sleeps.
        if time.time() - renewed > LEASE_SECONDS - MARGIN_SECONDS:
            raise DatasetError(
                f"this job stood still until its lock on {root} ran out; run the same command again"
            )

    def renew() -> None:
        nonlocal renewed
        while not finished.wait(RENEW_SECONDS):
            with suppress(StorageError, DatasetError):
                started = time.time()
                lease.write(_holder())
                check()
                renewed = started

    renewer = threading.Thread(target=renew, daemon=True)
    with root.fenced(check):
        renewer.start()
        try:
            yield
        finally:
            finished.set()
            renewer.join()
            with suppress(StorageError, DatasetError):  # The lease then expires by itself.
                for number in (*earlier, latest + 1):
                    (folder / str(number)).remove()


def _create(lease: RemoteLocation) -> None:
    holder = _holder()
    try:
        lease.write(holder, exclusive=True)
    except FileExistsError:
        if lease.read() != holder:  # A request whose answer was lost is repeated, and finds itself.
            raise


def _machine() -> str:
    """Containers can share a host name, but not their process numbers."""
    namespace = os.readlink("/proc/self/ns/pid") if psutil.LINUX else ""
    return f"{socket.gethostname()} {namespace}"


def _holder() -> bytes:
    return json.dumps({"machine": _machine(), "pid": os.getpid(), "renewed": time.time()}).encode()


def _is_live(holder: dict) -> bool:
    if holder["machine"] == _machine() and _has_ended(holder["pid"]):
        return False
    return time.time() - holder["renewed"] < LEASE_SECONDS


def _has_ended(pid: int) -> bool:
    """A killed process keeps its number until its parent collects it, which may be never."""
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error:
        return not psutil.pid_exists(pid)
