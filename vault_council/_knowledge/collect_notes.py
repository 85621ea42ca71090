"""Collects the notes that are relevant to a task, a plan or a meeting."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

from vault_council._core import user_input
from vault_council._core.facts import Facts, PlanFacts, QuestionFacts, TaskFacts
from vault_council._core.summaries import TaskSummary
from vault_council._git.rules.scope import overlap
from vault_council._git.workspaces.note_copies import INDEX_NAME
from vault_council._issues.untrusted_notes import UntrustedNotes
from vault_council._knowledge.lookup.record import Lookup, plan_lookup
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.review_context import TypedIn, typed_answers
from vault_council._knowledge.rules import decisions_and_lessons
from vault_council._knowledge.rules.applicability import fits_scope, stands_alone
from vault_council._knowledge.search_scope import is_huge_plan, rankable
from vault_council._knowledge.token_budget import Source, SourceKind, fit
from vault_council._notes.catalog import Catalog
from vault_council._notes.fields import PRIVACY_ORDER, Privacy, may_see, strictest
from vault_council._notes.knowledge_kinds import Plan
from vault_council._notes.report_summary import summary_in
from vault_council._ranking.history_table import Visible
from vault_council._ranking.rank import NoteRanking, Ranker, Wanted
from vault_council._tasks.rules.lifecycle import OUR_OPTIONS
from vault_kit.body import Body
from vault_kit.index import Index
from vault_kit.inert import without_gaps
from vault_kit.links import fold, title_of
from vault_kit.search import Search

MAX_ATTACHMENT_BYTES = 20_000_000
_MAX_MATCHES = 5
_MAX_RELATED_TASKS = 3
_RELATED_CHARACTERS = 600
_FEW_NOTES = 20
_MAX_ANSWERS = 8
_WHOLE_MATCH_CHARACTERS = 2000  # a longer note contributes only the passage that matches
_SUMMARY_CHARACTERS = 1500


@dataclass(frozen=True)
class ContextSources:
    """The indexes and facts from which context is collected, as of one round of the daemon."""

    index: Index
    search: Search
    catalog: Catalog
    facts: Facts
    ranker: Ranker


@dataclass(frozen=True)
class Knowledge:
    """The context for one brief, and what had to be left out of it."""

    inline: list[Source] = field(default_factory=list)
    aside: dict[str, Source] = field(default_factory=dict)  # notes that did not fit, by file name
    attachments: dict[str, str] = field(default_factory=dict)  # paths in the vault, by file name
    # the paths of notes that were too private or unreadable
    withheld: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # the links that led nowhere
    in_feedback: set[str] = field(default_factory=set)  # the paths that feedback and answers link
    # the paths of the searched notes that bear most on the work, the most relevant first
    ranked: list[str] = field(default_factory=list)
    lookup: Lookup | None = None
    issue: str = ""  # the address of the issue that the work draws on, whose text is untrusted

    @property
    def given(self) -> list[Source]:
        """Returns every source that the model gets, in the brief or in a file beside it."""
        return [*self.inline, *self.aside.values()]

    def privacy(self, work_privacy: Privacy) -> Privacy:
        """Returns the strictest class among the work and its sources."""
        return strictest(work_privacy, *(source.privacy for source in self.given))


class ContextCollector:
    """Collects the context for one brief. Use a new collector for each.

    Work that draws on an issue gets only its decisions and what the person links. Other work gets
    no note that draws on one.
    """

    def __init__(
        self, context: ContextSources, privacy_filter: PrivacyFilter, project: str, privacy: Privacy
    ) -> None:
        self._context, self._filter, self._project = context, privacy_filter, project
        self._facts, self._privacy = context.facts, privacy
        self._release = cache(privacy_filter.release)  # a note may be linked part by part
        # A note that nobody linked must not make the work local-only, which would limit it to local
        # executors.
        self._unasked_limit = strictest(privacy, "internal")
        self._sources: dict[tuple[str, str], Source] = {}
        self._found = Knowledge()
        self._untrusted = UntrustedNotes(context.index, context.facts.issue_marks)
        self._issue = ""

    def for_task(
        self, task: TaskFacts, body: Body, executor: str, typed: Iterable[TypedIn] = ()
    ) -> Knowledge:
        """Collects a task's decisions, links, plan, answers, dependencies, lessons and matches."""
        assert task.note
        self._issue = self._untrusted.issue_behind(task.page.path)
        self._add_decisions(task.note.scope)
        self._add_typed_links(typed, skip=task.page.path)
        self._add_links(task.page.path, body, "linked")
        if task.plan and (plan := self._add("plan", task.plan)):
            self._add_links(task.plan, plan, "plan", skip=task.page.path)
        if not self._issue:
            self._add_answers(self._earlier_answers(task), task.note.scope)
        for each in task.dependencies:
            if each.task_id and (latest := self._facts.tasks[each.task_id].latest):
                summary = self._filter.summary(latest.page.path)[:_SUMMARY_CHARACTERS]
                self._add("dependency", latest.page.path, summary)
                written, index = latest.report.output, self._context.index
                if written and (note := index.links.resolve(written, latest.page.path)):
                    self._add("output", note)
        if not self._issue:
            self._add_lessons(task, executor)
        return self._finish(task.page.path, body, task)

    def for_plan(self, plan: PlanFacts, body: Body) -> Knowledge:
        """Collects a plan's decisions, links, answers and search matches."""
        self._issue = self._untrusted.issue_behind(plan.page.path)
        self._add_decisions(())
        self._add_links(plan.page.path, body, "linked")
        self._add_typed_links(typed_answers(plan.questions), skip=plan.page.path)
        self._add_answers(plan.questions, ())
        if not self._issue:
            self._add_project_plan(plan.page.path)
        return self._finish(plan.page.path, body)

    def for_meeting(
        self, path: str, body: Body, about: Iterable[str], *, is_planning: bool
    ) -> Knowledge:
        """Collects a meeting's decisions, links and search matches.

        `about` holds the paths of the tasks or decisions under discussion, whose links count too.
        """
        self._issue = self._untrusted.issue_behind(path)
        self._add_decisions(())
        for subject in about:
            if found := self._add("linked", subject):
                self._add_links(subject, found, "linked", skip=path)
        self._add_links(path, body, "linked")
        if is_planning and not self._issue:
            self._add_project_plan(path)
        return self._finish(path, body)

    def _finish(self, path: str, body: Body, task: TaskFacts | None = None) -> Knowledge:
        """Adds the search matches, and fits all the sources into the project's token budget."""
        if not self._issue:
            self._add_matches(path, f"{task.title if task else title_of(path)}\n{body.text}", task)
        budget = self._facts.projects[self._project].settings.budget
        inline, aside = fit(list(self._sources.values()), budget)
        self._found.inline.extend(inline)
        for source in aside:
            self._found.aside[self._file_name(source.path)] = source
        if self._issue:  # it gets no folder of notes to look things up in
            return replace(self._found, issue=self._issue)
        context = self._context
        lookup = plan_lookup(
            context.index,
            context.catalog,
            self._facts,
            self._project,
            classes=(self._filter.clearance, self._privacy),
            given=self._found.given,
            ranked=self._found.ranked,
        )
        return replace(self._found, lookup=lookup)

    def _add(
        self, kind: SourceKind, path: str, text: str | None = None, part: str = ""
    ) -> Body | None:
        """Adds a note, or a part of it, and returns its body, or None if the note is withheld.

        If `text` is given, it must have been read from that note through the privacy filter.
        """
        if not self._issue and self._untrusted.issue_behind(path):
            if kind in ("linked", "plan"):
                self._found.withheld.append(path)
            return None
        released = self._release(path)
        unasked = kind not in ("linked", "plan", "decision")
        if released is None or (unasked and not may_see(self._unasked_limit, released.privacy)):
            if path not in self._found.withheld:
                self._found.withheld.append(path)
            return None
        if text is None and (text := released.body.part(part)) is None:
            self._found.missing.append(f"{title_of(path)}#{part}")
        elif text and (path, "") not in self._sources:
            tidy = without_gaps(text).replace("\r\n", "\n")
            self._sources[path, part] = Source(kind, path, tidy, released.privacy, part)
        return released.body

    def _add_decisions(self, scope: tuple[str, ...]) -> None:
        for decision in decisions_and_lessons.decisions_for(self._project, scope, self._facts):
            self._add_rule("decision", decision.page.path)

    def _add_project_plan(self, own_path: str) -> None:
        """Adds the `Plan.md` in the project's folder, whatever its words."""
        catalog = self._context.catalog
        wanted = fold(f"{catalog.folder_of(self._project)}/Plan.md")
        for path in (each.path for each in catalog.of(Plan) if fold(each.path) == wanted):
            if path != own_path and not is_huge_plan(self._context.index, catalog, path):
                self._add("project-plan", path)

    def _add_lessons(self, task: TaskFacts, executor: str) -> None:
        """Adds the best few lessons that apply, going by their properties and by their text."""
        assert task.note
        shared = self._facts.projects[self._project].settings.always_in_scope
        for lesson in decisions_and_lessons.lessons_for(task, executor, self._facts):
            count = sum(each.kind == "lesson" for each in self._sources.values())
            if count >= decisions_and_lessons.MAX_LESSONS:
                return
            released = self._release(path := lesson.page.path)
            text = without_gaps(released.body.text) if released else ""
            # An earlier version kept a rejection's feedback as a lesson, word for word.
            needs_its_task = lesson.note.taught_by == "rejection" and not stands_alone(text)
            if fits_scope(text, task.note.scope, shared) and not needs_its_task:
                self._add_rule("lesson", path)

    def _add_rule(self, kind: SourceKind, path: str) -> None:
        """Adds a decision or a lesson."""
        body = self._add(kind, path)
        if body and not body.text.strip():  # with no body, the title is the rule
            self._add(kind, path, title_of(path))

    def _add_links(self, source: str, body: Body, kind: SourceKind, skip: str = "") -> None:
        """Adds the notes and attachments that a body links.

        Their own links are not followed, since nobody chose those for this work.
        """
        for target, part in dict.fromkeys(body.references()):
            path = self._context.index.links.resolve(target, source)
            if path is None:
                self._add_attachment(target, source)
            elif path not in (source, skip) and self._context.catalog.kind_of(path) != "view":
                self._add(kind, path, part=part)

    def _add_typed_links(self, typed: Iterable[TypedIn], skip: str) -> None:
        """Adds what the person linked or pasted in feedback and answers."""
        for source, text in typed:
            if "[" in text:
                self._add_links(source, Body(text), "linked", skip)
        notes = (each.path for each in self._sources.values() if each.kind == "linked")
        self._found.in_feedback.update(notes, self._found.attachments.values())

    def _add_attachment(self, target: str, source: str) -> None:
        """Adds a linked file, or records it as missing if it is absent or too large."""
        path = self._context.index.attachment(target, source)
        file = self._context.index.root / (path or "")
        if path and file.is_file() and file.stat().st_size <= MAX_ATTACHMENT_BYTES:
            if path not in self._found.attachments.values():
                self._found.attachments[self._file_name(path)] = path
        else:
            self._found.missing.append(target)

    def _earlier_answers(self, task: TaskFacts) -> list[QuestionFacts]:
        """Returns the questions of the task's plan, and then those of related tasks, newest first.

        The task's own questions are left out, since its history shows them.
        """
        assert task.note
        scope, needs = task.note.scope, {each.task_id for each in task.dependencies}

        def relates(other: TaskFacts | TaskSummary, theirs: tuple[str, ...]) -> bool:
            """Tells whether the other task is a dependency, shares the plan, or may overlap."""
            near = other.id in needs or (task.plan is not None and other.plan == task.plan)
            ours = other.project == task.project and other.id != task.id
            return ours and (near or not (scope and theirs) or overlap(scope, theirs))

        live = (t for t in self._facts.live.values() if t.questions)
        tasks = [t for t in live if relates(t, t.note.scope if t.note else ())]
        summaries = (each for each in self._facts.cached.answered() if relates(each, each.scope))
        tasks += [self._facts.tasks[each.id] for each in islice(summaries, _MAX_ANSWERS)]
        others = [asked for each in tasks for asked in each.questions]
        others.sort(key=lambda asked: asked.page.typed_at, reverse=True)
        plans = (plan for plan in self._facts.plans.values() if plan.page.path == task.plan)
        return [*(asked for plan in plans for asked in plan.questions), *others]

    def _add_answers(self, questions: Iterable[QuestionFacts], scope: tuple[str, ...]) -> None:
        """Adds the first few answers, but none that lets a file outside the scope be changed."""
        shared = self._facts.projects[self._project].settings.always_in_scope
        answered = [
            (asked.page.path, text)
            for asked in questions
            if (text := user_input.answer_to(asked).text) not in ("", *OUR_OPTIONS)
            if not asked.question.decision  # its decision replaces it, and may be superseded
        ]
        for path, text in answered[:_MAX_ANSWERS]:
            exchange = f"Q: {self._filter.section(path, 'Question')}\nA: {text}"
            if fits_scope(exchange, scope, shared):
                self._add("answer", path, exchange)

    def _add_matches(self, own_path: str, text: str, task: TaskFacts | None) -> None:
        """Adds the notes that a search for the text finds, and for a task its related tasks."""
        context, catalog = self._context, self._context.catalog
        limit = min(self._filter.clearance, self._unasked_limit, key=PRIVACY_ORDER.index)
        within = rankable(context.index, catalog, self._project, self._filter, limit) - {own_path}
        have = {path for path, _ in self._sources}
        if task and task.note:
            wanted = Wanted(text, task.note.scope, Visible(self._project, limit, task.id), have)
            ranking = context.ranker.rank(wanted, within)
        else:
            ranking = NoteRanking.by_words(context.search.match(text, within, have))
        self._found.ranked.extend(ranking.paths)
        # Decisions are chosen by their own rules.
        new = (p for p in ranking.paths if p not in have and catalog.kind_of(p) != "decision")
        for hit in ranking.hits_of(islice(new, _MAX_MATCHES)):
            is_spec = hit.path in catalog.specs or fold(posixpath.basename(hit.path)) == "plan.md"
            released = self._release(hit.path)
            # Among a few notes on one subject no word is rare, so the search score is unreliable.
            alike = released and len(within) < _FEW_NOTES and _share_words(text, released.body.text)
            if released and (is_spec or alike or ranking.is_strong(hit.path)):
                short = len(released.body.text) <= _WHOLE_MATCH_CHARACTERS
                self._add("match", hit.path, None if short else released.body.around(hit.excerpt))
        if task:
            self._add_summaries(task, ranking.merged_tasks)

    def _add_summaries(self, task: TaskFacts, merged: Iterable[str]) -> None:
        """Adds what the first few of these merged tasks did. Its dependencies are there already."""
        needs = {each.task_id for each in task.dependencies}
        others = (self._facts.tasks[id_] for id_ in merged if id_ not in needs)
        summaries = ((each, self._merged_summary(each)) for each in others)
        for other, summary in islice((each for each in summaries if each[1]), _MAX_RELATED_TASKS):
            assert other.latest
            text = f"{other.id}, {other.title}: {summary}"
            self._add("history", other.latest.page.path, text)

    def _merged_summary(self, task: TaskFacts) -> str:
        """Returns the start of a task's summary, or "" if it is withheld or has been reverted."""
        if task.latest is None or task.latest.report.verdict != "merged":
            return ""
        released = self._release(task.latest.page.path)
        summary = summary_in(released.body.text) if released else ""
        if len(summary) > _RELATED_CHARACTERS:
            return f"{summary[:_RELATED_CHARACTERS]} [The rest is not shown.]"
        return summary

    def _file_name(self, path: str) -> str:
        """Returns a name for the file in .council/knowledge that is not taken yet."""
        name = posixpath.basename(path)
        taken = {INDEX_NAME, *self._found.aside, *self._found.attachments}
        return name if fold(name) not in map(fold, taken) else f"{len(taken)} {name}"


def _share_words(first: str, second: str) -> bool:
    """Tells whether two texts have at least two long words in common."""
    ours, theirs = (set(re.findall(r"\w{5,}", fold(text))) for text in (first, second))
    return len(ours & theirs) >= 2
