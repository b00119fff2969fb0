"""What each Ray Train worker does."""

import pickle
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from pcpipe.errors import PcpipeError, UsageError, memory_for
from pcpipe.models.loading import find_device
from pcpipe.runtime import rendezvous
from pcpipe.runtime.controller import Scale
from pcpipe.runtime.gpus import names_a_card
from pcpipe.training.distributed import ProcessGroup
from pcpipe.training.job import TrainingJob, run_training

MEMORY_REMEDY = "lower batch_size or points with --set"


class Placed(NamedTuple):
    """The workers have started, in this placement group."""

    group: Any


def work(job: TrainingJob, scale: Scale, controller: Any) -> None:
    """Train as one of a group. Rank 0 posts the events, and any rank posts its own error."""
    import ray
    from ray.train.collective import broadcast_from_rank_zero

    def post(message: object) -> None:
        ray.get(controller.post.remote(pickle.dumps(message)))

    group = ProcessGroup(ray.train.get_context().get_world_rank(), scale.workers)
    if group.rank == 0:
        post(Placed(ray.util.get_current_placement_group()))
    torch.set_num_threads(scale.cpus)
    try:
        job = replace(job, device=_take_device(job.device, bool(scale.gpus)))
        if group.size > 1:
            host = ray.util.get_node_ip_address()
            rendezvous.join(group, host, broadcast_from_rank_zero, bool(scale.gpus))
        with memory_for("training", MEMORY_REMEDY):
            for event in run_training(job, group):
                if group.rank == 0:
                    post(event)
    except PcpipeError as error:  # Raising it would restart the workers, which cannot help.
        post(error)
        return
    if group.size > 1:
        torch.distributed.destroy_process_group()


def _take_device(device: str, has_gpu: bool) -> str:
    if not has_gpu:
        return "cpu" if device == "auto" else device
    if not torch.cuda.is_available():
        raise UsageError(
            "a worker's torch cannot use its GPU; install a CUDA build, or use --device cpu"
        )
    if not names_a_card(device):
        from ray.train.torch import get_device

        device = str(get_device())
    torch.cuda.set_device(find_device(device))
    return device
