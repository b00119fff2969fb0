"""Mesh files, and sampling their surfaces."""

import numpy as np
import pytest

from pcpipe.errors import InputError
from pcpipe.fs import locate
from pcpipe.readers.mesh import Mesh
from readers import samples
from readers.helpers import read_mesh, read_one
from readers.samples import TRIANGLES, VERTICES
from support import save


@pytest.mark.parametrize("name", samples.MESH_FILES)
def test_every_format_gives_the_same_triangles(tmp_path, name):
    mesh = read_mesh(locate(save(tmp_path / name, samples.MESH_FILES[name])))
    np.testing.assert_array_equal(mesh.vertices[mesh.triangles], VERTICES[TRIANGLES])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.off", samples.off()[:-8], "claims 2 faces but holds 1"),
        ("a.off", samples.off()[:-3], "line 9: a face lacks"),
        ("a.off", samples.off().replace(b"1 4", b"1 5"), "vertex 5, but there are 5"),
        ("a.off", samples.off().replace(b"1 4", b"1 1.5"), "line 9: .*not a vertex number"),
        ("a.off", b"OFF 3 1 0\n0 0 0\n1 1 1\n2 2 2\n3 0 1 2\n", "no surface"),
        ("a.obj", b"v 0 0 0\nv 1 x 0\n", "line 2: .*not a number"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2\n", "a face uses vertex"),
        ("a.stl", samples.stl_text()[:-30], "truncated"),
        ("a.stl", samples.stl_binary(1), "holds more"),
        ("a.glb", samples.glb(nodes=[{"mesh": 0, "children": [0]}]), "twice"),
        ("a.glb", samples.glb(buffers=[{"uri": "other.bin"}]), "another file"),
        ("a.glb", samples.glb(extensionsRequired=["KHR_draco_mesh_compression"]), "draco"),
    ],
    ids=range(12),
)
def test_faults_name_their_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_one(save(tmp_path / name, content))


def test_glb_nodes_move_points_and_turn_normals(tmp_path):
    quarter_turn = {"rotation": [0, 0, 0.5**0.5, 0.5**0.5], "scale": [2, 2, 2], "mesh": 0}
    content = samples.glb(nodes=[{"translation": [5e6, 0, 0], "children": [1]}, quarter_turn])
    mesh = read_mesh(locate(save(tmp_path / "a.glb", content)))
    np.testing.assert_allclose(mesh.vertices[1], [5e6, 2, 0], 0, 1e-8)
    np.testing.assert_allclose(mesh.attributes["NORMAL"][1], [0, 1, 0], 0, 1e-6)


def test_a_mesh_without_faces_is_a_cloud(tmp_path):
    cloud = read_one(save(tmp_path / "a.obj", "v 1 2 3 255 0 9\nvn 0 0 1\n"))
    assert cloud.xyz.tolist() == [[1, 2, 3]]
    assert [values[0] for values in cloud.attributes.values()] == [255, 0, 9, 0, 0, 1]


def test_samples_depend_on_seed_and_key_alone(tmp_path):
    here, there = (save(tmp_path / name, samples.off()) for name in ("a.off", "b.off"))
    xyz = read_one(here, key="k", mesh_points=99).xyz
    assert xyz.shape == (99, 3)
    assert (xyz == read_one(there, key="k", mesh_points=99).xyz).all()
    assert (xyz != read_one(here, key="other", mesh_points=99).xyz).any()
    assert (xyz != read_one(here, key="k", seed=1, mesh_points=99).xyz).any()


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e11, 0), (1e200, 0), (1e-200, 0), (1, 5e6)])
def test_samples_are_uniform_by_area_at_any_scale(scale, shift):
    vertices = np.vstack([VERTICES.astype(float) * scale + shift, [[np.nan] * 3]])
    triangles = np.array([[4, 4, 2], *TRIANGLES, [0, 1, 5]])
    x, y, z = (Mesh(vertices, triangles).sample(30_000, 0, "").xyz - shift).T / scale
    assert ((z == 0) | (y == 0)).all()
    assert (z > 0).mean() == pytest.approx(1 / 3, abs=0.01)
    counts, _, _ = np.histogram2d(x[z == 0], y[z == 0], 4, [(0, 1), (0, 1)])
    np.testing.assert_allclose(counts, 1250, rtol=0.12)


def test_colours_and_normals_blend_but_labels_do_not():
    attributes = {
        "red": np.uint8([0, 200, 0]),
        "label": np.float32([2, 6, 2]),
        **dict(zip(("nx", "ny", "nz"), np.eye(3), strict=True)),
    }
    cloud = Mesh(VERTICES[[0, 1, 3]], np.array([[0, 1, 2]]), attributes).sample(500, 0, "")
    found, x = cloud.attributes, cloud.xyz[:, 0]
    assert found["red"].dtype == np.uint8
    np.testing.assert_allclose(found["red"], 200 * x, atol=0.51)
    np.testing.assert_allclose(found["nx"] ** 2 + found["ny"] ** 2 + found["nz"] ** 2, 1)
    assert set(found["label"]) == {2, 6}
    assert (found["label"][x > 0.5] == 6).all()


@pytest.mark.parametrize("name", [name for name in samples.MESH_FILES if "stl" not in name.lower()])
def test_vertices_come_in_file_order(tmp_path, name):
    cloud = read_one(save(tmp_path / name, samples.MESH_FILES[name]), vertices=True)
    np.testing.assert_array_equal(cloud.xyz, VERTICES)


def test_a_mesh_is_recognised_however_it_is_sampled(tmp_path):
    path = save(tmp_path / "a.off", samples.off())
    ways = [{}, {"key": "copy", "seed": 1, "mesh_points": 9}, {"vertices": True}]
    assert len({read_one(path, **options).content_hash() for options in ways}) == 1
    other = save(tmp_path / "b.off", "OFF 3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")
    assert read_one(other).content_hash() != read_one(path).content_hash()


def polygon_file(suffix, corners):
    size, rows = len(corners), samples.lines(corners)
    if suffix == "obj":
        return samples.lines(corners, "v ") + samples.lines([range(1, size + 1)], "f ")
    header = f"OFF\n{size} 1 0\n"
    if suffix == "ply":
        header = f"ply\nformat ascii 1.0\nelement vertex {size}\n"
        header += "".join(f"property float {axis}\n" for axis in "xyz")
        header += "element face 1\nproperty list int int vertex_indices\nend_header\n"
    return header.encode() + rows + samples.lines([[size, *range(size)]])


def star(seed):
    random = np.random.default_rng(seed)
    return random.uniform(0.1, 1, 30) * np.exp(2j * np.pi * np.arange(30) / 30)


OUTLINES = {
    "dart": [0, 2 + 1j, 4, 2 + 4j],
    "u": [0, 1, 3, 3 + 3j, 2 + 3j, 2 + 1j, 1 + 1j, 1 + 3j, 3j],
    "window": [0, 3, 3 + 3j, 3j, 0, 1 + 1j, 1 + 2j, 2 + 2j, 2 + 1j, 1 + 1j],
    **{f"star{seed}": star(seed) for seed in range(3)},
}


@pytest.mark.parametrize("suffix", ["off", "obj", "ply"])
@pytest.mark.parametrize("name", OUTLINES)
def test_triangles_cover_a_concave_face_exactly(tmp_path, suffix, name):
    outline = np.array(OUTLINES[name])
    area = (outline.conj() * np.roll(outline, -1)).imag.sum() / 2
    for start in range(len(outline)):
        turned = np.roll(outline, start)[:: 1 if start % 2 else -1]
        corners = np.roll(np.c_[turned.real, turned.imag, np.ones(len(turned))], start, axis=1)
        mesh = read_mesh(locate(save(tmp_path / f"a.{suffix}", polygon_file(suffix, corners))))
        a, b, c = mesh.vertices[mesh.triangles.T]
        assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(area)


def rigged_glb(nodes, weights=(0,)):
    """A triangle whose last corner is shared by two joints, and which a target lifts by one."""
    unbind = np.stack([np.eye(4), np.eye(4)])
    unbind[1, 3, 0] = -1  # Matrices are stored by columns.
    arrays = [
        (np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), "VEC3"),
        (np.uint8([[0, 1, 0, 0]] * 3), "VEC4"),
        (np.float32([[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0.5, 0, 0]]), "VEC4"),
        (np.float32([[0, 0, 1]] * 3), "VEC3"),
        (np.float32(unbind), "MAT4"),
    ]
    starts = np.cumsum([0, *(array.nbytes for array, _ in arrays)]).tolist()
    accessors = [
        {"bufferView": 0, "byteOffset": start, "count": len(array), "type": kind}
        | {"componentType": 5126 if array.dtype == np.float32 else 5121}
        for (array, kind), start in zip(arrays, starts, strict=False)
    ]
    attributes = {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}
    primitive = {"attributes": attributes, "targets": [{"POSITION": 3}]}
    return samples.glb(
        buffer=b"".join(array.tobytes() for array, _ in arrays),
        scenes=[{"nodes": list(range(len(nodes)))}],
        nodes=nodes,
        meshes=[{"primitives": [primitive], "weights": weights}],
        skins=[{"joints": [1, 2], "inverseBindMatrices": 4}],
        accessors=accessors,
        bufferViews=[{"buffer": 0}],
    )


@pytest.mark.parametrize(("node", "height"), [({}, 0.5), ({"weights": [2]}, 2)])
def test_glb_morph_weights_shape_the_surface(tmp_path, node, height):
    content = rigged_glb([{"mesh": 0} | node], weights=[0.5])
    assert (read_one(save(tmp_path / "a.glb", content)).xyz[:, 2] == height).all()


def test_a_glb_skin_follows_its_joints_and_not_its_node(tmp_path):
    nodes = [{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {}, {"translation": [1, 0, 4]}]
    mesh = read_mesh(locate(save(tmp_path / "a.glb", rigged_glb(nodes))))
    assert mesh.vertices.tolist() == [[0, 0, 0], [1, 0, 4], [0, 1, 2]]
