"""What tests share, besides fixtures."""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import pcpipe
from pcpipe.synthetic import shapes

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs the real data")

FORMATS = ["zarr", "arrow", "parquet"]
CLASSES = ["chair", "lamp", "mug"]
TINY_NET = {"widths": [16, 16, 64], "head_widths": [32], "batch_size": 8, "dropout": 0}
PCPIPE = [sys.executable, "-m", "pcpipe"]
PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
PATIENCE = 180  # Seconds, for any one step.

# The namespace of process numbers ends every process that a script leaves behind.
ISOLATE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
CAN_ISOLATE = all(map(shutil.which, ("unshare", "ip", "strace"))) and not (
    subprocess.run([*ISOLATE, "true"], capture_output=True).returncode
)
needs_isolation = pytest.mark.skipif(
    not (CAN_ISOLATE or os.environ.get("CI")), reason="needs Linux namespaces, ip and strace"
)
# For a cluster that a test starts. The embedded Ray must see to all this by itself.
PRIVATE_RAY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
}


def blob(seed, size=100, dtype="float32"):
    return np.random.default_rng(seed).normal(size=(size, 3)).astype(dtype)


def save(path, content):
    """Write text, bytes, an array (.npy) or a dict of arrays (.npz)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        np.savez(path, **content)
    elif isinstance(content, np.ndarray):
        (np.save if path.suffix == ".npy" else np.savetxt)(path, content)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_blobs(folder, count, size=100):
    for seed in range(count):
        save(folder / f"{seed:03d}.npy", blob(seed, size))
    return folder


def save_shapes(folder, splits, points=128):
    random = np.random.default_rng(0)
    for name in CLASSES:
        for split, count in splits.items():
            for number in range(count):
                save(folder / name / split / f"{number}.npy", shapes.generate(name, points, random))
    return folder


def cli(*arguments, **options):
    command = [*PCPIPE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def table(dataset, name="clouds"):
    return pq.read_table(dataset / f"{name}.parquet").to_pylist()


def items(dataset, res=None, **options):
    """A dataset's items by id."""
    return {item["id"]: item for item in pcpipe.open_dataset(dataset, res, **options)}


def snapshot(folder, but=()):
    """The hash of every file, less those named."""
    files = (f for f in folder.rglob("*") if f.is_file() and f.name not in (".pcpipe-lock", *but))
    return {str(f.relative_to(folder)): hashlib.sha256(f.read_bytes()).hexdigest() for f in files}


def content(dataset):
    """A snapshot without what names the run, or the inputs' modification times."""
    return snapshot(dataset, but=("manifest.json", "sources.parquet"))


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def isolated(script, home, **variables):
    """Run a bash script in a network namespace that has only loopback."""
    home.mkdir(exist_ok=True)
    done = subprocess.run(
        [*ISOLATE, "bash", "-ec", f"ip link set lo up\n{script}"],
        # At Ray's usual low priority, its workers would starve beside the other tests.
        env=os.environ | {"PATH": PATH, "HOME": str(home), "RAY_worker_niceness": "0"} | variables,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def head_home(folder):
    """A home folder in which a Ray head does not look for a cloud."""
    return save(folder / "ray_bootstrap_config.yaml", "{}").parent


def s3_variables(url):
    """What leads AWS's clients to a test's own server, and nowhere else."""
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def start_mlflow(folder, port, *flags):
    """A server that listens on loopback, and leads a process group of its own."""
    command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}"]
    command += ["--workers=1", f"--backend-store-uri=sqlite:///{folder}/mlflow.db", *flags]
    off = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
    with (folder / "log").open("a") as log:
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | off, stdout=log, stderr=log, process_group=0
        )
    try:
        until(lambda: is_listening(port) or server.poll() is not None)
        assert is_listening(port), (folder / "log").read_text()
    except BaseException:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        raise
    return server
