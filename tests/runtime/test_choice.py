import itertools
import threading

import pytest

from pcpipe.runtime import Runtime, choice


def test_items_are_drawn_only_as_workers_free_up():
    drawn, started = itertools.count(), threading.Barrier(3)
    items = (next(drawn) for _ in range(300))
    with Runtime(None, 3, None) as runtime:
        results = runtime.map(lambda shared, item: (started.wait(10), shared + item)[1], 1, items)
        first = next(results)
        assert next(drawn) == 3
        assert len({first, *results}) == 300


@pytest.mark.parametrize(
    ("busy_cpus", "count", "moves"),
    [(1.0, 1000, True), (1.0, 20, False), (3.9, 1000, False), (0.2, 1000, False)],
)
def test_ray_is_chosen_when_threads_leave_cpus_idle_for_long(monkeypatch, busy_cpus, count, moves):
    now = [0.0]
    clock = {"perf_counter": lambda: now[0], "process_time": lambda: now[0] * busy_cpus}
    monkeypatch.setattr(choice, "time", type("Clock", (), clock))
    pace = choice._Pace(count, cpus=4)
    for _ in pace.take(iter(range(count))):
        now[0] += 0.5
    assert pace.prefers_ray == moves
