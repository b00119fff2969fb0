"""The forms in which models take a batch: a dense tensor, and PyG's and Pointcept's packed ones."""

import inspect
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pcpipe.config.user import DATA, DICT, ROOM_XYZ, TENSOR, UserConfig
from pcpipe.models.user.factory import Record
from pcpipe.tasks.channels import channel_widths

# The names that models give to each of `PACKED_INPUTS`.
_PARAMETERS = {
    **dict.fromkeys(("pos", "p", "xyz", "coord", "coords", "points", "positions"), "pos"),
    **dict.fromkeys(("x", "h", "f", "feat", "feats", "features"), "x"),
    **dict.fromkeys(("batch", "batch_idx", "batch_index"), "batch"),
    **dict.fromkeys(("offset", "offsets", "o"), "offset"),
    "ptr": "ptr",
}


class Arguments(NamedTuple):
    values: list[Any]
    places: Tensor | None = None
    """[B, N] the packed row that stands for each point."""


def turned(vectors: Tensor, axes: tuple[str, ...]) -> Tensor:
    """`vectors` [..., 3] along the corpus's axes, as they are along a model's `axes`."""
    if axes == UserConfig.axes:
        return vectors
    columns = dict(zip("xyz", vectors.unbind(-1), strict=True))
    return torch.stack([-columns[a[1]] if a[0] == "-" else columns[a] for a in axes], dim=-1)


def turned_back(vectors: Tensor, axes: tuple[str, ...]) -> Tensor:
    inverse = {axis[-1]: axis[:-1] + own for axis, own in zip(axes, "xyz", strict=True)}
    return turned(vectors, tuple(inverse[name] for name in "xyz"))


def arguments_for(config: UserConfig, xyz: Tensor, columns: Tensor, classes: Tensor) -> Arguments:
    """For points `xyz` [B, N, 3] in the model's frame, with attributes and one-hot `classes`.

    Every tensor is a copy, as a model may change its input in place.
    """
    xyz, groups = turned(xyz, config.axes), list(_channels(config, columns))
    if config.xyz_place is not None:
        groups.insert(config.xyz_place, xyz)
    features = torch.cat(groups, dim=2) if groups else None
    extra = [classes] if config.categories else []
    if not config.is_packed:
        assert features is not None
        return Arguments(
            [(features.mT if config.layout == "BCN" else features).contiguous(), *extra]
        )
    packed, places = _packed(config, xyz, features)
    category = classes.argmax(dim=1) if config.categories else None
    if config.inputs == (DATA,):
        return Arguments([_as_data(packed, category)], places)
    if config.inputs == (DICT,):
        return Arguments([_as_dict(packed, category, config.voxel_size)], places)
    return Arguments([*(packed[name] for name in config.inputs), *extra], places)


def _channels(config: UserConfig, columns: Tensor) -> Iterator[Tensor]:
    """The columns of each channel. Those that are vectors turn with the points."""
    for name, values in zip(
        config.channels, columns.split(channel_widths(config), 2), strict=False
    ):
        if name == ROOM_XYZ:
            yield turned(values - 0.5, config.axes) + 0.5
        else:
            yield turned(values, config.axes) if name == "normals" else values


def _packed(config: UserConfig, xyz: Tensor, features: Tensor | None) -> tuple[Record, Tensor]:
    """Lay the clouds end to end. On a grid, a cell keeps one point, as sparse convolutions need."""
    count, size, _ = xyz.shape
    rows = places = torch.arange(count * size, device=xyz.device)
    packed = Record()
    if config.voxel_size:
        cells = (xyz.detach().double() / config.voxel_size).floor().long()
        cells = (cells - cells.amin(dim=1, keepdim=True)).flatten(0, 1)
        extent = cells.amax(dim=0) + 1
        keys = rows // size
        for axis in range(3):
            keys = keys * extent[axis] + cells[:, axis]
        numbers = keys.unique(return_inverse=True)[1]
        firsts = rows.scatter_reduce(0, numbers, rows, "amin", include_self=False)[numbers]
        # A cloud with too few cells for the model keeps the repeats that made up its size.
        has_enough = (firsts == rows).view(count, size).sum(dim=1) >= config.fewest_points
        rows, places = firsts.where(has_enough[rows // size], rows).unique(return_inverse=True)
        packed.grid_coord = cells[rows]
    packed.pos, packed.batch = xyz.flatten(0, 1)[rows], rows // size
    packed.x = None if features is None else features.flatten(0, 1)[rows]
    packed.ptr = torch.searchsorted(packed.batch, torch.arange(count + 1, device=xyz.device))
    packed.offset = packed.ptr[1:]
    return packed, places.view(count, size)


def _as_data(packed: Record, category: Tensor | None) -> Any:
    """PyG's own `Batch` if the model has imported PyG, and otherwise an object with its fields."""
    fields = {name: packed[name] for name in ("pos", "x", "batch", "ptr")}
    fields |= {} if category is None else {"category": category}
    if pyg := sys.modules.get("torch_geometric.data"):
        return pyg.Batch(**fields)
    return Record(fields, num_graphs=len(packed.offset), num_nodes=len(packed.pos))


def _as_dict(packed: Record, category: Tensor | None, voxel_size: float) -> dict[str, Any]:
    fields = {"coord": packed.pos, "feat": packed.x, "offset": packed.offset, "cls_token": category}
    if voxel_size:
        fields |= {"grid_coord": packed.grid_coord, "grid_size": voxel_size}
    return {name: value for name, value in fields.items() if value is not None}


def described(config: UserConfig, values: list[Any]) -> str:
    """The arguments of a call, for an error."""
    if not config.is_packed:
        return f"an input of shape {list(values[0].shape)}"
    is_whole = config.inputs in ((DATA,), (DICT,))
    named = values[0].items() if is_whole else zip(config.inputs, values, strict=False)
    shapes = ", ".join(f"{k} {list(v.shape)}" for k, v in named if isinstance(v, Tensor))
    return {DATA: "a Data with ", DICT: "a dictionary with "}.get(config.inputs[0], "") + shapes


def likely_inputs(model: nn.Module) -> list[tuple[str, ...]]:
    """The values of `UserConfig.inputs` that could suit a model, with the likeliest first."""
    parameters = inspect.signature(model.forward).parameters.values()
    named: list[str] = []
    for parameter in parameters:
        if parameter.name not in _PARAMETERS:
            break
        named.append(_PARAMETERS[parameter.name])
    if {"batch", "ptr", "offset"} & set(named) and {"pos", "x"} & set(named):
        # `forward(x, batch=None)` may well take a dense tensor too.
        return [tuple(named), (TENSOR,)]
    codes = [getattr(inspect.unwrap(m.forward), "__code__", None) for m in model.modules()]
    words = {word for code in codes if code for word in (*code.co_consts, *code.co_names)}
    if "offset" in words and words & {"coord", "feat", "grid_coord"}:
        return [(DICT,), (TENSOR,), (DATA,)]
    if {"pos", "batch"} <= words:
        return [(DATA,), (TENSOR,), (DICT,)]
    return [(TENSOR,), (DATA,), (DICT,)]
