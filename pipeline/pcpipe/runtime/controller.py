"""The actor that runs Ray Train for a driver, and carries the workers' messages to it.

`fit()` blocks, cannot be cancelled and tells its caller nothing until the end. Killing this actor
ends all that it started, and workers need neither a shared disk nor a way to reach MLflow.
"""

import os
import pickle
import queue
from typing import Any, NamedTuple

PLACEMENT_SECONDS = 30
_SETTINGS = {
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.2",
    "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": str(PLACEMENT_SECONDS),
    "RAY_CHDIR_TO_TRIAL_DIR": "0",  # A submitted job's files are in the workers' first folder.
    # Each of these starts a process whose findings nothing here would read.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
}


class Scale(NamedTuple):
    """How many workers train, and the CPUs and GPUs of each."""

    workers: int
    cpus: int
    gpus: int


class Ended(NamedTuple):
    """The last message of an attempt."""

    failure: str | None = None
    lacked_room: bool = False


class TrainController:
    """Work and messages stay pickled here, which spares this process the import of torch."""

    def __init__(self) -> None:
        self._messages: queue.Queue[bytes] = queue.Queue(maxsize=2)

    def post(self, message: bytes) -> None:
        self._messages.put(message)

    def take(self) -> bytes:
        return self._messages.get()

    def fit(self, work: bytes, scale: Scale, scratch: str) -> None:
        """Call `work` once on each worker."""
        ended = Ended()
        try:
            _trainer(work, scale, scratch).fit()
        except Exception as error:
            ended = _explained(error)
        self.post(pickle.dumps(ended))


def _trainer(work: bytes, scale: Scale, scratch: str) -> Any:
    for variable, value in _SETTINGS.items():
        os.environ.setdefault(variable, value)
    from ray import train
    from ray.train.backend import Backend
    from ray.train.v2.api.config import FailureConfig
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    # Unlike `TorchTrainer`'s, this backend opens no port on every interface: see `rendezvous`.
    class SharedGpus(Backend):
        # NCCL copies directly between GPUs only if each worker can see the others' cards.
        share_cuda_visible_devices = scale.workers > 1

    class SharedGpusConfig(train.BackendConfig):
        @property
        def backend_cls(self) -> type[Backend]:
            return SharedGpus

    # The driver restarts the workers, as it holds the checkpoint and can fit them to what is left.
    never = FailureConfig(0, controller_failure_limit=0, max_preemption_failures=0)
    resources = {"CPU": scale.cpus} | ({"GPU": scale.gpus} if scale.gpus else {})
    return DataParallelTrainer(
        lambda: pickle.loads(work)(),
        backend_config=SharedGpusConfig(),
        scaling_config=train.ScalingConfig(
            num_workers=scale.workers, use_gpu=bool(scale.gpus), resources_per_worker=resources
        ),
        run_config=train.RunConfig(storage_path=scratch, failure_config=never),
    )


def _explained(error: Exception) -> Ended:
    of_workers = getattr(error, "worker_failures", {}).values()
    causes = list(of_workers) or [getattr(error, "controller_failure", error)]
    lines = (f"{type(cause).__name__}: {cause}".splitlines()[0][:200] for cause in causes)
    lacked_room = type(causes[0]).__name__ == "WorkerGroupStartupTimeoutError"
    return Ended("; ".join(dict.fromkeys(lines)), lacked_room)
