"""Plain scripts for what `commands.py` times. Each imports only what it needs.

    python benchmarks/peer_commands.py FUNCTION ARGUMENT ...

None of them syncs its files, logs a run or computes errors or intervals.
"""

import os
import sys
from pathlib import Path

BATCH = 8
PLY_HEADER = (
    "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
    "property float x\nproperty float y\nproperty float z\nend_header\n"
)


def opened(corpus):
    import h5py

    for path in sorted(Path(corpus).glob("*.h5")):
        with h5py.File(path) as file:
            yield file


def distill(corpus, out):
    from multiprocessing import Pool

    from peer_distill import sample_hdf5

    os.mkdir(out)
    with Pool(len(os.sched_getaffinity(0))) as pool:
        pool.starmap(sample_hdf5, [(f, f"{out}/{f.stem}") for f in Path(corpus).glob("*.h5")], 1)


def evaluate(corpus, model, count):
    import fpsample
    import numpy as np

    from pcpipe.models import loading
    from pcpipe.ops.frames import normalise
    from pcpipe.tracking import Tracker, find_model

    task, right = loading.load_task(find_model(Tracker(None), model, "task").file), np.zeros(2)
    for file in opened(corpus):
        for start in range(0, len(file["label"]), BATCH):
            batch = slice(start, start + BATCH)
            full, labels = normalise(file["data"][batch]), file["label"][batch]
            few = [c[fpsample.bucket_fps_kdline_sampling(c, int(count), 1, 0)] for c in full]
            guesses = (task.predict(clouds).argmax(1).numpy() for clouds in (full, np.array(few)))
            right += [(each == labels).sum() for each in guesses]
    return right


def checksums(dataset):
    import xxhash

    files = (file for file in Path(dataset).rglob("*") if file.is_file())
    return [xxhash.xxh3_128_digest(file.read_bytes()) for file in files]


def compare(dataset, corpus):
    import numpy as np
    import zarr

    group, start = zarr.open_group(f"{dataset}/points.zarr", mode="r"), 0
    for file in opened(corpus):
        clouds = file["data"][:]
        rows, start = slice(start, start + len(clouds)), start + len(clouds)
        for _, sample in group.groups():
            taken = np.take_along_axis(clouds, sample["index"][rows][..., None], axis=1)
            assert np.array_equal(taken, sample["xyz"][rows])


def headers(corpus):
    return [{name: array.shape for name, array in file.items()} for file in opened(corpus)]


def export(dataset, out, to):
    import zarr

    group = zarr.open_group(f"{dataset}/points.zarr", mode="r")
    clouds = group["r1024/xyz"][:]
    os.mkdir(out)
    if to == "hdf5":
        import h5py

        with h5py.File(f"{out}/all.h5", "w") as file:
            file.update(data=clouds, label=group["label"][:])
    elif to == "laz":
        import laspy

        for number, cloud in enumerate(clouds):
            scan = laspy.create(point_format=0, file_version="1.4")
            scan.header.scales = [1e-7] * 3
            scan.xyz = cloud.astype(float)
            scan.write(f"{out}/{number}.laz", laz_backend=laspy.LazBackend.Lazrs)
    else:
        for number, cloud in enumerate(clouds):
            content = PLY_HEADER.format(len(cloud)).encode() + cloud.tobytes()
            Path(f"{out}/{number}.ply").write_bytes(content)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
