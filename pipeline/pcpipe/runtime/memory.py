"""How much memory this process may still take, and so how many workers fit."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

log = logging.getLogger(__name__)

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# The limit, the usage, and the entries of `memory.stat` for file cache, which the kernel reclaims.
_V2 = "memory.max", "memory.current", ("active_file", "inactive_file")
_V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")


def available_memory() -> int:
    """The bytes left under the machine's memory, any cgroup's limit and `ulimit -v`."""
    rooms = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if psutil.LINUX:
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            rooms.append(limit - process.memory_info().vms)
    return max(0, min(rooms))


def workers_within_memory(workers: int, memory: int) -> int:
    """How many of `workers` fit if each needs `memory` bytes.

    One always runs, since `memory` is only an estimate.
    """
    if not memory:
        return workers
    available = available_memory()
    fitting = max(1, min(workers, available // memory))
    if fitting < workers:
        log.info(
            f"Using {fitting} of {workers} workers: each may need {memory / 1e9:.1f} GB of memory, "
            f"and {available / 1e9:.1f} GB is free."
        )
    return fitting


def _room_in_cgroups() -> Iterator[int]:
    """A limit may be on this process's cgroup, as in a container, or above it, as under Slurm."""
    lines = OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        limit_file, usage_file, cache_entries = _V1 if controllers else _V2
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = CGROUP_ROOT / controllers / group
            with suppress(OSError, ValueError):  # The group is out of sight, or has no limit.
                limit = int((folder / limit_file).read_text())
                usage = int((folder / usage_file).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield limit - usage + sum(int(stat.get(entry, 0)) for entry in cache_entries)
