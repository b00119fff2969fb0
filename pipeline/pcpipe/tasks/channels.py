"""What a network reads of each point besides its place.

The channels are the attributes that it asked for and then, for a user's model that wants another
frame than the unit ball, the scale and the shift that lead there.
"""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from pcpipe.cloud import NORMAL_NAMES, Cloud
from pcpipe.colours import COLOURS, colours_in, white_by_value
from pcpipe.config import TaskConfig
from pcpipe.config.training import SceneConfig
from pcpipe.config.user import ROOM_XYZ, UserConfig
from pcpipe.errors import InputError, UsageError

Attributes = Mapping[str, np.ndarray]
Balls = tuple[np.ndarray, np.ndarray]
"""Centres [B, 3] and radii [B]."""

FRAME_CHANNELS = 4
_TRIPLES = {"normals": NORMAL_NAMES, "colours": [COLOURS], "colors": [COLOURS]}


def attribute_count(config: TaskConfig) -> int:
    return sum(channel_widths(config))


def channel_widths(config: TaskConfig) -> list[int]:
    return [3 if name in (*_TRIPLES, ROOM_XYZ) else 1 for name in _channels(config)]


def attribute_names(config: TaskConfig) -> list[str]:
    """A name for each column that it reads, under which `channels_of` would find it."""
    columns = (_TRIPLES.get(name, [(_split_divisor(name)[0],)])[0] for name in _wanted(config))
    return list(chain.from_iterable(columns))


def has_own_frame(config: TaskConfig) -> bool:
    return isinstance(config, UserConfig) and config.normalise != "ball"


def channel_count(config: TaskConfig) -> int:
    return attribute_count(config) + FRAME_CHANNELS * has_own_frame(config)


def channels_of(
    config: TaskConfig, unit: np.ndarray, balls: Balls, attributes: Sequence[Attributes]
) -> np.ndarray:
    """[B, N, C] for clouds whose points are `unit` [B, N, 3] in their `balls`."""
    columns = [attribute_columns(config, *each) for each in zip(attributes, unit, strict=True)]
    return np.concatenate([np.array(columns), frame_channels(config, unit, balls)], axis=2)


def attribute_columns(config: TaskConfig, attributes: Attributes, points: np.ndarray) -> np.ndarray:
    """[N, A] float32, for a whole cloud's `points` [N, 3]."""
    columns = [np.zeros((len(points), 0))]
    for name in _channels(config):
        if name == ROOM_XYZ:
            # A window that was cut out earlier brings its places in the whole scene.
            columns.append(attributes[name] if name in attributes else within_box(points))
        else:
            columns.append(_attribute(name, attributes))
    # Scanners write NaN for no measurement.
    return np.nan_to_num(np.hstack(columns, dtype=np.float32), posinf=0, neginf=0)


def frame_channels(config: TaskConfig, unit: np.ndarray, balls: Balls) -> np.ndarray:
    """[B, N, 4] the way from the unit ball to a model's own frame, or [B, N, 0] if it has none."""
    channels = np.zeros((*unit.shape[:2], FRAME_CHANNELS * has_own_frame(config)), np.float32)
    if isinstance(config, UserConfig) and has_own_frame(config):
        for own, cloud, centre, radius in zip(channels, unit, *balls, strict=True):
            scale = 1 / (np.abs(cloud).max() or 1) if config.normalise == "cube" else radius or 1
            own[:] = scale, *_shift(config, cloud * scale, centre)
    return channels


def _shift(config: UserConfig, centred: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """What to add to a cloud that was `centred` by taking away its mean, which is `centre`."""
    if config.normalise == "none":
        return centre
    shift = np.zeros(3)
    if config.normalise == "floor":
        low, high = centred.min(axis=0), centred.max(axis=0)
        shift -= np.r_[(low[:2] + high[:2]) / 2, low[2]]
    if (side := config.voxel_size) and isinstance(config, SceneConfig):
        # Moving by whole cells keeps the points on the grid that the scene was thinned to.
        shift += (centre - shift + side / 2) % side - side / 2
    return shift


def within_box(points: np.ndarray) -> np.ndarray:
    low = points.min(axis=0, initial=np.inf)
    return (points - low) / np.maximum(points.max(axis=0, initial=-np.inf) - low, 1e-12)


def wanted_attributes(config: TaskConfig, attributes: Attributes) -> list[np.ndarray]:
    """The columns that the model reads. Raises `InputError` for a cloud that lacks one."""
    return [_attribute(name, attributes) for name in _wanted(config)]


def require_attributes(config: TaskConfig, clouds: Sequence[Cloud]) -> None:
    """Raise `UsageError` if all of these clouds lack something that the model reads."""
    for cloud in clouds:
        try:
            wanted_attributes(config, cloud.attributes)
            return
        except InputError as error:
            cause = f"{cloud.source}: {error}"
    raise UsageError(cause)


def _channels(config: TaskConfig) -> tuple[str, ...]:
    return config.channels if isinstance(config, UserConfig | SceneConfig) else ()


def _wanted(config: TaskConfig) -> list[str]:
    """The channels that are read from attributes."""
    return [name for name in _channels(config) if name != ROOM_XYZ]


def _attribute(wanted: str, attributes: Attributes) -> np.ndarray:
    name, divisor = (wanted, 1.0) if wanted in attributes else _split_divisor(wanted)
    if wanted in ("colours", "colors"):
        for names in colours_in(attributes):
            values = np.column_stack([attributes[each] for each in names])[:, :3]
            return values / white_by_value(values)
    for names in _TRIPLES.get(wanted, [(name,)]):
        if all(each in attributes for each in names):
            values = np.column_stack([attributes[each] for each in names])
            if values.shape[1:] == (3 if wanted in _TRIPLES else 1,):
                return values / divisor
    has = ", ".join(attributes) or "no attributes"
    raise InputError(f"the task network reads {name}, but the cloud has {has}")


def _split_divisor(channel: str) -> tuple[str, float]:
    name, _, divisor = channel.rpartition("/")
    if name and divisor.replace(".", "", 1).isdigit() and float(divisor):
        return name, float(divisor)
    return channel, 1.0
