"""Train both networks with default settings, time that, and compare the samplers on the test split.

python benchmarks/accuracy.py CORPUS
"""

import sys
import time

import pcpipe
from timing import print_table

RESOLUTIONS = (8, 16, 32, 64, 128, 256, 512)

if __name__ == "__main__":
    (corpus,) = sys.argv[1:]
    started = time.perf_counter()
    net = pcpipe.train_task(corpus, name="net").model
    between = time.perf_counter()
    sampler = pcpipe.train_sampler(corpus, net).model
    minutes = {"train-task": between - started, "train-sampler": time.perf_counter() - between}
    print_table([{"Command": name, "Minutes": seconds / 60} for name, seconds in minutes.items()])

    cells: dict[int, dict] = {}
    for row in pcpipe.evaluate(corpus, net, ["random", "fps", sampler], RESOLUTIONS):
        if row["metric"] != "accuracy":
            continue
        score = f"{100 * row['value']:.1f} ({100 * row['low']:.1f} to {100 * row['high']:.1f})"
        cells.setdefault(row["res"], {"Points": row["res"]})[row["sampler"]] = score
    print_table([cells[res] for res in sorted(cells)])
