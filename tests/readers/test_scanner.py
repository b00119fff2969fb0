"""The number scanner, against Python's own parsing."""

import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcpipe.errors import InputError
from pcpipe.readers.parsing import scanner
from pcpipe.readers.parsing.cells import Cells

quick = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def scan(text, **settings):
    return Cells.scan(text.encode(), **settings)


@pytest.mark.parametrize("style", ["{!r}", "{:.6f}", "{:.18e}", "{:.9G}", "{:+.15g}"])
def test_floats_are_correctly_rounded(style):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=20_000) * 10.0 ** rng.integers(-9, 12, 20_000)
    words = [style.format(number) for number in numbers.tolist()]
    assert scan(" ".join(words)).values.tolist() == list(map(float, words))


@quick
@given(
    st.from_regex(
        r"[-+]?([0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,40})([eE][-+]?[0-9]{1,4})?", fullmatch=True
    )
)
def test_any_decimal_is_within_one_ulp(word):
    (value,), expected = scan(word).values, float(word)
    assert value == expected or abs(value - expected) <= math.ulp(expected)


@pytest.mark.parametrize(
    "word", ["1e", "1e+", ".", "-", "1.2.3", "1-2", "0x10", "1,5", "--1", "nano", "info", "1_000"]
)
def test_malformed_numbers_are_words(word):
    assert scan(word).kinds.tolist() == [scanner.WORD]


def test_non_finite_spellings():
    values = scan("nan -NaN inf -Infinity +INF").values
    np.testing.assert_array_equal(values, [np.nan, np.nan, np.inf, -np.inf, np.inf])


def test_integers_beyond_float64_stay_exact():
    stamps = [1_700_000_000_123_456_789, -(2**53) - 1, 7]
    assert scan("\n".join(map(str, stamps))).column(0, np.dtype(np.int64)).tolist() == stamps


@quick
@given(
    st.text('019.,-+e"#/; \t\r\nxn\x01', max_size=40),
    st.sampled_from([None, ",", ";", "\t"]),
    st.booleans(),
    st.booleans(),
)
def test_scanning_stays_in_bounds(text, delimiter, spreadsheet, slashes):
    body = np.frombuffer(text.encode() + b"\n", np.uint8)
    code = ord(delimiter) if delimiter else scanner.NO_DELIMITER
    arguments = (body, code, spreadsheet, slashes, *scanner.count_breaks(body, code))
    # As plain Python, a write beyond the room that was counted raises IndexError.
    with mock.patch.object(scanner, "_fill", scanner._fill.py_func):
        _, kinds, _, starts, _, stray = scanner.scan(*arguments)
    compiled = scanner.scan(*arguments)
    assert stray == compiled[5]
    if stray < 0:
        assert (kinds.tolist(), starts.tolist()) == (compiled[1].tolist(), compiled[3].tolist())


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_errors_count_lines_of_any_ending(end):
    with pytest.raises(InputError, match="line 4: control byte 0x02"):
        scan(end.join(["1 2", "", "# note", "3 4\x02"]))
