"""`benchmarks/gpu.py` holds the kernels' checks. The interpreter needs a process of its own."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

import h5py
import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

pytest.importorskip("triton")

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def with_requirements(name):
    requirements = map(Requirement, metadata.requires(name) or ())
    needed = (r.name for r in requirements if not r.marker or r.marker.evaluate({"extra": ""}))
    return {canonicalize_name(name)}.union(*map(with_requirements, needed))


def run_script(*arguments, before=""):
    program = f"import sys; sys.path.insert(0, {str(BENCHMARKS)!r})\n{before}\n"
    command = [sys.executable, "-c", program + "import gpu; sys.exit(gpu.main())", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_the_kernels_equal_the_references_on_a_bare_machine():
    bare = set().union(*map(with_requirements, ("torch", "triton", "numba", "numpy", "h5py")))
    absent = {
        module
        for module, owners in metadata.packages_distributions().items()
        if not bare.intersection(map(canonicalize_name, owners))
    } - {"pcpipe", *sys.stdlib_module_names, *(path.stem for path in BENCHMARKS.glob("*.py"))}
    assert {"scipy", "tabulate", "yaml", "safetensors"} <= absent
    with h5py.File("clouds.h5", "w") as file:
        file["data"] = np.random.default_rng(0).random((2, 5, 3))

    hide = f"sys.modules.update(dict.fromkeys({absent}))"
    result = run_script("--tiny", "--data", "clouds.h5", before=hide)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("passed check_") == 9
    assert result.stdout.count("\n## ") == 5
    assert "| 2 x 5 → 2 | float32 |" in result.stdout


def test_a_wrong_kernel_fails_the_script():
    sabotage = (
        "import gpu_checks, pcpipe.ops.fps as fps; right = fps._with_triton\n"
        "fps._with_triton = lambda *arguments: right(*arguments).flip(1)\n"
        "gpu_checks.CHECKS[1:] = []"
    )
    result = run_script("--tiny", before=sabotage)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "FAILED check_fps")
