"""`pcpipe.sample` on every layout of clouds, on the host and as it runs on a GPU."""

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

import pcpipe
from pcpipe.errors import UsageError
from pcpipe.ops import backends
from pcpipe.ops.fps import farthest_points_reference
from support import blob

SIZES = [40, 7, 90]
CLOUDS = [blob(seed, size) for seed, size in enumerate(SIZES)]
FLAT, ENDS = np.concatenate(CLOUDS), np.cumsum(SIZES)
PADDED = np.stack([np.pad(cloud, [(0, 90 - len(cloud)), (0, 0)]) for cloud in CLOUDS])


@pytest.fixture(params=["array", "tensor", "as on a gpu"])
def given(request):
    with backends.forced("reference" if request.param == "as on a gpu" else "numba"):
        yield np.asarray if request.param == "array" else torch.as_tensor


def plain_fps(cloud, count, start=0, weights=1):
    rows, gaps = [start], np.inf
    while len(rows) < count:
        gaps = np.minimum(gaps, np.square(cloud - cloud[rows[-1]]).sum(axis=1))
        rows.append(int((gaps * weights).argmax()))
    return rows[:count]


@pytest.mark.parametrize(("count", "counts"), [(5, [5] * 3), ([9, 0, 2],) * 2, ("10%", [4, 1, 9])])
def test_every_layout_gives_each_clouds_own_picks(given, count, counts):
    starts, weights = [3, 6, 0], np.random.default_rng(0).random(len(FLAT))
    own_weights = np.split(weights, ENDS[:-1])
    expected = list(map(plain_fps, CLOUDS, counts, starts, own_weights))

    listed = pcpipe.sample(list(map(given, CLOUDS)), count, start=starts, weights=own_weights)
    assert [rows.tolist() for rows in listed] == expected
    padded_weights = np.stack([np.pad(each, (0, 90 - len(each))) for each in own_weights])
    table = pcpipe.sample(given(PADDED), count, start=starts, weights=padded_weights, lengths=SIZES)
    assert table.tolist() == [rows + [-1] * (max(counts) - len(rows)) for rows in expected]
    flat = [
        row + end - n for rows, end, n in zip(expected, ENDS, SIZES, strict=True) for row in rows
    ]
    for name, values in [
        ("offsets", ENDS),
        ("offsets", [0, *ENDS]),
        ("batch", np.repeat([0, 1, 2], SIZES)),
    ]:
        options = {"start": given(starts), "weights": given(weights), name: given(values)}
        rows = pcpipe.sample(given(FLAT), count, **options)
        assert (type(rows), rows.tolist()) == (type(given(FLAT)), flat)


@pytest.mark.parametrize("sampler", ["fps", "random", "voxel", "sphere"])
def test_a_short_cloud_is_refused_or_padded_with_its_own_rows(given, sampler):
    with pytest.raises(UsageError, match="10 points from a cloud with 7 finite"):
        pcpipe.sample(given(PADDED), 10, sampler, lengths=SIZES)
    long, short, _ = pcpipe.sample(given(PADDED), 10, sampler, lengths=SIZES, pad=True).tolist()
    assert len(set(long)) == 10
    assert (sorted(short[:7]), short[7:]) == (list(range(7)), short[:3])


def test_a_spacing_covers_each_cloud(given):
    for cloud, rows in zip(CLOUDS, pcpipe.sample(list(map(given, CLOUDS)), "1.2m"), strict=True):
        assert rows.tolist() == plain_fps(cloud, len(rows))
        distances = np.linalg.norm(cloud[:, None] - cloud[rows.tolist()], axis=2)
        assert distances.min(axis=1).max() <= 1.2 < distances[:, :-1].min(axis=1).max()


@pytest.mark.parametrize("dimensions", [1, 2, 4, 33])
@pytest.mark.parametrize("origin", [0, 1e9])
def test_fps_in_any_dimension(given, dimensions, origin):
    random = np.random.default_rng(dimensions)
    cloud, weights = random.normal(size=(200, dimensions)), random.random(200)
    holed = np.vstack([np.full((1, dimensions), np.nan), cloud + origin])
    rows = pcpipe.sample(given(holed), 20, start=6, weights=np.r_[1, weights]) - 1
    assert rows.tolist() == plain_fps(cloud, 20, 5, weights)


def test_copies_and_weightless_points_in_many_dimensions_equal_the_reference():
    random = torch.Generator().manual_seed(0)
    cloud, weights = (torch.randint(2, s, generator=random).float() for s in [(1, 60, 5), (1, 60)])
    expected = farthest_points_reference(cloud, 60, weights=weights)
    assert pcpipe.sample(cloud, 60, weights=weights).equal(expected)


def test_a_random_start_is_finite_and_follows_the_seed(given):
    cloud = blob(0, 30)
    cloud[::2] = np.nan
    firsts = [
        int(pcpipe.sample(given(cloud), 2, seed=s, start="random")[0]) for s in [0, *range(20)]
    ]
    assert firsts[0] == firsts[1]
    assert len(set(firsts)) > 5
    assert all(row % 2 for row in firsts)


def test_random_draws_are_uniform_and_differ_by_cloud():
    drawn = np.array([pcpipe.sample(blob(seed, 20), 5, "random") for seed in range(600)])
    assert len(np.unique(drawn, axis=0)) > 590
    assert all(chisquare(np.bincount(column)).pvalue > 1e-4 for column in drawn.T)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (FLAT, {"offsets": [0, 40]}, "rise to the number of points, 137"),
        (FLAT, {"offsets": [50, 40, 137]}, "must rise"),
        (FLAT, {"batch": np.arange(137) % 2}, "sorted cloud numbers"),
        (FLAT, {"batch": np.zeros(137, int), "offsets": [137]}, "only one of"),
        (FLAT, {"lengths": [137]}, r"with lengths.*\[137, 3\]"),
        (PADDED, {"lengths": [40, 7, 91]}, "from 0 to 90"),
        (PADDED, {"lengths": SIZES, "start": 7}, "outside the cloud"),
        (PADDED, {"start": -1}, "outside the cloud"),
        (PADDED, {"start": [1, 2]}, "one number or 3"),
        (PADDED, {"start": 1.5}, "whole numbers"),
        (PADDED, {"start": "first"}, "'random'"),
        (PADDED, {"count": 2.0}, "whole numbers"),
        (PADDED, {"count": [2, -1, 2]}, "at least one"),
        (PADDED, {"weights": np.ones(90)}, r"shape \[3, 90\]"),
        (PADDED, {"weights": -np.ones((3, 90)), "lengths": SIZES}, "not negative"),
        (PADDED, {"start": 1, "sampler": "voxel"}, "only the fps"),
        (PADDED[..., :2], {"sampler": "voxel"}, "takes x, y and z"),
        (PADDED, {"lengths": [9, 0, 9], "pad": True}, "with 0 finite"),
    ],
)
def test_bad_options(given, points, options, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.sample(given(points), **{"count": 2} | options)
