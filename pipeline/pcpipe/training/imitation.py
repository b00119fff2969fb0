"""Training without labels: the frozen network's answers on the full clouds stand in for them."""

import numpy as np
import torch
from torch import Tensor

from pcpipe.networks.base import Network
from pcpipe.tasks.metrics import Metric
from pcpipe.tasks.objective import Objective, Targets
from pcpipe.training.examples import Examples

AGREEMENT = Metric("agreement", "agreement")


def agreement(objective: Objective, output: Tensor, points: Tensor, targets: Targets) -> Tensor:
    """The share of each cloud's answers, its class or its points' parts, that stay the same."""
    wanted = targets.labels if targets.parts is None else targets.parts
    agrees = objective.answers(output, points, targets) == wanted
    return agrees.float().reshape(len(agrees), -1).mean(dim=1)


@torch.no_grad()
def label_by_network(examples: Examples, network: Network, objective: Objective) -> None:
    """Overwrite the labels with the network's answers, a batch at a time to bound memory."""

    def answer(targets: Targets) -> np.ndarray:
        output = network.predict(targets.inputs(targets.points), targets.labels).output
        return objective.answers(output, targets.points, targets).numpy(force=True)

    table = examples.labels if examples.parts is None else examples.parts
    done = 0
    for answers in examples.map(answer):
        table[examples.members[done : done + len(answers)]] = answers
        done += len(answers)
