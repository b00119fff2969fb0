import numpy as np
import pyproj
import pytest
from scipy.spatial import KDTree

from pcpipe.cloud import OVERLAP, Cloud, Georeference
from pcpipe.config.level import HALO_SPACINGS, parse_levels
from pcpipe.ops.confusion import nearest_kept
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.builtin import BUILT_IN
from pcpipe.samplers.run import run_sampler

SPACING = 0.5
FOOT = 1200 / 3937
FEET_UP = Georeference(pyproj.CRS("EPSG:26918+6360").to_wkt())
FEET = Georeference(pyproj.CRS(2263).to_wkt())
DEGREES = Georeference(pyproj.CRS(4326).to_wkt(), geographic=True)


def terrain(seed, points=6000):
    """Points on a centimetre grid far from zero, so that some lie on seams and voxels' faces."""
    xyz = np.random.default_rng(seed).integers(0, [900, 900, 80], (points, 3))
    return xyz / 100 + [770_000, 6_277_000, 40]


def tiles_of(xyz, side, stagger=0.0, overlap=0.0, seed=0):
    """Each tile gets its points and its halo in an order of its own."""
    random = np.random.default_rng(seed)
    row = np.floor(xyz[:, 1] / side)
    cells = np.column_stack([np.floor(xyz[:, 0] / side - stagger * (row % 2)), row])
    for i, j in np.unique(cells, axis=0):
        first = i + stagger * (j % 2)
        cell = first * side, j * side, (first + 1) * side, (j + 1) * side
        beyond = np.maximum(cell[:2] - xyz[:, :2], xyz[:, :2] - cell[2:]).max(axis=1)
        is_own = (cells == (i, j)).all(axis=1)
        rows = random.permutation(np.flatnonzero(is_own | (beyond < overlap)))
        halo = random.permutation(xyz[~is_own & (beyond <= HALO_SPACINGS * SPACING)])
        attributes = {OVERLAP: (~is_own[rows]).astype(np.uint8)} if overlap else {}
        yield Cloud(xyz[rows], attributes, cell=cell, halo=Cloud(halo))


def thinned(name, cloud):
    levels = parse_levels(f"{SPACING}m")
    ((sample,),) = run_sampler(BUILT_IN[name], [CloudBatch.of([cloud])], levels)
    return sample


def merged(name, tiles):
    kept = []
    for tile in tiles:
        (rows,), core = thinned(name, tile).rows, tile.core()
        kept.append(tile.xyz[rows if core is None else rows[core[rows]]])
    return np.concatenate(kept)


def assert_spaced(kept, xyz, tolerance=1e-5):
    tree = KDTree(kept)
    assert tree.query(kept, 2)[0][:, 1].min() > SPACING * (1 - tolerance)
    assert tree.query(xyz)[0].max() < SPACING * (1 + tolerance)


LAYOUTS = [{"side": 2}, {"side": 3.3}, {"side": 3, "stagger": 0.37}, {"side": 3.3, "overlap": 1}]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["fps", "sphere"])
def test_a_spacing_holds_across_seams(name, layout):
    for seed in range(3):
        xyz = terrain(seed)
        assert_spaced(merged(name, tiles_of(xyz, **layout)), xyz)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_voxel_on_a_seam_keeps_one_point(layout):
    xyz = terrain(0, 1500)
    kept = merged("voxel", tiles_of(xyz, **layout))
    cells = np.unique(np.floor(xyz / SPACING), axis=0)
    assert sorted(np.floor(kept / SPACING).tolist()) == cells.tolist()


@pytest.mark.parametrize("name", ["fps", "sphere", "voxel"])
def test_a_point_that_two_tiles_hold_is_kept_once(name):
    point = np.array([[2.0, 1, 0]])
    cells = (0, 0, 2, 2), (2, 0, 4, 2)
    samples = [thinned(name, Cloud(point, cell=cell, halo=Cloud(point))) for cell in cells]
    assert [each.sizes.tolist() for each in samples] == [[0], [1]]
    assert [each.hausdorff.tolist() for each in samples] == [[0], [0]]


@pytest.mark.parametrize("name", ["fps", "sphere"])
@pytest.mark.parametrize(("place", "units"), [(FEET, FOOT), (FEET_UP, [1, 1, FOOT])])
def test_a_spacing_is_in_metres_whatever_the_units(name, place, units):
    xyz = terrain(0, 2000)
    sample = thinned(name, Cloud(xyz / units, georeference=place))
    assert_spaced(xyz[sample.rows[0]], xyz)


@pytest.mark.parametrize("name", ["fps", "sphere"])
def test_a_spacing_holds_across_tiles_in_degrees(name):
    xyz = terrain(0)
    per_degree, corner = np.array([73_172, 111_210, 1]), np.array([2, 49, 0])

    def in_degrees(points):
        return (points - xyz[0]) / per_degree + corner

    tiles = []
    for tile in tiles_of(xyz, 3, stagger=0.37):
        edges = in_degrees(np.array([[*tile.cell[:2], 0], [*tile.cell[2:], 0]]))[:, :2].ravel()
        halo = Cloud(in_degrees(tile.halo.xyz))
        tiles.append(Cloud(in_degrees(tile.xyz), georeference=DEGREES, cell=(*edges,), halo=halo))
    geocentric = pyproj.Transformer.from_crs(4979, 4978, always_xy=True).transform
    kept, everything = (
        np.transpose(geocentric(*a.T)) for a in (merged(name, tiles), in_degrees(xyz))
    )
    assert_spaced(kept, everything, tolerance=1e-4)


def test_a_voxel_is_in_metres_whatever_the_units():
    xyz = terrain(0, 2000) + 0.005
    kept = xyz[thinned("voxel", Cloud(xyz / [1, 1, FOOT], georeference=FEET_UP)).rows[0]]
    assert sorted((kept // SPACING).tolist()) == np.unique(xyz // SPACING, axis=0).tolist()


def test_measuring_hands_on_the_nearest_picks_only_where_labels_would_find_the_same():
    cloud = Cloud(terrain(0))
    sample = thinned("sphere", cloud)
    assert sample.nearest[0].tolist() == nearest_kept(cloud, sample.rows[0]).tolist()
    assert thinned("sphere", Cloud(cloud.xyz, georeference=FEET_UP)).nearest is None
    assert thinned("sphere", next(tiles_of(cloud.xyz, 3))).nearest is None
