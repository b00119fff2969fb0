import contextvars
import io
import logging
from concurrent.futures import CancelledError

import pytest

import pcpipe
from pcpipe.runtime.threads import StageRunner, Stages
from pcpipe.samplers.base import report_progress
from pcpipe.samplers.guided import sampler
from pcpipe.shards.plan import Shard
from pcpipe.workflows.evaluate import pace


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "pcpipe" / "evaluations"


def test_a_rerun_goes_on_from_an_interrupted_evaluation(labelled, net, cache, monkeypatch, caplog):
    search, searches, limit = sampler.search, [], []

    def counted(loss, effort):
        searches.append(loss.size)
        if limit and any(cache.glob("*/*")):
            raise KeyboardInterrupt
        return search(loss, effort)

    def evaluate(res=4):
        searches.clear()
        options = {"split": "all", "effort": 0.1, "report": False, "workers": 1}
        rows = pcpipe.evaluate(labelled, "net", "guided", res, **options)
        return [row["value"] for row in rows], len(searches)

    monkeypatch.setattr(sampler, "search", counted)
    caplog.set_level(logging.INFO, "pcpipe")
    whole, all_searches = evaluate()
    assert "Search: greedy swaps" in caplog.text
    assert "Estimate: about" in caplog.text

    limit.append(True)
    with pytest.raises(KeyboardInterrupt):
        evaluate()
    limit.clear()
    evaluate(res=5)
    assert "Going on" not in caplog.text
    resumed, later_searches = evaluate()
    assert resumed == whole
    assert later_searches < all_searches - 1  # The first run also warmed up.
    assert not any(cache.iterdir())


def test_a_slow_shard_shows_its_progress_and_can_be_stopped(monkeypatch):
    monkeypatch.setattr(Shard, "inputs", 10)
    progress = pace.tqdm(total=10, file=io.StringIO())
    follower, seen = pace.Pace(progress, searches=2, workers=1), []

    def work():
        for step in range(10):
            if step == 4:
                runner.stop()
            report_progress(1)
            seen.append(progress.n)

    runner = StageRunner(Stages(follower.name, lambda name, s: pace.paced(name, s, work)), 1)
    with pytest.raises(CancelledError):
        contextvars.copy_context().run(runner.run, Shard("0", []))
    assert seen == [0, 1, 1, 2]
