"""Where a training job runs: in this process, or data-parallel on Ray Train."""

import logging
import pickle
import tempfile
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

from pcpipe.errors import PcpipeError, UsageError, memory_for
from pcpipe.models.card import ModelFile
from pcpipe.runtime.choice import check_workers, chosen_address
from pcpipe.runtime.cluster import Node, live_nodes
from pcpipe.runtime.connection import connect
from pcpipe.runtime.controller import Ended, Scale, TrainController
from pcpipe.runtime.gpus import gpus_for, names_a_card
from pcpipe.runtime.threads import available_cpus, torch_seeds_restored, torch_threads_restored
from pcpipe.runtime.train_worker import MEMORY_REMEDY, Placed, work
from pcpipe.training.job import Event, TrainingJob, run_training
from pcpipe.training.loop import Epoch

log = logging.getLogger(__name__)

ATTEMPTS_AT_AN_EPOCH = 3


class Trainers(ExitStack):
    """Runs training jobs. Without an address, several workers get an embedded Ray."""

    def __init__(self, address: str | None, workers: int, device: str) -> None:
        super().__init__()
        check_workers(workers)
        address = chosen_address(address) or ("local" if workers > 1 else "inline")
        if workers > 1 and address == "inline":
            raise UsageError("several training workers need Ray; leave out --address inline")
        if workers > 1 and device not in ("auto", "cpu", "cuda"):
            raise UsageError(f"several workers cannot share {device}; use --device cpu or cuda")
        self.workers, self.is_inline = workers, address == "inline"
        self._address, self._device = address, device
        self._gpus = 0

    def __enter__(self) -> "Trainers":
        if self.is_inline:
            return self
        with ExitStack() as stack:
            cpus = max(self.workers, available_cpus())
            stack.enter_context(connect(self._address, cpus, names_a_card(self._device)))
            self._gpus = gpus_for(self._device)
            gpus = sum(node.gpus for node in live_nodes())
            if self._address == "local" and self._gpus * self.workers > gpus:
                raise UsageError(
                    f"{self.workers} workers need a GPU each, and this machine has {gpus}; lower "
                    "--workers or use --device cpu"
                )
            self.push(stack.pop_all())
        return self

    def run(self, job: TrainingJob) -> Generator[Event, None, None]:
        """Yield what `run_training` does. After a lost worker, it starts over at the last epoch."""
        if self.is_inline:
            with (
                torch_threads_restored(),
                torch_seeds_restored(),
                memory_for("training", MEMORY_REMEDY),
            ):
                yield from run_training(job)
            return
        failures, model = 0, None
        while True:
            cpus = cpus_each(live_nodes(), self.workers, self._gpus)
            scale = Scale(self.workers, cpus, self._gpus)
            with closing(_attempt(job, scale)) as messages:
                while not isinstance(message := next(messages), Ended):
                    if isinstance(message, Epoch):
                        failures, job = 0, replace(job, checkpoint=message.checkpoint)
                    if isinstance(message, ModelFile):
                        model = message  # It is yielded only once Ray Train has ended.
                    else:
                        yield message
            if model:
                yield model
                return
            if message.lacked_room:
                gpu = " and a GPU" if scale.gpus else ""
                log.warning(
                    f"Still waiting for Ray to place {scale.workers} workers, each with "
                    f"{scale.cpus} CPUs{gpu}. If the cluster cannot grow, lower --workers."
                )
            elif (failures := failures + 1) < ATTEMPTS_AT_AN_EPOCH:
                log.warning("Restarting the workers from the last checkpoint: %s", message.failure)
            else:
                raise PcpipeError(
                    f"the workers failed {failures} times at one epoch ({message.failure}); see "
                    "Ray's logs, then repeat the command with --resume"
                )


def cpus_each(nodes: Sequence[Node], workers: int, gpus: int) -> int:
    """The most CPUs that every worker can have. A GPU worker leaves other GPUs their share."""
    if gpus:
        return max(1, min((node.cpus // node.gpus for node in nodes if node.gpus), default=1))
    for size in range(max((node.cpus for node in nodes), default=0), 1, -1):
        if sum(node.cpus // size for node in nodes) >= workers:
            return size
    return 1


def _attempt(job: TrainingJob, scale: Scale) -> Generator[Event | Ended, None, None]:
    """Start the workers once, and yield their messages, of which `Ended` is the last."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
    actor: Any = ray.remote(TrainController).options(
        num_cpus=0, max_concurrency=scale.workers + 2, scheduling_strategy=here
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, ExitStack() as cleanup:
        controller = actor.remote()
        cleanup.callback(ray.kill, controller)
        controller.fit.remote(
            ray.cloudpickle.dumps(partial(work, job, scale, controller)), scale, scratch
        )
        while True:
            try:
                message = pickle.loads(ray.get(controller.take.remote()))
            except ray.exceptions.RayError as error:
                message = Ended(str(error).splitlines()[0])
            if isinstance(message, PcpipeError):
                raise message
            if not isinstance(message, Placed):
                yield message
            elif message.group:  # The placement group would outlive a killed controller.
                cleanup.callback(ray.util.remove_placement_group, message.group)
