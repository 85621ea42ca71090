"""Reads one task out of its notes: the task, its reports and its questions."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from vault_council._core import facts as f
from vault_council._core.summaries import TaskSummary
from vault_council._core.task_identity import TaskLocation
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._executors.rules.complexity import outline
from vault_council._notes.catalog import Catalog, ParsedNote, is_inside
from vault_council._notes.kinds import PERSON_STATUSES, PRODUCT_STATUSES, Question, Report, Task
from vault_council._notes.other_tools.ownership import their_id
from vault_council._notes.replies import may_hold_feedback, read_answer, read_review
from vault_council._snapshot.summaries import plain_branch
from vault_council._snapshot.vault import Vault
from vault_council._tasks.other_tools import OtherToolsTasks
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.lifecycle import is_merged
from vault_council._tasks.second_round.written import as_written
from vault_kit.links import fold, link_targets, title_of
from vault_kit.properties import NoteError

Unstarted = dict[str, tuple[object, f.TaskFacts]]  # by id, each with what it was read from


class TaskReader:
    """Reads the tasks of one snapshot.

    `before` is the previous reader's `unstarted`, so that a long queue is not read in each round.
    """

    def __init__(
        self,
        vault: Vault,
        catalog: Catalog,
        locations: Mapping[str, TaskLocation],
        now: float,
        before: Unstarted,
        record_of: Callable[[str], AttemptRecord | None],
    ) -> None:
        self.unstarted: Unstarted = {}
        self._before = before
        self._record_of = record_of
        self.locations = {i: s for i, s in locations.items() if s.project in catalog.project_notes}
        self._vault = vault
        self._now = now
        self._cached = vault.summary_cache.summaries
        self._notes = {found.path: found for found in catalog.tasks}
        self._other_tools = OtherToolsTasks(vault.index)
        reports = [(e.note.attempt, e.note.task_id, e.path) for e in catalog.reports if e.note]
        self._last_reports = {task_id: path for _, task_id, path in sorted(reports)}
        self._catalog = catalog
        self._ids = {fold(id_): id_ for id_ in self.locations}
        self._at_path = {s.path: i for i, s in self.locations.items() if s.missing_since is None}
        self._deleted = {
            fold(title_of(seen.path)): id_
            for id_, seen in self.locations.items()
            if seen.missing_since is not None
        }

    def read(
        self,
        task_id: str,
        reports: Sequence[ParsedNote[Report]],
        questions: Sequence[ParsedNote[Question]],
        branch: f.Branch,
    ) -> f.TaskFacts:
        """Returns the facts of a task that is not cached."""
        seen = self.locations[task_id]
        found = self._notes.get(seen.path) if seen.missing_since is None else None
        if reports or questions or not found:
            return self._with_links(self._read(task_id, seen, found, reports, questions, branch))
        source, known = (found, seen.project, seen.copies, branch), self._before.get(task_id)
        if known is None or known[0] != source:
            known = source, self._read(task_id, seen, found, (), (), branch)
        self.unstarted[task_id] = known
        return self._with_links(known[1])

    def read_cached(self, task: TaskSummary) -> f.TaskFacts:
        read = self._vault.cataloguer.read_aside
        found = next(iter(read([task.path], Task, task.project)), None)
        reports = read(task.reports, Report, task.project)
        questions = read(task.questions, Question, task.project)
        seen, branch = TaskLocation(task.project, task.path), plain_branch.from_plain(task.branch)
        facts = self._read(task.id, seen, found, reports, questions, branch)
        return self._with_links(facts).replace(
            last_run=task.last_run, branch_prefix=task.branch_prefix
        )

    def _read(
        self,
        task_id: str,
        seen: TaskLocation,
        found: ParsedNote[Task] | None,
        reports: Sequence[ParsedNote[Report]],
        questions: Sequence[ParsedNote[Question]],
        branch: f.Branch,
    ) -> f.TaskFacts:
        is_over = bool(found and found.note and found.note.status == "merged")
        is_read = reports and not (is_over and self._is_merged_and_untouched(reports[-1]))
        to_read = reports[-1] if is_read else None
        task = f.TaskFacts(
            task_id,
            seen.project,
            f.NoteVersion(seen.path),
            note=None,
            missing_since=seen.missing_since,
            has_copies=bool(seen.copies),
            attempts=tuple(self._attempt(each, each is to_read) for each in reports),
            questions=tuple(map(self.asked, questions)),
            branch=branch,
        )
        return self._with_note(task, found) if found else task

    def _is_merged_and_untouched(self, found: ParsedNote[Report]) -> bool:
        """Returns whether a report need not be parsed, which is slow for years of them."""
        if not (found.note and found.note.verdict == "merged"):
            return False
        if found.entry.body_modified > (found.note.decided or 0) + QUIET_SECONDS:
            return False
        with suppress(OSError, NoteError):  # sync may bring an edit that is older than the merge
            return not may_hold_feedback(self._vault.index.text(found.path))
        return True

    def _with_note(self, task: f.TaskFacts, found: ParsedNote[Task]) -> f.TaskFacts:
        page, note = self._vault.page(found.entry, self._now), found.note
        if note is None:
            return task.replace(page=page, problem=found.problem)
        since = self._vault.since(found.entry, "feedback", note.feedback, self._now, body=False)
        status_since = self._vault.since(found.entry, "status", note.status, self._now, body=False)
        half_typed = note.status not in (*PERSON_STATUSES, *PRODUCT_STATUSES)
        typed_at = page.typed_at
        if note.feedback:
            typed_at = max(typed_at, since)
        if half_typed:
            typed_at = max(typed_at, status_since)
        folder = self._catalog.folder_of(found.project) if found.project else None
        stray = None if found.project else "its note is outside the project's folders"
        return task.replace(
            page=replace(page, typed_at=typed_at),
            note=note,
            problem=found.problem or stray,
            empty=found.entry.is_empty,
            is_elsewhere=folder is not None and not is_inside(found.path, folder),
            outline=self._outline(task, found),
            feedback_since=since,
            defect_since=self._vault.since(
                found.entry, "defect", note.defect, self._now, body=False
            ),
        )

    def _with_links(self, task: f.TaskFacts) -> f.TaskFacts:
        """Resolves the task's links anew, since their targets can change while it does not."""
        note, path = task.note, task.page.path
        if not (note and (note.reverts or note.depends_on)):
            return task
        return task.replace(
            reverts=self._dependency(note.reverts, path).task_id if note.reverts else None,
            dependencies=tuple(
                filter(None, (self._awaited(link, task) for link in note.depends_on))
            ),
        )

    def _awaited(self, link: str, task: f.TaskFacts) -> f.Dependency | None:
        """Returns a dependency, or None if it has been done without us."""
        source, properties = task.page.path, task.page.properties
        path = self._vault.index.links.resolve(link, source)
        if path is None and (their_id(properties) or not self._by_id(link)):
            # A run has the dependencies of its repeating task, whose ids count in that folder.
            repeating = self._vault.resolved(link_targets(properties.get("run_of")), source)
            path = self._other_tools.path_of(link, next(iter(repeating), source))
        found = self._dependency(link, source, path)
        if found.task_id in self.locations:
            path = self.locations[found.task_id].path
        elif found.task_id:
            path = self._cached.tasks[found.task_id].path
        if path and self._other_tools.is_done(path, self._last_report(found.task_id)):
            return None
        if path and not found.task_id and self._other_tools.is_task(path):
            return replace(found, is_other_tools=True)
        return found

    def _last_report(self, task_id: str | None) -> str | None:
        if summary := self._cached.tasks.get(task_id or ""):
            return summary.report
        return self._last_reports.get(task_id or "")

    def _outline(self, task: f.TaskFacts, found: ParsedNote[Task]) -> f.Outline:
        """Returns the outline of the task's text. Parsing is slow, so a merged task has none."""
        if found.note and found.note.status == "merged" and is_merged(task):
            return f.Outline()
        title = (found.note and found.note.title) or title_of(found.path)
        return self._vault.reading(found.entry, partial(outline, title))

    def _dependency(self, link: str, source: str, path: str | None = None) -> f.Dependency:
        path = path or self._vault.index.links.resolve(link, source)
        linked = self._at_path.get(path) if path else self._deleted.get(fold(link.split("/")[-1]))
        if (summary := self._cached.by_path.get(path or "")) and summary.path == path:
            linked = summary.id
        return f.Dependency(link, linked or self._by_id(link), path is not None)

    def _by_id(self, link: str) -> str | None:
        if link.upper() in self._cached.tasks:
            return link.upper()
        wanted = fold(link)
        return self._ids.get(wanted) or next(
            (id_ for id_ in self._cached.tasks if id_.lower() == wanted), None
        )

    def _attempt(self, found: ParsedNote[Report], with_body: bool) -> f.AttemptFacts:
        assert found.note
        vault, entry, now = self._vault, found.entry, self._now
        attempt = f.AttemptFacts(
            vault.page(entry, now), found.note, self._linked(found.note, entry.path)
        )
        attempt = replace(
            attempt,
            decisions=vault.resolved(found.note.decisions, entry.path),
            lessons=vault.resolved(found.note.lessons, entry.path),
        )
        if not with_body:
            return attempt
        run = self._record_of(found.note.task_id)
        # Sync may have put another machine's report of the same number in the place of ours.
        is_ours = run is not None and run.findings.commit == found.note.commit
        written = as_written(run if is_ours else None, found.note.attempt)
        review = vault.reading(entry, partial(read_review, written=written))
        return replace(
            attempt,
            review=review,
            reject_since=vault.since(entry, "reject", review.reject, now, body=True),
            feedback_since=vault.since(entry, "feedback", review.all_feedback, now, body=True),
        )

    def asked(self, found: ParsedNote[Question]) -> f.QuestionFacts:
        """Returns the facts of a question, with its answer so far."""
        assert found.note
        vault, entry, now = self._vault, found.entry, self._now
        answer = vault.reading(entry, partial(read_answer, work_id=found.note.task_id))
        return f.QuestionFacts(
            vault.page(entry, now),
            found.note,
            self._linked(found.note, entry.path),
            answer,
            property_since=vault.since(entry, "answer", found.note.answer, now, body=False),
            text_since=vault.since(entry, "text", answer.text, now, body=True),
            send_since=vault.since(entry, "send", answer.send, now, body=True),
        )

    def _linked(self, note: Report | Question, source: str) -> str | None:
        return self._vault.index.links.resolve(note.task, source)
