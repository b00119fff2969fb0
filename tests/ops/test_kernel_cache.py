import importlib
import sys

import pytest

from pcpipe.ops import jit

FILES = {
    "__init__": "",
    "constants": "STEP = 1\n",
    "helpers": (
        "from pcpipe.ops.jit import helper\n"
        "from .constants import (\n    STEP,\n)\n"
        "@helper\ndef stepped(x):\n    return x + STEP\n"
    ),
    "kernels": (
        "from pcpipe.ops.jit import kernel\n"
        "from edited import helpers\n"
        "@kernel\ndef run(x):\n    return helpers.stepped(x)\n"
    ),
    "unrelated": "",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "edited").mkdir()
    for name, source in FILES.items():
        (tmp_path / "edited" / f"{name}.py").write_text(source)
    return tmp_path / "edited"


def run_afresh():
    """The kernel's result as a new process would find it, and whether it came from the cache."""
    jit.fingerprint.cache_clear()
    jit._read.cache_clear()
    try:
        importlib.import_module("edited.unrelated")
        run = importlib.import_module("edited.kernels").run
        return run(10), bool(run.stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "edited"]:
            del sys.modules[name]


def test_a_kernel_is_compiled_again_when_and_only_when_what_it_imports_changes(package):
    assert run_afresh() == (11, False)
    (package / "unrelated.py").write_text("OTHER = 1\n")
    (package / "constants.py").touch()
    assert run_afresh() == (11, True)
    (package / "constants.py").write_text("STEP = 2\n")
    assert run_afresh() == (12, False)
    (package / "helpers.py").write_text(FILES["helpers"].replace("+", "-"))
    assert run_afresh() == (8, False)
