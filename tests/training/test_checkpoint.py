from math import nan
from types import SimpleNamespace

import pytest
from torch import nn

from pcpipe.training.checkpoint import Checkpoint


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("merits", "best"), [([1, 3, 2], 2), ([2, 2, 1], 2), ([1, nan], 1), ([nan, 2, 1], 2)]
)
def test_the_best_epoch_is_the_last_of_equals_and_has_a_score(sign, merits, best):
    module = nn.ModuleDict({"network": nn.Linear(1, 1)})
    module.metric = SimpleNamespace(is_score=sign > 0)
    checkpoint = Checkpoint()
    for merit in merits:
        checkpoint.record(module, [], sign * merit)
    assert (checkpoint.best_epoch, checkpoint.best_score) == (best, sign * merits[best - 1])
