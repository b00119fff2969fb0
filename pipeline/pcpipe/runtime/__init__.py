"""Where functions run: on threads of this process, or on Ray. Nothing else imports Ray.

Ray takes work in three shapes: shards go to a `pool` of actors that keep their models, small or
unlike items are tasks (`cluster`), and `trainers` form a group under Ray Train.
"""

from pcpipe.runtime.choice import Runtime
from pcpipe.runtime.resources import (
    available_cpus,
    available_memory,
    check_lasting,
    chosen_address,
    workers_within_memory,
)

__all__ = [
    "Runtime",
    "available_cpus",
    "available_memory",
    "check_lasting",
    "chosen_address",
    "workers_within_memory",
]
