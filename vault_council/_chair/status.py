"""Builds the status for a chair: short however many tasks there are, and filtered by privacy."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from vault_council._chair.questions import read_question, unanswered
from vault_council._chair.rules import paging
from vault_council._core.actions import Start
from vault_council._core.facts import TaskFacts
from vault_council._core.status_requests import WorkFacts
from vault_council._daemon.decide import decide
from vault_council._issues.rules.untrusted import is_untrusted
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import Privacy
from vault_council._plans.rules.lifecycle import tasks_of
from vault_council._reporting.rules.needs_you import needs_you
from vault_council._reporting.rules.overview import Overview, OverviewItem, overview
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.find_vault import projects_meant
from vault_kit import clock, inert
from vault_kit.inert import without_gaps
from vault_kit.links import title_of
from vault_kit.note import digest

MAX_BYTES = 1900
_MOST_LISTED = 12
_ROWS_ON_A_PAGE = 40
_STATUS_BYTES = 20
_IN_PROGRESS = ("ready", "queued", "running", "approved", "rejected", "planning")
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
        self._meetings = [
            OverviewItem(id_, meeting.page.path, view.status, view.why)
            for id_, view in next_round.meetings.items()
            if (meeting := facts.meetings[id_]).project in self._projects
        ]
        self._meetings_asking = {m.id for m in self._meetings if unanswered(facts.meetings[m.id])}
        self.items = {i.id: i for i in (*self._meetings, *self.seen.plans, *self.seen.tasks)}
        waiting = dict.fromkeys(row.id for row in needs_you(facts, next_round))
        self.needs_you = [self.items[id_] for id_ in waiting if id_ in self.items]
        attempts = {id_: task.started for id_, task in facts.live.items()}
        attempts |= {id_: task.attempt for id_, task in facts.cached.tasks.items()}
        self._states = {i: f"{item.status} {attempts.get(i, 0)}" for i, item in self.items.items()}
        for id_ in self._meetings_asking:  # its status stays `running` while it waits for answers
            self._states[id_] += "".join(f" {q.page.path}" for q in unanswered(facts.meetings[id_]))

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

    def is_in_progress(self, item: OverviewItem) -> bool:
        """Returns whether the work goes on without the chair or the person."""
        if item.status == "ready" and item.id in self._snapshot.facts.repeats:
            return False  # only its runs ever end
        return item.status in _IN_PROGRESS and item.id not in self._meetings_asking

    def board(self, since: str) -> dict[str, Any]:
        """Returns the counts and the short lists that `council_status` shows."""
        seen, facts = self.seen, self._snapshot.facts
        new = [f"{id_} {_status(self.items[id_])}" for id_ in self.changed_since(since)]
        in_session = [each for each in self._meetings if self.is_in_progress(each)]
        lists: dict[str, list[Any]] = {
            "needs_you": self.needs_you,
            "new": new[::-1] if since else [],
            "running": [item.id for item in (*seen.having("running", "approved"), *in_session)],
            "next": seen.having("queued", "rejected", "draft"),
            "done": [item.id for item in seen.having("merged")][::-1],
        }
        counts = paging.most_common(Counter(map(_status, seen.tasks)), _MOST_LISTED)
        board: dict[str, Any] = {"cursor": self.cursor(), "counts": counts}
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
                self.row(each) if isinstance(each, OverviewItem) else each
                for each in listed[:_MOST_LISTED]
            ]
            for name, listed in lists.items()
        }
        return _within_size(board, shown, {name: len(listed) for name, listed in lists.items()})

    def listing(self, page: int) -> dict[str, object]:
        """Returns a page of all the work: first what needs someone, and last what is over."""
        waiting = {item.id for item in self.needs_you}

        def rank(item: OverviewItem) -> tuple[bool, bool]:
            return item.id not in waiting, item.status in ("merged", "done", "cancelled")

        items, start = sorted(self.items.values(), key=rank), (page - 1) * _ROWS_ON_A_PAGE
        rows = [self.row(item) for item in items[start : start + _ROWS_ON_A_PAGE]]
        pages = max(1, math.ceil(len(items) / _ROWS_ON_A_PAGE))
        shown = {"cursor": self.cursor(), "work": rows, **_how_to_see_cut_text(rows)}
        return shown | paging.position(page, pages, "council_status")

    def row(self, item: OverviewItem, *, whole: bool = False) -> dict[str, object]:
        """Returns one piece of work, with its open question or the reason for its status."""

        def short(text: str, size: int) -> str:
            return without_gaps(text) if whole else _cut(text, size)

        row: dict[str, object] = {"id": item.id, "status": _status(item)}
        if not self._filter.may_release(item.path):
            return row | {"withheld": "local-only; the person handles it in Obsidian"}
        work = self._work(item.id)
        if len(self._projects) > 1:
            row["project"] = short(work.project, 30)
        field = "untrusted_title" if is_untrusted(work, self._snapshot.facts) else "title"
        row[field] = short(work.title if isinstance(work, TaskFacts) else title_of(item.path), 80)
        is_asking = item.status == "blocked" or item.id in self._meetings_asking
        read = (read_question(each, self._filter) for each in unanswered(work) if is_asking)
        if questions := list(filter(None, read)):
            row["untrusted_question"] = short(questions[0].text, 320)
            row["untrusted_options"] = short(" | ".join(questions[0].options), 160)
            if len(questions) > 1 and whole:
                row["untrusted_questions"] = list(map(asdict, questions))
            elif len(questions) > 1:
                row["more_questions"] = f"{len(questions) - 1}; council_result lists them"
        elif item.status != "review" and (item.status != "draft" or item in self.needs_you):
            why = self._daemons_reason(work) or item.why
            row["untrusted_why"] = short(why, 160)  # it may quote an executor's error
        return row

    def _work(self, id_: str) -> WorkFacts:
        facts = self._snapshot.facts
        return facts.tasks.get(id_) or facts.plans.get(id_) or facts.meetings[id_]

    def _daemons_reason(self, work: WorkFacts) -> str:
        """Returns why the running daemon keeps a task queued that seems able to start.

        The daemon has its own environment, so it may lack an executor that this process can find.
        """
        is_held = work.id in self._can_start and work.note and work.note.status == "queued"
        if is_held and self._session.home.daemon_is_running():
            return str(work.page.properties.get("why") or "")
        return ""

    def tasks_of_plan(self, plan: OverviewItem) -> dict[str, object]:
        """Returns enough of each of a plan's tasks to judge the split, or nothing for a task."""
        found = self._snapshot.facts.plans.get(plan.id)
        tasks = tasks_of(found, self._snapshot.facts) if found else []
        cards = [
            self.row(self.items[task.id], whole=True)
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
        shown = [_cut(note, 400 // len(written[:4])) for note in written[:4]]
        return " / ".join([*shown, "…"] if written[4:] else shown)


def _within_size(
    board: dict[str, Any], shown: dict[str, list[Any]], totals: Mapping[str, int]
) -> dict[str, Any]:
    """Shortens the longest list until the board fits, and `needs_you` the least."""
    while True:
        whole = board | {name: each for name, each in shown.items() if each}
        whole |= _how_to_see_cut_text(whole)
        if more := {n: totals[n] - len(each) for n, each in shown.items() if totals[n] > len(each)}:
            whole |= {"more": more, "hint": "page=1 lists all the work."}
        if len(to_json(whole).encode()) <= MAX_BYTES or not any(shown.values()):
            return whole
        weights = {
            n: len(to_json(e)) / (4 if n == "needs_you" else 1) for n, e in shown.items() if e
        }
        shown[max(weights, key=weights.__getitem__)].pop()


def _how_to_see_cut_text(shown: object) -> dict[str, str]:
    hint = "… marks cut text. council_result gives a row whole, and council_obsidian the Handoff."
    return {"cut": hint} if "…" in to_json(shown) else {}


def _status(item: OverviewItem) -> str:
    """Returns the status, which is short unless the person has mistyped it."""
    return item.status if len(item.status) <= _STATUS_BYTES else _cut(item.status, _STATUS_BYTES)


def _cut(text: str, size: int) -> str:
    """Returns the text on one line, shortened to `size` bytes."""
    data = " ".join(without_gaps(text).split()).encode(errors="replace")
    kept = data[:size].decode(errors="ignore")
    return f"{kept}…" if len(data) > size else kept
