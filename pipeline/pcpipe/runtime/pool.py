"""Running shards on a pool of Ray actors that follows the cluster's size.

An actor, unlike a task, gets the job's models once, keeps one GPU for life, can write one shard
while it samples the next, and ends with its driver.
"""

import os
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from pcpipe.errors import PcpipeError
from pcpipe.runtime.checks import Check, run_checks
from pcpipe.runtime.cluster import (
    LOOK_SECONDS,
    MOST_LOSSES,
    live_nodes,
    memory_to_reserve,
    own_errors,
)
from pcpipe.runtime.threads import Line, Stages

GROWTH = 2  # Workers asked for, over those that fit. An autoscaler sees the rest waiting.
MOST_SHARING_A_GPU = 4


class _Worker:
    def load(self, stages: Stages, checks: Sequence[Check], has_gpu: bool) -> None:
        if not has_gpu:  # Its node may have one, which `--device auto` would take unasked.
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        run_checks(checks)
        self._line = Line(stages, workers=1)

    def run(self, item: Any) -> Any:
        return self._line.run(item)


class _Order(NamedTuple):
    item: Any
    losses: int = 0
    """Workers that died with it."""


class Pool:
    """At most `most` workers, each with one CPU, `memory` bytes and perhaps a share of a GPU."""

    def __init__(
        self, stages: Stages, checks: Sequence[Check], most: int | None, on_gpus: bool, memory: int
    ) -> None:
        import ray

        self._most, self._sharing = most, sharing_a_gpu(live_nodes(), most) if on_gpus else 0
        self._memory, self._reserved = memory, 0
        self._depth = max(stages.depth, 2)  # A second item hides the round trip to the driver.
        # Ray counts in ten-thousandths, and three thirds must fit.
        gpus = 10_000 // self._sharing / 10_000 if on_gpus else 0
        # Task events are for Ray's dashboard, and would cost the driver memory for every shard.
        options: dict[str, Any] = {"num_cpus": 1, "num_gpus": gpus, "enable_task_events": False}
        self._actor: Any = ray.remote(**options)(_Worker)
        self._setup = ray.put(stages), checks, on_gpus
        self._waiting: deque[_Order] = deque()
        self._starting: dict[Any, Any] = {}
        """Workers, by the answer that says that they are ready."""
        self._loads: Counter[Any] = Counter()
        """How many orders each ready worker has."""
        self._running: dict[Any, tuple[Any, _Order]] = {}
        self._fitting = self._failed_starts = 0
        self._next_look = 0.0

    def map(self, items: Iterator[Any]) -> Generator[Any, None, None]:
        """Yield results as they come. Items are drawn only a little ahead of the workers."""
        import ray

        try:
            with own_errors([]):
                while True:
                    self._deal(items)
                    self._resize()
                    if not (self._waiting or self._running):
                        return
                    yield from self._collect()
        finally:
            for worker in (*self._starting.values(), *self._loads):
                ray.kill(worker)

    @property
    def _limit(self) -> int:
        """How many workers to ask for. Where none fits, one waits, to summon the first node."""
        wanted = max(GROWTH * self._fitting, 1)
        return min(wanted, self._most or wanted)

    def _deal(self, items: Iterator[Any]) -> None:
        if time.monotonic() >= self._next_look:
            nodes = live_nodes()
            self._reserved = memory_to_reserve(nodes, self._memory, bool(self._sharing))
            self._fitting = workers_fitting(nodes, self._sharing, self._reserved)
            self._next_look = time.monotonic() + LOOK_SECONDS
        waiting, ahead = self._waiting, self._depth * self._limit

        def draw() -> None:
            waiting.extend(map(_Order, islice(items, max(ahead - len(waiting), 0))))

        draw()
        peers = min(self._limit, self._fitting)
        for load in range(self._depth):
            for worker in [worker for worker, held in self._loads.items() if held == load]:
                # Near the end, an order does not queue at one worker while another may idle.
                if len(waiting) < max(load * peers, 1):
                    return
                order = waiting.popleft()
                self._running[worker.run.remote(order.item)] = worker, order
                self._loads[worker] += 1
                draw()

    def _resize(self) -> None:
        import ray

        wanted = min(self._limit, len(self._waiting) + sum(map(bool, self._loads.values())))
        while self._starting and len(self._loads) + len(self._starting) > wanted:
            ray.kill(self._starting.popitem()[1])
        while len(self._loads) + len(self._starting) < wanted:
            worker = self._actor.options(
                max_concurrency=self._depth, memory=self._reserved
            ).remote()
            self._starting[worker.load.remote(*self._setup)] = worker
        if not self._waiting:  # An actor ends with its last handle, and its node may then go.
            self._loads = +self._loads

    def _collect(self) -> Iterator[Any]:
        import ray

        answers = [*self._running, *self._starting]
        ray.wait(answers, timeout=LOOK_SECONDS)
        # Each wait costs as much as there are answers, so all that have come are taken at once.
        for answer in ray.wait(answers, num_returns=len(answers), timeout=0)[0]:
            try:
                result = ray.get(answer)
            except ray.exceptions.RayTaskError:
                raise
            except ray.exceptions.RayError as error:
                self._recover(answer, str(error).splitlines()[0])
                continue
            if answer in self._starting:
                self._loads[self._starting.pop(answer)] = self._failed_starts = 0
                continue
            worker, _ = self._running.pop(answer)
            if worker in self._loads:
                self._loads[worker] -= 1
            yield result

    def _recover(self, answer: Any, cause: str) -> None:
        """A worker is gone, or out of reach. Its order goes to another, and it is replaced."""
        import ray

        if answer in self._starting:
            ray.kill(self._starting.pop(answer))
            self._failed_starts += 1
            if self._failed_starts > MOST_LOSSES * self._limit:
                raise PcpipeError(f"Ray's workers do not start; see its logs: {cause}")
            return
        worker, order = self._running.pop(answer)
        if self._loads.pop(worker, None) is not None:
            ray.kill(worker)
        if order.losses >= MOST_LOSSES:
            has_name = type(order.item).__str__ is not object.__str__
            name = order.item if has_name else "one shard"
            raise PcpipeError(
                f"{name} lost {order.losses + 1} workers, perhaps for want of memory; "
                f"lower --workers or use --tile, and run this again: {cause}"
            )
        self._waiting.appendleft(order._replace(losses=order.losses + 1))


def sharing_a_gpu(nodes: list[dict[str, float]], most: int | None) -> int:
    """How many workers to put on a GPU. Ray fills one before the next, so more would idle some."""
    nodes = [node for node in nodes if node.get("GPU") and node.get("CPU")]
    bounds = [MOST_SHARING_A_GPU, *(node["CPU"] // node["GPU"] for node in nodes)]
    if most and nodes:
        bounds.append(-(-most // sum(node["GPU"] for node in nodes)))
    return max(1, int(min(bounds)))


def workers_fitting(nodes: list[dict[str, float]], sharing: int, memory: int = 0) -> int:
    """`sharing` is 0 for workers without a GPU, and `memory` is what each reserves."""
    total = 0
    for node in nodes:
        bounds = [node.get("CPU", 0)]
        if sharing:
            bounds.append(node.get("GPU", 0) * sharing)
        if memory:
            bounds.append(node.get("memory", 0) // memory)
        total += int(min(bounds))
    return total
