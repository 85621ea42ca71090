"""Shows the board: as a table on a terminal, and as a line per change elsewhere."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from vault_council._cli.common import say
from vault_council._reporting import board
from vault_kit.inert import printable, without_gaps

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

    from vault_council._core.actions import RoundPlan
    from vault_council._snapshot.build import Snapshot

_FINISHED = ("merged", "cancelled")
_LIVE_ROWS = 20
_WORTH_TELLING = 1000  # notes to index
_MORNING_HEADINGS = {
    "needs_you": "Needs you",
    "running": "Running",
    "merged_since_yesterday": "Merged since yesterday",
    "drafts": "Drafts",
    "repeating": "Repeating",
}
_COLOURS = {
    "blocked": "yellow",
    "review": "yellow",
    "failed": "red",
    "running": "cyan",
    "merged": "green",
}


class ChangeLines:
    """Prints a task when its status changes, and again if it stops for a new reason."""

    def __init__(self, heading: str = "") -> None:
        self._heading = heading
        self._shown: dict[str, tuple[str, str]] = {}
        self._problems: set[str] = set()
        self._proving: set[str] = set()  # the ids of the tasks whose proof has been announced
        self._to_index = 0

    def indexing(self, progress: tuple[int, int] | None) -> None:
        if progress is None:
            if self._to_index:
                say(f"{time.strftime('%X')} Indexed {self._to_index:,} notes.")
            self._to_index = 0
        elif progress[1] >= _WORTH_TELLING:
            if not self._to_index:
                say(f"{time.strftime('%X')} Indexing {progress[1]:,} notes. Tasks run meanwhile.")
            self._to_index = progress[1]

    def __call__(self, snapshot: "Snapshot", decision: "RoundPlan") -> None:
        if self._heading:
            say(self._heading)
            self._heading = ""
        acted_on = {getattr(action, "task_id", None) for action in decision.actions}
        for row in board.live_rows(snapshot.facts, decision):
            last = self._shown.get(row.id)
            same_run = last is not None and last[0] == row.status == "running"
            passing = same_run or (row.id in acted_on and row.status != "running")
            if passing and not snapshot.facts.tasks[row.id].hold:
                continue
            self._shown[row.id] = row.status, row.why
            if last != self._shown[row.id] and (last or row.status not in (*_FINISHED, "draft")):
                say(f"{time.strftime('%X')} {_line(row)}")
        self._say_proofs(snapshot)
        problems = board.problems(snapshot.facts)
        for problem in (each for each in problems if each not in self._problems):
            say(f"{time.strftime('%X')} {problem}")
        self._problems = set(problems)

    def _say_proofs(self, snapshot: "Snapshot") -> None:
        """Prints when a proof begins and what it finds, since no status shows that."""
        facts = snapshot.facts
        proving = {t.id for t in facts.live.values() if t.latest and t.latest.report.proof_due}
        for id_ in sorted(proving ^ self._proving):
            task = facts.tasks.get(id_)
            if task and task.latest and task.latest.report.proof_says:
                say(f"{time.strftime('%X')} {id_} proof: {task.latest.report.proof_says}")
        self._proving = proving


class LiveTable:
    """Shows the latest tasks, and a bar while the vault is being indexed."""

    def __init__(self, heading: str, live: "Live") -> None:
        self._heading, self._live = heading, live
        self._table: RenderableType = ""
        self._percent: int | None = None

    def __call__(self, snapshot: "Snapshot", decision: "RoundPlan") -> None:
        rows = board.rows(snapshot.facts, decision, most_cached=_LIVE_ROWS)[::-1]
        kept = sorted(rows, key=lambda row: row.status in (*_FINISHED, "draft"))[:_LIVE_ROWS]
        notes = [*board.problems(snapshot.facts), self._heading]
        self._table = _table([row for row in rows[::-1] if row in kept], notes)
        self._draw()

    def indexing(self, progress: tuple[int, int] | None) -> None:
        done, total = progress or (0, 0)
        percent = 100 * done // total if total >= _WORTH_TELLING else None
        if percent != self._percent:
            self._percent = percent
            self._draw()

    def _draw(self) -> None:
        from rich.columns import Columns
        from rich.console import Group
        from rich.progress_bar import ProgressBar

        parts = [self._table]
        if self._percent is not None:
            bar = ProgressBar(completed=self._percent, width=30)
            parts.append(Columns(["Indexing the vault", bar, f"{self._percent}%"]))
        self._live.update(Group(*parts), refresh=True)


@contextmanager
def live_table(heading: str) -> Iterator[LiveTable]:
    from rich.live import Live

    with Live("Reading the vault.", auto_refresh=False) as live:  # a first look takes a while
        yield LiveTable(heading, live)


def print_morning(status: Mapping[str, Any]) -> None:
    """Prints the sections of the morning view that have rows, from the JSON of the status."""
    lines = ["Nothing needs you.", ""] if status["tasks"] and not status["needs_you"] else []
    for name, heading in _MORNING_HEADINGS.items():
        if rows := status[name]:
            lines += [heading, *(line for row in rows for line in _morning_lines(row)), ""]
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)
    sys.stdout.flush()


def _morning_lines(row: Mapping[str, Any]) -> tuple[str, str]:
    name, text = f"{row['id']} {row['title']}", f"{row['label']}: {row['text']}"
    return f"  {' '.join(name.split())}", f"    {' '.join(text.split())}"


def print_board(rows: Sequence[board.Row], problems: Sequence[str]) -> None:
    if not rows:
        say("There is no task yet. Write a note in a Tasks folder, or use `council new`.")
    if rows and sys.stdout.isatty():
        from rich.console import Console

        Console().print(_table(rows, problems))
    else:
        lines = [*map(_line, rows), *problems]
        sys.stdout.writelines(f"{printable(line)}\n" for line in lines)
        sys.stdout.flush()


def _line(row: board.Row) -> str:
    return without_gaps(" ".join(f"{row.id} {row.shown_status}: {row.title}. {row.why}".split()))


def _table(rows: Sequence[board.Row], notes: Sequence[str]) -> "RenderableType":
    from rich.console import Group
    from rich.table import Table
    from rich.text import Text

    def text(words: str | None, style: str = "") -> Text:  # a plain string would be markup
        return Text(printable(without_gaps(words or "")), style)

    table = Table("Id", "Task", "Status", "Executor", "Why", box=None, pad_edge=False)
    for row in rows:
        status = text(row.shown_status, _COLOURS.get(row.shown_status, ""))
        table.add_row(text(row.id), text(row.title), status, text(row.executor), text(row.why))
    return Group(table, *map(text, notes))
