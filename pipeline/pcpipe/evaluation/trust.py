"""Signs that a network is not given clouds as it learned them, which would void any verdict."""

from collections.abc import Mapping
from typing import Any

from pcpipe.model_file import Card
from pcpipe.report.content import figure, is_share

# Skill runs from 0 for a guess to 1 for no mistake. People bring models that work, so a user's own
# is held to more than one that pcpipe trained, whose validation score is known.
LEAST_SKILL, LEAST_USERS_SKILL = 0.15, 0.4
LEAST_OF_VALIDATION = 0.6


def doubt(card: Card, full: Mapping[str, Any]) -> str | None:
    """Why a network does far worse than it should, given its main row on the full clouds."""
    metric, value = full["metric"], full["value"]
    scored = f"its {metric} on the full clouds is {figure(metric, value)}"
    if not card.is_users and _is_far_below(card.validation_score, full):
        return (
            f"{scored}, against {figure(metric, card.validation_score)} in validation. Check that "
            "the clouds' up axis, density and labels are like those that it was trained on"
        )
    if not is_share(metric):
        return None
    chance = 1 / max(2, len(card.classes)) if metric == "accuracy" else 0.0
    skill = (value - chance) / (1 - chance)
    if skill >= (LEAST_USERS_SKILL if card.is_users else LEAST_SKILL):
        return None
    level = "hardly better than chance" if skill < LEAST_SKILL else "far below a working model's"
    if not card.is_users:
        return f"{scored}, {level}. Check the labels, and train it for longer"
    order = "the order of its --classes" if metric == "accuracy" else "its --parts and --channels"
    return (
        f"{scored}, {level}. Check that the clouds' up axis is the one that it knows (many "
        f"published models are y-up), {order}, and its --normalise"
    )


def _is_far_below(validation: float, full: Mapping[str, Any]) -> bool:
    if full["low"] is None:
        return False
    if is_share(full["metric"]):
        return bool(full["high"] < LEAST_OF_VALIDATION * validation)
    return bool(LEAST_OF_VALIDATION * full["low"] > validation > 0)
