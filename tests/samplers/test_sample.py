import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

import pcpipe
from pcpipe.errors import UsageError
from support import blob


@pytest.fixture(params=["fps", "random", "voxel", "sphere", "small"])
def sampler(request):
    if request.param == "small":
        request.getfixturevalue("small")
    return pcpipe.load_sampler(request.param)


def test_memory_layout_and_dtype_do_not_matter(sampler):
    points = blob(0, 300, "float16").astype(np.float32)
    frozen = points.copy()
    frozen.setflags(write=False)
    wide = np.hstack([points, points])
    forms = [np.asfortranarray(points), wide[:, 3:], frozen, points.tolist()]
    forms += [points.astype(dtype) for dtype in ("float16", "float64", ">f4")]
    expected = pcpipe.sample(points, 40, sampler)
    assert expected.dtype == np.int64
    for form in forms:
        np.testing.assert_array_equal(pcpipe.sample(form, 40, sampler), expected)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_tensors_give_tensors(sampler, dtype):
    batch = torch.tensor(np.stack([blob(0), blob(1)])).to(dtype).requires_grad_()
    rows = pcpipe.sample(batch, 10, sampler)
    assert (rows.dtype, rows.shape) == (torch.int64, (2, 10))
    assert (
        rows[0].tolist() == pcpipe.sample(batch[0].detach().float().numpy(), 10, sampler).tolist()
    )


def test_holes_are_never_chosen(sampler):
    points = blob(0)
    points[::2, 1] = [np.nan, np.inf] * 25
    assert sorted(pcpipe.sample(points, 50, sampler)) == list(range(1, 100, 2))
    with pytest.raises(UsageError, match="51 points from a cloud with 50 finite"):
        pcpipe.sample(points, 51, sampler)


@pytest.mark.parametrize("axes", [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)])
def test_degenerate_clouds_with_copies_give_a_permutation(sampler, axes):
    points = blob(0, 64) * axes
    points[56:] = points[:8]
    assert sorted(pcpipe.sample(points, 64, sampler)) == list(range(64))


def test_fps_starts_at_the_first_finite_point_and_takes_copies_last():
    points = np.vstack([np.full((1, 3), np.nan), blob(0, 200), blob(0, 200)])
    rows = pcpipe.sample(points, 256)
    assert rows[0] == 1
    assert len(set(rows)) == 256
    assert len(np.unique(points[rows[:200]], axis=0)) == 200


def test_a_far_cloud_is_covered_as_well_as_a_centred_one():
    points = np.random.default_rng(0).random((5000, 3)) * [2, 2, 0.01]
    samples = [points[pcpipe.sample(points + at, 256)] for at in (0, [500_000, 5_400_000, 0])]
    near, far = (KDTree(sample).query(points)[0].max() for sample in samples)
    assert far == pytest.approx(near, rel=1e-3)


def test_a_learned_sampler_ignores_the_frame(small):
    points = blob(0, 128)
    rows = pcpipe.sample(points, 8, "small")
    np.testing.assert_array_equal(pcpipe.sample(points * 64.0 + np.float64(3e6), 8, "small"), rows)
    assert rows.tolist() != pcpipe.sample(points, 8).tolist()


def test_random_follows_its_seed():
    first, again, other = (pcpipe.sample(blob(0), 9, "random", s).tolist() for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("points", "count", "message"),
    [
        (np.zeros((5, 0)), 1, r"\[5, 0\]"),
        (np.zeros(3), 1, r"\[3\]"),
        (np.zeros((5, 3)), 0, "at least one"),
        (np.zeros((5, 3)), 10**12, "with 5 finite"),
        (np.zeros((0, 3)), 1, "with 0 finite"),
    ],
)
def test_bad_arguments(points, count, message):
    with pytest.raises(ValueError, match=message):
        pcpipe.sample(points, count)


def test_fps_on_arrays_loads_nothing_heavy():
    program = (
        "import sys, numpy, pcpipe; pcpipe.sample(numpy.eye(3), 2);"
        "print({'torch', 'ray', 'mlflow', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
