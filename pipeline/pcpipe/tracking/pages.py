"""Addresses within MLflow's UI, and the links in a run's description."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

ML_VIEW = "machine_learning"  # Otherwise the UI shows its menus for language models.
NOTE = "mlflow.note.content"
NOTE_LENGTH = 5000  # The longest tag that every store takes.
# The labels on each line of a description. The UI shows four lines, or of a longer text only two.
_LINES = (("See", "Made with"), ("Samplers",), ("Datasets",), ("Evaluations",), ("Flattered",))
_LABEL = re.compile(rf"\*\*({'|'.join(label for line in _LINES for label in line)}):\*\* ")
_MARKDOWN = re.compile(r"[^\w /.,:-]|_")


@dataclass(frozen=True)
class Pages:
    """The pages of one experiment. Their addresses are relative, so they suit any server."""

    experiment: str

    def runs(self, wanted: str | None = None) -> str:
        """The table of runs, or of those that match a filter."""
        return self._address("runs", **({"searchFilter": wanted} if wanted else {}))

    def run(self, run_id: str, file: str | None = None) -> str:
        return self._address(f"runs/{run_id}/artifacts/{file}" if file else f"runs/{run_id}")

    def comparison(self, run_ids: Sequence[str]) -> str:
        """A table with a column for each run, and a row for each metric."""
        return _address("compare-runs", **self._of(run_ids))

    def chart(self, run_ids: Sequence[str], metric: str) -> str:
        """One chart, with a line for each run."""
        names = {"metric": json.dumps(metric), "plot_metric_keys": json.dumps([metric])}
        return _address("metric", **self._of(run_ids), **names, x_axis="step")

    def _of(self, run_ids: Sequence[str]) -> dict[str, str]:
        return {"runs": json.dumps(run_ids), "experiments": json.dumps([self.experiment])}

    def _address(self, path: str, **query: str) -> str:
        return _address(f"experiments/{self.experiment}/{path}", **query)


def _address(path: str, **query: str) -> str:
    return f"#/{path}?{urlencode(query | {'workflowType': ML_VIEW}, quote_via=quote)}"


def plain(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return _MARKDOWN.sub(lambda match: f"&#{ord(match[0])};", text)


def link(text: str, address: str) -> str:
    return f"[{plain(text)}]({address})"


def described(note: str, label: str, parts: Sequence[str]) -> str:
    """`note` with new text for `label`. What a user or an earlier release wrote stays below."""
    own: dict[str, str] = {}
    others = []
    for line in note.splitlines():
        if _LABEL.match(line):
            _, *found = (piece.strip() for piece in _LABEL.split(line))
            own.update(zip(found[::2], found[1::2], strict=True))
        else:
            others.append(line)
    own[label] = " · ".join(parts)
    lines = (
        " ".join(f"**{each}:** {own[each]}" for each in line if own.get(each)) for line in _LINES
    )
    paragraphs = "  \n".join(filter(None, lines)), "\n".join(others).strip("\n")
    edited = "\n\n".join(filter(None, paragraphs))
    return edited if len(edited) <= NOTE_LENGTH else note
