"""Whether a corpus numbers its points as a stored segmenter does."""

from collections.abc import Sequence

import numpy as np

from pcpipe.cloud import Cloud
from pcpipe.errors import UsageError
from pcpipe.models.card import Card

RARE_SHARE = 0.05  # Of the points, which may belong to parts that training happened not to meet.


def refuse_other_labels(card: Card, clouds: Sequence[Cloud]) -> None:
    """Raise `UsageError` if the points are numbered otherwise than a segmenter's outputs."""
    # Objects of a class that it never learned have other parts, and rightly so.
    clouds = [cloud for cloud in clouds if cloud.category in card.classes] or clouds
    found = (cloud.point_labels(card.task_config().part_labels) for cloud in clouds)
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
            f"have others, such as {codes}. There is no --label-map yet, so renumber the labels "
            "as the network does, with -1 for points to leave out"
        )
