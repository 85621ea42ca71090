"""Decides what capture does next. Each step is safe to repeat, and to lose."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from vault_council._capture.rules import notices
from vault_council._capture.rules.edit_line import task_link
from vault_council._capture.rules.facts import (
    CapturedTask,
    CaptureFacts,
    PlacedLine,
    ReadyByLine,
    SourceNote,
)
from vault_council._capture.rules.match import LineMatches, is_edited_copy, match_lines
from vault_council._capture.rules.task_note import carried_fields, line_id_of
from vault_council._capture.rules.wording import LineVersion, without_tags
from vault_council._core.facts import NoteVersion, Problem
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._notes.fields import Privacy, may_see, strictest
from vault_kit.edit import Changes

STAND_SECONDS = 30  # for which a line must be unchanged, before it starts its task
_KEPT_VERSIONS = 10  # beyond those that some line still has


@dataclass(frozen=True)
class MakeTask:
    """Writes the draft task of a new line."""

    placed: PlacedLine
    project: str
    versions: tuple[LineVersion, ...]
    carried: tuple[str, ...]
    privacy: Privacy
    ready_by_line: ReadyByLine

    @property
    def page(self) -> NoteVersion:
        return self.placed.note.page

    @property
    def key(self) -> tuple[str, LineVersion]:
        return self.project, self.placed.line.version


@dataclass(frozen=True)
class FollowLine:
    """Brings a task up to date with its line."""

    task: CapturedTask
    placed: PlacedLine
    versions: tuple[LineVersion, ...]
    carried: tuple[str, ...]
    other_notes: tuple[str, ...]  # the paths of those that have a copy of the line

    @property
    def page(self) -> NoteVersion:
        return self.task.page


@dataclass(frozen=True)
class SetOnTask:
    """Sets properties of a captured task."""

    page: NoteVersion
    changes: Changes


@dataclass(frozen=True)
class EditLines:
    """Adds links and ticks to the lines of one note. Both are by line number."""

    page: NoteVersion
    links: dict[int, str] = field(default_factory=dict)
    ticks: dict[int, str] = field(default_factory=dict)  # the id of each one's task


CaptureStep = MakeTask | FollowLine | SetOnTask | EditLines


@dataclass
class CapturePlan:
    """What to do now, and when to look again."""

    steps: list[CaptureStep] = field(default_factory=list)
    held: set[str] = field(default_factory=set)  # the ids of tasks that must not start yet
    problems: list[Problem] = field(default_factory=list)
    wake_at: float | None = None
    without_line: set[str] | None = None  # None while a line may be on its way to another place


def plan_capture(facts: CaptureFacts, now: float) -> CapturePlan:
    """Returns the steps that are due."""
    return _CapturePlanner(facts, match_lines(facts), now).plan()


class _CapturePlanner:
    def __init__(self, facts: CaptureFacts, matches: LineMatches, now: float) -> None:
        self._facts, self._matches, self._now = facts, matches, now
        self._plan = CapturePlan()
        self._edits: dict[str, EditLines] = {}
        self._notes_of = defaultdict[str, list[SourceNote]](list)  # by task id
        for note in facts.notes:
            for task_id in note.lines.closed:
                self._notes_of[task_id].append(note)
        by_age = sorted(facts.tasks.values(), key=lambda task: task.status != "cancelled")
        self._by_line_id = {(each.project, line_id_of(each)): each.id for each in by_age}

    def plan(self) -> CapturePlan:
        facts, matches, plan = self._facts, self._matches, self._plan
        self._add_new_tasks()
        for task in facts.tasks.values():
            if task.project in facts.projects and matches.has_line(task):
                self._add_task(task, matches.of_task.get(task.id, []))
        for edit in self._edits.values():
            self._add(edit, edit.page.typed_at)
        plan.problems = notices.problems(facts, matches)
        typed_at = max((note.page.typed_at for note in facts.notes), default=0)
        if self._has_come(typed_at + QUIET_SECONDS):
            plan.without_line = {i for i, task in facts.tasks.items() if not matches.has_line(task)}
        return plan

    def _add_new_tasks(self) -> None:
        """Adds one task for a line and its copies. The next plan finds that they are its lines."""
        groups: dict[tuple[str, str], list[PlacedLine]] = {}  # by project and words
        for each in self._matches.new:
            project, line = each.project or "", each.line
            if project in self._facts.projects and line.is_blank and without_tags(line.title):
                key = project, line.version.words
                if key not in groups and (line.details or "id" in line.fields):
                    key = next((k for k, g in groups.items() if is_edited_copy(each, g[-1])), key)
                groups.setdefault(key, []).append(each)
        for (project, _), lines in groups.items():
            self._add_new_task(project, lines)

    def _add_new_task(self, key: str, lines: list[PlacedLine]) -> None:
        placed = max(lines, key=lambda each: (bool(each.line.details), each.unchanged_since))
        seen = [each for each in lines if each.note is not placed.note]
        if seen and placed.line.details and not placed.line.version.has_plain_details:
            # It may have been rolled over. The task is made from the original, and then follows.
            seen = []
            placed = min(
                lines, key=lambda e: (not e.line.version.has_plain_details, e.unchanged_since)
            )
        project = self._facts.projects[key]
        is_earlier = any(each.line.version.words in project.earlier_words for each in lines)
        is_own = not any(each.may_be_a_strangers for each in lines)
        starts = project.starts_lines and is_own and not is_earlier
        step = MakeTask(
            placed,
            key,
            _versions((), seen, placed),
            self._carried(key, placed),
            strictest(*(each.note.privacy for each in lines)),
            ReadyByLine.DUE if starts else ReadyByLine.NEVER,
        )
        self._add(step, placed.note.page.typed_at)

    def _add_task(self, task: CapturedTask, lines: list[PlacedLine]) -> None:
        for placed in lines:
            self._add_line_edits(task, placed)
        notes = [*self._notes_of.get(task.id, ()), *(each.note for each in lines)]
        privacy = strictest(*(note.privacy for note in notes))
        if task.is_writable and not may_see(task.privacy, privacy):
            self._plan.held.add(task.id)
            self._add(SetOnTask(task.page, {"privacy": privacy}), task.page.typed_at)
        elif task.follows_its_line and lines:
            self._follow(task, lines)
        elif task.follows_its_line and _is_ready_by_us(task):  # its line has been closed
            self._plan.held.add(task.id)
            changes = {"status": "draft", "ready_by_line": ReadyByLine.DUE.value}
            self._add(SetOnTask(task.page, changes), task.page.typed_at)

    def _add_line_edits(self, task: CapturedTask, placed: PlacedLine) -> None:
        note, line = placed
        leads_to = line.link and (line.link.task_id, note.link_paths.get(line.link.target))
        if leads_to != (task.id, task.page.path) or line.number in note.misplaced_links:
            self._edit_of(note).links[line.number] = task_link(task.page.path, task.id)
        # A line that the person opens again stays open.
        was_ticked = (task.id, note.path) in self._facts.ticked and line.link
        if task.is_merged and not was_ticked and not notices.is_reused(self._facts, task, placed):
            self._edit_of(note).ticks[line.number] = task.id

    def _edit_of(self, note: SourceNote) -> EditLines:
        return self._edits.setdefault(note.path, EditLines(note.page))

    def _follow(self, task: CapturedTask, lines: list[PlacedLine]) -> None:
        placed = _line_to_follow(task, lines)
        carried = self._carried(task.project, placed) if placed else task.carried
        held = task.versions[-1], task.source, task.carried
        if placed and placed.may_be_a_strangers and task.ready_by_line:
            self._plan.held.add(task.id)
            status = {"status": "draft"} if _is_ready_by_us(task) else {}
            self._add(SetOnTask(task.page, {"ready_by_line": None, **status}), task.page.typed_at)
        elif placed and held != (placed.line.version, placed.note.path, carried):
            self._plan.held.add(task.id)
            others = tuple({each.note.path for each in lines} - {placed.note.path})
            versions = _versions(task.versions, lines, placed)
            step = FollowLine(task, placed, versions, carried, others)
            self._add(step, max(task.page.typed_at, placed.note.page.typed_at))
        elif placed and task.ready_by_line:
            self._start_when_due(task, placed)

    def _start_when_due(self, task: CapturedTask, placed: PlacedLine) -> None:
        is_due = task.ready_by_line is ReadyByLine.DUE and task.status == "draft"
        stood_at = placed.unchanged_since + STAND_SECONDS
        if _is_ready_by_us(task):
            if not self._has_come(stood_at):  # it was edited while it waited for its turn
                self._plan.held.add(task.id)
        elif not (is_due and self._facts.projects[task.project].starts_lines):
            # The person has set a status, or has changed `capture`.
            self._add(SetOnTask(task.page, {"ready_by_line": None}), task.page.typed_at)
        elif placed.line.is_blank and self._has_come(stood_at):
            changes = {"status": "ready", "ready_by_line": ReadyByLine.SET.value}
            self._add(SetOnTask(task.page, changes), task.page.typed_at)

    def _carried(self, project: str, placed: PlacedLine) -> tuple[str, ...]:
        return carried_fields(placed.line, lambda id_: self._by_line_id.get((project, id_), id_))

    def _add(self, step: CaptureStep, typed_at: float) -> None:
        if self._has_come(typed_at + QUIET_SECONDS):
            self._plan.steps.append(step)

    def _has_come(self, moment: float) -> bool:
        """Returns whether that time has come, and if not, asks to be woken then."""
        if self._now < moment:
            self._plan.wake_at = min(moment, self._plan.wake_at or moment)
        return self._now >= moment


def _is_ready_by_us(task: CapturedTask) -> bool:
    return task.ready_by_line is ReadyByLine.SET and task.status in ("ready", "queued")


def _line_to_follow(task: CapturedTask, lines: list[PlacedLine]) -> PlacedLine | None:
    """Returns the line that was edited last. A copy that a roll-over left behind is outdated."""
    lines = [each for each in lines if without_tags(each.line.title)]
    in_source = [each for each in lines if each.note.path == task.source]
    current = [each for each in in_source if each.line.version == task.versions[-1]]
    news = [each for each in lines if not task.has_seen(each.line)]
    moved = [each for each in lines if each.line.version.line == task.versions[-1].line]
    return max(
        news or current or in_source or moved, key=lambda each: each.unchanged_since, default=None
    )


def _versions(
    seen: tuple[LineVersion, ...], lines: list[PlacedLine], followed: PlacedLine
) -> tuple[LineVersion, ...]:
    """Returns the versions that a task has seen, once it holds the followed line."""
    in_order: Mapping[LineVersion, None] = dict.fromkeys(
        [
            followed.line.version,
            *(each.line.version for each in lines),
            *seen[::-1][:_KEPT_VERSIONS],
        ]
    )
    return tuple(in_order)[::-1]
