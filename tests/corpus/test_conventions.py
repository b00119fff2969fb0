import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pcpipe
from pcpipe.config import ReadOptions
from pcpipe.corpus import Corpus
from pcpipe.errors import InputError, UsageError
from support import SHARED, blob, needs_shared, save


def described(path):
    return [(c.id, c.class_name, c.label, c.split) for c in pcpipe.read(path)]


def save_h5(path, clouds=2, **arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file["data"] = np.stack([blob(seed) for seed in range(clouds)])
        file.update(arrays)


@pytest.mark.parametrize("layout", ["{name}/{split}", "{split}/{name}", "v2/{name}/{split}"])
def test_class_and_split_folders_even_for_a_class_called_train(raw, layout):
    cases = [("bed", "train"), ("bed", "test"), ("train", "test"), ("train", "train")]
    for name, split in cases:
        save(raw / layout.format(name=name, split=split) / "a.npy", blob(0))
    expected = {(name, ["bed", "train"].index(name), split) for name, split in cases}
    assert {row[1:] for row in described(raw)} == expected


def test_a_class_called_train_without_splits(raw):
    for name in ("bed", "car", "train"):
        save(raw / name / "a.npy", blob(0))
    assert described(raw)[2] == ("train/a.npy", "train", 2, None)


def test_numbered_class_folders_keep_their_numbers(raw):
    for name in ("2", "10"):
        save(raw / name / "a.npy", blob(0))
    assert {cloud.label for cloud in pcpipe.read(raw)} == {2, 10}


def test_pointnet_hdf5_with_its_names_and_lists(raw):
    save_h5(raw / "ply_data_train0.h5", label=[[1], [0]])
    save_h5(raw / "extra.h5", 1, label=[[1]])
    save(raw / "shape_names.txt", "\ufeffzebra\r\nant\r\n\r\n")
    save(raw / "test_files.txt", "data/modelnet40_ply_hdf5_2048/extra.h5\n")
    save(raw / "ply_data_train_0_id2file.json", json.dumps(["ant/ant_1.ply", "zebra/zebra_7.ply"]))
    assert described(raw) == [
        ("extra.h5", "ant", 1, "test"),
        ("ant_1", "ant", 1, "train"),
        ("zebra_7", "zebra", 0, "train"),
    ]
    assert described(raw / "ply_data_train0.h5") == described(raw)[1:]


@pytest.mark.parametrize("suffix", ["arrow", "feather"])
def test_a_file_of_many_clouds_may_name_its_split(raw, suffix):
    raw.mkdir()
    clouds = pa.table({"xyz": [blob(0).tolist()] * 2})
    with pa.ipc.new_file(raw / f"shapes_test.{suffix}", clouds.schema) as file:
        file.write_table(clouds)
    assert [cloud.split for cloud in pcpipe.read(raw)] == ["test", "test"]


def test_a_label_beyond_the_names_is_refused(raw):
    save_h5(raw / "a.h5", label=[0, 5])
    save(raw / "shape_names.txt", "ant\nbee\n")
    with pytest.raises(InputError, match=r"a\.h5: cloud 1: label 5 is not among the 2"):
        described(raw)


@pytest.mark.parametrize("is_version_1", [False, True])
@pytest.mark.parametrize(
    ("names", "is_same"),
    [("ant bee", True), ("ant bee cat", True), ("bee ant", False), ("ant wasp", False)],
)
def test_the_list_that_names_labels_is_an_input(raw, names, is_same, is_version_1):
    save_h5(raw / "a.h5", label=[0, 1])
    save(raw / "shape_names.txt", "ant\nbee\n")
    before = Corpus.open(raw, ReadOptions())
    recorded = "class None, split None" if is_version_1 else before.sources[0].annotation
    save(raw / "shape_names.txt", names.replace(" ", "\n"))
    now = Corpus.open(raw, ReadOptions())
    change = now.changed_annotation(now.sources[0], recorded, before.reader.classes)
    assert change == (None if is_same else "the list of class names for a.h5 has changed")


def test_unnamed_labels_stay_apart_from_class_folders(raw):
    save_h5(raw / "a.h5", label=[0, 2])
    save(raw / "chair" / "a.npy", blob(0))
    assert [row[1:3] for row in described(raw)] == [(None, 0), (None, 2), ("chair", 3)]


def test_labels_that_differ_only_in_unicode_form_or_case(raw):
    for name in "ab":
        save(raw / f"{name}.npy", blob(0))
    table = save(raw / "index.csv", "path,label\na.npy,caf\u00e9\nb.npy,cafe\u0301\n")
    assert {row[1:3] for row in described(table)} == {("caf\u00e9", 0)}
    save(table, "path,label\na.npy,A\nb.npy,a\n")
    assert [row[1] for row in described(table)] == ["A", "a"]
    save(table, "path,label\na.npy,Chair\nb.npy,chair\n")
    with pytest.raises(InputError, match="line 3: the labels 'chair' and 'Chair' differ only in"):
        described(table)


def test_a_table_may_spell_a_path_in_the_other_unicode_form(raw):
    save(raw / "caf\u00e9.npy", blob(0))
    table = save(raw / "index.csv", "path,label\ncafe\u0301.npy,cup\n")
    assert described(table) == described(raw) == [("caf\u00e9.npy", "cup", 0, None)]


def test_a_table_of_splits_alone_leaves_the_folders_their_classes(raw):
    save(raw / "chair" / "a.npy", blob(0))
    save(raw / "index.csv", "path,split\nchair/a.npy,test\n")
    assert described(raw) == [("chair/a.npy", "chair", 0, "test")]


def test_scanobjectnn(raw):
    mask = np.ones((2, 100), np.int8)
    save_h5(raw / "main_split" / "training_objectdataset.h5", label=[14, 3], mask=mask)
    assert described(raw)[0] == ("main_split/training_objectdataset.h5#0", None, 14, "train")
    assert next(pcpipe.read(raw)).attributes["mask"].dtype == np.int8


def test_modelnet40_normal_resampled(raw):
    for name in ("cup/cup_0001", "bed/bed_0002"):
        save(raw / f"{name}.txt", "0,0,0,0,0,1\n1,2,3,1,0,0\n")
    save(raw / "modelnet40_shape_names.txt", "airplane\nbed\ncup\n")
    save(raw / "modelnet10_shape_names.txt", "bed\n")
    save(raw / "modelnet40_train.txt", "cup_0001\n")
    save(raw / "modelnet40_test.txt", "bed/bed_0002.txt 1\n")
    save(raw / "filelist.txt", "bed/bed_0002.txt\ncup/cup_0001.txt\n")
    assert [row[1:] for row in described(raw)] == [("bed", 1, "test"), ("cup", 2, "train")]


@pytest.mark.parametrize("is_text", [True, False])
def test_shapenet_part(raw, is_text):
    save(raw / "synsetoffset2category.txt", "Table\t04379243\nAirplane\t02691156\n")
    for synset, split in (("02691156", "val"), ("04379243", "train")):
        listed = raw / "train_test_split" / f"shuffled_{split}_file_list.json"
        save(listed, json.dumps([f"shape_data/{synset}/1a04"]))
        if is_text:
            save(raw / synset / "1a04.txt", "0 0 0 0 0 1 2.000000\n1 2 3 1 0 0 6.000000\n")
        else:
            save(raw / synset / "points" / "1a04.pts", "0 0 0\n1 2 3\n")
            save(raw / synset / "points_label" / "1a04.seg", "2\n6\n")
    assert [row[1:] for row in described(raw)] == [("Airplane", 1, "val"), ("Table", 0, "train")]
    labels = next(pcpipe.read(raw)).attributes["label"]
    assert (labels.tolist(), labels.dtype.kind) == ([2, 6], "i")


def test_semantic_kitti_labels_and_metadata(raw):
    drive = raw / "sequences" / "00"
    sweep = save(drive / "velodyne" / "000000.bin", np.ones((2, 4), "<f4").tobytes())
    labels = save(drive / "labels" / "000000.label", np.array([40, 7 << 16 | 10], "<u4").tobytes())
    save(drive / "poses.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n")
    save(drive / "calib.txt", "P0: 1 0 0 0\n")
    for path in (raw, sweep):
        (cloud,) = pcpipe.read(path)
        assert cloud.attributes["label"].tolist() == [40, 10]
        assert cloud.attributes["instance"].tolist() == [0, 7]
        assert cloud.class_name is None
    save(labels, bytes(12))
    with pytest.raises(InputError, match=r"000000\.bin: .* has 3, not one for each point"):
        described(raw)


@pytest.mark.parametrize(
    "text",
    [
        "path,label,split\nx/a.npy,cat,train\nb.npy,dog,test\n",
        "\ufeffMy scans;;\r\nSplit;Path;Label\r\n"
        'Training;x\\a.npy;"cat"\r\n;;\r\ntest;./b.npy; dog \r\n',
    ],
)
def test_a_table_of_paths_as_the_corpus_or_inside_it(raw, text):
    save(raw / "x" / "a.npy", blob(0))
    save(raw / "b.npy", blob(1))
    expected = [("b.npy", "dog", 1, "test"), ("x/a.npy", "cat", 0, "train")]
    assert described(save(raw / "index.csv", text)) == described(raw) == expected


def test_a_table_inside_the_corpus_may_give_absolute_paths(raw):
    save(raw / "index.csv", f"path,label\n{save(raw / 'a.npy', blob(0))},cat\n")
    assert described(raw) == [("a.npy", "cat", 0, None)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.npy,cat\ngone.npy,dog", "gone.npy: is listed in the table, but does not exist"),
        ("a.npy,cat\na.npy,dog", "line 3: a.npy is listed twice"),
        ("a.npy,cat,what", "line 2: the cells do not match"),
    ],
)
def test_faults_in_a_table(raw, rows, message):
    save(raw / "a.npy", blob(0))
    with pytest.raises(InputError, match=message):
        described(save(raw / "index.csv", f"path,label\n{rows}\n"))


def test_splits_and_classes_in_a_files_own_columns(raw):
    raw.mkdir()
    columns = {
        "xyz": [blob(0).tolist()] * 2,
        "label": ["dog", "cat"],
        "split": ["training", "test"],
    }
    pq.write_table(pa.table(columns), raw / "all.parquet")
    assert [row[1:] for row in described(raw)] == [("dog", 1, "train"), ("cat", 0, "test")]
    assert [c.id for c in Corpus.open(raw, ReadOptions()).only("test").read()] == ["all.parquet#1"]


def test_notes_and_litter_are_neither_clouds_nor_rejects(raw):
    save(raw / "chair.xyz", blob(0))
    save(raw / "x" / "license-plate.txt", blob(0))
    for name in ("README.txt", "shape_names.txt", "train_files.txt", "missing.txt", ".DS_Store"):
        save(raw / name, "words\n")
    for name in ("._chair.ply", "__MACOSX/chair.ply", "a.png", "b.PNG"):
        save(raw / name, b"\0\5")
    corpus = Corpus.open(raw, ReadOptions())
    assert [source.path for source in corpus.sources] == ["chair.xyz", "x/license-plate.txt"]
    assert corpus.passed_over == {".png": 2, ".txt": 1}


def test_a_damaged_text_cloud_is_not_taken_for_a_note(raw):
    save(raw / "good.txt", blob(0))
    save(raw / "bad.txt", "not a cloud\n")
    with pytest.raises(InputError, match=r"bad\.txt"):
        described(raw)


def test_ids_are_distinct(raw):
    for name in ("a/scan.npy", "b/scan.npy", "a/scan.xyz"):
        save(raw / name, blob(0))
    save_h5(raw / "named.h5", name=[b"twin", b"twin"])
    assert [c.id for c in pcpipe.read(raw)] == [
        "a/scan.npy",
        "a/scan.xyz",
        "b/scan.npy",
        "twin",
        "twin~2",
    ]


def test_linked_folders_are_followed_but_not_in_circles(raw, tmp_path):
    save(tmp_path / "elsewhere" / "a.npy", blob(0))
    raw.mkdir()
    (raw / "linked").symlink_to(tmp_path / "elsewhere")
    (raw / "circle").symlink_to(raw)
    assert [cloud.id for cloud in pcpipe.read(raw)] == ["linked/a.npy"]


def test_nothing_to_read(raw):
    with pytest.raises(UsageError, match="does not exist"):
        described(raw)
    with pytest.raises(UsageError, match="holds no point clouds"):
        described(save(raw / "README.txt", "hello").parent)


@needs_shared
@pytest.mark.parametrize(
    ("name", "train", "test", "classes"),
    [("modelnet40", 9843, 2468, 40), ("modelnet10", 3928, 899, 10), ("raw/ModelNet10", 30, 20, 10)],
)
def test_real_corpora(name, train, test, classes):
    corpus = Corpus.open(SHARED / name, ReadOptions())
    assert (corpus.only("train").size, corpus.only("test").size) == (train, test)
    assert (corpus.size, len(corpus.reader.classes)) == (train + test, classes)
    assert all(cloud.class_name in cloud.id for cloud in corpus.probe())
