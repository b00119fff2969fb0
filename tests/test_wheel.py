"""The wheel, built through the sdist, works outside the checkout."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import ROOT, save_blobs

SOURCE = ROOT / "pipeline" / "pcpipe"
# Modules that are imported only for the sake of a library that comes with them or has loaded them.
BROUGHT_BY = {
    "lazrs": "laspy",
    "llvmlite": "numba",
    "sqlalchemy": "mlflow",
    "boto3": "mlflow",
    "botocore": "mlflow",
    "triton": "torch",
}


def run(*command, **variables):
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def files(package):
    paths = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the wheel installed. Its dependencies are those of this environment."""
    dist, site = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("site")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, ROOT)
    (wheel,) = dist.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    return site


def test_every_file_of_the_package_ships(site):
    assert files(site / "pcpipe") == files(SOURCE)


def test_every_import_is_declared():
    """The development environment would hide one that is not."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needed = project["dependencies"] + extras["e57"] + extras["onnx"] + extras["s3"]
    declared = {Requirement(r).name for r in needed}
    imported = set()
    for node in (n for path in SOURCE.rglob("*.py") for n in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add(node.module.partition(".")[0])
    providers = packages_distributions() | {name: [by] for name, by in BROUGHT_BY.items()}
    for module in imported - sys.stdlib_module_names - {"pcpipe"}:
        assert declared & set(map(canonicalize_name, providers[module])), module


def test_a_newcomers_first_commands(site, tmp_path, raw):
    installed = {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(site / "kernels")}
    where = run(sys.executable, "-c", "import pcpipe; print(pcpipe.__path__[0])", **installed)
    assert where.stdout.strip() == str(site / "pcpipe")

    demo = run(site / "bin" / "pcpipe", "demo", "--epochs", "1", **installed)
    assert set(re.findall(r"^(\S+) +32 .*%", demo.stdout, re.MULTILINE)) == {
        "fps",
        "sampler:1*",
        "guided*",
    }
    assert set(re.findall(r"^(\S+) +2% .*%", demo.stdout, re.MULTILINE)) == {
        "random",
        "fps",
        "density",
    }
    assert "person" in (tmp_path / "pcpipe-demo" / "streets.html").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["pcpipe-demo"]
    assert demo.stderr.count("Compiling kernels") == 1
    notices = "Training on|Compiling kernels|Sampler:|Fit for|Search:|Estimate:"
    ours = rf"\d/5 |({notices}) |\w+: [\d,]+/[\d,]+ \["
    assert [line for line in demo.stderr.splitlines() if not re.match(ours, line)] == []

    save_blobs(raw, 10)
    flags = "distill --in raw --out out --res 8,32 --sampler fps --json"
    distill = run(site / "bin" / "pcpipe", "--quiet", *flags.split(), **installed)
    assert (json.loads(distill.stdout)["clouds"], distill.stderr) == (10, "")
