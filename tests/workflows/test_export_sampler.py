"""Exported samplers, run by onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from click.testing import CliRunner

import pcpipe
from pcpipe.cli import cli
from pcpipe.config.methods import PCDNetConfig
from pcpipe.errors import UsageError
from pcpipe.samplers.learned import LearnedSampler
from pcpipe.samplers.onnx_graph import to_onnx
from pcpipe.samplers.pcdnet import PCDNet
from pcpipe.synthetic import shapes
from support import CLASSES, ROOT


def new_clouds():
    """Batches of several sizes, outside the unit ball. In the small one, picks often repeat."""
    random = np.random.default_rng(99)
    for count, size in [(6, 128), (4, 40), (1, 1500)]:
        names = (CLASSES[number % len(CLASSES)] for number in range(count))
        yield np.array([shapes.generate(name, size, random) * 3 + 20 for name in names], "f4")


def check_picks(file, model, resolutions):
    onnx.checker.check_model(file, full_check=True)
    session, sampler = onnxruntime.InferenceSession(file), pcpipe.load_sampler(model)
    assert [output.name for output in session.get_outputs()] == [f"rows_{m}" for m in resolutions]
    for clouds in new_clouds():
        for count, rows in zip(resolutions, session.run(None, {"points": clouds}), strict=True):
            assert rows.tolist() == pcpipe.sample(clouds, count, sampler).tolist()


def test_the_default_sampler_picks_the_same_points_outside_python(small, tmp_path):
    command = f"export-sampler {small.model} --out small.onnx --res 3,8,40"
    done = CliRunner().invoke(cli, command.split())
    assert "gives rows_3, rows_8, rows_40" in done.output, done.exception
    check_picks("small.onnx", small.model, [3, 8, 40])
    assert b"basisnet.py" not in (tmp_path / "small.onnx").read_bytes()


def test_a_stored_pcdnet_is_exported_at_its_own_resolutions():
    model = ROOT / "tests" / "fixtures" / "v1" / "pcdnet"
    check_picks(pcpipe.export_sampler(model, "pcdnet.onnx").out, model, [8])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("fps", {}, "not a trained sampler"),
        ("guided", {}, "not a trained sampler"),
        ("net", {}, "is a task network"),
        ("small", {"res": "10%"}, "fixed numbers of points"),
        ("small", {"out": "raw"}, "must be a file that ends in .onnx"),
    ],
)
def test_what_cannot_be_exported_is_refused(small, tmp_path, name, options, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.export_sampler(name, **{"out": "f.onnx"} | options)
    assert not list(tmp_path.iterdir())


def test_seeds_that_a_graph_cannot_choose_are_refused():
    with pytest.raises(UsageError, match="train one with fps seeds"):
        to_onnx(LearnedSampler(PCDNet(PCDNetConfig(seeds="voxel"))), [4])
