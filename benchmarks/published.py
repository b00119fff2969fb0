"""Register published models from their checkouts, with flags alone, and score them.

    python benchmarks/published.py CHECKOUTS [--modelnet40 DATA] [--every 4] [--gcd] [--only NAME]

CHECKOUTS is a folder that holds any of the repositories in MODELS, under their own names. Nothing
is downloaded. A model whose checkpoint is not there is registered untrained, and is not scored.

With --modelnet40, a classifier's axes are found by --check-on, on training clouds, and it is then
scored on every fourth test cloud. --gcd also trains GCD in place of its FPS calls. The segmenter
of rooms is scored on a generated one.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import pcpipe
from pcpipe.config.user import UserConfig
from pcpipe.models.user import code
from pcpipe.models.user.weights import saved_weights
from pcpipe.tracking import Tracker, find_model
from timing import print_table

S3DIS = "ceiling,floor,wall,beam,column,window,door,table,chair,sofa,bookcase,board,clutter"
GCD_CLOUDS, GCD_EPOCHS = 800, 2


class Published(NamedTuple):
    repository: str
    model: str
    weights: str | None
    options: dict[str, Any]


MODELS = {
    "pointnet": Published(
        "vinits5/learning3d",
        "models/classifier.py:Classifier",
        "pretrained/exp_classifier/models/best_model.t7",
        {"arguments": {"feature_model": "PointNet(use_bn=True)"}},
    ),
    "densepoint": Published(
        "Yochengliu/DensePoint",
        "models/densepoint_cls_L6_k24_g2.py:DensePoint",
        "cls/model_cls_L6_iter_36567_acc_0.923825.pth",
        {"arguments": {"num_classes": 40}},
    ),
    "dgcnn-s3dis": Published(
        "antao97/dgcnn.pytorch",
        "model.py:DGCNN_semseg_s3dis",
        "pretrained/semseg_s3dis/model_6.t7",
        {
            "arguments": {"k": 20, "emb_dims": 1024, "dropout": 0.5},
            "kind": "scene",
            "layout": "B,3,N",
            "channels": "colours,room-xyz",
            "normalise": "floor",
            "points": 4096,
            "classes": S3DIS,
        },
    ),
    "pointnet2": Published(
        "yanx27/Pointnet_Pointnet2_pytorch",
        "models/pointnet2_cls_ssg.py:get_model",
        "log/classification/pointnet2_ssg_wo_normals/checkpoints/best_model.pth",
        {"arguments": {"num_class": 40, "normal_channel": False}, "layout": "B,3,N"},
    ),
    "pyg-pointnet2": Published(
        "pyg-team/pytorch_geometric", "examples/pointnet2_classification.py:Net", None, {}
    ),
    "point-transformer": Published(  # It imports einops.
        "Pointcept/Pointcept",
        "pointcept/models/point_transformer/point_transformer_seg.py:PointTransformerSeg26",
        None,
        {"arguments": {"in_channels": 6}, "kind": "scene", "channels": "colours", "grid": 0.04},
    ),
}


def save_untrained(reference: str, arguments: dict[str, Any], file: Path) -> Path:
    cpu, config = torch.device("cpu"), UserConfig(arguments=arguments)
    built = code.build(*code.collect(reference, config, [], cpu, lambda built: None))
    file.write_bytes(saved_weights(built.model))
    return file


def save_objects(data: Path, file: Path, split: str, every: int) -> Path:
    clouds = [cloud for cloud in pcpipe.read(data) if cloud.split == split][::every]
    np.savez(file, data=[cloud.xyz for cloud in clouds], label=[cloud.label for cloud in clouds])
    return file


def save_room(file: Path, density: int = 700) -> Path:
    """A room of 4 by 3 metres with a table, with `density` points a square metre."""
    random, (x, y, z) = np.random.default_rng(0), np.diag([4, 3, 2.7])
    pale, grey, wood = (205, 200, 190), (140, 135, 125), (170, 125, 80)
    surfaces = [
        ("ceiling", pale, z, x, y),
        ("floor", grey, 0 * z, x, y),
        *(("wall", pale, corner, x, z) for corner in (0 * y, y)),
        *(("wall", pale, corner, y, z) for corner in (0 * x, x)),
        ("table", wood, np.array([1.2, 1.1, 0.74]), 0.4 * x, 0.3 * y),
    ]
    xyz, colours, labels = [], [], []
    for name, colour, corner, *sides in surfaces:
        count = int(density * np.prod(np.linalg.norm(sides, axis=1)))
        xyz.append(corner + random.random((count, 2)) @ sides + random.normal(0, 0.004, (count, 3)))
        colours.append(colour + random.normal(0, 4, (count, 3)))
        labels.append(np.full(count, S3DIS.split(",").index(name)))
    red, green, blue = np.concatenate(colours).astype("u1").T
    points, label = np.concatenate(xyz).astype("f4"), np.concatenate(labels)
    np.savez(file, xyz=points, red=red, green=green, blue=blue, label=label)
    return file


def interval(row: dict[str, Any]) -> str:
    spread = "" if row["low"] is None else f" ({100 * row['low']:.1f} to {100 * row['high']:.1f})"
    return f"{100 * row['value']:.1f}{spread}"


def measure(name: str, checkout: Path, flags: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    _, model, checkpoint, options = MODELS[name]
    reference, store = str(checkout / model), {"tracking_uri": f"sqlite:///{scratch}/mlflow.db"}
    is_trained = checkpoint is not None and (checkout / checkpoint).exists()
    untrained = reference, options.get("arguments", {}), scratch / "w.safetensors"
    weights = checkout / checkpoint if is_trained else save_untrained(*untrained)
    is_scene = options.get("kind") == "scene"
    data = flags.modelnet40 if is_trained and not is_scene else None

    started = time.process_time()
    added = pcpipe.add_task(reference, name, weights=weights, check_on=data, **options, **store)
    seconds = time.process_time() - started
    config = find_model(Tracker(store["tracking_uri"]), name, "task").file.card.task_config()
    print(f"{name}:", *added.findings, "\n", flush=True)
    row = {"Model": name, "Trained": is_trained, "CPU s to add": seconds}
    row |= {"Inputs": ",".join(config.inputs), "Axes": ",".join(config.axes)}

    run = {"address": "inline", **store}
    scoring = {"split": "all", "report": False, **run}
    if is_trained and is_scene:
        full, *_ = pcpipe.evaluate(save_room(scratch / "room.npz"), name, [], **scoring)
        return row | {"Score": 100 * full["value"]}  # One room gives no interval.
    if not data:
        return row
    samplers = []
    if flags.gcd and config.fps_calls:
        training = save_objects(data, scratch / "some.npz", "train", 9843 // GCD_CLOUDS)
        trained = pcpipe.train_sampler(training, name, method="gcd", epochs=GCD_EPOCHS, **run)
        samplers.append(trained.model)
    test = save_objects(data, scratch / "held.npz", "test", flags.every)
    rows = [
        r for r in pcpipe.evaluate(test, name, samplers, **scoring) if r["metric"] == "accuracy"
    ]
    return row | dict(zip(("Score", "With GCD"), map(interval, rows), strict=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--modelnet40", type=Path, help="a corpus of it, with z up")
    parser.add_argument("--every", type=int, default=4, help="score one test cloud in so many")
    parser.add_argument("--gcd", action="store_true")
    parser.add_argument("--only", nargs="+", choices=MODELS, default=list(MODELS))
    flags = parser.parse_args()
    logging.getLogger("pcpipe").setLevel(logging.WARNING)
    torch.set_num_threads(1)
    folders = {n: flags.checkouts / MODELS[n].repository.partition("/")[2] for n in flags.only}
    if not (present := {name: folder for name, folder in folders.items() if folder.is_dir()}):
        parser.error(f"{flags.checkouts} holds none of {', '.join(map(str, folders.values()))}")
    with tempfile.TemporaryDirectory() as scratch:
        for name, folder in present.items():
            print_table([measure(name, folder, flags, Path(scratch))])
