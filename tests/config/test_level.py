import pytest

from pcpipe.config.level import Level, parse_levels
from pcpipe.errors import UsageError


@pytest.mark.parametrize(
    ("written", "key", "value"),
    [
        (1000, "1000", 1000),
        (" 32", "32", 32),
        ("10%", "10pct", "10%"),
        ("2.50%", "2.5pct", "2.5%"),
        (".250m", "0.25m", "0.25m"),
    ],
)
def test_each_level_has_one_key_and_one_stored_value(written, key, value):
    level = Level.parse(written)
    assert (level.key, level.value) == (key, value)
    assert Level.parse(key) == Level.parse(value) == level


@pytest.mark.parametrize("written", [0, -4, 2.5, 2**40, True, "", "many", "101%", "0m", "nanm"])
def test_what_is_no_level_is_refused(written):
    with pytest.raises(UsageError, match="is not a level"):
        Level.parse(written)


def test_levels_sort_by_kind_and_then_from_the_fewest_points():
    levels = parse_levels("0.25m,10%,256,1m,32,2%,32")
    assert [level.value for level in levels] == [32, 256, "2%", "10%", "1m", "0.25m"]


@pytest.mark.parametrize(
    ("level", "points", "count"), [(32, 100, 32), (32, 9, 9), ("7%", 100, 7), ("1%", 101, 2)]
)
def test_the_count_for_a_cloud(level, points, count):
    assert Level.parse(level).count_for(points) == count
