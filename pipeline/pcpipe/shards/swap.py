"""Putting a fully staged dataset in place, in a way that survives a kill at any moment.

The steps are written down first. Each can be repeated, so whoever finds them carries them out.
A power cut can lose renames in any order, so each step's folders are flushed before the next.
"""

from pydantic import BaseModel

from pcpipe.dataset import manifest
from pcpipe.dataset.manifest import Manifest
from pcpipe.fs import Location

WORK = ".pcpipe-work"
STAGED = f"{WORK}/staged"
_JOURNAL = f"{WORK}/swap.json"


class Swap(BaseModel):
    manifest: Manifest
    moves: dict[str, str]
    """From each staged file to its place."""
    obsolete: list[str]
    """Files of the old dataset. Nothing else in the folder is ever removed."""


def swap_in(root: Location, swap: Swap) -> None:
    root.sync(swap.moves)
    (root / _JOURNAL).write(swap.model_dump_json().encode())
    root.sync([_JOURNAL])
    _carry_out(root, swap)


def finish_swap(root: Location) -> bool:
    """Finish an interrupted swap, and say whether there was one."""
    journal = root / _JOURNAL
    if found := journal.exists():
        _carry_out(root, Swap.model_validate_json(journal.read()))
    return found


def _carry_out(root: Location, swap: Swap) -> None:
    def move(staged: str) -> None:
        if (root / staged).exists():
            (root / staged).move(root / swap.moves[staged])

    def remove(path: str) -> None:
        (root / path).remove()
        (root / path).prune()

    swap.manifest.model_copy(update={"complete": False}).save(root / manifest.FILE)
    root.sync([manifest.FILE])
    root.each(move, swap.moves)
    root.each(remove, swap.obsolete)
    root.sync([*swap.moves, *swap.moves.values(), *swap.obsolete])
    swap.manifest.save(root / manifest.FILE)
    root.sync([manifest.FILE])
    # The journal goes last: without it, receipts of files that have moved would be believed.
    (root / STAGED).remove()
    root.sync([STAGED])
    (root / WORK).remove()
    root.sync([WORK])
