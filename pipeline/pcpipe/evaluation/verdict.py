"""An evaluation's rows in words: its tables, its verdict, and any reason to withhold that."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any

from pcpipe.config.level import Level
from pcpipe.evaluation.plan import FULL, GAIN, ON_FPS, ON_FULL, base_metric, in_words, short
from pcpipe.models.card import Card
from pcpipe.report.content import OWN_NETWORK, Table
from pcpipe.tasks.metrics import LABEL_MIOU, Metric

Row = Mapping[str, Any]

GUIDED_INPUTS = (
    "A guide sees each cloud in full and writes its answer into the sample. So judge a network "
    "that was retrained on guided samples by full clouds and FPS samples, not by its own samples."
)
READS_LABELS = (
    "! This sampler read the true labels, and its points give them away. Its score says how well "
    "they are archived, not what a network would reach."
)
SUFFERING_CLASSES = 3
_ORDINARY = {ON_FULL: "full clouds", ON_FPS: "FPS samples"}
_NETWORK_COSTS = {
    "network_ms_per_cloud": ("network's ms", ",.0f"),
    "network_bytes": ("network's MB", ",.1f"),
}
_TRAINING_COSTS = {
    "training_seconds": ("CPU s to train", ",.1f"),
    "training_seconds_per_pass": ("s a pass over the samples", ",.2f"),
    "training_bytes": ("training's MB", ",.1f"),
}
_HEADINGS = {
    "frozen": "Frozen: {}, unchanged",
    "transfer": "Transfer: {}, unseen by the samplers",
    "retrain": "Retrained: {} for each case",
}


def figure(metric: str, value: float) -> str:
    return base_metric(metric).text(value, is_signed=metric.endswith(GAIN))


def sections(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Group the rows under a heading for each network and protocol."""
    found: dict[str, list[Row]] = {}
    for row in rows:
        heading = _HEADINGS[row["protocol"]].format(row["network"])
        if _is_by_labels(row):
            heading = "Label mIoU: what thinning costs a perfect network"
        found.setdefault(heading, []).append(row)
    return found


def _is_by_labels(row: Row) -> bool:
    return base_metric(row["metric"]) is LABEL_MIOU


def _level(row: Row) -> Level:
    return Level.parse(row["res"])


def _level_heading(rows: Sequence[Row]) -> str:
    return "points" if all(isinstance(row["res"], int) for row in rows) else "level"


def label(row: Row) -> str:
    name = f"{row['sampler']} (inside)" if row["placement"] == "inside" else row["sampler"]
    if row["reads_labels"]:
        return f"{name}!"
    return f"{name}*" if row["own_network"] else name


def score_tables(rows: Sequence[Row]) -> Iterator[Table]:
    level = _level_heading(rows)
    for heading, own in sections(rows).items():
        lines: dict[tuple[str, int | str], dict[str, str]] = {}
        for row in own:
            key = label(row), row["res"]
            line = lines.setdefault(key, {"sampler": label(row), level: short(row["res"])})
            line[_column(row, rows[0]["metric"])] = _cell(row, has_intervals(rows))
            if "by_seed" in row and row["metric"] == rows[0]["metric"]:
                line["by seed"] = ", ".join(figure(row["metric"], x) for x in row["by_seed"])
        # FPS has no gains, so the fullest line gives the order of the columns.
        fullest = max(lines.values(), key=len)
        blank = dict.fromkeys(fullest, "")
        yield Table.of(heading, (blank | line for line in lines.values()))
    yield from _retraining_tables(rows)


def _column(row: Row, main: str) -> str:
    ending = row["metric"].removeprefix(main)
    if row["protocol"] != "retrain":
        return "against FPS" if ending == GAIN else row["metric"]
    inputs = (_ORDINARY | {"": "own samples"}).get(ending.removesuffix(GAIN))
    if inputs is None:
        return f"{row['metric']} on own samples"
    return f"gain on {inputs}" if ending.endswith(GAIN) else f"{main} on {inputs}"


def has_intervals(rows: Sequence[Row]) -> bool:
    """The intervals from a single scan or sequence span every score, so they are not shown."""
    return bool(rows[0].get("groups") != 1)


def _cell(row: Row, with_interval: bool) -> str:
    value = figure(row["metric"], row["value"])
    if row["low"] is None or not with_interval:
        return value
    return f"{value} ({figure(row['metric'], row['low'])} to {figure(row['metric'], row['high'])})"


def footnotes(rows: Sequence[Row]) -> Iterator[str]:
    if any(row["own_network"] for row in rows):
        yield OWN_NETWORK
    if any(row["reads_labels"] for row in rows):
        yield READS_LABELS
    if any(map(_is_retrained_on_guided, rows)):
        yield GUIDED_INPUTS


def _is_retrained_on_guided(row: Row) -> bool:
    return row["protocol"] == "retrain" and row["needs_task"]


def cost_table(rows: Sequence[Row]) -> Table:
    shown = {
        "ms_per_cloud": ("CPU ms a cloud", ",.2f"),
        "forward_passes": ("in full-cloud passes", ",.2f"),
        "bytes_per_cloud": ("bytes a cloud", ",.0f"),
        "chamfer": ("chamfer", ".4g"),
        "hausdorff": ("hausdorff", ".4g"),
    }
    level = _level_heading(rows)
    if level == "level":
        shown = {"points_per_cloud": ("points a cloud", ",.0f")} | shown
    if _is_by_labels(rows[0]):
        del shown["forward_passes"]
    elif "classes" in rows[0]:
        shown |= _NETWORK_COSTS
    lines = {
        (row["sampler"], row["res"]): {"sampler": row["sampler"], level: short(row["res"])}
        | _cost_cells(row, shown)
        for row in main_rows(rows)
        if row["placement"] == "before" and row["network"] == rows[0]["network"]
    }
    return Table.of("Cost and geometric error", lines.values())


def _retraining_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """What a smaller scene buys, if segmenters were retrained."""
    lines = [
        {"sampler": label(row), "level": short(row["res"])}
        | _cost_cells(row, _TRAINING_COSTS | _NETWORK_COSTS)
        for row in rows
        if "training_seconds" in row
    ]
    if lines:
        yield Table.of("Cost of the retrained networks", lines)


def _cost_cells(row: Row, shown: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    def cell(key: str, name: str, form: str) -> str:
        value = row[key]
        return "" if value is None else format(value / 1e6 if name.endswith("MB") else value, form)

    return {name: cell(key, name, form) for key, (name, form) in shown.items()}


def class_tables(rows: Sequence[Row]) -> Iterator[Table]:
    for heading, own in sections(main_rows(rows)).items():
        if "classes" in own[0]:
            yield from _iou_tables(heading, own)
            continue
        lines = [
            {"class": name}
            | {f"{label(r)} {r['res']}": figure(r["metric"], r["by_class"][name]) for r in own}
            for name in own[0]["by_class"]
        ]
        if lines:
            yield Table.of(f"By class. {heading}", lines, is_folded=True)


def _iou_tables(heading: str, rows: Sequence[Row]) -> Iterator[Table]:
    """A table for each level, since every sampler at every level would not fit across a screen."""
    by_labels = _is_by_labels(rows[0])
    full = [row for row in rows if row["sampler"] == FULL.sampler and not by_labels]
    sampled = [row for row in rows if row["sampler"] != FULL.sampler]
    for res in dict.fromkeys(row["res"] for row in sampled or full):
        shown = full + [row for row in sampled if row["res"] == res]
        lines = (
            {"class": each["name"], "points": f"{each['points']:,}"}
            | {label(row): f"{row['classes'][i]['iou']:.1%}" for row in shown}
            for i, each in enumerate(rows[0]["classes"])
        )
        title = f"IoU by class at {in_words(res)}"
        yield Table.of(title if by_labels else f"{title}. {heading}", lines)


def main_rows(rows: Sequence[Row]) -> list[Row]:
    """The rows of the task's main metric."""
    return [row for row in rows if row["metric"] == rows[0]["metric"]]


def verdict(rows: Sequence[Row], tolerance: float, main: str) -> list[str]:
    """A line for each sampler under each network, by the metric `main`."""
    near = _near(tolerance, main)
    leading: list[str] = []
    lines: list[str] = []
    for own in sections(rows).values():
        for name in dict.fromkeys(label(r) for r in own if r["sampler"] != FULL.sampler):
            mine = sorted((row for row in own if label(row) == name), key=_level)
            start = f"{mine[0]['protocol']}, {mine[0]['network']}:"
            if _is_retrained_on_guided(mine[0]):
                said = list(_on_ordinary_inputs(mine, main, tolerance))
                leading.append(f"{start} trained on {name}, {'; '.join(said)}.")
                continue
            scores = [row for row in mine if row["metric"] == main]
            said = [*_enough(scores, near, tolerance), *_against_fps(mine, main, tolerance)]
            if said:
                line = f"{name} {'; '.join(said)}."
                lines.append(line if _is_by_labels(mine[0]) else f"{start} {line}")
    return leading + lines


def _near(tolerance: float, main: str) -> str:
    unit = " percentage point" if tolerance == 0.01 else " percentage points"
    unit = unit if base_metric(main).is_score else "%"
    return f"within {100 * tolerance:g}{unit} of the full cloud"


def recommendation(rows: Sequence[Row], tolerance: float) -> Iterator[str]:
    """For scenes, the smallest sample that the first scorer can do with, and what it costs.

    It goes by the figures themselves, which are exact for these clouds, and then says whether the
    interval bears that out for others. Samplers that know the answers are not considered.
    """
    full, *others = (row for row in main_rows(rows) if row["network"] == rows[0]["network"])
    fair = [row for row in others if not row["reads_labels"] and not row["needs_task"]]
    if "classes" not in full or not fair:
        return
    metric, near = full["metric"], _near(tolerance, full["metric"])
    name = "label mIoU" if _is_by_labels(full) else f"{full['network']}'s mIoU"
    passing = [row for row in fair if _holds_upwards(row, fair, full["value"] - tolerance)]
    if passing:
        best = min(passing, key=lambda row: (row["points_per_cloud"], -row["value"]))
        caveat = "" if best["within_tolerance"] else ", on these clouds; other scans may lose more"
        opening = f"The smallest level that keeps {name} {near} is"
    else:
        best, caveat = max(fair, key=lambda row: row["value"]), "; try a larger level"
        unaided = "" if len(fair) == len(others) else " without knowing the answers"
        opening = f"No level tried keeps {name} {near}{unaided}. The nearest is"
    yield (
        f"{opening} {in_words(best['res'])} by {best['sampler']}, with "
        f"{figure(metric, best['value'])}{caveat}."
    )
    losses = {each: full["by_class"][each] - iou for each, iou in best["by_class"].items()}
    worst = sorted(losses, key=lambda each: -losses[each])[:SUFFERING_CLASSES]
    if listed := [
        f"{each} (IoU {best['by_class'][each]:.1%})" for each in worst if losses[each] > 0
    ]:
        yield f"The classes that suffer first there: {', '.join(listed)}."


def deployment(rows: Sequence[Row], tolerance: float) -> Iterator[str]:
    """For a segmenter of scenes, the fastest way to label them that keeps its score."""
    full, *others = main_rows(rows)
    if "classes" not in full or _is_by_labels(full):
        return
    fair = [row for row in others if not row["reads_labels"] and not row["needs_task"]]
    frozen = [row for row in fair if row["network"] == full["network"]]
    retrained = [row for row in fair if row["protocol"] == "retrain"]
    # A network that learned only from samples does best on them, rather than on full scenes.
    best = max([full, *frozen], key=lambda row: row["value"])
    metric, least = full["metric"], best["value"] - tolerance

    def speed_up(row: Row) -> float:
        spent = (row["ms_per_cloud"] or 0) + row["network_ms_per_cloud"]
        return float(full["network_ms_per_cloud"] / max(spent, 1e-6))

    def offer(row: Row) -> str:
        flags = f"--sampler {row['sampler']} --res {row['res']}"
        how = f"{full['network']} with `predict {flags}`"
        if row["protocol"] == "retrain":
            how = f"a network from `train-task {flags}`"
        return (
            f"{how}, which scores {figure(metric, row['value'])} at {speed_up(row):.1f} times the "
            f"speed of full scenes, which score {figure(metric, full['value'])}"
        )

    # A dataset's samples were made beforehand, at an unknown cost, and no new scan can use them.
    faster = [r for r in frozen + retrained if r["ms_per_cloud"] is not None and speed_up(r) > 1]
    passing = [r for r in faster if _holds_upwards(r, frozen if r in frozen else retrained, least)]
    if passing:
        yield f"Deploy {offer(max(passing, key=speed_up))}."
    elif full["value"] < least:
        yield f"Deploy {offer(best)}."
    elif fair:
        yield f"Deploy {full['network']} on full scenes: no sample tried is as good and faster."
        if faster:
            yield f"If time matters more, use {offer(max(faster, key=lambda row: row['value']))}."


def _holds_upwards(row: Row, rows: Sequence[Row], least: float) -> bool:
    """Whether a score reaches `least`, as do its sampler's at every larger level of its kind."""
    return all(
        other["value"] >= least
        for other in rows
        if other["sampler"] == row["sampler"]
        and _level(other).unit == _level(row).unit
        and not _level(other) < _level(row)
    )


def _enough(rows: Sequence[Row], near: str, tolerance: float) -> Iterator[str]:
    """A resolution counts only if every larger one passes too, which luck alone seldom does."""
    if rows[0]["placement"] == "inside":
        return

    def is_enough(row: Row) -> bool:
        # Label mIoU is asked of the clouds at hand, and is exact for them.
        return bool(
            row["value"] >= 1 - tolerance if _is_by_labels(row) else row["within_tolerance"]
        )

    found: dict[str, list[str]] = {}  # Each kind of level has an order, and an outcome, of its own.
    for _, of_kind in groupby(rows, lambda row: _level(row).unit):
        own = list(of_kind)
        row = own[-1]
        if passing := list(takewhile(is_enough, reversed(own))):
            outcome, row = f"is {near} from", passing[-1]
        elif row["within_tolerance"] is None and not _is_by_labels(row):
            outcome = f"needs more clouds to tell whether it is {near} at"
        else:
            outcome = f"is not {near}, even at"
        found.setdefault(outcome, []).append(in_words(row["res"]))
    for outcome, levels in found.items():
        yield f"{outcome} {' or '.join(levels)}"


def _on_ordinary_inputs(rows: Sequence[Row], main: str, tolerance: float) -> Iterator[str]:
    for ending, inputs in _ORDINARY.items():
        if not (scores := [row for row in rows if row["metric"] == main + ending]):
            continue
        listed = ", ".join(f"{figure(main, row['value'])} at {short(row['res'])}" for row in scores)
        outcomes = ", and ".join(_against_fps(rows, main + ending, tolerance))
        yield f"on {inputs} it scores {listed} ({outcomes})"


def _against_fps(rows: Sequence[Row], metric: str, tolerance: float) -> Iterator[str]:
    """FPS is as good only if the whole interval of the gain lies within the tolerance."""
    values = {row["res"]: row["value"] for row in rows if row["metric"] == metric}
    outcomes: dict[str, list[str]] = {}
    for row in (row for row in rows if row["metric"] == metric + GAIN):
        if row["low"] is None:
            low, high, limit = -math.inf, math.inf, 0.0
        elif base_metric(metric).is_score:
            low, high, limit = row["low"], row["high"], tolerance
        else:  # A lower error is better, and the tolerance is a share of FPS's.
            low, high = -row["high"], -row["low"]
            limit = tolerance * (values[row["res"]] - row["value"])
        if low > 0:
            outcome = "it beats FPS"
        elif high < 0:
            outcome = "FPS is better"
        elif -limit <= low and high <= limit:
            outcome = "FPS is as good"
        elif _is_by_labels(row) and abs(row["value"]) > tolerance:
            side = "ahead of" if row["value"] > 0 else "behind"
            outcome = f"it is {side} FPS on these clouds, though others may differ,"
        else:
            outcome = "no clear difference from FPS"
        outcomes.setdefault(outcome, []).append(short(row["res"]))
    for outcome, sizes in outcomes.items():
        yield f"{outcome} at {', '.join(sizes)}"


# Skill runs from 0 for a guess to 1 for no mistake. People bring models that work, so a user's own
# is held to more than one that pcpipe trained, whose validation score is known.
LEAST_SKILL, LEAST_USERS_SKILL = 0.15, 0.4
LEAST_OF_VALIDATION = 0.6


def doubt(card: Card, full: Row) -> str | None:
    """Why a network does far worse than it should, given its main row on the full clouds."""
    from pcpipe.tasks.task import KINDS  # This imports torch, which `show` does without.

    if card.sampling and card.sampling["res"] != "100%":
        return None  # It learned only from samples, so it may well fail on full scenes.
    objective = KINDS[card.task_config().kind]
    metric = objective.metrics[0]
    scored = f"its {metric.name} on the full clouds is {metric.text(full['value'])}"
    if not card.is_users and _is_far_below(metric, card.validation_score, full):
        return (
            f"{scored}, against {metric.text(card.validation_score)} in validation. Check that "
            "the clouds' up axis, density and labels are like those that it was trained on"
        )
    chance = metric.chance(len(card.classes))
    skill = (full["value"] - chance) / (1 - chance)
    if not metric.is_score or skill >= (LEAST_USERS_SKILL if card.is_users else LEAST_SKILL):
        return None
    level = "hardly better than chance" if skill < LEAST_SKILL else "far below a working model's"
    if not card.is_users:
        return f"{scored}, {level}. Check the labels, and train it for longer"
    return (
        f"{scored}, {level}. Check that the clouds' up axis is the one that it knows (many "
        f"published models are y-up), {objective.usual_mistake}, and its --normalise"
    )


def _is_far_below(metric: Metric, validation: float, full: Row) -> bool:
    if full["low"] is None:
        return False
    if metric.is_score:
        return bool(full["high"] < LEAST_OF_VALIDATION * validation)
    return bool(LEAST_OF_VALIDATION * full["low"] > validation > 0)
