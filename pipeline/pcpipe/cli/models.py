"""Commands that train, register and browse models."""

from collections.abc import Callable
from typing import Any

import click

import pcpipe
from pcpipe.cli import options
from pcpipe.cli.options import example, passed
from pcpipe.cli.output import evaluation_text, exit_code, say, say_json


@click.command(epilog=example("demo"))
@click.option("--out", metavar="FOLDER", help="[default: pcpipe-demo]")
@click.option("--epochs", type=int, help="Train both networks for this long instead.")
@options.as_json
def demo(as_json: bool, **flags: Any) -> None:
    """Run the whole loop on generated streets and shapes."""
    import shlex

    from pcpipe.workflows.demo import demo

    result = demo(**passed(flags))
    if as_json:
        say_json(result)
        return
    say(
        "",
        "How well the labels of generated LiDAR sweeps survive thinning, by sampler.",
        "",
        evaluation_text(result.scene_evaluation),
        "",
        "A classifier's accuracy on generated test shapes, by sampler.",
        "",
        evaluation_text(result.evaluation),
        "",
        f"See a street:      open {result.scene_page} in a browser",
        f"Browse the runs:   pcpipe ui --tracking-uri {shlex.quote(result.tracking_uri)}",
        f"Read the samples:  pcpipe.open_dataset({result.dataset!r}, res=32)",
        "Try your own data: pcpipe inspect FOLDER",
    )


@click.command("train-task", epilog=example("train-task --data raw/ --net pointnet --name net"))
@options.data
@click.option(
    "--net",
    help="pointnet, pointnet2, pointcnn, pointmlp or pointnext; "
    "any but the first with -seg; scenenet; ae or foldingnet.  "
    "[default: pointnet, or scenenet for scenes]",
)
@click.option("--name", help="Name to register it under.  [default: the architecture's]")
@click.option(
    "--sampler", metavar="MODEL,...", help="For scenes.  [default: density, fps and random]"
)
@click.option("--res", metavar="LEVELS", help="For scenes.  [default: 2%,5%,10%,25%,100%]")
@options.training
def train_task(**flags: Any) -> int:
    """Train a task network on objects or scenes."""
    return _train(pcpipe.train_task, **flags)


@click.command("train-sampler", epilog=example("train-sampler --data raw/ --task net --name small"))
@options.data
@click.option(
    "--task",
    metavar="MODEL",
    help="Frozen network.  [default: train one first, or learn from the labels of scenes]",
)
@click.option(
    "--method",
    help="basisnet, pcdnet, gcd, snet, samplenet or importance.  "
    "[default: basisnet for a classifier, importance for scenes, or else pcdnet]",
)
@click.option("--name", help="Name to register it under.  [default: sampler]")
@click.option(
    "--res",
    metavar="M,M,...",
    help="Counts to train at, or shares for scenes.  [default: the preset's]",
)
@options.training
def train_sampler(**flags: Any) -> int:
    """Train a sampler against a frozen task network."""
    return _train(pcpipe.train_sampler, **flags)


def _train(train: Callable[..., Any], assignments: list[str], as_json: bool, **flags: Any) -> int:
    from pcpipe.config.loading import parse_assignments

    result = train(settings=parse_assignments(assignments), **passed(flags))
    if as_json:
        say_json(result)
    else:
        say(
            f"Registered {result.model}: epoch {result.best_epoch}, with a "
            f"validation {result.validation_metric} of {result.validation_score:.4g}.",
            "That score chose the epoch, which flatters it. `evaluate` scores unseen clouds.",
            f"MLflow run {result.run_id}.",
        )
    return exit_code(result.rejected)


@click.command(
    "add-task",
    epilog=example("add-task --model mynet.py:build --weights w.safetensors --name mine"),
)
@click.option(
    "--model",
    required=True,
    help="file.py:factory, module:factory, or an MLflow PyTorch model's URI or folder.",
)
@click.option("--weights", metavar="FILE", help="Safetensors, a state dict or a checkpoint.")
@click.option("--name", required=True, help="Name to register it under.")
@click.option(
    "--kind",
    type=click.Choice(["classify", "segment", "scene", "reconstruct"]),
    help="[default: classify]",
)
@click.option(
    "--arg",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="For the factory or its `args`. A value may be a call, as in 'encoder=Net(width=64)'.",
)
@click.option("--include", multiple=True, metavar="PATH", help="Another file that the code needs.")
@click.option(
    "--inputs",
    metavar="NAMES",
    help="tensor, data (PyG), dict (Pointcept), or arguments such as x,pos,batch.  "
    "[default: found by trying]",
)
@click.option(
    "--axes", metavar="-x,z,y", help="The corpus's axis for each of its own.  [default: x,y,z]"
)
@click.option("--layout", metavar="B,N,3|B,3,N", help="Of its input.  [default: B,N,3]")
@click.option(
    "--channels", metavar="NAMES", help="After x, y and z: normals, colours or attributes."
)
@click.option(
    "--normalise",
    "--normalize",
    type=click.Choice(["ball", "cube", "centre", "floor", "none"]),
    help="The frame that it was trained in.  [default: ball; metres for PyG and Pointcept scenes]",
)
@click.option("--output", metavar="KEY", help="Position or key, if it returns several outputs.")
@click.option("--classes", metavar="NAMES|FILE", help="In order.  [default: the corpus's order]")
@click.option("--parts", metavar="FILE", help="YAML: each class's part numbers, for a segmenter.")
@click.option(
    "--part-labels", "--labels", metavar="NAME", help="The attribute with each point's label."
)
@click.option("--category-input", is_flag=True, help="It also takes a one-hot class, [B, classes].")
@click.option(
    "--points", type=int, help="Size of the clouds, or windows, it learned from.  [default: 1024]"
)
@click.option("--grid", type=float, metavar="METRES", help="Voxel size that it sees scenes at.")
@click.option("--label-map", metavar="FILE", help="From a corpus's codes to its classes.")
@click.option("--ignore", metavar="CODES", help="Source codes that it has no class for.")
@click.option("--gradients/--no-gradients", default=True, help="Whether they must reach its input.")
@click.option(
    "--check-on",
    metavar="DATA",
    help="Score a few labelled clouds, and find the axes, frame and class order that fit.",
)
@click.option("--device", help="Where to check it.  [default: cpu]")
@options.tracking
@options.as_json
def add_task(assignments: list[str], as_json: bool, **flags: Any) -> None:
    """Check and register your own PyTorch model, unchanged.

    This runs the model's code, and stores a copy of the files that it imports.
    """
    from pcpipe.config.loading import parse_assignments

    result = pcpipe.add_task(arguments=parse_assignments(assignments), **passed(flags))
    if as_json:
        say_json(result)
    else:
        say(f"Registered {result.model}.", *result.findings)


@click.command("export-sampler", epilog=example("export-sampler small --out small.onnx"))
@click.argument("sampler")
@click.option("--out", required=True, metavar="FILE", help="The .onnx file to write.")
@click.option("--res", metavar="M,M,...", help="An output for each.  [default: those trained at]")
@options.tracking
@options.as_json
def export_sampler(as_json: bool, **flags: Any) -> None:
    """Write a trained sampler as ONNX, for use outside Python."""
    result = pcpipe.export_sampler(**passed(flags))
    if as_json:
        say_json(result)
    else:
        say(
            f"Wrote {result.model} to {result.out}.",
            f"It takes points, float32 [clouds, size, 3], and gives {', '.join(result.outputs)}.",
        )


@click.command(epilog=example("predict --task seg --in raw/ --out labelled/"))
@click.option("--task", required=True, metavar="MODEL", help="A segmenter of scenes.")
@click.option("--in", "source", required=True, metavar="PATH", help="Folder, file, CSV or URI.")
@click.option(
    "--out", required=True, metavar="PATH", help="New or empty folder, or an interrupted job's."
)
@click.option("--sampler", metavar="MODEL", help="[default: the one that it was trained on]")
@click.option("--res", metavar="LEVEL", help="[default: the densest that it was trained on]")
@options.reading
@options.workers
@options.running
def predict(as_json: bool, **flags: Any) -> int:
    """Label every point of raw scenes, in their own form."""
    from pcpipe.workflows.predict import Predicted

    result = pcpipe.predict(**passed(flags))
    assert isinstance(result, Predicted)
    if as_json:
        say_json(result)
    else:
        say(f"Wrote {result.files:,} labelled files in {result.out}.")
    return exit_code(len(result.rejects))


@click.command(epilog=example("ui --port 5001"))
@click.option("--port", type=click.IntRange(1, 65535), default=5000, show_default=True)
@options.tracking
def ui(port: int, tracking_uri: str | None) -> None:
    """Browse runs and models in MLflow, on this machine only."""
    from pcpipe.tracking import Tracker
    from pcpipe.tracking.ui import address, log_file, serve

    tracker = Tracker(tracking_uri)
    page, log = address(tracker, port), log_file(tracker)
    say(f"In a few seconds, open {page}", f"Ctrl-C stops the server. Its log is {log}.")
    serve(tracker, port, log)


COMMANDS = [demo, train_task, add_task, train_sampler, export_sampler, predict, ui]
