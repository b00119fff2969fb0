"""A new format takes one module, which is this one, and one registration."""

import json

import numpy as np
import pytest

import pcpipe
from pcpipe.cloud import Cloud
from pcpipe.errors import InputError
from pcpipe.readers import base
from readers.helpers import XYZ
from support import save


def read(file, options):
    return Cloud(np.array(json.loads(file.read()), float))


@pytest.fixture(autouse=True)
def registered():
    base.register(base.Format("JSON points", ("jsonxyz",), __name__))
    yield
    del base.FORMATS["jsonxyz"]


def test_its_files_are_listed_classified_and_distilled(raw, out):
    save(raw / "chair/train/a.jsonxyz", json.dumps(XYZ.tolist()))
    pcpipe.distill(raw, out, 8, "fps")
    (cloud,), (item,) = pcpipe.read(raw), pcpipe.open_dataset(out)
    assert (cloud.class_name, cloud.split) == ("chair", "train")
    np.testing.assert_array_equal(item["xyz"], XYZ[item["index"]])


def test_its_errors_name_the_file_and_the_format(raw):
    with pytest.raises(InputError, match=r"a\.jsonxyz: not a valid JSON points file"):
        list(pcpipe.read(save(raw / "a.jsonxyz", "[[1, 2")))
