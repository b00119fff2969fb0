"""Running shards on a pool of Ray actors that follows the cluster's size.

An actor, unlike a task, gets the job's models once, keeps one GPU for life, can write one shard
while it samples the next, and ends with its driver.
"""

import math
import os
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from pcpipe.errors import PcpipeError
from pcpipe.runtime import cluster
from pcpipe.runtime.cluster import MOST_LOSSES, Check, Node
from pcpipe.runtime.threads import StageRunner, Stages

GROWTH = 2  # The pool asks for this multiple of the workers that fit, so that an autoscaler acts.
MOST_SHARING_A_GPU = 4


class _Worker:
    def load(self, stages: Stages, checks: Sequence[Check], has_gpu: bool) -> None:
        if not has_gpu:  # Its node may have one, which `--device auto` would take unasked.
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        cluster.run_checks(checks)
        self._runner = StageRunner(stages, workers=1)

    def run(self, item: Any) -> Any:
        return self._runner.run(item)


class _Task(NamedTuple):
    item: Any
    losses: int = 0
    """How many workers have died while they had this item."""


class Pool:
    """At most `most` workers, each with one CPU, `memory` bytes and perhaps a share of a GPU."""

    def __init__(
        self, stages: Stages, checks: Sequence[Check], most: int | None, on_gpus: bool, memory: int
    ) -> None:
        import ray

        self._most = most
        self._sharing = sharing_a_gpu(cluster.live_nodes(with_gpus=True), most) if on_gpus else 0
        self._memory, self._reserved = memory, 0
        self._depth = max(stages.depth, 2)  # A second item hides the round trip to the driver.
        # Ray counts resources in ten-thousandths. Rounding down lets three thirds fit on a GPU.
        gpus = 10_000 // self._sharing / 10_000 if on_gpus else 0
        # Task events are for Ray's dashboard, and would cost the driver memory for every shard.
        options: dict[str, Any] = {"num_cpus": 1, "num_gpus": gpus, "enable_task_events": False}
        self._actor: Any = ray.remote(**options)(_Worker)
        self._setup = ray.put(stages), checks, on_gpus
        self._waiting: deque[_Task] = deque()
        self._starting: dict[Any, Any] = {}
        """Workers that are not ready yet, by the reference to their `load` call."""
        self._loads: Counter[Any] = Counter()
        """How many tasks each ready worker has."""
        self._running: dict[Any, tuple[Any, _Task]] = {}
        self._fitting = self._failed_starts = 0
        self._next_poll = 0.0

    def map(self, items: Iterator[Any]) -> Generator[Any, None, None]:
        """Yield results as they come. Items are drawn only a little ahead of the workers."""
        import ray

        try:
            with cluster.worker_errors([]):
                while True:
                    self._assign(items)
                    self._resize()
                    if not (self._waiting or self._running):
                        return
                    yield from self._collect()
        finally:
            for worker in (*self._starting.values(), *self._loads):
                ray.kill(worker)

    @property
    def _limit(self) -> int:
        """How many workers to ask for. If none fits, one waits, so that a node is added."""
        wanted = max(GROWTH * self._fitting, 1)
        return min(wanted, self._most or wanted)

    def _assign(self, items: Iterator[Any]) -> None:
        """Give waiting items to the ready workers, the least loaded first."""
        if time.monotonic() >= self._next_poll:
            nodes = cluster.live_nodes(with_gpus=bool(self._sharing))
            self._reserved = cluster.memory_to_reserve(nodes, self._memory)
            self._fitting = workers_fitting(nodes, self._sharing, self._reserved)
            self._next_poll = time.monotonic() + cluster.POLL_SECONDS
        waiting, ahead = self._waiting, self._depth * self._limit

        def draw() -> None:
            waiting.extend(map(_Task, islice(items, max(ahead - len(waiting), 0))))

        draw()
        peers = min(self._limit, self._fitting)
        for load in range(self._depth):
            for worker in [worker for worker, held in self._loads.items() if held == load]:
                # Near the end, a task does not queue at one worker while another may idle.
                if len(waiting) < max(load * peers, 1):
                    return
                task = waiting.popleft()
                self._running[worker.run.remote(task.item)] = worker, task
                self._loads[worker] += 1
                draw()

    def _resize(self) -> None:
        import ray

        busy = +self._loads  # Unary plus drops a counter's zeros.
        wanted = min(self._limit, len(self._waiting) + len(busy))
        while self._starting and len(self._loads) + len(self._starting) > wanted:
            ray.kill(self._starting.popitem()[1])
        while len(self._loads) + len(self._starting) < wanted:
            worker = self._actor.options(
                max_concurrency=self._depth, memory=self._reserved
            ).remote()
            self._starting[worker.load.remote(*self._setup)] = worker
        if not self._waiting:  # An actor ends with its last handle, and its node may then go.
            self._loads = busy

    def _collect(self) -> Iterator[Any]:
        import ray

        for answer in cluster.finished([*self._running, *self._starting]):
            try:
                result = ray.get(answer)
            except ray.exceptions.RayTaskError:
                raise
            except ray.exceptions.RayError as error:
                self._recover(answer, str(error).splitlines()[0])
                continue
            if answer in self._starting:
                self._loads[self._starting.pop(answer)] = 0
                self._failed_starts = 0
                continue
            worker, _ = self._running.pop(answer)
            if worker in self._loads:
                self._loads[worker] -= 1
            yield result

    def _recover(self, answer: Any, cause: str) -> None:
        """A worker is gone, or out of reach. Its task goes to another, and it is replaced."""
        import ray

        if answer in self._starting:
            ray.kill(self._starting.pop(answer))
            self._failed_starts += 1
            if self._failed_starts > MOST_LOSSES * self._limit:
                raise PcpipeError(f"Ray's workers do not start; see its logs: {cause}")
            return
        worker, task = self._running.pop(answer)
        if self._loads.pop(worker, None) is not None:
            ray.kill(worker)
        if task.losses >= MOST_LOSSES:
            has_name = type(task.item).__str__ is not object.__str__
            name = task.item if has_name else "one shard"
            raise PcpipeError(
                f"{name} lost {task.losses + 1} workers, perhaps for want of memory; "
                f"lower --workers or use --tile, and run this again: {cause}"
            )
        self._waiting.appendleft(task._replace(losses=task.losses + 1))


def sharing_a_gpu(nodes: Sequence[Node], most: int | None) -> int:
    """How many workers to put on each GPU of these nodes.

    Ray fills one GPU before the next, so too large a number would leave some idle.
    """
    bounds = [MOST_SHARING_A_GPU, *(node.cpus // node.gpus for node in nodes)]
    if most and nodes:
        bounds.append(math.ceil(most / sum(node.gpus for node in nodes)))
    return max(1, min(bounds))


def workers_fitting(nodes: Sequence[Node], sharing: int, memory: int = 0) -> int:
    """`sharing` is 0 for workers without a GPU, and `memory` is what each reserves."""
    total = 0
    for node in nodes:
        by_gpus = node.gpus * sharing if sharing else node.cpus
        by_memory = node.memory // memory if memory else node.cpus
        total += min(node.cpus, by_gpus, by_memory)
    return total
