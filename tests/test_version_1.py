"""What the first release stored, which every later one must open. Never remake the fixtures."""

import shutil

import numpy as np
import pytest

import pcpipe
from pcpipe.models import loading
from pcpipe.tracking import Tracker, find_model
from support import FORMATS, ROOT, blob, items, save, table

V1 = ROOT / "tests" / "fixtures" / "v1"


@pytest.mark.parametrize("format", FORMATS)
def test_datasets_open_whole(format):
    assert pcpipe.verify(V1 / format, V1 / "raw").problems == []
    chair, mug = items(V1 / format, 8).values()
    assert [(item["label"], item["count"]) for item in (chair, mug)] == [(0, 8), (1, 6)]
    np.testing.assert_array_equal(chair["attributes"]["pid"], chair["index"] % 3)
    source = np.load(V1 / "raw/mug/test/far.npy")[mug["index"]]
    np.testing.assert_allclose(mug["xyz"] + mug["origin"], source, rtol=0, atol=1e-6)


def test_models_give_what_they_gave(out):
    pcpipe.distill(V1 / "raw", out, [4, 8], V1 / "pcdnet", V1 / "pointnet")
    for res in (4, 8):
        now = items(out, res)
        for item in now.values():
            del item["soft_label"]  # The first release stored none.
        np.testing.assert_equal(now, items(V1 / "zarr", res))
    now, then = (table(path)[0] for path in (out, V1 / "zarr"))
    assert now["accuracy_full"] == then["accuracy_full"] == 1


def test_a_dataset_can_be_appended_to(raw, out):
    shutil.copytree(V1 / "raw", raw)
    shutil.copytree(V1 / "zarr", out)
    save(raw / "mug/test/new.npy", blob(0))
    assert pcpipe.distill(raw, out, [4, 8], V1 / "pcdnet", V1 / "pointnet").clouds == 3
    assert pcpipe.verify(out, raw).problems == []


def test_a_users_model_and_a_dataset_that_it_guided():
    name = pcpipe.add_task(V1 / "user", "from-version-1").model
    task = loading.load_task(find_model(Tracker(), name, "task").file)
    assert task.predict(np.eye(3, dtype="f4")[None])[0].tolist() == pytest.approx(
        [-0.192411, 0.316073], abs=1e-5
    )
    assert pcpipe.verify(V1 / "guided", V1 / "raw").problems == []
    assert pcpipe.evaluate(V1 / "guided", name, split="all", report=False)[0]["own_network"]
