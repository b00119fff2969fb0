"""Where functions run: on threads of this process, or on Ray. Nothing else imports Ray.

On Ray, shards go to a `pool` of actors that keep their models, other work runs as tasks
(`cluster`), and `trainers` form a process group under Ray Train.
"""

from pcpipe.runtime.choice import Runtime, check_lasting, chosen_address
from pcpipe.runtime.threads import available_cpus

__all__ = ["Runtime", "available_cpus", "check_lasting", "chosen_address"]
