import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import pcpipe
from ops.clouds import clouds
from pcpipe.ops.cpu.filters import sphere_filter, sphere_points, voxel_filter, voxel_points
from pcpipe.samplers.pcdnet import seed_rows
from support import blob


@pytest.mark.parametrize("seed", range(3))
def test_voxels_keep_the_point_nearest_each_centroid(seed):
    cloud = blob(seed, 500)
    kept = voxel_filter(cloud, 0.7, 500)
    _, cells = np.unique(
        (cloud - cloud.min(axis=0).astype("f8")) // 0.7, axis=0, return_inverse=True
    )
    assert sorted(cells[kept]) == sorted(set(cells))
    for row in kept:
        centroid = cloud[cells == cells[row]].mean(axis=0)
        distances = np.linalg.norm(cloud - centroid, axis=1)
        assert distances[row] == pytest.approx(distances[cells == cells[row]].min(), abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_spheres_equal_a_plain_scan(seed):
    cloud, kept = blob(seed, 500), [0]
    for row, point in enumerate(cloud):
        if np.linalg.norm(cloud[kept] - point, axis=1).min() > 0.6:
            kept.append(row)
    assert sphere_filter(cloud, 0.6, 500).tolist() == kept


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


@pytest.mark.parametrize("name", ["random", "voxel", "sphere"])
def test_sample_takes_the_rows_that_are_measured_and_skips_holes(name):
    cloud = blob(0, 500)
    (measured,) = pcpipe.load_sampler(name).select(cloud[None], [40], [0])
    holed = np.insert(cloud, 0, np.nan, axis=0)
    np.testing.assert_array_equal(pcpipe.sample(holed, 40, name), measured.rows[0] + 1)
