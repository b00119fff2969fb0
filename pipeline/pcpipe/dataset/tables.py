from pcpipe.dataset.schema import CLOUDS  # noqa: F401  OLD
