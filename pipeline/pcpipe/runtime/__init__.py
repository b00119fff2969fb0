"""Where functions run: on threads of this process, or on Ray. Nothing else imports Ray."""

from pcpipe.runtime.choice import Runtime, check_lasting

__all__ = ["Runtime", "check_lasting"]
