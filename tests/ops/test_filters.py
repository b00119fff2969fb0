import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import pcpipe
from ops.clouds import KINDS, clouds
from pcpipe.config.level import Level
from pcpipe.errors import UsageError
from pcpipe.ops.cpu.filters import sphere_filter, sphere_points, voxel_filter, voxel_points
from pcpipe.ops.cpu.morton import arrange
from pcpipe.ops.cpu.spacing import arranged_spacing
from pcpipe.ops.jit import as_kernel_input
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.pcdnet import seed_rows
from pcpipe.samplers.run import run_sampler
from support import blob


@given(clouds(batch=1), st.sampled_from([1e-9, 0.05, 0.7, (0.5, 1, 30)]), st.sampled_from([0, 6e6]))
def test_voxels_keep_the_point_nearest_each_centroid_on_a_grid_from_zero(batch, side, origin):
    cloud, origin = batch[0], np.array([origin, -origin / 7, 0.3])
    kept = voxel_filter(cloud, side, origin)
    _, cells = np.unique(np.floor((cloud + origin) / side), axis=0, return_inverse=True)
    assert sorted(cells[kept]) == list(range(cells.max() + 1))
    centroids = np.stack([np.bincount(cells, axis) / np.bincount(cells) for axis in cloud.T], 1)
    distances = np.linalg.norm(cloud - centroids[cells], axis=1)
    assert (distances[kept[cells[kept].argsort()]][cells] <= distances + 1e-9).all()


def test_more_voxels_than_the_first_table_holds():
    cloud = np.tile(KINDS["grid"](None, 20_000), (2, 1))
    assert voxel_filter(cloud, 1).tolist() == list(range(20_000))


@given(clouds(batch=1), st.sampled_from([0.01, 0.6, 1, 5]), st.integers(0, 9))
def test_spheres_equal_a_plain_scan_around_points_already_kept(batch, radius, fixed):
    cloud = batch[0, :900].astype(np.float64)
    kept = list(range(min(fixed, len(cloud))))
    for row in range(fixed, len(cloud)):
        if (np.square(cloud[kept] - cloud[row]).sum(axis=1) > radius**2).all():
            kept.append(row)
    assert (sphere_filter(cloud[fixed:], radius, cloud[:fixed]) + fixed).tolist() == kept[fixed:]


@pytest.mark.parametrize("thin", [voxel_filter, sphere_filter])
@pytest.mark.parametrize("spacing", [0, -1, np.nan, np.inf])
def test_a_bad_spacing_is_refused(thin, spacing):
    with pytest.raises(UsageError, match="positive and finite"):
        thin(blob(0, 9), spacing)


def local_spacing(cloud):
    points, rows, size, largest = arrange(as_kernel_input(cloud, np.float32), 16, 32)
    return arranged_spacing(points, size, largest)[rows[:size].argsort()]


def test_local_spacing_follows_the_distance_to_the_16th_neighbour():
    random = np.random.default_rng(0)
    angles, reach = random.uniform(0, 7, 9000), np.exp(random.uniform(0, 5, 9000))
    cloud = reach[:, None] * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    ratios = local_spacing(cloud) / KDTree(cloud).query(cloud, 17)[0][:, -1]
    assert np.percentile(ratios, 5) > 0.6
    assert np.percentile(ratios, 95) < 1.8


@given(clouds(batch=1), st.sampled_from([-100, 0, 90]))
def test_local_spacing_is_positive_and_finite_on_any_cloud(batch, exponent):
    cloud = np.ldexp(batch[0], exponent)
    cloud[1::5] = np.nan
    spacings = local_spacing(cloud)
    assert np.isfinite(spacings).all()
    assert spacings.min() > 0


@pytest.mark.parametrize("choose", [voxel_points, sphere_points])
@given(clouds(batch=1), st.data())
def test_counts_are_exact_on_any_cloud(choose, batch, data):
    count = data.draw(st.integers(1, min(batch.shape[1], 300)))
    rows = choose(batch[0], count)
    assert len(rows) == len(set(rows)) == count


@pytest.mark.parametrize("strategy", ["voxel", "sphere"])
def test_seeds_cover_better_than_random_ones(strategy):
    cloud = torch.from_numpy(blob(0, 3000))[None]
    even, drawn = (seed_rows(name, cloud, [100])[0][0] for name in (strategy, "random"))
    even_gap, random_gap = (
        KDTree(cloud[0, rows]).query(cloud[0])[0].max() for rows in (even, drawn)
    )
    assert even_gap < 0.7 * random_gap


@pytest.mark.parametrize("name", ["voxel", "sphere"])
def test_sample_takes_the_rows_that_are_measured_and_skips_holes(name):
    cloud = blob(0, 500)
    batch = CloudBatch.of_points(cloud[None])
    ((measured,),) = run_sampler(pcpipe.load_sampler(name), [batch], [Level.of(40)])
    holed = np.insert(cloud, 0, np.nan, axis=0)
    np.testing.assert_array_equal(pcpipe.sample(holed, 40, name), measured.rows[0] + 1)
