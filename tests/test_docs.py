"""The manual's examples run, and its commands, flags and links exist."""

import re
import shlex

import pytest

from pcpipe.cli import cli
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def found(pattern):
    matches = (
        (p, m) for p in PAGES for m in re.findall(pattern, p.read_text(), re.MULTILINE | re.DOTALL)
    )
    return [pytest.param(page, match, id=page.name) for page, match in matches]


@pytest.mark.parametrize(("page", "code"), found(r"^```python\n(.*?)^```"))
def test_python_examples_run(page, code):
    exec(compile(code, page.name, "exec"), {})


@pytest.mark.parametrize(("page", "lines"), found(r"^```sh\n((?:pcpipe [^\n]*\n)+)```"))
def test_commands_parse(page, lines):
    for line in lines.replace("[", "").replace("]", "").splitlines():
        _, name, *arguments = shlex.split(line, comments=True)
        assert cli.commands[name].make_context(name, arguments).args == []


@pytest.mark.parametrize(("page", "target"), found(r"\]\(((?!http)[^)#]+)[^)]*\)"))
def test_links_lead_somewhere(page, target):
    assert (page.parent / target).exists()
