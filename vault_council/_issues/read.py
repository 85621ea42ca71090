"""Adds to the facts what issues mean for a round: work that must wait, and marks that are due."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from vault_council._core.facts import Facts, IssueMark, NoteVersion, Problem, TaskFacts
from vault_council._core.summaries import Tasks
from vault_council._core.user_input import answer_to
from vault_council._issues.record import IssueLookRecord, IssueLooks
from vault_council._issues.rules.importing import address_to_expand
from vault_council._issues.rules.untrusted import marked_issue
from vault_council._issues.untrusted_notes import UntrustedNotes
from vault_council._notes.catalog import Catalog, ParsedNote
from vault_council._notes.knowledge_kinds import Plan
from vault_council._notes.meeting_kinds import Meeting
from vault_council._snapshot.vault import Vault
from vault_council._tasks.rules.lifecycle import is_merged, status_asked_for
from vault_kit.body import Body
from vault_kit.links import link_targets_in
from vault_kit.properties import NoteError

_ABOUT_TO_BE_MARKED = "it draws on a GitHub issue, and is about to be marked as untrusted"
_NOT_SOURCES = ("reverts", "why")  # no model is given what these link to


@dataclass(frozen=True)
class _Unmarked:
    """A task, plan or meeting that has no mark, and the paths of the notes that it draws on."""

    page: NoteVersion
    sources: list[str]
    is_meeting: bool = False


class IssueReader:
    """While no note is marked and no project has `issues_label`, it opens no file."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._looks = IssueLooks(vault.home)
        self._links: dict[str, list[str]] = {}  # by the digest of a body
        self._links_before = self._links  # those of the last round

    def added_to(self, facts: Facts, catalog: Catalog, now: float) -> Facts:
        last_look = cache(self._looks.get)
        marks = self._due_marks(facts, catalog, now) if self._vault.marked_notes.paths else ()
        waits = {mark.page.path: _ABOUT_TO_BE_MARKED for mark in marks}
        for task in facts.live.values():
            if address := address_to_expand(task, facts):
                waits[task.page.path] = _why_unexpanded(address.url, last_look(task.project))
        notices = [
            Problem(key, "Issues cannot be imported", f"{last.error} It is tried again by itself.")
            for key, project in facts.projects.items()
            if (label := project.settings.issues_label) and not project.foreign
            if (last := last_look(key)).error and last.label == label
        ]
        if not (waits or notices):
            return facts
        problems = (*facts.problems, *notices)
        return replace(_waiting(facts, waits), issue_marks=marks, problems=problems)

    def _due_marks(self, facts: Facts, catalog: Catalog, now: float) -> tuple[IssueMark, ...]:
        """Returns a mark for each task, plan or meeting that lacks one and draws on an issue."""
        self._links_before, self._links = self._links, {}
        unmarked = [*self._unmarked_tasks(facts), *self._unmarked_others(facts, catalog, now)]
        marks: dict[str, IssueMark] = {}
        while True:  # a new mark may make another one due
            untrusted = UntrustedNotes(self._vault.index, marks.values())
            new = {
                each.page.path: IssueMark(each.page, url, each.is_meeting)
                for each in unmarked
                if each.page.path not in marks
                if (url := next(filter(None, map(untrusted.issue_behind, each.sources)), ""))
            }
            if not new:
                return tuple(marks.values())
            marks |= new

    def _unmarked_tasks(self, facts: Facts) -> Iterator[_Unmarked]:
        for task in facts.live.values():
            if not task.note or task.frozen or task.empty or _is_over(task):
                continue
            if not marked_issue(task.page.properties):
                page, ids = task.page, [each.task_id or "" for each in task.dependencies]
                links = [*_links_in_properties(page), *link_targets_in(_typed_for(task))]
                linked = self._vault.resolved([*links, *self._links_in_body(page)], page.path)
                yield _Unmarked(page, [task.plan or "", *_paths_of(ids, facts), *linked])

    def _unmarked_others(self, facts: Facts, catalog: Catalog, now: float) -> Iterator[_Unmarked]:
        """Yields plans and meetings. A draft's body does not count, since it may be a roadmap."""
        others: list[ParsedNote[Plan | Meeting]] = [*catalog.of(Plan), *catalog.of(Meeting)]
        for found in others:
            note, project = found.note, facts.projects.get(found.project or "")
            if note is None or project is None or project.foreign or note.status == "done":
                continue
            if marked_issue((page := self._vault.page(found.entry, now)).properties):
                continue
            links, ids = _links_in_properties(page), []
            links += self._links_in_body(page) if note.status != "draft" else []
            if isinstance(note, Meeting):
                links += [note.task] if note.task else []
                branch_id = note.branch.removeprefix(project.settings.branch_prefix)
                ids = [note.task.upper(), branch_id]
            sources = [*_paths_of(ids, facts), *self._vault.resolved(links, page.path)]
            yield _Unmarked(page, sources, isinstance(note, Meeting))

    def _links_in_body(self, page: NoteVersion) -> list[str]:
        body, known = self._vault.index.entries[page.path].body_digest, self._links_before
        with suppress(OSError, NoteError):  # then no brief can be made of it either
            self._links[body] = known[body] if body in known else self._read_links(page.path)
        return self._links.get(body, [])

    def _read_links(self, path: str) -> list[str]:
        text = self._vault.index.read(path).body
        return Body(Body(text).without_comments()).links() if "[" in text else []


def _links_in_properties(page: NoteVersion) -> list[str]:
    values = (value for name, value in page.properties.items() if name not in _NOT_SOURCES)
    return [link for value in values for link in link_targets_in(str(value))]


def _is_over(task: TaskFacts) -> bool:
    asked = status_asked_for(task)
    return asked == "cancelled" or (is_merged(task) and asked != "ready")


def _typed_for(task: TaskFacts) -> str:
    """Returns the feedback and the answers, whose links a brief follows too."""
    feedback = task.latest.review.all_feedback if task.latest else ""
    return "\n".join([feedback, *(answer_to(asked).text for asked in task.questions)])


def _paths_of(ids: Iterable[str], facts: Facts) -> list[str]:
    live, cached = facts.live, facts.cached.tasks
    return [live[i].page.path if i in live else cached[i].path for i in ids if i in facts.tasks]


def _why_unexpanded(url: str, last: IssueLookRecord) -> str:
    if why := last.refused.get(url):
        return f"its issue is not fetched, since {why}. Correct the address, or describe the work"
    if last.error:
        return f"its issue has yet to be fetched. {last.error.rstrip('.')}"
    return "its issue is about to be fetched"


def _waiting(facts: Facts, waits: Mapping[str, str]) -> Facts:
    """Gives the work at these paths a problem, which keeps it from starting."""
    live = {
        id_: task.replace(problem=task.problem or waits.get(task.page.path))
        for id_, task in facts.live.items()
    }
    plans = {
        id_: replace(plan, problem=plan.problem or waits.get(plan.page.path))
        for id_, plan in facts.plans.items()
    }
    meetings = {
        id_: replace(meeting, problem=meeting.problem or waits.get(meeting.page.path))
        for id_, meeting in facts.meetings.items()
    }
    tasks = facts.tasks.with_live(live) if isinstance(facts.tasks, Tasks) else live
    return replace(facts, tasks=tasks, plans=plans, meetings=meetings)
