"""What the command's own process leaves out, to start sooner."""

import json
import os

from support import cli, save_blobs


def test_a_plain_distill_is_recorded_without_the_heavy_libraries(raw, out, mlflow_client):
    flags = "--in", save_blobs(raw, 2), "--out", out, "--res", 8, "--json"
    done = cli("distill", *flags, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    run = mlflow_client.get_run(json.loads(done.stdout)["run_id"])
    assert (run.info.status, run.data.metrics["clouds"]) == ("FINISHED", 2)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "mlflow" in imported
    assert imported.isdisjoint({"pandas.core", "torch", "ray", "matplotlib"})
