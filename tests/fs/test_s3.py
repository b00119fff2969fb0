"""Against moto's S3 server on loopback, behind a switch that makes requests fail."""

import gc
import io
import json
import logging
import os
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path

import h5py
import laspy
import numpy as np
import psutil
import pytest
import s3fs
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

import pcpipe
from pcpipe.corpus import spans
from pcpipe.errors import DatasetError, StorageError, UsageError
from pcpipe.fs import SharedPath, downloads, locate, remote
from pcpipe.shards import lock
from pcpipe.workflows import distill as workflow
from support import FORMATS, blob, items, s3_variables, save, save_blobs


class Server:
    def __init__(self):
        self.moto = DomainDispatcherApplication(create_backend_app)
        self.fails = lambda request: False
        self.failures = 0
        self.answer = self.moto

    def __call__(self, request, respond):
        if not self.fails(request):
            return self.answer(request, respond)
        self.failures += 1
        request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
        # Not an error that s3fs retries, so pcpipe's own retries are what is tested.
        respond("502 Bad Gateway", [("Content-Length", "0")])
        return []


@pytest.fixture(scope="module")
def server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    application = Server()
    http = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=http.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in s3_variables(f"http://127.0.0.1:{http.port}").items():
            patch.setenv(name, value)
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setattr(remote, "RETRY_DELAYS", (0, 0, 0))
        yield application
    http.shutdown()
    # The next module's server has another port, which these clients would not know.
    remote._connect.cache_clear()
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def bucket(server):
    server.fails, server.failures, server.answer = lambda request: False, 0, server.moto
    s3fs.S3FileSystem().mkdir(url := f"s3://bucket-{uuid.uuid4().hex}")
    return locate(url)


def upload(folder, target):
    files = [file for file in folder.rglob("*") if file.is_file()]
    target.each(lambda f: (target / str(f.relative_to(folder))).write(f.read_bytes()), files)
    return str(target)


def assert_same(remote, local):
    np.testing.assert_equal(items(remote), items(local))


def test_joined_tiles_read_their_sorted_copies_from_the_store(bucket, raw, out, monkeypatch):
    monkeypatch.setattr(spans, "RUN_POINTS", 100)
    raw.mkdir(exist_ok=True)
    for name, points, west in (("a.laz", 400, 20_000), ("b.las", 50, 20_015)):
        scan = laspy.create(point_format=6)
        scan.xyz = np.random.default_rng(0).random((points, 3)) * [20, 20, 1] + [west, 0, 0]
        scan.write(raw / name)
    options = {"tile": 10, "overlap": 1, "format": "arrow"}
    assert pcpipe.distill(upload(raw, bucket / "raw"), f"{bucket}/out", 4, **options).clouds == 8
    pcpipe.distill(raw, out, 4, **options)
    assert_same(f"{bucket}/out", out)
    assert not any(file.path.endswith(".sorted") for file in bucket.walk())


def test_more_keys_than_one_listing_page(bucket, raw, out):
    for number in range(1010):
        save(raw / f"{number:04d}.xyz", f"0 0 {number}\n1 1 1\n")
    assert pcpipe.distill(upload(raw, bucket / "raw"), f"{bucket}/out", 2).clouds == 1010
    pcpipe.distill(raw, out, 2)
    assert_same(f"{bucket}/out", out)


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize("format", FORMATS)
def test_transient_errors_are_retried_and_never_become_rejects(server, bucket, raw, out, format):
    save(save_blobs(raw / "cup", 3) / "bad.ply", "junk")
    with h5py.File(content := io.BytesIO(), "w") as file:
        file["data"] = [blob(seed) for seed in range(6)]
    save(raw / "many.h5", content.getvalue())
    source, target, seen = upload(raw, bucket / "raw"), f"{bucket}/out", set()

    def the_first_time(request):
        key = tuple(request.get(part) for part in ("REQUEST_METHOD", "RAW_URI", "HTTP_RANGE"))
        return key not in seen and not seen.add(key)

    server.fails = the_first_time
    result = pcpipe.distill(source, target, 8, format=format)
    assert (result.clouds, result.rejected) == (9, 1)
    assert server.failures > 20
    pcpipe.distill(raw, out, 8, format=format)
    assert_same(target, out)
    assert pcpipe.verify(target, source).problems == []
    assert not [entry for entry in locate(target).walk() if entry.path.startswith(".")]


@pytest.mark.usefixtures("small_shards")
def test_a_lasting_outage_fails_the_job_which_then_resumes(server, bucket, raw, out):
    for number in range(9):
        save(raw / f"{number}.xyz", blob(number))
    source, target = upload(raw, bucket / "raw"), f"{bucket}/out"
    server.fails = lambda request: request["PATH_INFO"].endswith("7.xyz")
    with pytest.raises(StorageError, match=r"7\.xyz"):
        pcpipe.distill(source, target, 8)
    server.fails = lambda request: False
    assert pcpipe.distill(source, target, 8).rejected == 0
    (bucket / "raw/3.xyz").write(b"1 2 3\n")
    with pytest.raises(DatasetError, match=r"3\.xyz has changed"):
        pcpipe.distill(source, target, 8)
    assert pcpipe.distill(source, target, 4, overwrite=True).clouds == 9
    assert not (bucket / "out/points.zarr/r8").exists()


@pytest.mark.usefixtures("small_shards")
def test_each_file_is_downloaded_once(server, bucket, raw):
    with h5py.File(content := io.BytesIO(), "w") as file:
        file["data"] = [blob(seed) for seed in range(20)]
    save(raw / "many.h5", content.getvalue())
    save(raw / "one.xyz", blob(0))
    source, requests = upload(raw, bucket / "raw"), []
    server.fails = lambda r: requests.append((r["REQUEST_METHOD"], r["PATH_INFO"].split("/")[-1]))
    assert pcpipe.distill(source, "out", 8).clouds == 21
    assert requests.count(("GET", "many.h5")) == requests.count(("GET", "one.xyz")) == 1


def test_downloads_are_bounded_fresh_and_kept_while_in_use(bucket, monkeypatch):
    gc.collect()  # The tracebacks of earlier tests' failed requests hold their copies.
    monkeypatch.setattr(downloads, "MOST_BYTES", 25)
    for name in "abcd":
        (bucket / name).write(name.encode() * 10)
    with (bucket / "a").on_disk() as first:
        for name in "bcd":
            with (bucket / name).on_disk():
                pass
        assert Path(first).read_bytes() == b"a" * 10
    kept = [file.read_bytes()[:1] for file in Path(first).parent.iterdir() if file.name != "lock"]
    assert sorted(kept) == [b"c", b"d"]
    (bucket / "d").write(b"D" * 10)
    with (bucket / "d").on_disk() as changed:
        assert Path(changed).read_bytes() == b"D" * 10


def test_a_killed_workers_downloads_are_removed_by_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    abandoned = save(tmp_path / "pcpipe-downloads-dead" / "copy", "x")
    save(abandoned.with_name("lock"), "")
    alive = downloads.Downloads()
    copy = alive.get("a", 1, lambda path: Path(path).write_text("x"))
    downloads.Downloads()
    assert not abandoned.parent.exists()
    assert Path(copy.path).exists()


def test_a_store_that_a_worker_cannot_reach_is_explained(server, bucket):
    (bucket / "a.xyz").write(b"1 2 3\n")
    check = SharedPath.of(bucket, "the input", [bucket / "a.xyz"])
    check()
    server.fails = lambda request: True
    with pytest.raises(UsageError, match=r"the input s3://.* is out of reach.*credentials"):
        check()


def test_a_failed_request_is_not_taken_for_absence(server, bucket):
    (bucket / "a.xyz").write(b"1 2 3\n")
    server.fails = lambda request: True
    for question in ((bucket / "a.xyz").exists, (bucket / "a.xyz").is_file):
        with pytest.raises(StorageError):
            question()


def test_a_missing_bucket_is_named(bucket, raw):
    with pytest.raises(UsageError, match="bucket does not exist"):
        pcpipe.distill(save_blobs(raw, 1), "s3://no-such-bucket/out", 8)


def test_a_live_lease_is_refused_and_a_dead_one_taken_over(bucket):
    with lock.locked(bucket):
        mine = json.loads((bucket / lock.LOCK / "1").read())
        with pytest.raises(DatasetError, match="another job"), lock.locked(bucket):
            pass
        with pytest.raises(FileExistsError):
            (bucket / lock.LOCK / "1").write(b"", exclusive=True)
    ended, uncollected = (psutil.Popen([sys.executable, "-c", ""]) for _ in range(2))
    ended.wait()
    while uncollected.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    expired = {"machine": "another", "renewed": time.time() - lock.LEASE_SECONDS - 1}
    for dead in ({"pid": ended.pid}, {"pid": uncollected.pid}, expired):
        (bucket / lock.LOCK / "1").write(json.dumps(mine | dead).encode())
        with lock.locked(bucket):
            assert json.loads((bucket / lock.LOCK / "2").read())["pid"] == os.getpid()
    uncollected.wait()
    assert not list(bucket.walk())


def test_a_lost_race_is_known_from_a_bare_refusal(server, bucket):
    def like_seaweedfs(request, respond):
        request["wsgi.input"].read(int(request["CONTENT_LENGTH"]))
        respond("412 Precondition Failed", [("Content-Type", "application/xml")])
        return [b"<Error><Code>PreconditionFailed</Code><Message>No</Message></Error>"]

    server.answer = like_seaweedfs
    with pytest.raises(FileExistsError):
        (bucket / "a").write(b"a", exclusive=True)
    with pytest.raises(StorageError):
        (bucket / "a").write(b"a")


def test_a_lease_whose_answer_was_lost_is_still_ours(server, bucket):
    def arrives_and_fails(request):
        is_first = request["REQUEST_METHOD"] == "PUT" and not server.failures
        if is_first:
            list(server.moto(request, lambda *_: None))
            request["CONTENT_LENGTH"] = "0"
        return is_first

    server.fails = arrives_and_fails
    with lock.locked(bucket):
        assert server.failures == 1


@pytest.mark.parametrize("step", ["load_receipts", "stage_dataset"])
def test_a_driver_that_outstayed_its_lease_leaves_its_successor_alone(
    bucket, raw, monkeypatch, step
):
    out, real, seen = bucket / "out", getattr(workflow, step), []

    def taken_over(*arguments):
        result = real(*arguments)
        (out / lock.LOCK / "2").write(b"successor")
        (out / ".pcpipe-work/attempts").remove()
        seen[:] = out.walk()
        return result

    monkeypatch.setattr(workflow, step, taken_over)
    with pytest.raises(DatasetError, match="another job has taken over"):
        pcpipe.distill(save_blobs(raw, 2), str(out), 8)
    assert list(out.walk()) == [entry for entry in seen if entry.path != f"{lock.LOCK}/1"]


def test_a_driver_that_stalls_within_the_swap_moves_nothing_more(bucket, raw, monkeypatch):
    out, real, seen = bucket / "out", remote.RemoteLocation.move, []

    def stall_after(file, target):
        real(file, target)
        seen[:] = out.walk()
        monkeypatch.setattr(lock, "MARGIN_SECONDS", lock.LEASE_SECONDS)

    monkeypatch.setattr(remote, "REQUESTS_AT_ONCE", 1)
    monkeypatch.setattr(remote.RemoteLocation, "move", stall_after)
    with pytest.raises(DatasetError, match=r"lock .* ran out"):
        pcpipe.distill(save_blobs(raw, 2), str(out), 8)
    assert list(out.walk()) == seen
    monkeypatch.setattr(remote.RemoteLocation, "move", real)
    monkeypatch.setattr(lock, "MARGIN_SECONDS", 0)
    monkeypatch.setattr(lock, "_is_live", lambda holder: False)
    assert pcpipe.distill(raw, str(out), 8).clouds == 2
    assert pcpipe.verify(str(out), raw).problems == []


@pytest.mark.parametrize(("status", "attempts"), [(403, 1), (416, 1), (501, 1), (502, 4)])
def test_only_failures_that_may_pass_are_retried(server, bucket, status, attempts):
    requests = []

    def fail(request, respond):
        requests.append(request)
        respond(f"{status} Failed", [("Content-Length", "0")])
        return []

    server.answer = fail
    with pytest.raises(StorageError):
        (bucket / "a").read()
    assert len(requests) == attempts


def test_files_are_found_by_the_start_of_their_name(bucket):
    for name in ("in/a.bin", "in/a.label", "in/a/deeper", "in/b.bin", "in2/a.bin"):
        (bucket / name).write(b"x")
    assert sorted(e.path for e in (bucket / "in").files_starting("a")) == ["a.bin", "a.label"]
