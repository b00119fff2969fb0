"""Gzipped files and zip archives."""

import gzip
import shutil
import zipfile

import h5py
import numpy as np
import pytest

import pcpipe
from pcpipe.config import ReadOptions
from pcpipe.corpus import Corpus
from pcpipe.errors import InputError, UsageError
from pcpipe.fs import archives
from support import blob, save, table


@pytest.fixture
def tree(tmp_path):
    folder = tmp_path / "tree"
    save(folder / "chair/train/a.xyz", blob(0))
    save(folder / "mug/test/b.npy", blob(1))
    save(folder / "mug/c.npz", {"points": blob(2)})
    with h5py.File(folder / "mug/d.h5", "w") as file:
        file["data"] = blob(3)
    save(folder / "val_files.txt", "c.npz\n")
    return folder


def described(path):
    return [(cloud.class_name, cloud.split, cloud.xyz.tolist()) for cloud in pcpipe.read(path)]


def zipped(folder, target):
    shutil.make_archive(target.with_suffix(""), "zip", folder)
    return target


@pytest.mark.parametrize("in_memory", [16, 1 << 20])
def test_packed_files_read_as_plain_ones(tree, raw, monkeypatch, in_memory):
    monkeypatch.setattr(archives, "IN_MEMORY_BYTES", in_memory)
    expected, archive = described(tree), zipped(tree, raw / "corpus.zip")
    assert described(archive) == described(raw) == expected
    assert [cloud.id for cloud in pcpipe.read(archive)] == [c.id for c in pcpipe.read(tree)]
    assert described(archive / "chair/train/a.xyz")[0][2] == expected[0][2]
    for file in [file for file in tree.glob("*/**/*") if file.is_file()]:
        save(file.with_name(f"{file.name}.gz"), gzip.compress(file.read_bytes()))
        file.unlink()
    assert described(tree) == expected


def test_what_was_unpacked_beside_its_archive_counts_once(tree, tmp_path):
    expected = described(tree)
    zipped(tree, tmp_path / "all.zip").rename(tree / "all.zip")
    save(tree / "mug/test/b.npy.gz", gzip.compress((tree / "mug/test/b.npy").read_bytes()))
    assert described(tree) == expected
    assert Corpus.open(tree, ReadOptions()).passed_over == {
        ".zip, unpacked already": 1,
        ".npy.gz": 1,
    }


def test_an_archive_may_name_a_split_and_use_backslashes(raw):
    raw.mkdir()
    with zipfile.ZipFile(raw / "test.zip", "w") as archive:
        archive.writestr("chair\\a.xyz", "1 2 3\n")
        archive.writestr("__MACOSX/chair/._a.xyz", "\0")
    assert described(raw) == [("chair", "test", [[1, 2, 3]])]


def test_damage_is_rejected_by_name_and_a_change_is_noticed(tree, raw, out):
    archive = zipped(tree, raw / "good.zip")
    save(raw / "cut.zip", archive.read_bytes()[:200])
    save(raw / "cut.xyz.gz", gzip.compress(b"1 2 3\n" * 99)[:-9])
    assert pcpipe.distill(raw, out, 8, "fps", address="inline").clouds == 4
    rejects = {row["source"]: row["reason"] for row in table(out, "rejects")}
    assert rejects.keys() == {"cut.zip", "cut.xyz.gz"}
    assert all(reason.startswith("cannot be unpacked") for reason in rejects.values())
    assert not pcpipe.verify(out, raw).problems
    save(tree / "mug/test/b.npy", np.flip(blob(1)))
    zipped(tree, archive)
    assert pcpipe.verify(out, raw).problems == ["good.zip/mug/test/b.npy has changed"]
    with pytest.raises(InputError, match=r"cut\.zip: cannot be unpacked"):
        described(raw / "cut.zip")


def test_types_are_named_when_nothing_else_is_found(raw):
    for name in ("a.rcp", "b.rcp", "c.tar.gz"):
        save(raw / name, "?")
    with pytest.raises(UsageError, match=r"passed over 2 \.rcp, 1 \.tar\.gz$"):
        described(raw)
