"""Time exact FPS through `pcpipe.sample` beside fpsample at its best bucket height, on one core.

    python benchmarks/fps.py [FILE:COUNT ...]

Of a file of many clouds, the first 50 are timed. Without arguments, the clouds are generated.
"""

import sys
from collections.abc import Iterator
from itertools import islice

import fpsample
import numpy as np
from scipy.spatial import KDTree

import pcpipe
from pcpipe import shapes
from timing import cpu_seconds, print_table


def cases() -> Iterator[tuple[str, list[np.ndarray], int]]:
    for argument in sys.argv[1:]:
        path, _, count = argument.rpartition(":")
        clouds = [cloud.finite().xyz for cloud in islice(pcpipe.read(path), 50)]
        yield path.rpartition("/")[2], clouds, int(count)
    if not sys.argv[1:]:
        random = np.random.default_rng(0)
        objects = [shapes.generate(name, 2048, random) for name in shapes.CLASSES]
        yield from (("objects", objects, count) for count in (32, 256, 1024))
        for size, count in ((20_000, 1024), (1_000_000, 256), (1_000_000, 16_384)):
            yield (
                "flat tile",
                [random.random((size, 3), np.float32) * np.float32([1, 1, 0.01])],
                count,
            )


def measure(name: str, clouds: list[np.ndarray], count: int) -> dict:
    # fpsample works in float32, so it is given centred clouds, prepared outside the timing.
    centred = [(cloud - cloud.mean(axis=0)).astype(np.float32) for cloud in clouds]

    def peer(height: int) -> list[np.ndarray]:
        return [fpsample.bucket_fps_kdline_sampling(c, count, height, start_idx=0) for c in centred]

    def worst_gap(rows: np.ndarray) -> float:
        return KDTree(centred[0][rows]).query(centred[0])[0].max()

    heights = [height for height in range(1, 13) if 2**height <= len(clouds[0]) / 16]
    peer_seconds, best = min((cpu_seconds(lambda h=h: peer(h), 2), h) for h in heights)
    seconds = cpu_seconds(lambda: [pcpipe.sample(cloud, count) for cloud in clouds])
    return {
        "Input": f"{name}, {len(clouds[0]):,} → {count:,}",
        "pcpipe, ms": 1e3 * seconds / len(clouds),
        "fpsample, ms": 1e3 * peer_seconds / len(clouds),
        "Its height": best,
        "Speed-up": peer_seconds / seconds,
        "Worst gap, ours over its": worst_gap(pcpipe.sample(clouds[0], count))
        / worst_gap(peer(best)[0]),
    }


if __name__ == "__main__":
    print_table([measure(*case) for case in cases()])
