"""The `pcpipe` command. Each command imports its workflow only when it runs."""

import logging
import sys
from typing import NoReturn

import click

import pcpipe
from pcpipe.cli import datasets, evaluate, export, models, startup
from pcpipe.errors import PcpipeError, UsageError, memory_for, printable, terminable

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


@click.group(
    commands=[*models.COMMANDS, *evaluate.COMMANDS, *datasets.COMMANDS, *export.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with `pcpipe demo`. Exit codes: 0 done; 1 failed; 2 wrong usage; 3 done, but "
    "some inputs were rejected.",
)
@click.version_option(pcpipe.__version__, prog_name="pcpipe")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress, only warnings and results.")
def cli(quiet: bool) -> None:
    """Train learned point-cloud samplers, and shard corpora through them."""
    log = logging.getLogger("pcpipe")
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    # A user's model may configure logging, which must not restyle the command's messages.
    log.propagate = False
    click.get_current_context().call_on_close(lambda: setattr(log, "propagate", True))


@terminable()
def main() -> NoReturn:
    if getattr(sys.modules["__main__"], "main", None) is main:  # Not a program that embeds it.
        startup.take_over_process()
    try:
        with memory_for("this command"):
            sys.exit(cli(prog_name="pcpipe", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(WRONG_USAGE)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "pcpipe"
        _fail(f"{error.format_message()} See `{command} --help`.", WRONG_USAGE)
    except click.Abort:
        _fail(
            "interrupted; the same command goes on from here (for training, add --resume)",
            INTERRUPTED,
        )
    except (PcpipeError, OSError) as error:
        _fail(str(error), WRONG_USAGE if isinstance(error, UsageError) else FAILED)


def _fail(message: str, code: int) -> NoReturn:
    click.echo(f"Error: {printable(' '.join(message.split()))}", err=True)
    sys.exit(code)
