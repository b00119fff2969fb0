"""What a dataset remembers of the clouds that its samples came from."""

import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pcpipe
from pcpipe.config.level import Level
from pcpipe.dataset.schema import clouds_schema
from pcpipe.dataset.stored import StoredDataset, rows_of
from pcpipe.fs import locate
from pcpipe.models.card import UNKNOWN_CONTENT
from pcpipe.shards.publish import TableWriter
from support import ROOT, blob, save, save_blobs

pytestmark = pytest.mark.usefixtures("small_shards")
V1 = ROOT / "tests" / "fixtures" / "v1"


def fingerprints(dataset):
    return [cloud.fingerprint for cloud in StoredDataset(locate(dataset)).clouds(Level.of(8))]


def test_a_fingerprint_is_of_the_full_finite_cloud_through_any_datasets(raw, out, tmp_path):
    save(save_blobs(raw, 5) / "holes.npy", np.vstack([blob(0), np.full((1, 3), np.nan)]))
    pcpipe.distill(raw, out, [8, 16])
    pcpipe.distill(out, tmp_path / "again", 8)
    expected = [cloud.finite().content_hash() for cloud in pcpipe.read(raw)]
    assert fingerprints(out) == fingerprints(tmp_path / "again") == expected
    assert len(set(expected)) == 5


def test_older_rows_have_no_fingerprint(raw, out):
    shutil.copytree(V1 / "raw", raw)
    shutil.copytree(V1 / "parquet", out)
    assert fingerprints(out) == [UNKNOWN_CONTENT] * 2
    (new,) = pcpipe.read(save(raw / "mug/test/new.npy", blob(0)))
    pcpipe.distill(raw, out, [4, 8], V1 / "pcdnet", V1 / "pointnet", format="parquet")
    assert fingerprints(out) == [UNKNOWN_CONTENT, UNKNOWN_CONTENT, new.content_hash()]


def test_tiles_share_one_copy_of_their_header():
    headers = [np.random.default_rng(seed).bytes(1 << 20) for seed in range(3)]
    kind, writer = clouds_schema((), ()).field("header").type, TableWriter()
    for header in (*headers, None, headers[0]):
        writer.add(pa.table({"id": range(40), "header": pa.array([header] * 40, kind)}))
    content = writer.finish()
    assert content.size < 3.1 * 2**20
    rows = list(rows_of(pq.ParquetFile(content).read()))
    assert [row["header"] for row in rows[::40]] == [*headers, None, headers[0]]
    assert rows[0]["header"] is rows[39]["header"]
