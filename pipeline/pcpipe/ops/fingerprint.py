"""A hash of the source that a kernel is compiled from."""

import hashlib
import re
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

# Kernels see only their module's globals, so only imports at the top level count. Parsing the files
# in full would add tens of milliseconds to every start.
_IMPORT = re.compile(r"^(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)
# Compiled code refers to an exception by its name, and so holds nothing of this module.
_NEVER_COMPILED = {"pcpipe.errors"}


@cache
def fingerprint(module: str) -> str:
    """Hash a loaded module and all that it imports from its own package, directly or not."""
    digests, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:12]


@cache
def _read(name: str) -> tuple[str, set[str]]:
    """A module's hash and imports. Each is read once, as a later edit is not what was loaded."""
    module = sys.modules.get(name)
    file = getattr(module, "__file__", None)
    if module is None or file is None or not Path(file).is_file():
        return "", set()
    source = Path(file).read_text("utf-8")
    imported = set()
    for origin, listed in _IMPORT.findall(source):
        names = re.findall(r"[\w.]+", listed)
        if origin:
            origin = resolve_name(origin, module.__package__)
            names = [origin, *(f"{origin}.{each}" for each in names)]
        imported.update(names)
    package = name.partition(".")[0]
    own = {each for each in imported if each.partition(".")[0] == package and each in sys.modules}
    return hashlib.sha256(source.encode()).hexdigest(), own - _NEVER_COMPILED
