"""An open dataset gives what it held on opening, or says that it has changed."""

import pickle
import shutil
import threading

import numpy as np
import pytest
import torch

import pcpipe
from pcpipe.config.level import Level
from pcpipe.dataset import stored
from pcpipe.errors import DatasetError
from pcpipe.fs import locate
from pcpipe.fs.local import LocalLocation
from pcpipe.shards import commit
from support import FORMATS, blob, save

pytestmark = pytest.mark.usefixtures("small_shards")


@pytest.fixture(params=[*FORMATS, "remote"])
def distill(request, raw, out, monkeypatch):
    """Makes or extends a dataset that is read lazily, and gives its path."""
    monkeypatch.setattr("pcpipe.dataset.loader.CACHE_BYTES", 1)
    for seed in range(10):
        save(raw / f"b{seed}.npz", {"xyz": blob(seed), "red": np.arange(100, dtype="u1")})
    format = "zarr" if request.param == "remote" else request.param

    def run(**options):
        pcpipe.distill(raw, out, 8, format=format, **options)
        return f"local://{out}" if request.param == "remote" else out

    return run


def test_appends_disturb_no_reader(distill, raw):
    path = distill()
    expected, clouds = list(pcpipe.open_dataset(path)), stored.StoredDataset(locate(path))
    begun, untouched = pcpipe.open_dataset(path), pickle.dumps(pcpipe.open_dataset(path))
    begun[0]
    wider = {"xyz": blob(21, dtype="f8"), "red": np.ones(100, "f4"), "new": np.ones(100)}
    for name, content in {"a.npy": blob(20), "a.npz": wider}.items():
        save(raw / name, content)
        distill()
        for dataset in (begun, pickle.loads(untouched)):
            np.testing.assert_equal(list(dataset), expected)
            assert dataset[9]["attributes"]["red"].dtype == np.uint8
    np.testing.assert_equal(
        [c.xyz for c in clouds.clouds(Level.of(8))], [item["xyz"] for item in expected]
    )


def test_an_overwrite_is_never_served_under_old_ids(distill, raw, out):
    dataset = pcpipe.open_dataset(distill())
    first = dataset[0]
    save(raw / "a.npz", {"xyz": blob(20), "red": np.arange(100, dtype="u1")})
    distill(overwrite=True)
    np.testing.assert_equal(dataset[0], first)
    with pytest.raises(DatasetError, match="has changed since it was opened"):
        dataset[5]
    shutil.rmtree(out)
    with pytest.raises(DatasetError, match="has changed since it was opened"):
        dataset[9]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("distill", ["arrow"], indirect=True)
def test_a_data_loaders_workers(distill, raw):
    loader = torch.utils.data.DataLoader(pcpipe.open_dataset(distill()), 10, num_workers=1)
    (before,) = loader
    save(raw / "a.npy", blob(20))
    distill()
    (after,) = loader
    assert torch.equal(after["xyz"], before["xyz"])
    distill(overwrite=True)
    with pytest.raises(DatasetError, match="has changed since it was opened"):
        list(loader)


@pytest.mark.parametrize("distill", ["zarr"], indirect=True)
def test_a_reader_waits_for_an_append_that_is_moving_its_files(distill, raw, out, monkeypatch):
    dataset, expected = pcpipe.open_dataset(distill()), pcpipe.open_dataset(out)[9]
    save(raw / "a.npy", blob(20))
    with monkeypatch.context() as patch:
        patch.setattr(LocalLocation, "move", None)
        with pytest.raises(TypeError):
            distill()
        patch.setattr(stored, "SWAP_SECONDS", 0)
        with pytest.raises(DatasetError, match="has changed"):
            dataset[9]
    finisher = threading.Timer(0.2, commit.finish_swap, [locate(out)])
    finisher.start()
    np.testing.assert_equal(dataset[9], expected)
    finisher.join()
