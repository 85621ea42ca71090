"""Carries out one action on a task. Notes are written at once; git and jobs take a thread."""

from collections.abc import Callable
from functools import partial

from vault_council._daemon import attempt, merge, writeup
from vault_council._daemon.bench import Bench, gates_lease
from vault_council._daemon.gather import Survey
from vault_council._daemon.records import Findings, Records, RunRecord, Site
from vault_council._daemon.vault import Vault
from vault_council._executors.driver import Limits
from vault_council._knowledge.brief import brief
from vault_council._repo import workspace
from vault_council._repo.landing import Approved
from vault_council._rules import actions as do
from vault_council._rules.facts import TaskFacts
from vault_council._rules.routing import privacy_of
from vault_kit._links import title_of

SlowPart = Callable[[], None]


class Performer:
    def __init__(self, vault: Vault, records: Records, bench: Bench) -> None:
        self._vault = vault
        self._records = records
        self._bench = bench

    def perform(self, action: do.TaskAction, survey: Survey, now: float) -> SlowPart | None:
        """Returns what is left to do off the main thread. That part touches no note."""
        task, records = survey.facts.tasks[action.task_id], self._records
        folder, run = survey.catalog.folder_of(task.project), records.runs.get(task.id)
        match action:
            case do.Start():
                run = self._begin(action, task, survey, now)
                records.runs.put(task.id, run)
                writeup.open_report(self._vault, folder, task, run)
            case do.Advance(stop=stop):
                if run and task.run and run.stage == "new" and task.latest is None:
                    writeup.open_report(self._vault, folder, task, run)  # a crash came between
                return partial(attempt.advance, self._bench, records, task.id, stop)
            case do.Conclude() if run:
                if executor := survey.facts.executors.get(run.executor):
                    writeup.cool_down(self._vault, executor, run)
                writeup.conclude(self._vault, folder, task, run)
                records.runs.put(task.id, run.but(closed=True))
            case do.Recover():
                records.runs.put(task.id, self._recovered(task, survey, now))
            case do.Release():
                return partial(self._release, task.id)
            case _:
                return self._merging(action, task, survey, now)
        return None

    def _merging(
        self, action: do.TaskAction, task: TaskFacts, survey: Survey, now: float
    ) -> SlowPart | None:
        landing = self._records.merges.get(task.id)
        match action:
            case do.Land(commit=commit):
                authors = (each.report.executor for each in task.attempts[::-1])
                author = next(filter(None, authors), "")
                work = Approved(task.id, title_of(task.page.path), author, commit)
                return partial(merge.land, self._bench, self._records, _site(task, survey), work)
            case do.AbandonLanding():
                return partial(merge.abandon, self._bench, self._records, task.id)
            case do.SendBack() if task.latest and landing:
                writeup.send_back(self._vault, task.latest, landing)
                self._records.merges.remove(task.id)
            case do.RecordMerge():
                writeup.record_merge(self._vault, survey.catalog.folder_of(task.project), task, now)
        return None

    def _begin(self, start: do.Start, task: TaskFacts, survey: Survey, now: float) -> RunRecord:
        assert task.note
        run = self._record(task, survey, start.number, start.wish, now)
        settings = (
            survey.facts.executors[start.route.executor].settings if start.route.executor else None
        )
        clearance = settings.privacy if settings else "local-only"
        last = self._records.runs.get(task.id)
        conversation = last.conversation if last and start.wish.cause != "ready" else None
        if conversation and settings:
            same = (conversation.executor, conversation.adapter) == (
                start.route.executor,
                settings.adapter,
            )
            conversation = conversation if same else None
        return run.but(
            scope=task.note.scope,
            route=start.route,
            settings=settings,
            limits=Limits(
                task.note.max_minutes or run.site.project.max_minutes,
                task.note.max_turns or run.site.project.max_turns,
            ),
            brief=brief(task, start.wish, run.site.project, clearance, self._vault.index.read),
            conversation=conversation,
        )

    def _recovered(self, task: TaskFacts, survey: Survey, now: float) -> RunRecord:
        assert task.latest
        report, run = task.latest.report, self._records.runs.get(task.id)
        if run and run.number == report.attempt:  # sync has brought back the unfinished report
            return run.but(closed=False)
        why = "This machine has no record of how the attempt ended."
        findings = Findings(outcome="interrupted", why=why, commit=task.branch.tip or "")
        run = self._record(task, survey, report.attempt, do.Wish(report.cause), now)
        return run.but(route=do.Route(report.executor), stage="finished", findings=findings)

    def _record(
        self, task: TaskFacts, survey: Survey, number: int, wish: do.Wish, now: float
    ) -> RunRecord:
        return RunRecord(
            task_id=task.id,
            number=number,
            title=title_of(task.page.path),
            wish=wish,
            began=now,
            site=_site(task, survey),
        )

    def _release(self, task_id: str) -> None:
        self._records.runs.remove(task_id)
        workspace.release(self._bench.home, gates_lease(task_id))
        workspace.release(self._bench.home, task_id)


def _site(task: TaskFacts, survey: Survey) -> Site:
    project = survey.facts.projects[task.project].settings
    return Site(repo=survey.allowed.repos[task.project], project=project, privacy=privacy_of(task))
