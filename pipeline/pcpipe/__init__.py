"""Train learned point-cloud samplers, and shard corpora through them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from pcpipe import compat, nn, ops
    from pcpipe.api import load_sampler, sample
    from pcpipe.cloud import Cloud
    from pcpipe.corpus import read
    from pcpipe.dataset.loader import collate, open_dataset
    from pcpipe.errors import PcpipeError
    from pcpipe.rewriting.nearest import propagate
    from pcpipe.workflows.add_task import add_task
    from pcpipe.workflows.distill import distill
    from pcpipe.workflows.evaluate import evaluate
    from pcpipe.workflows.export import export
    from pcpipe.workflows.export_sampler import export_sampler
    from pcpipe.workflows.inspect import inspect
    from pcpipe.workflows.predict import predict
    from pcpipe.workflows.propagate import propagate_files
    from pcpipe.workflows.show import show
    from pcpipe.workflows.sweep import sweep
    from pcpipe.workflows.train import train_sampler, train_task
    from pcpipe.workflows.verify import verify

__all__ = [
    "Cloud",
    "PcpipeError",
    "add_task",
    "collate",
    "compat",
    "distill",
    "evaluate",
    "export",
    "export_sampler",
    "inspect",
    "load_sampler",
    "nn",
    "open_dataset",
    "ops",
    "predict",
    "propagate",
    "propagate_files",
    "read",
    "sample",
    "show",
    "sweep",
    "train_sampler",
    "train_task",
    "verify",
]

# Each name is imported on first use, so that `import pcpipe` loads nothing heavy.
_HOMES = {
    "Cloud": "cloud",
    "PcpipeError": "errors",
    "collate": "dataset.loader",
    "load_sampler": "api",
    "open_dataset": "dataset.loader",
    "propagate": "rewriting.nearest",
    "propagate_files": "workflows.propagate",
    "read": "corpus",
    "sample": "api",
    "train_sampler": "workflows.train",
    "train_task": "workflows.train",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'pcpipe' has no attribute {name!r}")
    if name in ("compat", "nn", "ops"):
        return import_module(f"pcpipe.{name}")
    value = getattr(import_module(f"pcpipe.{_HOMES.get(name, f'workflows.{name}')}"), name)
    globals()[name] = value
    return value
