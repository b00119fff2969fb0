"""File systems other than a plain disk or S3."""

import functools
import os
import stat
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import laspy
import numpy as np
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import pcpipe
from pcpipe.errors import StorageError
from pcpipe.fs import locate, remote
from support import FORMATS, blob, items, save, save_blobs


@pytest.mark.parametrize("format", FORMATS)
def test_an_output_with_real_folders(raw, out, tmp_path, format):
    uri = f"local://{tmp_path}/new/out"
    pcpipe.distill(save_blobs(raw, 3), uri, 4, format=format)
    pcpipe.distill(raw, uri, 8, format=format, overwrite=True)
    pcpipe.distill(raw, out, 8, format=format)
    np.testing.assert_equal(items(uri), items(out))
    assert pcpipe.verify(uri, raw).problems == []
    assert not (tmp_path / "new/out/.pcpipe-work").exists()


@pytest.fixture
def without_ranges(raw):
    """Python's own server ignores `Range`. Gives its address, and the paths that it has sent."""
    sent = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            if self.command == "GET":
                sent.append(self.path)

    raw.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=raw)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()


def test_a_server_that_ignores_ranges(raw, without_ranges):
    address, sent = without_ranges
    las = laspy.create(point_format=0)
    las.xyz = np.random.default_rng(0).uniform(0, 100, (120_000, 3))
    las.write(raw / "scan.las")
    content, file = (raw / "scan.las").read_bytes(), locate(f"{address}/scan.las")
    with file.open() as stream:
        for start in (2_000_000, 5, 1_200_000):
            stream.seek(start)
            assert stream.read(10) == content[start : start + 10]
    assert len(sent) == 1
    (fetched,), (local,) = pcpipe.read(file.url), pcpipe.read(raw / "scan.las")
    np.testing.assert_equal(fetched.xyz, local.xyz)


def test_a_move_on_azure_does_not_rely_on_a_pending_copy(monkeypatch):
    class Azure(MemoryFileSystem):
        protocol = "az"

        def cp_file(self, source, target):
            """Like a copy that has begun, and will fail once its source is gone."""
            self.pipe_file(target, b"")

    monkeypatch.setattr(remote, "_connect", lambda host, process: Azure())
    folder = locate("az://container")
    (folder / "a").write(b"rows")
    (folder / "a").move(folder / "b")
    assert ((folder / "a").exists(), (folder / "b").read()) == (False, b"rows")
    folder.remove()


@pytest.mark.parametrize(
    ("error", "attempts"), [(ConnectionResetError(), 3), (NotImplementedError(), 1)]
)
def test_only_a_broken_connection_is_tried_again(monkeypatch, error, attempts):
    calls = []

    def fail(*arguments, **options):
        calls.append(arguments)
        raise error

    monkeypatch.setattr(remote, "RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(fsspec.get_filesystem_class("memory"), "cat_file", fail)
    with pytest.raises(StorageError):
        locate("memory://a/b").read()
    assert len(calls) == attempts


def test_sync_flushes_each_folder_once(out, monkeypatch):
    paths = ["a/b/1.xyz", "a/b/2.xyz", "c/3.xyz"]
    for path in paths:
        save(out / path, blob(0))
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor)))
    locate(out).sync([*paths, "removed/4.xyz"])
    folders = [out / "a/b", out / "a", out / "c", out, out.parent]
    assert all(stat.S_ISDIR(status.st_mode) for status in flushed)
    assert sorted(s.st_ino for s in flushed) == sorted(f.stat().st_ino for f in folders)
