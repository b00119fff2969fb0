"""Registering a trained model so that no failure of the store can lose it."""

import logging
import os
import socket
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from pcpipe.errors import PcpipeError
from pcpipe.fs import Location, locate
from pcpipe.models.card import ModelFile
from pcpipe.tracking.registry import Model, register
from pcpipe.tracking.run import Run

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "PCPIPE_RESCUE_DIR"
DEFAULT_FOLDER = "~/.pcpipe/rescued"  # Not the working folder, which a Ray job loses.


def register_or_rescue(run: Run, name: str, file: ModelFile) -> Model:
    """If the store fails, save a copy before waiting for it, as a kill may well end the wait."""
    if not run.is_behind:
        with suppress(PcpipeError):
            return register(run, name, file)
    copy = _save(file, f"{name}-{run.id}")
    place = f"{copy} on {socket.gethostname()}" if copy and copy.is_local else copy
    if copy:
        log.warning("Keeping the weights in %s until MLflow has them.", place)
    try:
        run.flush()
        model = run.tracker.retry(partial(register, run, name, file))
    except PcpipeError as error:
        if not copy:
            raise
        raise PcpipeError(
            f"{error}. The weights are safe in {place}: give that folder to --{file.card.role}, "
            "or repeat the command with --resume to register them"
        ) from error
    if copy:
        with suppress(OSError, PcpipeError):
            copy.remove()
    return model


def _save(file: ModelFile, name: str) -> Location | None:
    """Save the model in the first folder that can be written to."""
    places = os.environ.get(FOLDER_VARIABLE), os.path.expanduser(DEFAULT_FOLDER)
    for place in filter(None, (*places, tempfile.gettempdir())):
        try:
            with tempfile.TemporaryDirectory() as staging:
                file.save(Path(staging))
                folder = locate(place) / name
                for part in Path(staging).iterdir():
                    (folder / part.name).write(part.read_bytes())
            return folder
        except (OSError, PcpipeError) as error:
            log.warning("Cannot save the weights in %s: %s", place, error)
    return None
