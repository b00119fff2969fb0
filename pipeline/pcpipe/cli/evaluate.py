"""Commands that compare samplers."""

from typing import Any

import click

import pcpipe
from pcpipe.cli import options
from pcpipe.cli.options import example, passed
from pcpipe.cli.output import evaluation_text, exit_code, say, say_json, sweep_table
from pcpipe.cli.startup import skip_pandas


@click.command(
    epilog=example("evaluate --data raw/ --task net --sampler guided --res 16,32 --transfer other")
)
@options.data
@click.option(
    "--task", metavar="MODEL,...", help="Frozen networks to score with.  [default: the true labels]"
)
@click.option(
    "--sampler",
    metavar="MODEL,...",
    help="Samplers, or datasets made from --data.  "
    "[default: random, fps, any `sampler` and, for scenes, density]",
)
@click.option(
    "--res",
    metavar="LEVELS",
    help="[default: a dataset's own, 32,64,128,256 or, for scenes, 1%,2%,5%,10%]",
)
@options.max_points
@click.option("--protocol", metavar="NAMES", help="frozen, transfer or retrain.  [default: frozen]")
@click.option("--transfer", metavar="MODEL,...", help="Other networks to score with.")
@click.option("--retrain-net", metavar="PRESET", help="What to retrain.  [default: the task's own]")
@click.option("--epochs", type=int, help="Of retraining.  [default: the recipe's]")
@click.option("--seeds", type=int, help="Retrainings of a case.  [default: 3 for scenes, or 1]")
@click.option(
    "--tolerance",
    type=float,
    help="What may be lost: of a score, or as a share of an error.  [default: 0.01, or 0.1]",
)
@click.option("--per-class", is_flag=True, help="Also print each class's score.")
@click.option("--split", help="A split, or `all`.  [default: clouds that were not trained on]")
@click.option("--points", type=int, help="Draw each larger cloud down to this many first.")
@options.together(options.effort, options.seed, options.mesh_points, options.reading)
@options.allow_leak
@options.workers
@options.running
def evaluate(as_json: bool, per_class: bool, **flags: Any) -> int:
    """Find how few points a network needs, and whether a sampler beats FPS.

    Without --task, find what thinning costs each class of a labelled scan, as label mIoU.
    If --data is a dataset and --sampler is left out, its samples are scored as they are.
    """
    if not flags["task"]:
        skip_pandas(records=True)
    rows = pcpipe.evaluate(**passed(flags))
    if as_json:
        say_json(rows)
    else:
        say(f"MLflow run {rows.run_id}, with a report: see `pcpipe ui`.", "")
        say(evaluation_text(rows, per_class))
    return exit_code(rows.rejected)


@click.command(epilog=example("sweep samplers.yaml --data raw/ --quick"))
@click.argument("file")
@options.data
@click.option("--task", metavar="MODEL", help="Use this network instead of training the sweep's.")
@click.option("--quick", is_flag=True, help="Narrow networks and short schedules, for a CPU.")
@click.option("--workers", type=int, help="Trials at once.  [default: one for each CPU]")
@options.running
def sweep(as_json: bool, **flags: Any) -> None:
    """Train and score many variants in parallel.

    Run the same command again to finish an interrupted sweep.
    """
    rows = pcpipe.sweep(**passed(flags))
    if as_json:
        say_json(rows)
    else:
        say(sweep_table(rows))


COMMANDS = [evaluate, sweep]
