"""Builds the status for a chair: short however many tasks there are, and filtered by privacy."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vault_council._core.actions import Start
from vault_council._core.facts import PlanFacts, TaskFacts
from vault_council._core.user_input import answer_to
from vault_council._daemon.decide import decide
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import Privacy
from vault_council._plans.rules.lifecycle import tasks_of
from vault_council._reporting.rules.overview import Item, Overview, overview
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.find_vault import projects_meant
from vault_council._snapshot.session import Session, find_work
from vault_kit import clock, inert
from vault_kit.inert import without_gaps
from vault_kit.links import title_of
from vault_kit.note import digest

MAX_BYTES = 1900
_MOST_LISTED = 12
_KEPT_CURSORS = 200
_NOTE_STAMP = re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d:$", re.MULTILINE)


def to_json(value: object) -> str:
    """Returns compact JSON, with any character that UTF-8 cannot hold replaced."""
    return (
        json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        .encode(errors="replace")
        .decode()
    )


class Briefing:
    """The status of some projects at one moment, for a chair with the given clearance."""

    def __init__(
        self, session: Session, project: str | None, clearance: Privacy, *, everywhere: bool = False
    ) -> None:
        self._session = session
        self._snapshot: Snapshot = session.snapshot()
        facts = self._snapshot.facts
        self._projects = projects_meant(self._snapshot.catalog, self._snapshot.allowed, project)
        self._projects = list(facts.projects) if everywhere else self._projects
        self._filter = PrivacyFilter(session.vault.index, facts, clearance)
        next_round = decide(facts, clock.now())
        self.seen: Overview = overview(facts, next_round, self._projects)
        self._can_start = {each.task_id for each in next_round.actions if isinstance(each, Start)}
        self.items = {item.id: item for item in (*self.seen.plans, *self.seen.tasks)}
        attempts = {id_: task.started for id_, task in facts.live.items()}
        attempts |= {id_: task.attempt for id_, task in facts.cached.tasks.items()}
        self._states = {i: f"{item.status} {attempts.get(i, 0)}" for i, item in self.items.items()}

    def changed_since(self, cursor: str) -> list[str]:
        """Returns the ids whose status or attempt has changed, or all for an unknown cursor."""
        before: Mapping[str, str] = {}
        with suppress(OSError, ValueError):
            before = json.loads(
                (self._session.home.cache / "cursors" / digest(cursor)).read_bytes()
            )
        return [id_ for id_, state in self._states.items() if before.get(id_) != state]

    def cursor(self) -> str:
        """Stores the current statuses, and returns a cursor for `changed_since`."""
        text, folder = json.dumps(self._states), self._session.home.cache / "cursors"
        with suppress(FileNotFoundError):  # the cache was deleted, or another chair is tidying too
            folder.mkdir(parents=True, exist_ok=True)
            (folder / digest(digest(text))).write_text(text)
            for old in sorted(folder.iterdir(), key=lambda f: -f.stat().st_mtime)[_KEPT_CURSORS:]:
                old.unlink()
        return digest(text)

    def board(self, since: str) -> dict[str, Any]:
        """Returns the counts and the short lists that `council_status` shows."""
        seen, facts = self.seen, self._snapshot.facts
        new = [f"{id_} {self.items[id_].status[:20]}" for id_ in self.changed_since(since)]
        lists: dict[str, list[Any]] = {
            "needs_you": seen.needs_you,
            "new": new[::-1] if since else [],
            "running": [item.id for item in seen.having("running", "approved")],
            "next": seen.having("queued", "rejected", "draft"),
            "done": [item.id for item in seen.having("merged")][::-1],
        }
        counts = Counter(item.status[:20] for item in seen.tasks).most_common(_MOST_LISTED)
        board: dict[str, Any] = {"cursor": self.cursor(), "counts": dict(counts)}
        if since and not (self._session.home.cache / "cursors" / digest(since)).exists():
            board["cursor_was_unknown"], lists["new"] = True, []
        if problems := [each for each in facts.problems if each.project in ("", *self._projects)]:
            board["problems"] = (
                f"{len(problems)} ({problems[0].title}); council_doctor has the fixes"
            )
        if handoff := self._handoff():
            board["untrusted_handoff"] = handoff
        shown = {
            name: [
                self.row(each) if isinstance(each, Item) else each for each in listed[:_MOST_LISTED]
            ]
            for name, listed in lists.items()
        }
        return _within_size(board, shown, {name: len(listed) for name, listed in lists.items()})

    def row(self, item: Item, characters: int = 160) -> dict[str, object]:
        """Returns one task or plan, with its open question or the reason for its status."""
        row: dict[str, object] = {"id": item.id, "status": item.status[:20]}
        if not self._filter.may_release(item.path):
            return row | {"withheld": "local-only; the person handles it in Obsidian"}
        if len(self._projects) > 1:
            row["project"] = _cut(find_work(self._snapshot.facts, item.id).project, 30)
        row["title"] = _cut(title_of(item.path), characters // 2)
        work = self._snapshot.facts.tasks.get(item.id) or self._snapshot.facts.plans[item.id]
        waiting = [
            q
            for q in work.questions
            if q.question.attempt == work.started and not answer_to(q).text
        ]
        if item.status == "blocked" and waiting:
            path = waiting[0].page.path
            options = self._filter.section(path, "Options").replace("- [ ] ", "").split("\n")
            row["untrusted_question"] = _cut(self._filter.section(path, "Question"), characters * 2)
            row["untrusted_options"] = _cut(" | ".join(options), characters)
        elif item.status not in ("review", "draft"):
            why = self._daemons_reason(work) or item.why
            row["untrusted_why"] = _cut(why, characters)  # it may quote an executor's error
        return row

    def _daemons_reason(self, work: TaskFacts | PlanFacts) -> str:
        """Returns why the running daemon keeps a task queued that seems able to start.

        The daemon has its own environment, so it may lack an executor that this process can find.
        """
        is_held = work.id in self._can_start and work.note and work.note.status == "queued"
        if is_held and self._session.home.daemon_is_running():
            return str(work.page.properties.get("why") or "")
        return ""

    def tasks_of_plan(self, plan: Item) -> dict[str, object]:
        """Returns enough of each of a plan's tasks to judge the split, or nothing for a task."""
        found = self._snapshot.facts.plans.get(plan.id)
        tasks = tasks_of(found, self._snapshot.facts) if found else []
        cards = [
            self.row(self.items[task.id])
            | {"scope": task.note.scope, "depends_on": [each.task_id for each in task.dependencies]}
            for task in tasks
            if task.note and task.id in self.items and self._filter.may_release(task.page.path)
        ]
        return {"untrusted_tasks": cards} if cards else {}

    def _handoff(self) -> str:
        """Returns the start of the last entry in each project's Handoff.md."""
        paths = (f"{self._snapshot.catalog.folder_of(key)}/Handoff.md" for key in self._projects)
        notes = [re.split(_NOTE_STAMP, self._filter.own_words(path))[-1] for path in paths]
        written = [inert.printable(inert.restore(note.strip())) for note in notes if note.strip()]
        return " / ".join(_cut(note, 400 // len(written[:4])) for note in written[:4])


def _within_size(
    board: dict[str, Any], shown: dict[str, list[Any]], totals: Mapping[str, int]
) -> dict[str, Any]:
    """Shortens the longest list until the board fits, and `needs_you` the least."""
    while True:
        more = {
            name: totals[name] - len(shown[name])
            for name in shown
            if totals[name] > len(shown[name])
        }
        whole = (
            board
            | {n: each for n, each in shown.items() if each}
            | ({"more": more} if more else {})
        )
        if len(to_json(whole).encode()) <= MAX_BYTES or not any(shown.values()):
            return whole
        weights = {
            n: len(to_json(e)) / (4 if n == "needs_you" else 1) for n, e in shown.items() if e
        }
        shown[max(weights, key=weights.__getitem__)].pop()


def _cut(text: str, size: int) -> str:
    """Returns the text on one line, shortened to `size` bytes."""
    data = " ".join(without_gaps(text).split()).encode(errors="replace")
    kept = data[:size].decode(errors="ignore")
    return f"{kept}…" if len(data) > size else kept
