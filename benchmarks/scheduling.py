"""How many shards a second the driver can hand out, and whether its memory grows meanwhile.

    python benchmarks/scheduling.py [SHARDS] [FILES]    100,000 shards, each naming one file

The shards go through `distill`'s pool of Ray workers, which answer at once. The workers share this
machine with the driver, so the rate by wall time is a floor; that by the driver's own CPU time is
what a core of its own would allow.
"""

import sys
import time

import psutil

from pcpipe.corpus import Piece, Source
from pcpipe.runtime import Runtime
from pcpipe.shards.plan import Shard
from pcpipe.shards.process import Outcome
from timing import print_table

MODEL_BYTES = 16 << 20
REPORTS = 5


def stand_in(number: int, files: int) -> Shard:
    paths = (f"drive-{number:06d}/{file:06d}.ply" for file in range(files))
    return Shard(f"{number:032x}", [Piece.whole(Source(path, 25_000, number)) for path in paths])


def answer(model: bytes, shard: Shard) -> Outcome:
    return Outcome(shard.key, shard.inputs, shard.inputs, 2048 * shard.inputs, [])


def unchanged(model: bytes, value: object) -> object:
    return value


def measure(count: int = 100_000, files: int = 1) -> list[dict]:
    rows, shards, step = [], (stand_in(n, files) for n in range(count + 1)), count // REPORTS
    with Runtime("local", None, None) as runtime:
        outcomes = runtime.map(answer, bytes(MODEL_BYTES), shards, fetch=unchanged, store=unchanged)
        next(outcomes)  # Start-up ends here.
        wall, cpu = time.perf_counter(), time.process_time()
        for done, _ in enumerate(outcomes, start=1):
            if done % step == 0:
                rows.append(
                    {
                        "Shards": f"{done:,}",
                        "A second": round(step / (time.perf_counter() - wall)),
                        "A second of the driver's CPU": round(step / (time.process_time() - cpu)),
                        "Driver, MB": psutil.Process().memory_info().rss >> 20,
                    }
                )
                wall, cpu = time.perf_counter(), time.process_time()
    return rows


if __name__ == "__main__":
    print_table(measure(*map(int, sys.argv[1:])))
