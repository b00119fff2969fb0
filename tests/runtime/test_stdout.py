"""Standard output is for results."""

import sys
from contextlib import contextmanager

import pytest

from pcpipe.runtime.connection import connect


@pytest.mark.parametrize("address", ["local", "auto"])
def test_what_ray_prints_goes_to_standard_error(address, monkeypatch, capsys):
    from ray._private.worker import print_to_stdstream

    death = f"A worker of {address} died."  # Ray holds back a line that it has just printed.

    @contextmanager
    def connection(*arguments, **options):
        yield
        print_to_stdstream({"lines": [death], "pid": "raylet", "is_err": False}, False)

    monkeypatch.setattr("pcpipe.runtime.connection._embedded", connection)
    monkeypatch.setattr("pcpipe.runtime.connection._joined", connection)
    with connect(address, 1):
        pass
    sys.stdout.write("result")
    out, err = capsys.readouterr()
    assert (out, death in err) == ("result", True)
