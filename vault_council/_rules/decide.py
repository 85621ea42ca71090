"""The one function that chooses what happens next."""

from collections.abc import Mapping

from vault_council._rules import actions as do
from vault_council._rules import display
from vault_council._rules.actions import Action, Decision, View
from vault_council._rules.facts import Facts, Problem, TaskFacts
from vault_council._rules.identity import id_order
from vault_council._rules.lifecycle import Standing, assess, is_merged, is_running
from vault_council._rules.schedule import schedule
from vault_council._rules.words import QUIET_SECONDS
from vault_kit._note import digest

_PROBE_AGAIN_SECONDS = 60


def decide(facts: Facts, now: float) -> Decision:
    standings = {id_: assess(facts.tasks[id_], now) for id_ in sorted(facts.tasks, key=id_order)}
    turns = schedule(facts, standings, now) | _merge_queue(facts, standings, now)
    plan = _Plan(facts, now)
    for id_, standing in standings.items():
        plan.add_task(facts.tasks[id_], standing, turns.get(id_))
    plan.add_executors(work_waits=any(isinstance(turn, str) for turn in turns.values()))
    plan.add_notices()
    return plan.decision


def notice_key(problem: Problem) -> str:
    return digest(f"{problem.project}\n{problem.path}\n{problem.title}\n{problem.text}")


def _merge_queue(
    facts: Facts, standings: Mapping[str, Standing], now: float
) -> dict[str, do.Land | str]:
    """One merge at a time in each project, in id order. A task that waits holds up no other."""
    approved = [(facts.tasks[id_], each.merge) for id_, each in standings.items() if each.merge]
    turns: dict[str, do.Land | str] = {}
    heads: dict[str, str] = {}
    for task, commit in sorted(approved, key=lambda pair: not _is_under_way(pair[0])):
        project = facts.projects[task.project]
        if problem := task.problem or project.problem:
            turns[task.id] = f"{problem}."
        elif project.settings.merge == "pr":
            turns[task.id] = "this version opens no pull requests; set merge to manual."
        elif task.hold and (task.hold.retry_at > now or task.project in heads):
            turns[task.id] = task.hold.reason
        elif heads.setdefault(task.project, task.id) == task.id:
            turns[task.id] = do.Land(task.id, commit)
        else:
            turns[task.id] = "waiting for its turn to merge."
    return turns


def _is_under_way(task: TaskFacts) -> bool:
    return task.busy or (task.landing is not None and task.hold is None)


class _Plan:
    def __init__(self, facts: Facts, now: float) -> None:
        self.decision = Decision()
        self._facts = facts
        self._now = now

    def add_task(
        self, task: TaskFacts, standing: Standing, turn: do.Start | do.Land | str | None
    ) -> None:
        view = self.decision.views[task.id] = _view(task, standing, turn)
        if task.frozen:
            return
        if standing.wake_at:
            # A deleted note with nothing running is no reason for `council run` to stay.
            self.decision.wake(standing.wake_at, unsettled=bool(task.note) or is_running(task))
        if task.busy or any(each and each.job_running for each in (task.run, task.landing)):
            self.decision.settled = False
        before = len(self.decision.actions)
        if task.hold and task.hold.retry_at > self._now:
            self.decision.wake(task.hold.retry_at, unsettled=False)
        elif not task.busy:
            self._add_work(task, standing, turn)
        # An action is about to change how things stand, so their display waits for the next round.
        if task.hold or len(self.decision.actions) == before:
            for edit in display.edits(task, view):
                self._add_edit(edit)

    def add_executors(self, work_waits: bool) -> None:
        for executor in self._facts.executors.values():
            if (until := executor.settings.cooldown_until or 0) > self._now:
                self.decision.wake(until, unsettled=False)
            if executor.busy:
                self.decision.settled = False
            elif executor.unready and work_waits:
                if (due := executor.probed_at + _PROBE_AGAIN_SECONDS) > self._now:
                    self.decision.wake(due, unsettled=False)
                else:
                    self._add(do.Probe(executor.name))
            for edit in display.executor_edits(executor, self._now):
                self._add_edit(edit)

    def add_notices(self) -> None:
        problems = {notice_key(problem): problem for problem in self._facts.problems}
        told = {page.properties.get("about") for page in self._facts.notices}
        for key, problem in problems.items():
            if key not in told and key not in self._facts.unwritable:
                self._add(do.Notify(problem), problem.typed_at)
        for page in self._facts.notices:
            mended = page.properties.get("about") not in problems
            if mended and page.path not in self._facts.unwritable:
                self._add(do.Withdraw(page), page.typed_at)

    def _add_work(
        self, task: TaskFacts, standing: Standing, turn: do.Start | do.Land | str | None
    ) -> None:
        report_typed_at = task.latest.page.typed_at if task.latest else 0
        if is_running(task):
            self._add_running(task, standing, report_typed_at)
        elif task.landing and task.landing.commit != standing.merge:
            self._add(do.AbandonLanding(task.id))
        elif task.landing and task.landing.failure:
            self._add(do.SendBack(task.id), report_typed_at)
        elif is_merged(task) and task.latest and task.latest.report.verdict != "merged":
            memory_typed_at = self._facts.projects[task.project].memory_typed_at
            self._add(do.RecordMerge(task.id), max(report_typed_at, memory_typed_at))
        elif isinstance(turn, do.Start):
            self._add(turn)
            self._add(do.Advance(task.id))
        elif isinstance(turn, do.Land) and not (task.landing and task.landing.job_running):
            self._add(turn)
        elif task.leased and standing.status in ("merged", "cancelled"):
            self._add(do.Release(task.id))

    def _add_running(self, task: TaskFacts, standing: Standing, report_typed_at: float) -> None:
        run = task.run
        if run is None:
            self._add(do.Recover(task.id))
        elif run.stage == "finished":
            self._add(do.Conclude(task.id), report_typed_at)
        elif not run.job_running or (standing.stop and not run.stopping):
            self._add(do.Advance(task.id, standing.stop))

    def _add_edit(self, edit: do.Edit) -> None:
        if edit.page.path not in self._facts.unwritable:
            self._add(edit, edit.page.typed_at)

    def _add(self, action: Action, typed_at: float = 0) -> None:
        """An action that writes to a note waits until nobody has typed there for a while."""
        if typed_at and self._now < typed_at + QUIET_SECONDS:
            self.decision.wake(typed_at + QUIET_SECONDS)
        else:
            self.decision.actions.append(action)
            self.decision.settled = False


def _view(task: TaskFacts, standing: Standing, turn: do.Start | do.Land | str | None) -> View:
    if isinstance(turn, str):
        return View(standing.status, standing.why + turn)
    if task.hold:
        return View(standing.status, f"{standing.why.rstrip()} {task.hold.reason}")
    if turn:
        doing = "about to start." if isinstance(turn, do.Start) else "gating the merged result."
        return View(standing.status, standing.why + doing)
    mend = f" Note that {task.problem}." if task.problem and task.note else ""
    return View(standing.status, standing.why + mend)
