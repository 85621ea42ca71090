"""Reuses the last answer of `council status`, for as long as none of its inputs has changed.

This module applies no rule about tasks, and imports none. `compute_status` produces the answer
with the ordinary rules, and lists every input that they read. Here those inputs are only compared.
"""

import os
from pathlib import Path
from typing import NamedTuple

from vault_council._snapshot.cache_folder import index_file, summaries_file
from vault_council._snapshot.quick_home import QuickHome
from vault_council._snapshot.summaries.table import SummaryTable
from vault_kit import clock
from vault_kit.entry import stamp_of
from vault_kit.index_checkpoint import Checkpoint

_NAME = "status"
_MOST_EDITED = 50  # each is read again by every command, until the status is computed anew


class SavedStatus(NamedTuple):
    """What `status` and `new` need to know, followed by the inputs from which it was computed."""

    board: str | None  # JSON as `status --json` prints it; None if it is not reusable
    highest_id: str
    has_unwritten_ids: bool  # an id that is not in its note yet changes when another is given out
    folders: dict[str, str]  # by project, like the next
    repos: dict[str, str]
    id_counter: str  # its path
    computed_at: float
    valid_until: float  # "since yesterday" ends by itself, as does the wait for a repeat
    notes: Checkpoint
    merged_notes: set[str]  # those of merged tasks, whose bodies no rule reads
    stamps: dict[str, int | None]  # of the files and folders of local state and git refs
    named_files: dict[str, bool]  # whether each file that a task names exists


def load(home: QuickHome) -> SavedStatus | None:
    """Returns the saved status, if computing it again would give the same."""
    if (row := SummaryTable(summaries_file(home.cache)).get(_NAME)) is None:
        return None
    saved = SavedStatus._make(row)
    saved = saved._replace(notes=Checkpoint._make(saved.notes))
    is_current = (
        saved.computed_at <= clock.now() < saved.valid_until
        and all(stamp_at(path) == stamp for path, stamp in saved.stamps.items())
        and all(os.path.isfile(path) == exists for path, exists in saved.named_files.items())
        and _notes_are_equivalent(home, saved)
    )
    return saved if is_current else None


def save(cache: Path, saved: SavedStatus) -> None:
    row = tuple(tuple(each) if each is saved.notes else each for each in saved)
    SummaryTable(summaries_file(cache)).put(_NAME, row)


def stamp_at(path: str) -> int | None:
    """Returns a number that changes whenever the file or folder does, or None if it is absent."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def _notes_are_equivalent(home: QuickHome, saved: SavedStatus) -> bool:
    """Returns whether the only edits since are to the bodies of merged tasks."""
    index = index_file(home.cache)
    edited = saved.notes.edited(home.vault, index)
    if edited is None or len(edited) > _MOST_EDITED or not saved.merged_notes.issuperset(edited):
        return False
    return all(saved.notes.has_same_properties(home.vault, index, path) for path in edited)
