"""`pcpipe.sample` as one `torch.library` operator, for compiled and exported graphs.

The operator runs the same code as an eager call, so it picks the same rows. Importing this module
registers all of pcpipe's operators, as `torch.export.load` needs.
"""

import json
import os
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

import pcpipe.ops.distances
import pcpipe.ops.interpolation  # noqa: F401
from pcpipe.api import LOADED, SamplerLike, load_sampler, sample_eagerly
from pcpipe.config.level import Level
from pcpipe.errors import UsageError
from pcpipe.ops.backends import operator, refuse_export
from pcpipe.ops.public import like
from pcpipe.samplers.arrays import Options
from pcpipe.samplers.base import Sampler
from pcpipe.samplers.builtin import BUILT_IN


def sample_in_graph(
    points: Any, count: Any, sampler: SamplerLike, seed: int, options: Options
) -> Any:
    """Record a call, with its arguments in the types that an operator can take."""
    name = _name_of(sampler)
    is_fixed = isinstance(count, int | torch.SymInt)
    is_list = isinstance(points, list | tuple) and all(isinstance(c, Tensor) for c in points)
    if name and is_list and is_fixed and options.weights is None and not options.attributes:
        sizes = like([cloud.shape[0] for cloud in points], points[0])
        padded = torch.nn.utils.rnn.pad_sequence(list(points), batch_first=True)
        return list(sample_in_graph(padded, count, name, seed, options._replace(lengths=sizes)))
    if not (name and isinstance(points, Tensor)) or options.attributes:
        remedy = "pass a tensor, no attributes, and a sampler's name or what load_sampler gave"
        refuse_export("this call of pcpipe.sample", remedy)
        return torch.compiler.disable(sample_eagerly)(points, count, sampler, seed, options)
    if isinstance(count, Tensor) and count.ndim == 0:
        refuse_export("a count that is computed from a tensor", "pass a plain int")

    def tensor(values: Any) -> Tensor | None:
        return None if values is None else like(values, points)

    is_level = isinstance(count, str | Level)
    start = options.start
    start_rule = start if isinstance(start, str) else None
    return _sample(
        points,
        count if is_fixed else 0,
        name,
        seed,
        str(count) if is_level else None,
        None if is_fixed or is_level else tensor(count).reshape(-1),  # type: ignore[union-attr]
        None if start is None or start_rule else tensor(start).reshape(-1),  # type: ignore[union-attr]
        start_rule,
        tensor(options.weights),
        tensor(options.lengths),
        tensor(options.offsets),
        tensor(options.batch),
        options.pad,
    )


def _shape(
    points: Tensor,
    count: int,
    sampler: str,
    seed: int,
    level: str | None = None,
    counts: Tensor | None = None,
    start: Tensor | None = None,
    start_rule: str | None = None,
    weights: Tensor | None = None,
    lengths: Tensor | None = None,
    offsets: Tensor | None = None,
    batch: Tensor | None = None,
    pad: bool = False,
) -> tuple[Any, ...]:
    is_fixed = all(each is None for each in (level, counts, offsets, batch))
    return (*points.shape[:-2], count if is_fixed else torch.library.get_ctx().new_dynamic_size())


@operator(
    "sample",
    "(Tensor points, SymInt count, str sampler, SymInt seed, str? level=None, Tensor? counts=None, "
    "Tensor? start=None, str? start_rule=None, Tensor? weights=None, Tensor? lengths=None, "
    "Tensor? offsets=None, Tensor? batch=None, bool pad=False)",
    _shape,
)
def _sample(
    points: Tensor,
    count: int,
    sampler: str,
    seed: int,
    level: str | None = None,
    counts: Tensor | None = None,
    start: Tensor | None = None,
    start_rule: str | None = None,
    weights: Tensor | None = None,
    lengths: Tensor | None = None,
    offsets: Tensor | None = None,
    batch: Tensor | None = None,
    pad: bool = False,
) -> Tensor:
    first = start_rule if start is None else start.squeeze(0)
    wanted = (level or count) if counts is None else counts.squeeze(0)
    chosen = LOADED.get(sampler) or _loaded(sampler, str(points.device))
    options = Options(first, weights, lengths, offsets, batch, pad)
    return sample_eagerly(points, wanted, chosen, seed, options)


def _name_of(sampler: SamplerLike) -> str | None:
    """What a graph holds in place of a sampler, if anything can."""
    if not isinstance(sampler, Sampler):
        return sampler if isinstance(sampler, str) else os.fspath(sampler)
    for name, built_in in BUILT_IN.items():
        if sampler is built_in:
            return name
    return sampler.recipe


@lru_cache(maxsize=16)
def _loaded(name: str, device: str) -> Sampler:
    """Load a sampler by its name, or by the recipe of one that was loaded in another process."""
    if not name.startswith("{"):
        return load_sampler(name, device)
    recipe = json.loads(name)
    sampler = load_sampler(**recipe["arguments"] | {"device": device})
    if json.loads(sampler.recipe or "")["hashes"] != recipe["hashes"]:
        changed = recipe["arguments"]["name"]
        raise UsageError(f"{changed} is no longer the sampler that this graph was exported with")
    return sampler
