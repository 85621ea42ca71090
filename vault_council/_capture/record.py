"""What this machine remembers about captured lines. Which line is which task is in the vault."""

from vault_council._state.home import VaultHome
from vault_council._state.record import Record
from vault_council._state.store import Store


class EarlierLines(Record):
    """The lines that a project's folders held before it captured any. They never start a task."""

    words: dict[str, tuple[str, ...]] = {}  # a digest of each line's words, by folder


class LineHistory(Record):
    """What became of the lines of captured tasks."""

    without_line: tuple[str, ...] = ()  # the ids of the tasks whose line has gone
    ticked: tuple[tuple[str, str], ...] = ()  # our latest ticks: a task's id, and the note's path


def earlier_lines_store(home: VaultHome) -> Store[EarlierLines]:
    """Returns the store, whose records are named by a digest of the project's key."""
    return home.store(EarlierLines, "earlier-lines")
