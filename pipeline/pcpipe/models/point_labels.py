"""Whether a corpus numbers its points as a stored segmenter does."""

from collections.abc import Sequence

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import UsageError
from pcpipe.models.card import Card

RARE_SHARE = 0.05  # Of the points, which may belong to parts that training happened not to meet.


def refuse_other_labels(card: Card, clouds: Sequence[Cloud]) -> None:
    """Raise `UsageError` if the points are numbered otherwise than a segmenter's outputs."""
    if card.segments_scenes:
        _refuse_other_names(card, clouds)
        found = [cloud.classes() for cloud in clouds]
        remedy = "Map the codes to its numbers with --label-map, or leave some out with --ignore"
    else:
        # Objects of a class that it never learned have other parts, and rightly so.
        clouds = [cloud for cloud in clouds if cloud.category in card.classes] or clouds
        found = [cloud.point_labels(card.task_config().part_labels) for cloud in clouds]
        remedy = (
            "--label-map serves only scenes, so renumber the parts as the network does, with -1 "
            "for points to leave out"
        )
    labels = np.concatenate(
        [np.zeros(0, int), *(own[own >= 0] for own in found if own is not None)]
    )
    known = card.parts[-1]
    unknown = labels[~np.isin(labels, known)]
    # A user's model has an output for every part, so no other number can be right.
    if len(unknown) > (0 if card.is_users else RARE_SHARE * len(labels)):
        codes = ", ".join(map(str, np.unique(unknown)[:6]))
        raise UsageError(
            f"the point labels do not match the segmenter: it gives {len(known)} labels, from "
            f"{min(known)} to {max(known)}, but {len(unknown) / len(labels):.0%} of the points "
            f"have others, such as {codes}. {remedy}"
        )


def _refuse_other_names(card: Card, clouds: Sequence[Cloud]) -> None:
    """Two label maps may use the same numbers for different classes."""
    if not (clouds and (given := clouds[0].labelling.map)):
        return
    own = {each.number: each.name for each in card.label_map.classes} if card.label_map else {}
    if len(card.classes) == len(card.parts[-1]):
        own = dict(zip(card.parts[-1], card.classes, strict=True))
    for each in given.classes:
        name = own.get(each.number, each.name)
        if name != each.name and not (name.isdigit() or each.name.isdigit()):
            raise UsageError(
                f"the segmenter's class {each.number} is {name!r}, but --label-map calls it "
                f"{each.name!r}; give a map with the segmenter's names"
            )
