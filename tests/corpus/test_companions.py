"""Clouds that span several files."""

import json
import shutil

import numpy as np
import pytest
import xxhash

import pcpipe
from pcpipe.config import ReadOptions
from pcpipe.corpus import Corpus
from pcpipe.errors import DatasetError, InputError, UsageError
from support import blob, save

XYZ = blob(0, 40)
LABELS = np.arange(40) % 7
COLOURS = (np.arange(120) * 2).astype(np.uint8).reshape(40, 3)
NORMALS = XYZ / np.linalg.norm(XYZ, axis=1, keepdims=True)
SWEEP = np.c_[XYZ, np.full(40, 0.5)].astype("<f4").tobytes()
LINES = "".join(f"{label}\n" for label in LABELS)
KITTI = LABELS.astype("<u4").tobytes()


def write(root, files):
    for path, content in files.items():
        save(root / path, content)
    return root


def mesh(**properties):
    columns = dict(zip("xyz", XYZ.T, strict=True)) | properties
    header = ["ply", "format ascii 1.0", "element vertex 40"]
    header += [f"property {'float' if name in 'xyz' else 'uchar'} {name}" for name in columns]
    header += ["element face 1", "property list uchar int vertex_indices", "end_header"]
    rows = [" ".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    return "\n".join([*header, *rows, "3 0 1 2\n"])


# The cloud comes first, and its labels last.
LAYOUTS = {
    "SemanticKITTI": {
        "08/velodyne/000000.bin": SWEEP,
        "08/voxels/000000.bin": bytes(64),
        "08/voxels/000000.label": bytes(1024),
        "08/labels/000000.label": KITTI,
    },
    "nuScenes": {
        "samples/LIDAR_TOP/n1.pcd.bin": np.c_[XYZ, LABELS, LABELS].astype("<f4").tobytes(),
        "v1.0-mini/sample_data.json": json.dumps(
            [
                {"token": "ab", "filename": "samples/CAM_FRONT/n1.jpg"},
                {"token": "cd", "filename": "samples/LIDAR_TOP/n1.pcd.bin"},
                {"token": "ef", "filename": "samples/LIDAR_TOP/n2.pcd.bin"},
            ]
        ),
        "lidarseg/v1.0-mini/ef_lidarseg.bin": bytes(40),
        "lidarseg/v1.0-mini/cd_lidarseg.bin": LABELS.astype("u1").tobytes(),
    },
    "mmdetection3d": {
        "points/scene.bin": SWEEP,
        "instance_mask/scene.bin": bytes(320),
        "seg_info/train_label_weight.npy": np.ones(20),
        "semantic_mask/scene.bin": LABELS.astype("<i8").tobytes(),
    },
    "Pointcept": {
        "val/room/coord.npy": XYZ,
        "val/room/color.npy": COLOURS.astype("f4"),
        "val/room/pose.npy": np.eye(4),
        "val/room/segment.npy": LABELS[:, None],
    },
    "ScanNet": {
        "scene0001_00/scene0001_00_vh_clean_2.ply": mesh(red=COLOURS[:, 0]),
        "scene0001_00/scene0001_00_vh_clean.ply": mesh(),
        "scene0001_00/scene0001_00.txt": "axisAlignment = 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1\n",
        "scene0001_00/scene0001_00_vh_clean_2.labels.ply": mesh(red=LABELS, label=LABELS),
    },
    "ShapeNetPart": {"points/a.pts": XYZ, "points_label/a.seg": LINES},
    "Semantic3D": {"station1.txt": XYZ, "station1.labels": LINES},
    "RELLIS-3D": {
        "0/os1_cloud_node_kitti_bin/000000.bin": SWEEP,
        "0/vel_cloud_node_semantickitti_label_id/000000.label": bytes(8),
        "0/os1_cloud_node_semantickitti_label_id/000000.label": KITTI,
    },
    "sibling arrays": {"points/a.npy": XYZ, "normals/a.npy": NORMALS, "labels/a.npy": LABELS},
    "sibling text": {"tiles/a.xyz": XYZ, "gt/a.txt": f"label\n{LINES}"},
    "sibling bytes": {"lidar/a.bin": SWEEP, "labels/a.bin": LABELS.astype("<f4").tobytes()},
    "sibling splits": {"points/train/a.npy": XYZ, "labels/train/a.npy": LABELS},
    "same stem": {"a.xyz": XYZ, "a.txt": LINES},
    "split by name": {
        "train_data/a.pts": XYZ,
        "val_label/a.seg": "1\n",
        "train_label/a.seg": LINES,
    },
    "any folder": {"x/a.npy": XYZ, "normals/a.npy": NORMALS, "masks/a.npy": LABELS},
    "last words": {"a_vert.npy": XYZ, "a_rgb.npy": COLOURS, "a_sem_label.npy": LABELS},
    "own folder": {"a/xyz.npy": XYZ, "a/rgb.npy": COLOURS, "a/labels.txt": LINES},
}


def options_for(cloud):
    return {"columns": ["x", "y", "z", "i"]} if cloud.read_bytes() == SWEEP else {}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_labels_are_found_however_the_cloud_is_listed(raw, tmp_path, files):
    file = write(raw, files) / next(iter(files))
    table = save(tmp_path / "list.csv", f"path\n{file.relative_to(tmp_path)}\n")
    archive = shutil.make_archive(tmp_path / "packed", "zip", raw)
    for corpus in (raw, file.parent, file, table, archive):
        (cloud,) = pcpipe.read(corpus, **options_for(file))
        np.testing.assert_allclose(cloud.xyz, XYZ, rtol=1e-6)
        assert cloud.point_labels().tolist() == LABELS.tolist()
        assert cloud.class_name is None


@pytest.mark.parametrize("tile", [None, 1.0])
@pytest.mark.parametrize("name", [name for name in LAYOUTS if name != "ScanNet"])
def test_a_label_too_many_is_refused(raw, name, tile):
    first, *_, last = LAYOUTS[name]
    labels = LAYOUTS[name][last]
    if isinstance(labels, np.ndarray):
        longer = np.concatenate([labels, labels[:1]])
    else:
        longer = labels + ("3\n" if isinstance(labels, str) else labels[: len(labels) // 40])
    write(raw, LAYOUTS[name] | {last: longer})
    with pytest.raises(InputError, match=rf"{first}: .*{last}.* for each point of 40"):
        list(pcpipe.read(raw, tile=tile, **options_for(raw / first)))


def test_tiles_take_their_own_rows(raw):
    tiles = list(pcpipe.read(write(raw, LAYOUTS["sibling arrays"]), tile=1.0))
    assert sum(len(tile.xyz) for tile in tiles) == 40 > len(tiles) > 1
    for tile in tiles:
        assert np.array_equal(tile.attributes["label"], LABELS[tile.rows])
        assert np.array_equal(tile.attributes["normal"], NORMALS[tile.rows])


def test_a_scene_keeps_every_array_with_a_row_for_each_point(raw):
    write(raw, LAYOUTS["Pointcept"] | {"val/room/flow.npy": -XYZ, "test/hall/coord.npy": XYZ})
    hall, room = pcpipe.read(raw)
    assert (hall.class_name, hall.split, room.split) == (None, "test", "val")
    assert room.attributes.keys() == {"color", "flow", "segment"}
    np.testing.assert_array_equal(room.attributes["color"], COLOURS, strict=True)
    corpus = Corpus.open(raw, ReadOptions())
    assert corpus.passed_over == {".npy": 1}
    found = {each.attribute: each.path for each in corpus.sources[1].companions}
    assert found["flow"] == "val/room/flow.npy"
    with pytest.raises(UsageError, match=r"an attribute of coord\.npy"):
        list(pcpipe.read(raw / "val/room/color.npy"))


def test_scannet_keeps_its_true_colours(raw):
    (cloud,) = pcpipe.read(write(raw, LAYOUTS["ScanNet"]))
    assert np.array_equal(cloud.attributes["red"], COLOURS[:, 0])


def test_s3dis_objects_label_their_room_in_any_order(raw):
    room, table = raw / "Area_1" / "office_1", np.c_[XYZ, COLOURS]
    objects = {"wall_1": table[:25][::-1], "chair_1": table[25:35], "stairs_1": table[35:]}
    write(room, {f"Annotations/{name}.txt": rows for name, rows in objects.items()})
    save(room.parent / "Area_1_alignmentAngle.txt", "## Area_1\noffice_1 90\n")
    for corpus in (save(room / "office_1.txt", table), room, raw):
        (cloud,) = pcpipe.read(corpus)
        assert cloud.attributes["label"].tolist() == [2] * 25 + [8] * 10 + [12] * 5
        assert cloud.attributes["instance"].tolist() == [2] * 25 + [0] * 10 + [1] * 5
        assert cloud.class_name is None
    for rows, cause in ((table[:24], "has 39, not one"), (table[:25] + 1, "not the room's own")):
        save(room / "Annotations/wall_1.txt", rows)
        with pytest.raises(InputError, match=cause):
            list(pcpipe.read(raw))


def test_an_unknown_name_serves_if_its_count_agrees(raw):
    files = {"points/a.npy": XYZ, "curvature/a.npy": XYZ[:, 0], "points/a_weight.npy": XYZ[:, 1]}
    (cloud,) = pcpipe.read(write(raw, files))
    assert np.array_equal(cloud.attributes["curvature"], XYZ[:, 0])
    assert np.array_equal(cloud.attributes["weight"], XYZ[:, 1])


def test_a_batch_has_labels_for_its_clouds_or_for_their_points(raw):
    batch = np.stack([blob(seed, 100) for seed in range(3)])
    write(raw, {"x/a_points.npy": batch, "x/a_labels.npy": np.array([4, 0, 2])})
    assert [(c.label, c.class_name) for c in pcpipe.read(raw)] == [(4, None), (0, None), (2, None)]
    save(raw / "x/a_labels.npy", np.arange(300).reshape(3, 100))
    assert [cloud.attributes["label"][0] for cloud in pcpipe.read(raw)] == [0, 100, 200]


@pytest.mark.parametrize(
    "files",
    [
        {"normal/0.npy": NORMALS, "cracked/0.npy": XYZ, "mask/0.npy": XYZ},
        {"a.npy": XYZ, "a_normal.npy": XYZ, "a_noisy.npy": XYZ},
        {"a.txt": XYZ, "a_rgb.txt": np.c_[XYZ, COLOURS]},
        {"data.npy": XYZ, "other.npy": XYZ},
        {"class0/a.npy": XYZ, "class1/a.npy": XYZ, "label_0/a.npy": XYZ},
    ],
)
def test_clouds_that_are_merely_named_like_attributes_stay_clouds(raw, files):
    assert [cloud.id for cloud in pcpipe.read(write(raw, files))] == sorted(files)


@pytest.mark.parametrize(
    ("cloud", "normals", "named"),
    [
        ("points/a.npy", "normals/a.npy", "normals"),
        ("points/a.npy", "normals/a.npy", "normals/a.npy"),
        ("points/train/a.npy", "normals/train/a.npy", "normals"),
        ("points/train/a.npy", "normals/train/a.npy", "normals/train"),
        ("a.npy", "a_normals.npy", "a_normals.npy"),
    ],
)
def test_normals_named_alone_are_not_read_as_clouds(raw, cloud, normals, named):
    write(raw, {cloud: XYZ, normals: NORMALS})
    with pytest.raises(UsageError, match=f"attribute.*{cloud}"):
        list(pcpipe.read(raw / named))


def test_a_class_called_normal_can_be_read_alone(raw):
    write(raw, {"normal/a.npy": XYZ, "faulty/a.npy": XYZ})
    assert [cloud.id for cloud in pcpipe.read(raw / "normal")] == ["a.npy"]


def test_lists_of_numbers_are_not_labels(raw):
    write(raw, {"data.npy": XYZ, "classes.txt": "1\n2\n", "test.npy": XYZ, "test.txt": "01\n02\n"})
    assert [cloud.attributes for cloud in pcpipe.read(raw)] == [{}, {}]


def test_boxes_and_labels_of_faces_are_passed_over(raw):
    files = {"points/a.npy": XYZ, "labels/a.txt": "1 2 3 4 2 1 0.3 Car\n" * 2}
    files |= {"b.off": "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", "b.seg": "1\n"}
    assert [cloud.attributes for cloud in pcpipe.read(write(raw, files))] == [{}, {}]
    assert Corpus.open(raw, ReadOptions()).passed_over == {".txt": 1, ".seg": 1}


def test_a_sweep_has_the_version_and_digest_that_version_1_recorded(raw):
    first, *_, last = LAYOUTS["SemanticKITTI"]
    corpus = Corpus.open(write(raw, LAYOUTS["SemanticKITTI"]), ReadOptions())
    (source,) = corpus.sources
    stamps = [(raw / path).stat().st_mtime_ns for path in (first, last)]
    assert source.version == f"640:{stamps[0]}:160:{stamps[1]}"
    assert source.annotation == "class None, split None"
    assert corpus.reader.digest(source) == xxhash.xxh3_128_hexdigest(SWEEP + KITTI)


def test_a_companion_outside_the_corpus_is_an_input(raw, out):
    points = write(raw, LAYOUTS["sibling arrays"]) / "points"
    pcpipe.distill(points, out, 8, "fps", address="inline")
    assert not pcpipe.verify(out, points).problems
    save(raw / "labels/a.npy", LABELS + 1)
    assert pcpipe.verify(out, points).problems == ["a.npy has changed"]
    with pytest.raises(DatasetError, match=r"a\.npy has changed"):
        pcpipe.distill(points, out, 8, "fps", address="inline")


def test_companions_are_found_in_an_object_store(raw):
    import fsspec

    store, root = fsspec.filesystem("memory"), f"memory://{raw.parent.name}"
    store.put(str(write(raw, LAYOUTS["sibling arrays"])), root, recursive=True)
    try:
        for corpus in (root, f"{root}/points", f"{root}/points/a.npy"):
            (cloud,) = pcpipe.read(corpus)
            assert cloud.attributes["label"].tolist() == LABELS.tolist()
    finally:
        store.rm(root, recursive=True)
