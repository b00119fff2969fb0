import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import pcpipe
from pcpipe.config.level import Level
from pcpipe.errors import DatasetError, UsageError
from pcpipe.ops.fused.cover import refill, refill_reference
from pcpipe.samplers.base import CloudBatch
from pcpipe.samplers.guided import network, sampler
from pcpipe.samplers.guided.loss import SampleLoss, SearchSpace
from pcpipe.samplers.guided.search import search
from pcpipe.samplers.run import run_sampler
from pcpipe.tasks import classification
from support import TINY_NET, blob, content, items, save, save_blobs

QUICK = 0.25


@pytest.fixture(scope="module")
def clouds(labelled):
    return np.array([cloud.xyz for cloud in pcpipe.read(labelled) if cloud.split == "test"])


@pytest.fixture(scope="module")
def guided(net):
    return pcpipe.load_sampler("guided", task="net", effort=QUICK)


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(1, 40), st.integers(1, 5))
def test_refill_is_its_reference(seed, channels, count):
    random = torch.Generator().manual_seed(seed)
    features = torch.randint(-9, 9, (2, 12, channels), generator=random).float()
    weights = torch.randint(-4, 4 if count == 1 else 1, (2, channels), generator=random).float()
    held, barred = torch.tensor([[0, 1], [5, 2]]), torch.arange(12).expand(2, -1) % 5 == 3
    arguments = features, weights, held, barred, count
    assert refill(*arguments).equal(refill_reference(*arguments))


def agrees(task, clouds, rows):
    """Whether the network gives each sample the class that it gives the full cloud."""
    sample = np.take_along_axis(pcpipe.ops.frames.normalise(clouds), rows[..., None], axis=1)
    return (
        task.network(torch.from_numpy(sample)).argmax(1) == task.predict(clouds).argmax(1)
    ).numpy()


def test_it_keeps_the_networks_answers_where_fps_loses_them(clouds, guided):
    task = guided.guides[0].task
    kept, by_fps = (agrees(task, clouds, pcpipe.sample(clouds, 4, s)) for s in (guided, "fps"))
    assert kept.mean() > max(0.9, by_fps.mean() + 0.1)


@pytest.mark.parametrize("size", [1, 5, 33])
def test_a_cloud_gets_the_same_rows_in_any_company(clouds, guided, size):
    def rows(*batches):
        samples = run_sampler(guided, list(map(CloudBatch.of_points, batches)), [Level.of(size)])
        return np.concatenate([sample.rows for (sample,) in samples])

    together = rows(clouds[:19])
    assert all(len(set(own)) == size for own in together)
    assert np.array_equal(rows(clouds[18::-1].copy())[::-1], together)
    assert np.array_equal(rows(blob(0, 40)[None], clouds[3:4], blob(1, 900)[None])[1], together[3])


@pytest.mark.parametrize(
    "cloud",
    [blob(0, 7), blob(0, 6), np.zeros((40, 3)), np.tile(blob(0, 3), (9, 1)), blob(0, 9000) + 5e6],
    ids=["one spare", "no spare", "one place", "three places", "large and far"],
)
def test_awkward_clouds_give_distinct_rows(guided, cloud):
    rows = pcpipe.sample(cloud, 6, guided)
    assert len(set(rows)) == 6
    assert 0 <= rows.min() <= rows.max() < len(cloud)


def test_a_large_sample_starts_with_fps(guided):
    rows = pcpipe.sample(blob(0, 1000), 300, guided)
    assert len(set(rows)) == 300
    assert np.array_equal(rows[:44], pcpipe.sample(blob(0, 1000), 44))


def test_a_large_sample_changes_only_where_the_network_needs_it(clouds, guided, monkeypatch):
    task = guided.guides[0].task
    monkeypatch.setattr(type(task.objective), "guide_stops_above", 4)
    monkeypatch.setattr(classification, "CLOSE_DIVERGENCE", np.inf)  # Only the answer counts.
    fps, chosen = pcpipe.sample(clouds, 6), pcpipe.sample(clouds, 6, guided)
    is_kept = agrees(task, clouds, fps)
    assert 0 < is_kept.mean() < agrees(task, clouds, chosen).mean()
    assert np.array_equal(chosen[is_kept], fps[is_kept])
    assert np.mean([np.isin(*pair) for pair in zip(fps, chosen, strict=True)]) > 0.8


def test_resolutions_share_one_pass_over_the_cloud(clouds, guided, monkeypatch):
    passes, run = [], guided.guides[0].run
    monkeypatch.setattr(guided.guides[0], "run", lambda cloud: passes.append(1) or run(cloud))
    (samples,) = run_sampler(guided, [CloudBatch.of_points(clouds[:3])], [*map(Level.of, (4, 40))])
    assert len(passes) == 3
    for sample, size in zip(samples, (4, 40), strict=True):
        assert np.array_equal(sample.rows, pcpipe.sample(clouds[:3], size, guided))


def test_a_costly_network_is_guided_in_few_passes(clouds, guided, monkeypatch):
    task, passes = guided.guides[0].task, []
    monkeypatch.setattr(network, "find_pooling", lambda *_: (None, False))
    monkeypatch.setattr(network, "COSTLY_VALUES", 0)
    costly = sampler.GuidedSampler([task])
    assert costly.description.startswith("Search: moves along the gradient, as")
    with task.network.register_forward_hook(lambda _, given, __: passes.append(len(given[0]))):
        chosen = pcpipe.sample(clouds, 4, costly)
    assert sum(passes) < 20 * len(clouds)
    assert all(len(set(rows)) == 4 for rows in (*chosen, pcpipe.sample(blob(0, 9), 4, costly)))
    assert (
        agrees(task, clouds, chosen).mean() > agrees(task, clouds, pcpipe.sample(clouds, 4)).mean()
    )


def test_more_effort_never_does_worse(clouds, net):
    guides = pcpipe.load_sampler("guided", task="net").guides
    unit = torch.from_numpy(pcpipe.ops.frames.normalise(clouds[:16]))
    with torch.no_grad():
        spaces = [SearchSpace.of([guides[0].run(cloud)], guides, 6) for cloud in unit]
        loss = SampleLoss(guides, SearchSpace.stack(spaces))
        found = loss.batch.start, search(loss, 1), search(loss, 3)
        fps, once, thrice = map(loss, found)
    assert (once <= fps).all()
    assert once.mean() < fps.mean()
    assert (thrice <= once).all()
    assert (thrice < once).any()


def test_distill_reads_no_labels_and_labels_its_scores(labelled, net, raw, out, tmp_path):
    for cloud in pcpipe.read(labelled / "mug" / "test"):
        save(raw / cloud.id, cloud.xyz)
    result = pcpipe.distill(labelled, out, [4, 8], "guided", "net", split="test", effort=QUICK)
    pcpipe.distill(raw, tmp_path / "plain", 8, "guided", "net", effort=QUICK)
    assert result.own_network
    assert not pcpipe.verify(out, labelled).problems
    with_labels = items(out, 8)
    for id, item in items(tmp_path / "plain").items():
        assert np.array_equal(item["index"], with_labels[f"mug/test/{id}"]["index"])


def test_shards_do_not_matter_and_the_guides_are_pinned(labelled, net, raw, tmp_path, request):
    for seed in range(9):
        save(raw / f"{seed}.npy", blob(seed, 60 + seed))
    pcpipe.train_task(labelled, name="helper", epochs=1, seed=1, settings=TINY_NET)
    a, b = tmp_path / "a", tmp_path / "b"
    pcpipe.distill(raw, a, 8, "guided", "net,helper", effort=QUICK)
    request.getfixturevalue("small_shards")
    pcpipe.distill(raw, b, 8, "guided", ["net", "helper"], effort=QUICK, workers=1)
    assert all(
        np.array_equal(item["index"], items(b)[id]["index"]) for id, item in items(a).items()
    )

    before = content(a)
    with pytest.raises(DatasetError, match=r"task was net:\d+,helper:\d+ and is now net"):
        pcpipe.distill(raw, a, 8, "guided", "net", effort=QUICK)
    with pytest.raises(DatasetError, match=r"effort was 0\.25"):
        pcpipe.distill(raw, a, 8, "guided", "net,helper")
    assert content(a) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "guided"}, "needs a network"),
        ({"sampler": "fps", "task": "net,net"}, "for --sampler guided"),
        ({"sampler": "guided", "task": "net", "effort": 0}, "effort must be"),
    ],
)
def test_wrong_usage(net, raw, out, options, message):
    with pytest.raises(UsageError, match=message):
        pcpipe.distill(save_blobs(raw, 2), out, 8, **options)
    assert not out.exists()


def test_it_serves_an_autoencoder(labelled):
    settings = {"widths": [16, 32], "output_points": 64, "batch_size": 8}
    pcpipe.train_task(labelled, "ae", "drawer", preset="ae-narrow", epochs=6, settings=settings)
    rows = pcpipe.evaluate(labelled, "drawer", "guided", 4, effort=QUICK, report=False)
    (gain,) = (row for row in rows if row["metric"] == "reconstruction_chamfer_gain")
    assert gain["high"] < 0
    assert "beats FPS at 4" in rows.verdict[0]


def test_a_search_that_does_not_fit_is_split(clouds, guided, monkeypatch):
    batches = []

    def cramped(loss, effort):
        batches.append(len(loss.batch.points))
        if batches[-1] > 4:
            raise torch.OutOfMemoryError
        return search(loss, effort)

    monkeypatch.setattr(sampler, "search", cramped)
    with pytest.warns(UserWarning, match="out of memory"):
        split = pcpipe.sample(clouds[:6], 4, guided)
    assert batches == [16, 8, 4, 4]
    monkeypatch.setattr(sampler, "BATCH", 4)
    assert np.array_equal(split, pcpipe.sample(clouds[:6], 4, guided))
