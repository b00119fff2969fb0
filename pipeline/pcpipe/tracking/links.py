"""Links between a run and those that it used, in their descriptions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pcpipe.tracking.pages import NOTE, Pages, described, link
from pcpipe.tracking.tracker import Tracker

USES = "pcpipe.uses"
LINK_LENGTH = 28
NEWEST_USERS = 2  # A run links to this many users of each kind, and to a search for all of them.
_USERS = {"train-sampler": "Samplers", "distill": "Datasets", "evaluate": "Evaluations"}
_COMMAND = re.compile(r"^(\* )?(train|add|distill|evaluate)\S* ")


def link_to_used(tracker: Tracker, run_id: str, used: Sequence[str]) -> None:
    """A dataset may have been made in another store, and a run may have been deleted."""
    found = filter(None, (active_run(tracker, each) for each in used))
    describe(tracker, run_id, "Made with", [_link_to(run) for run in found])


def link_from_used(tracker: Tracker, run_id: str, used: str) -> None:
    """Search afresh, which mends a line that two jobs wrote at once and drops deleted runs."""
    from mlflow.exceptions import MlflowException

    own = tracker.client.get_run(run_id)
    command = own.data.tags.get("pcpipe.command", "")
    if command not in _USERS or not active_run(tracker, used):
        return
    wanted = f"tags.`{USES}` LIKE '%{used}%' and {having({'pcpipe.command': command})}"
    wanted += " and attributes.status = 'FINISHED'"
    earlier = tracker.client.search_runs([tracker.experiment], wanted, max_results=NEWEST_USERS)
    links = [_link_to(run) for run in [own, *earlier][:NEWEST_USERS]]
    if len(earlier) == NEWEST_USERS:
        links.append(link("all", Pages(tracker.experiment).runs(wanted)))
    try:
        describe(tracker, used, _USERS[command], links)
    except MlflowException as error:
        if error.error_code != "PERMISSION_DENIED":  # A colleague's run may be read-only.
            raise


def describe(tracker: Tracker, run_id: str, label: str, parts: Sequence[str]) -> None:
    """Set what a run's description says after `label`."""
    note = tracker.client.get_run(run_id).data.tags.get(NOTE, "")
    if (edited := described(note, label, parts)) != note:
        tracker.client.set_tag(run_id, NOTE, edited)


def active_run(tracker: Tracker, run_id: str) -> Any:
    """MLflow's record of a run, unless the store lacks it or it has been deleted."""
    from mlflow.exceptions import MlflowException

    try:
        run = tracker.client.get_run(run_id)
    except MlflowException as error:
        if error.get_http_status_code() >= 500:
            raise
        return None
    return run if run.info.lifecycle_stage == "active" else None


def having(tags: Mapping[str, str]) -> str:
    """A filter for the runs with these tags."""
    return " and ".join(f"tags.`{key}` = '{value}'" for key, value in tags.items())


def _link_to(run: Any) -> str:
    """By the start of its name, less the command, so that a line of links does not wrap."""
    name = _COMMAND.sub(r"\1", run.info.run_name or "a run")
    name = name if len(name) <= LINK_LENGTH else f"{name[:LINK_LENGTH].rstrip()}…"
    return link(name, Pages(run.info.experiment_id).run(run.info.run_id))
