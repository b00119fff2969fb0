"""Every error that pcpipe raises on purpose. Each message names the cause and the remedy."""

import errno
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Torch reports a failed allocation as a `RuntimeError`, as Python does for a thread's stack.
_SIGNS_OF_NO_MEMORY = ("can't allocate memory", "out of memory", "can't start new thread")


class PcpipeError(Exception):
    """The root of pcpipe's errors. The command line prints these as one line and exits with 1."""


class UsageError(PcpipeError, ValueError):
    """A wrong flag, setting, path or model name. The command line exits with 2."""


class TooFewPoints(UsageError):
    """Its arguments are the counts wanted and present, as a kernel cannot format a message."""

    def __str__(self) -> str:
        return "cannot take {} points from a cloud with {} finite points".format(*self.args)


class InputError(PcpipeError):
    """A file or cloud that cannot be read. `distill` rejects it and goes on."""


class StorageError(PcpipeError):
    """A disk or object store failed. The input is not to blame, so this is never a reject."""


class DatasetError(PcpipeError):
    """An output folder that is unfinished, damaged, in use or made differently."""


class OutOfMemory(PcpipeError):
    """The work did not fit in memory. The input is sound, so this is never a reject."""


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, RuntimeError):
        return any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY)
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError)


@contextmanager
def memory_for(what: str, remedy: str = "lower --workers, or allow more memory") -> Iterator[None]:
    """Turn a failed allocation, by whichever library, into an `OutOfMemory` that names `what`."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise OutOfMemory(f"not enough memory for {what}; {remedy}") from error
        raise


@contextmanager
def terminable() -> Iterator[None]:
    """Let SIGTERM unwind this block before it ends the process, unless the program handles it.

    It unwinds as Ctrl-C does, because Ray's waits let no exception of our own through.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    has_arrived = False

    def unwind(*_: object) -> None:
        nonlocal has_arrived
        # `timeout` signals both the process and its group, and the second must not cut this short.
        if not has_arrived:
            has_arrived = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if has_arrived:
            raise SystemExit(128 + signal.SIGTERM) from None


def printable(text: str) -> str:
    """Escape control characters, with which a name from a corpus could steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
