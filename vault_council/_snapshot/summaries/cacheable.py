"""Which tasks may rest, and on what premises."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from vault_council._calls.rules.usage import spends_on
from vault_council._core import facts as f
from vault_council._core import user_input
from vault_council._core.actions import RoundPlan, ShownStatus
from vault_council._core.summaries import RESTING_STATUSES, Plain, TaskSummary
from vault_council._core.task_ids import original_of
from vault_council._daemon.decide import decide
from vault_council._executors.rules.routing import privacy_of
from vault_council._executors.rules.trust import events_of
from vault_council._knowledge.rules.decisions_and_lessons import fates_of
from vault_council._notes.catalog import Catalog, ParsedNote, is_inside
from vault_council._notes.kinds import Question, Report
from vault_council._reporting.rules.savings import merges_of
from vault_council._snapshot.vault import Vault
from vault_council._tasks.rules.lifecycle import CONTINUE, REVIEW_AS_IT_IS, is_merged
from vault_kit.note import digest

# They are often changed, and only say what may start, and what it is told.
_NO_BEARING = {"max_parallel", "paused", "knowledge", "budget"}


class CacheDependencies:
    """What a task's facts take from outside its own notes, refs and records."""

    def __init__(self, vault: Vault, catalog: Catalog, facts: f.Facts) -> None:
        self._vault, self._catalog, self._facts = vault, catalog, facts
        self._known: dict[Plain, Plain] = {}

    def holds(self, premise: Plain) -> bool:
        return self._premise(*premise[:-1]) == premise

    def of(self, task: f.TaskFacts) -> tuple[Plain, ...]:
        return tuple(dict.fromkeys(self._premise(*each) for each in _questions(task)))

    def _premise(self, *question: str) -> Plain:
        """The question, followed by its answer."""
        if question not in self._known:
            self._known[question] = (*question, self._answer(*question))
        return self._known[question]

    def _answer(self, kind: str, name: str, folder: str = "") -> object:
        facts = self._facts
        if kind == "link":
            return self._vault.index.links.resolve(name, f"{folder}/-")
        if kind == "plan" and (plan := facts.plans.get(name)):
            return plan.page.path, plan.privacy
        if kind == "price" and (executor := facts.executors.get(name)):
            return executor.settings.price_in, executor.settings.price_out
        if kind == "decision":
            return next(((d.name, d.status) for d in facts.decisions if d.page.path == name), None)
        if kind == "project" and (project := facts.projects.get(name)):
            places = [(key, each.path) for key, each in self._catalog.project_notes.items()]
            settings = project.settings.model_dump_json(exclude=_NO_BEARING)
            return digest(f"{places} {project.problem} {settings}")
        return None


def _questions(task: f.TaskFacts) -> Iterator[tuple[str, ...]]:
    assert task.note
    yield "project", task.project
    if task.note.step:
        yield "plan", task.note.step.partition("/")[0]
    links = [(task.note.plan, task.page)]
    links += [(asked.question.task, asked.page) for asked in task.questions]
    for attempt in task.attempts:
        report = attempt.report
        links += [(link, attempt.page) for link in (report.task, *report.lessons)]
        if not is_merged(task):
            links += [(link, attempt.page) for link in report.decisions]
            yield from (("decision", path) for path in attempt.decisions)
    for link, page in links:
        if link and f"{link}.md" != task.page.path:  # a full path reaches its note while that rests
            yield "link", link, posixpath.dirname(page.path)
    yield from (("price", spend.executor) for spend in spends_on(task, {}))


def claims(catalog: Catalog, id_at: Callable[[str], str | None]) -> dict[str, set[str]]:
    """For each id, the notes that say they are about it."""
    found = defaultdict(set)
    for task in catalog.tasks:
        claimed = task.note and (task.note.id or id_at(original_of(task.path)))
        found[claimed or ""].add(task.path)
    filed: list[ParsedNote[Report | Question]] = [*catalog.reports, *catalog.questions]
    for each in filed:
        if each.note:
            found[each.note.task_id].add(each.path)
    return found


def ready_to_rest(
    vault: Vault, catalog: Catalog, facts: f.Facts, decision: RoundPlan
) -> Iterator[TaskSummary]:
    tired = [id_ for id_, view in decision.views.items() if view.status in RESTING_STATUSES]
    if not tired:
        return
    premises = CacheDependencies(vault, catalog, facts)
    claimed = claims(catalog, {task.page.path: id_ for id_, task in facts.live.items()}.get)
    odd = {each.path for each in (*catalog.reports, *catalog.questions) if each.problem}
    odd |= catalog.specs.keys()
    for id_ in tired:
        task, view = facts.live[id_], decision.views[id_]
        paths = {page.path for page in _pages(task)}
        at_home = all(is_inside(path, catalog.folder_of(task.project)) for path in paths)
        plain = at_home and claimed[id_] == paths and odd.isdisjoint(paths)
        if plain and _stands_alone(task, view) and _wants_nothing(task, view, facts):
            yield _summary(vault, task, view, facts, premises)


def _pages(task: f.TaskFacts) -> list[f.NoteVersion]:
    return [task.page, *(a.page for a in task.attempts), *(q.page for q in task.questions)]


def _stands_alone(task: f.TaskFacts, view: ShownStatus) -> bool:
    """Nothing is under way for it, and it has no bearing on others that its summary lacks."""
    if task.note is None or task.empty or task.problem or task.untracked:
        return False
    under_way = task.run or task.landing or task.leased or task.hold or task.busy
    about_another = task.note.reverts or task.page.properties.get("fixes")
    has_history = task.started or task.questions or task.plan
    return not (under_way or about_another or (view.status == "draft" and has_history))


def _wants_nothing(task: f.TaskFacts, view: ShownStatus, facts: f.Facts) -> bool:
    """Now, or however long it is left."""
    alone = f.Facts(facts.projects, {}, {task.id: replace(task, dependencies=())})
    at_last = decide(alone, 1e11)
    return not at_last.actions and at_last.wake_at is None and at_last.views[task.id] == view


def _summary(
    vault: Vault, task: f.TaskFacts, view: ShownStatus, facts: f.Facts, premises: CacheDependencies
) -> TaskSummary:
    assert task.note
    latest = task.latest
    answered = [
        asked.page.typed_at
        for asked in task.questions
        if user_input.answer_to(asked).text not in ("", CONTINUE, REVIEW_AS_IT_IS)
        if not asked.question.decision
    ]
    summary = TaskSummary(
        id=task.id,
        project=task.project,
        path=task.page.path,
        status=view.status,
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
        answered_at=max(answered, default=None),
        events=tuple(events_of(task)),
        spends=tuple(spends_on(task, facts.executors)),
        merges=tuple(merges_of(task)),
        fates=tuple(fates_of(task)),
        digests=tuple(page.digest for page in _pages(task)),
        bodies=tuple(vault.index.entries[page.path].body_digest for page in _pages(task)),
        branch=tuple(vars(task.branch).values()),
        last_run=task.last_run,
        premises=(),
    )
    return TaskSummary._make(_plain(summary))._replace(premises=premises.of(task))


def _plain(value: Any) -> Any:
    """Equal strings become one, in memory and in the file."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return sys.intern(value) if isinstance(value, str) else value
