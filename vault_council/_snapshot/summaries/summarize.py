"""Chooses the tasks that may be cached, and makes their summaries."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from vault_council._calls.rules.usage import spends_on
from vault_council._core import facts as f
from vault_council._core import user_input
from vault_council._core.actions import ShownStatus
from vault_council._core.summaries import CACHEABLE_STATUSES, Plain, TaskSummary
from vault_council._core.task_identity import original_of
from vault_council._daemon.decide import decide
from vault_council._executors.rules.routing import privacy_of
from vault_council._executors.rules.trust import events_of
from vault_council._knowledge.rules.decisions_and_lessons import lesson_outcomes
from vault_council._notes.catalog import Catalog, ParsedNote, is_inside
from vault_council._notes.kinds import Question, Report
from vault_council._notes.other_tools.ownership import their_id
from vault_council._repeats.rules.run_note import repeat_id_of
from vault_council._reporting.rules.savings import merges_of
from vault_council._snapshot.summaries import plain_branch
from vault_council._snapshot.vault import Vault
from vault_council._tasks.drafts.inherited_privacy import FollowedTasks, followed_link
from vault_council._tasks.rules.lifecycle import OUR_OPTIONS, is_merged
from vault_kit.note import digest

_DECIDED_TOGETHER = 100
FAR_FUTURE = 1e11  # a time at which every delay has passed
# These settings change often, and affect only which tasks start and what their briefs hold.
_IRRELEVANT_SETTINGS = {"max_parallel", "paused", "knowledge", "budget"}


class CacheDependencies:
    """Looks up what a task's facts take from outside its own notes, refs and records.

    A dependency is a lookup followed by its result, such as `("price", "sol", (3, 9))`.
    """

    def __init__(self, vault: Vault, catalog: Catalog, facts: f.Facts) -> None:
        self._vault, self._catalog, self._facts = vault, catalog, facts
        self._known: dict[Plain, Plain] = {}
        self._followed = FollowedTasks(vault.index.links, facts.live, facts.cached)

    def is_current(self, dependency: Plain) -> bool:
        """Returns whether the lookup still has the same result."""
        return self._dependency(*dependency[:-1]) == dependency

    def of(self, task: f.TaskFacts) -> tuple[Plain, ...]:
        return tuple(dict.fromkeys(self._dependency(*each) for each in _lookups(task)))

    def _dependency(self, *lookup: str) -> Plain:
        if lookup not in self._known:
            self._known[lookup] = (*lookup, self._look_up(*lookup))
        return self._known[lookup]

    def _look_up(self, kind: str, name: str, folder: str = "") -> object:
        facts = self._facts
        if kind == "link":
            return self._vault.index.links.resolve(name, f"{folder}/-")
        if kind == "follows":
            return self._followed.privacy_behind(name, f"{folder}/-")
        if kind == "plan" and (plan := facts.plans.get(name)):
            return plan.page.path, plan.privacy
        if kind == "price" and (executor := facts.executors.get(name)):
            return executor.settings.price_in, executor.settings.price_out
        if kind == "decision":
            return next(((d.name, d.status) for d in facts.decisions if d.page.path == name), None)
        if kind == "project" and (project := facts.projects.get(name)):
            places = [(key, each.path) for key, each in self._catalog.project_notes.items()]
            settings = project.settings.model_dump_json(exclude=_IRRELEVANT_SETTINGS)
            return digest(f"{places} {project.problem} {settings}")
        return None


def _lookups(task: f.TaskFacts) -> Iterator[tuple[str, ...]]:
    """Yields the lookups on which a task's summary depends."""
    assert task.note
    yield "project", task.project
    if task.note.step:
        yield "plan", task.note.step.partition("/")[0]
    if followed := followed_link(task):
        yield "follows", followed, posixpath.dirname(task.page.path)
    links = [(task.note.plan, task.page)]
    links += [(asked.question.task, asked.page) for asked in task.questions]
    for attempt in task.attempts:
        report = attempt.report
        links += [(link, attempt.page) for link in (report.task, *report.lessons)]
        if not is_merged(task):
            links += [(link, attempt.page) for link in report.decisions]
            yield from (("decision", path) for path in attempt.decisions)
    for link, page in links:
        # A link that gives the task's full path resolves for as long as that note exists.
        if link and f"{link}.md" != task.page.path:
            yield "link", link, posixpath.dirname(page.path)
    yield from (("price", spend.executor) for spend in spends_on(task, {}))


def claims(catalog: Catalog, id_at: Callable[[str], str | None]) -> dict[str, set[str]]:
    """Returns, for each task id, the paths of the live notes that claim to belong to it."""
    found = defaultdict(set)
    for task in catalog.tasks:
        claimed = task.note and (task.note.id or id_at(original_of(task.path)))
        found[claimed or ""].add(task.path)
    filed: list[ParsedNote[Report | Question]] = [*catalog.reports, *catalog.questions]
    for each in filed:
        if each.note:
            found[each.note.task_id].add(each.path)
    return found


def summarize(
    vault: Vault, catalog: Catalog, facts: f.Facts, views: Mapping[str, ShownStatus]
) -> Iterator[TaskSummary]:
    """Yields a summary of each task in `views` that may be cached."""
    inactive = [id_ for id_, view in views.items() if view.status in CACHEABLE_STATUSES]
    if not inactive:
        return
    dependencies = CacheDependencies(vault, catalog, facts)
    claimed = claims(catalog, {task.page.path: id_ for id_, task in facts.live.items()}.get)
    irregular = {each.path for each in (*catalog.reports, *catalog.questions) if each.problem}
    irregular |= catalog.specs.keys()
    candidates = []
    for task in (facts.live[id_] for id_ in inactive):
        if task.has_copies:
            continue
        paths = {page.path for page in _pages(task)}
        in_project = all(is_inside(path, catalog.folder_of(task.project)) for path in paths)
        is_regular = in_project and claimed[task.id] == paths and irregular.isdisjoint(paths)
        if is_regular and _is_self_contained(task, views[task.id]):
            candidates.append(task)
    for start in range(0, len(candidates), _DECIDED_TOGETHER):
        for task in _needing_no_action(candidates[start : start + _DECIDED_TOGETHER], views, facts):
            yield _summary(vault, task, views[task.id], facts, dependencies)


def _pages(task: f.TaskFacts) -> list[f.NoteVersion]:
    return [task.page, *(a.page for a in task.attempts), *(q.page for q in task.questions)]


def _is_self_contained(task: f.TaskFacts, view: ShownStatus) -> bool:
    """Returns whether nothing is under way, and a summary holds all that other tasks need."""
    if task.note is None or task.empty or task.problem or task.untracked:
        return False
    if task.branch_is_taken or task.work_is_lost or task.scope_matches_nothing:
        return False
    if task.note.repeat or task.note.next_run or (view.status == "draft" and repeat_id_of(task)):
        return False  # the rules of repeating tasks read only live ones
    if task.proof or task.proof_hold or task.proof_busy:
        return False
    under_way = task.run or task.landing or task.leased or task.hold or task.busy
    about_another = task.note.reverts or task.page.properties.get("fixes")
    has_history = task.started or task.questions or task.plan
    return not (under_way or about_another or (view.status == "draft" and has_history))


def _needing_no_action(
    tasks: Sequence[f.TaskFacts], views: Mapping[str, ShownStatus], facts: f.Facts
) -> list[f.TaskFacts]:
    """Returns those of these self-contained tasks on which the rules would never act.

    Most often that is all of them, which one call of the rules shows.
    """
    alone = {task.id: task.replace(dependencies=()) for task in tasks}
    eventually = decide(f.Facts(facts.projects, {}, alone), FAR_FUTURE)
    if not eventually.actions and eventually.wake_at is None:
        return [task for task in tasks if eventually.views[task.id] == views[task.id]]
    if len(tasks) == 1:
        return []
    return [task for task in tasks if _needing_no_action([task], views, facts)]


def _summary(
    vault: Vault,
    task: f.TaskFacts,
    view: ShownStatus,
    facts: f.Facts,
    dependencies: CacheDependencies,
) -> TaskSummary:
    assert task.note
    latest = task.latest
    answered = [
        asked.page.typed_at
        for asked in task.questions
        if user_input.answer_to(asked).text not in ("", *OUR_OPTIONS)
        if not asked.question.decision
    ]
    summary = TaskSummary(
        id=task.id,
        their_id=their_id(task.page.properties),
        project=task.project,
        path=task.page.path,
        title=task.title,
        status=view.status,
        shown_status=task.shown_status(view.status),
        why=view.why,
        attempt=task.started,
        executor=task.author or None,
        commit=(latest and latest.report.commit) or None,
        report=latest.page.path if latest else None,
        reports=tuple(each.page.path for each in task.attempts),
        questions=tuple(each.page.path for each in task.questions),
        privacy=privacy_of(task),
        plan=task.plan,
        scope=task.note.scope,
        branch_prefix=task.branch_prefix,
        answered_at=max(answered, default=None),
        merged_at=latest.report.decided if latest else None,
        events=tuple(events_of(task)),
        spends=tuple(spends_on(task, facts.executors)),
        merges=tuple(merges_of(task)),
        fates=tuple(lesson_outcomes(task)),
        digests=tuple(page.digest for page in _pages(task)),
        bodies=tuple(vault.index.entries[page.path].body_digest for page in _pages(task)),
        branch=plain_branch.to_plain(task.branch),
        last_run=task.last_run,
        dependencies=(),
    )
    return TaskSummary._make(_plain(summary))._replace(dependencies=dependencies.of(task))


def _plain(value: Any) -> Any:
    """Converts named tuples to plain ones, and interns strings to save memory."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return sys.intern(value) if isinstance(value, str) else value
