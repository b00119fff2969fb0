"""Commands that make, check and draw datasets."""

from typing import Any

import click

import pcpipe
from pcpipe.cli import options
from pcpipe.cli.options import example, passed
from pcpipe.cli.output import (
    counts,
    distilled_notes,
    distilled_table,
    exit_code,
    say,
    say_json,
    table,
)
from pcpipe.cli.startup import skip_pandas

SHOWN = 10  # A longer list is cut to this many.
SHOWN_CLASSES = 64


@click.command(epilog=example("inspect raw/ --res 32,256"))
@click.argument("source")
@options.sampling
@click.option("--task", metavar="MODEL,...", help="As for `distill`.")
@options.effort
@options.tracking
@options.as_json
def inspect(as_json: bool, **flags: Any) -> None:
    """Show what a corpus holds, and what `distill` would do."""
    from tqdm import tqdm

    found = pcpipe.inspect(**passed(flags))
    if as_json:
        say_json(found)
        return
    size, estimate = (tqdm.format_sizeof(n, "B") for n in (found.bytes, found.estimated_bytes))
    names = ", ".join(found.classes[:SHOWN])
    if len(found.classes) > SHOWN:
        names += ", ..."
    facts = {
        "Files": f"{found.files:,}, {size}: {counts(found.formats)}",
        "Clouds": f"{found.clouds:,}",
        "Splits": counts(found.splits),
        "Classes": f"{len(found.classes)}: {names}" if found.classes else "none named",
        "Points": f"{counts(found.points)}, in {found.tried:,} clouds tried",
        "Attributes": ", ".join(f"{n} ({kind})" for n, kind in found.attributes.items()) or "none",
        "Passed over": counts(found.passed_over) or "nothing",
        "Distill": f"{found.sampler} at {','.join(map(str, found.res))}: about "
        f"{found.estimated_rows:,} clouds, {estimate} and "
        f"{tqdm.format_interval(max(found.estimated_seconds, 1))} ([h:]mm:ss)",
    }
    say(*(f"{name:<12} {fact}" for name, fact in facts.items()))
    for file in found.unreadable[:SHOWN]:
        say(f"{'Unreadable':<12} {file['source']}: {file['reason']}")


@click.command(epilog=example("distill --in raw/ --out sampled/ --res 32,256,1024"))
@click.option("--in", "source", required=True, metavar="PATH", help="Folder, file, CSV or URI.")
@click.option("--out", required=True, metavar="PATH", help="Folder or URI of the dataset.")
@options.sampling
@click.option(
    "--task",
    metavar="MODEL,...",
    help="Score each sample with this network, and store a classifier's soft labels. `guided` and "
    "`critical` choose for it, or for several.",
)
@options.effort
@click.option(
    "--points",
    type=click.Choice(["real", "generated"]),
    help="Write source points, or a learned sampler's moved ones.  [default: real]",
)
@options.seed
@click.option("--overwrite", is_flag=True, help="Replace the dataset, once the new one is whole.")
@click.option(
    "--update",
    is_flag=True,
    help="Sample changed files again, remove the rows of missing ones, and add new levels.",
)
@click.option(
    "--max-rejected",
    type=float,
    metavar="SHARE",
    help="Stop past this share of rejected inputs, if at least 20.  [default: 0.2]",
)
@options.running
def distill(as_json: bool, **flags: Any) -> int:
    """Sample a corpus into a multi-resolution dataset.

    Run the same command again to finish an interrupted job, or to add new and repaired files.
    """
    from pcpipe.workflows.dataset_report import class_table, marks_on

    if not flags["task"]:
        skip_pandas(records=True)
    result = pcpipe.distill(**passed(flags))
    if as_json:
        say_json(result)
        return exit_code(result.rejected)
    say(f"{result.out}: {result.clouds:,} clouds, sampled by {result.sampler}.", "")
    say(distilled_table(result), "")
    if result.labels:
        by_class = class_table(result.labels)
        title = by_class.title + marks_on("label_miou", result.flattery)
        say(title, "", table(by_class.rows[:SHOWN_CLASSES], verbatim=True), "")
        if len(by_class.rows) > SHOWN_CLASSES:
            say(f"labels.parquet has all {len(by_class.rows):,} classes.")
    for note in distilled_notes(result):
        say(note)
    if pace := result.throughput:
        say(f"Took {pace['seconds']:.1f} s, at {pace['clouds_per_second']:,.1f} clouds a second.")
    if result.passed_over:
        say(f"Passed over: {counts(result.passed_over)}.")
    if result.skipped:
        say(f"Left out {result.skipped:,} clouds with too few points, listed in skipped.parquet.")
    if result.rejected:
        say(f"Rejected {result.rejected:,}, listed in rejects.parquet. A rerun tries them again.")
    say(f"MLflow run {result.run_id}, with a report: see `pcpipe ui`.")
    return exit_code(result.rejected)


@click.command(epilog=example("verify sampled/ --in raw/"))
@click.argument("dataset")
@click.option("--in", "source", metavar="PATH", help="Also compare every point with this corpus.")
@options.as_json
def verify(as_json: bool, **flags: Any) -> int:
    """Check a dataset against its checksums, and its sources."""
    result = pcpipe.verify(**passed(flags))
    if as_json:
        say_json(result)
    elif result.problems:
        say(*result.problems, f"Problems found: {len(result.problems):,}.")
    else:
        say(f"All {result.files:,} files match their checksums.")
        if result.compared_with_sources:
            say(f"All {result.clouds:,} clouds match their sources.")
        if result.rounded:
            say(
                f"An earlier pcpipe moved the points of {result.rounded:,}, by at most 0.0001, in "
                "rounding them. `distill --overwrite` makes them exact."
            )
    return int(bool(result.problems))


@click.command(epilog=example("show sampled/ --in raw/ --out worst.png"))
@click.argument("dataset")
@click.option("--out", metavar="FILE", help="An .html or .png file.  [default: DATASET.html, here]")
@click.option("--in", "source", metavar="PATH", help="The corpus, if it is remote or has moved.")
@click.option("--res", metavar="LEVELS", help="[default: all of the dataset's]")
@click.option("--id", "ids", multiple=True, help="A cloud to draw.  [default: the worst]")
@click.option("--count", type=int, help="How many of the worst.  [default: 6]")
@options.as_json
def show(as_json: bool, **flags: Any) -> None:
    """Draw a dataset's errors, and its clouds before and after."""
    skip_pandas()
    result = pcpipe.show(**passed(flags))
    if as_json:
        say_json(result)
    else:
        say(f"Wrote {result.out}.")


COMMANDS = [inspect, distill, verify, show]
