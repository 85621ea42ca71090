"""Chooses the actions of one round from a snapshot of the facts. It does no I/O."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from vault_council._calls.rules.restriction import runs_unrestricted, warning_for_draft
from vault_council._core import actions as do
from vault_council._core.actions import Action, RoundPlan, ShownStatus
from vault_council._core.facts import (
    AttemptStage,
    DecisionFacts,
    Facts,
    MeetingFacts,
    NoteVersion,
    PlanFacts,
    Problem,
    TaskFacts,
)
from vault_council._core.status_requests import WorkFacts, WorkState, shown_status
from vault_council._core.task_identity import id_order
from vault_council._core.user_input import QUIET_SECONDS, SETTLE_SECONDS
from vault_council._executors.rules import routing
from vault_council._executors.rules.trust import new_defect
from vault_council._git.rules.scope import scope_warning
from vault_council._issues.rules.untrusted import marking_edits, remark_on_issue
from vault_council._knowledge.rules import decisions_and_lessons
from vault_council._meetings.rules.lifecycle import assess_meeting, meeting_edits
from vault_council._merging.rules.queue import merge_queue
from vault_council._notes.kinds import Task
from vault_council._notes.other_tools.hints import hints
from vault_council._notes.typos import likely_typos
from vault_council._plans.rules.lifecycle import assess_plan, plan_edits
from vault_council._reporting.rules.notice_keys import notice_key
from vault_council._tasks.rules import note_properties
from vault_council._tasks.rules.archiving import archive_at
from vault_council._tasks.rules.gates import GateTurns, requeue_after_gate_change
from vault_council._tasks.rules.late_feedback import late_feedback_problems
from vault_council._tasks.rules.lifecycle import TaskState, assess, is_merged, is_running
from vault_council._tasks.rules.proof_schedule import has_proof_to_finish, next_proof_step
from vault_council._tasks.rules.review_flags import untracked_warning
from vault_council._tasks.rules.schedule import load_of, schedule
from vault_council._tasks.rules.stacking import restacked
from vault_council._usage.rules.when_to_read import add_readings

if TYPE_CHECKING:
    from vault_council._repeats.rules.lifecycle import RepeatStep

_PROBE_AGAIN_SECONDS = 60
_POLL_SECONDS = 60

# A string says what the task waits for.
NextStep = do.Start | do.Land | do.UpdatePullRequest | str | None


def decide(facts: Facts, now: float) -> RoundPlan:
    """Returns the actions to perform now, each status to show, and when to look again."""
    states = {id_: assess(facts.tasks[id_], now) for id_ in sorted(facts.live, key=id_order)}
    states = restacked(requeue_after_gate_change(states, facts), facts)
    states = _stopping_unrestricted(states, facts)
    repeats = _repeat_steps(facts, states, now)
    states = {**states, **{id_: step.state for id_, step in repeats.items() if step.state}}
    turns = schedule(facts, states, now) | merge_queue(facts, states, now)
    planner = _RoundPlanner(facts, turns, now)
    for edit in marking_edits(facts):
        planner.add_edit(edit)
    for id_, step in repeats.items():
        planner.add_repeat(id_, step)
    for id_, state in states.items():
        planner.add_task(facts.tasks[id_], state, turns.get(id_))
    for id_ in states:  # last, since a proof takes only a turn at the gates that nothing wants
        planner.add_proof(facts.tasks[id_])
    for plan in facts.plans.values():
        planner.add_plan(plan)
    for meeting in facts.meetings.values():
        planner.add_meeting(meeting)
    for decision in facts.decisions:
        planner.add_assessment(decision)
    for edit in decisions_and_lessons.knowledge_edits(facts):
        planner.add_edit(edit)
    planner.add_executors()
    planner.add_usage_readings()
    planner.add_notices()
    planner.add_archiving()
    return planner.decision


def _stopping_unrestricted(states: dict[str, TaskState], facts: Facts) -> dict[str, TaskState]:
    """Stops the attempts that began before their task was restricted. Each is then tried again."""
    why = "Its network is now restricted, so this attempt is being stopped. Its edits are kept."
    return states | {
        id_: replace(state, why=why, stop="stopped")
        for id_, state in states.items()
        if not state.stop and runs_unrestricted(facts.tasks[id_], facts)
    }


def _repeat_steps(
    facts: Facts, states: Mapping[str, TaskState], now: float
) -> Mapping[str, "RepeatStep"]:
    if not facts.repeats:  # then the libraries that read schedules need not be imported
        return {}
    from vault_council._repeats.rules.lifecycle import repeat_steps

    return repeat_steps(facts, states, now)


class _RoundPlanner:
    """Collects the actions of one round in a `RoundPlan`."""

    def __init__(self, facts: Facts, turns: Mapping[str, NextStep], now: float) -> None:
        self.decision = RoundPlan()
        self._facts = facts
        self._now = now
        self._load = load_of(facts)
        self._load.update(t.route.executor for t in turns.values() if isinstance(t, do.Start))
        self._learning = False
        self._waiting: set[str] = set()  # the projects with work that wants an executor
        self._gates = GateTurns(facts)
        self._repeating: set[str] = set()  # the repeating tasks that have an action in this round
        self._to_archive: defaultdict[str, list[str]] = defaultdict(list)

    def add_task(self, task: TaskFacts, state: TaskState, turn: NextStep) -> None:
        """Adds a task's next action, or else the edits that display its status."""
        if isinstance(turn, do.Land) and not self._gates.take(task):
            turn = "waiting for its turn at the gates."
        view = self.decision.views[task.id] = _view(task, state, turn, self._facts)
        if task.frozen or task.id in self._repeating:
            return
        if isinstance(turn, str) and state.request and state.request.needs_executor:
            self._waiting.add(task.project)
        if state.wake_at:
            # A deleted note with nothing running is no reason for `council run` to stay.
            self.decision.wake(state.wake_at, unsettled=bool(task.note) or is_running(task))
        if state.request and task.note and task.note.earliest_start > self._now:
            self.decision.wake(task.note.earliest_start, unsettled=False)
        if task.waits_until > self._now:
            self.decision.wake(task.waits_until, unsettled=False)
        if task.landing and task.landing.job_running and not task.stalled:
            self.decision.settled = False
        before = len(self.decision.actions)
        if self._can_act(task):
            self._add_sandbox_trial(task, turn)
            self._add_work(task, state, turn)
            if len(self.decision.actions) == before:
                self._add_learning(task)
        # An action is about to change how things stand, so their display waits for the next round.
        if task.hold or len(self.decision.actions) == before:
            for edit in note_properties.edits(task, view, state.properties):
                self.add_edit(edit)

    def add_repeat(self, task_id: str, step: "RepeatStep") -> None:
        """Adds a repeating task's next action. `council run` stays for no later due time."""
        repeat = self._facts.repeats[task_id]
        if step.steady_until and not repeat.retry_at:
            self.decision.steady_until[task_id] = step.steady_until
        if step.due_at:
            self.decision.wake(step.due_at, unsettled=False)
        if repeat.busy or (repeat.condition and repeat.condition.job_running):
            self.decision.settled = False
        if repeat.retry_at > self._now:
            self.decision.wake(repeat.retry_at, unsettled=False)
        elif step.action and not repeat.busy:
            is_new = isinstance(step.action, do.AdvanceCondition) and not repeat.condition
            if not is_new or self._gates.take_spare(self._facts.live[task_id].project):
                self._add(step.action)
                self._repeating.add(task_id)

    def add_proof(self, task: TaskFacts) -> None:
        """Adds the next action on the task's proof, for which `council run` stays."""
        if task.frozen or not has_proof_to_finish(task):
            return
        if task.proof_busy or (task.proof and task.proof.job_running and not task.proof.stalled):
            self.decision.settled = False
        if task.proof_hold and task.proof_hold.retry_at > self._now:
            self.decision.wake(task.proof_hold.retry_at, unsettled=False)
        elif step := next_proof_step(task, self._facts.projects[task.project], self._gates):
            self._add(step.action, step.typed_at)

    def add_plan(self, plan: PlanFacts) -> None:
        state = assess_plan(plan, self._facts, self._load, self._now)
        view = self.decision.plans[plan.id] = shown_status(plan, state)
        self._add_state(plan, state, plan_edits(plan, view, self._facts))

    def add_meeting(self, meeting: MeetingFacts) -> None:
        state = assess_meeting(meeting, self._facts, self._now)
        view = self.decision.meetings[meeting.id] = shown_status(meeting, state)
        self._add_state(meeting, state, meeting_edits(meeting, view))

    def _add_state(
        self, work: PlanFacts | MeetingFacts, state: WorkState, status_edits: Iterable[do.Edit]
    ) -> None:
        """Adds a plan's or meeting's actions, or else the edits that display its status."""
        if self._facts.projects[work.project].foreign:
            return
        if state.wake_at:
            self.decision.wake(state.wake_at)
        if state.lacks_executor:
            self._waiting.add(work.project)
        if self._can_act(work):
            for action in state.actions:
                self._add_action_of(work, action)
            if isinstance(work, PlanFacts):
                self._add_remembering(work)
        if work.hold or not state.actions:
            for edit in status_edits:
                self.add_edit(edit)

    def _add_action_of(self, work: PlanFacts | MeetingFacts, action: Action) -> None:
        if isinstance(action, do.Edit):
            self.add_edit(action)
        elif isinstance(action, do.ConcludePlan):  # it writes to the plan's note
            self._add(action, work.page.typed_at)
        else:
            self._add(action)
        if isinstance(action, do.StartPlan):
            self._load[action.planner] += 1

    def add_assessment(self, decision: DecisionFacts) -> None:
        """Adds the action that calls a meeting on a decision whose status is `assess`."""
        wanted = decision.status == "assess" and decision.id and decision.id == decision.note.id
        if not wanted or self._facts.projects[decision.project].foreign:
            return
        if decision.hold and decision.hold.retry_at > self._now:
            self.decision.wake(decision.hold.retry_at, unsettled=False)
        else:
            self._add_on(decision.page, do.AssessDecision(decision.id, decision.page.path))

    def add_executors(self) -> None:
        """Adds probes of executors that are not ready, and the edits to executors' notes."""
        for executor in self._facts.executors.values():
            if (until := executor.settings.cooldown_until or 0) > self._now:
                is_awaited = executor.retries_soon and bool(self._waiting)
                self.decision.wake(until, unsettled=is_awaited)
            if executor.busy:
                self.decision.settled = False
            elif executor.unready and self._waiting:
                if (due := executor.probed_at + _PROBE_AGAIN_SECONDS) > self._now:
                    self.decision.wake(due, unsettled=False)
                else:
                    self._add(do.ProbeExecutor(executor.name))
            for edit in note_properties.executor_edits(executor, self._facts, self._now):
                self.add_edit(edit)

    def add_usage_readings(self) -> None:
        """Adds the readings of usage that are due, in place of any calls that must wait for one."""
        add_readings(self.decision, self._facts, self._load, self._now)

    def add_notices(self) -> None:
        """Adds a notice for each new problem, and removes the notices of solved ones."""
        found = list(self._facts.problems)
        if self._waiting and (why := routing.why_none_is_ready(self._facts)):
            found += [
                Problem(key, "No executor can work", why, stops_project=True)
                for key in sorted(self._waiting)
            ]
        found += _lasting_errors(self._facts)
        found += late_feedback_problems(self._facts)
        problems = self.decision.problems = {notice_key(problem): problem for problem in found}
        told = {page.properties.get("about") for page in self._facts.notices}
        for key, problem in problems.items():
            if problem.project and key not in told and key not in self._facts.unwritable:
                self._add(do.WriteNotice(problem), problem.typed_at)
        for page in self._facts.notices:
            if page.properties.get("about") not in problems:
                self._add_on(page, do.RemoveNotice(page))

    def add_edit(self, edit: do.Edit) -> None:
        self._add_on(edit.page, edit)

    def _can_act(self, work: WorkFacts) -> bool:
        """Returns whether an action may start on this work, and notes when to look again."""
        run = work.run
        if work.busy or (run and run.job_running and (run.stopping or not run.stalled)):
            self.decision.settled = False
        if work.hold and work.hold.retry_at > self._now:
            self.decision.wake(work.hold.retry_at, unsettled=False)
            return False
        return not work.busy

    def _add_sandbox_trial(self, task: TaskFacts, turn: NextStep) -> None:
        if isinstance(turn, do.AwaitsTrial):
            self._add(do.TrySandbox(task.id, turn.executors))

    def _add_work(self, task: TaskFacts, state: TaskState, turn: NextStep) -> None:
        report_typed_at = task.latest.page.typed_at if task.latest else 0
        memory_typed_at = self._facts.projects[task.project].memory_typed_at
        if is_running(task):
            self._add_running(task, state, report_typed_at)
        elif task.landing and self._is_merge_outdated(task, state, turn):
            self._add(do.AbandonLanding(task.id))
        elif state.merge and _has_come_back(task):
            self._add(do.SendBack(task.id), report_typed_at)
        elif state.writes_note:
            typed_at = max(report_typed_at, memory_typed_at, task.output_typed_at)
            self._add(do.WriteOutput(task.id), typed_at)
        elif is_merged(task) and task.latest and task.latest.report.verdict != "merged":
            self._add(do.RecordMerge(task.id), max(report_typed_at, memory_typed_at))
        elif isinstance(turn, do.Start):
            # Taking up an attempt again writes to its report, in which the person may be typing.
            typed_at = report_typed_at if turn.number == task.started else 0
            self._add(turn, typed_at)
            self._add(do.Advance(task.id), typed_at)
        elif isinstance(turn, do.Land) and not (task.landing and task.landing.job_running):
            self._add(turn)
        elif isinstance(turn, do.UpdatePullRequest):
            self._add_poll(turn, 0 if turn.commit and not task.pull else task.looked_at)
        elif has_proof_to_finish(task):
            return  # it needs its workspace and its report
        elif (task.leased or task.last_run) and state.status in ("merged", "cancelled"):
            self._add(do.Release(task.id))
        elif state.status in ("merged", "cancelled"):
            self._mark_for_archiving(task)

    def _is_merge_outdated(self, task: TaskFacts, state: TaskState, turn: NextStep) -> bool:
        """Returns whether a merge must be abandoned, because an approval or its batch changed."""
        assert task.landing
        if task.landing.commit != state.merge:
            return True
        goes_on = isinstance(turn, do.Land) and turn.batch == task.landing.batch
        return not (goes_on or task.landing.failure or task.hold)

    def _add_poll(self, action: Action, last: float) -> None:
        """Adds an action that polls, unless it last ran less than a minute ago."""
        if last <= self._now < last + _POLL_SECONDS:
            self.decision.wake(last + _POLL_SECONDS, unsettled=False)
        else:
            self._add(action)

    def _mark_for_archiving(self, task: TaskFacts) -> None:
        """Marks a finished task for archiving if it is due, or else wakes when it will be."""
        due = archive_at(task, self._facts.projects[task.project])
        if due is None:
            return
        notes = (task.page, *(a.page for a in task.attempts), *(q.page for q in task.questions))
        if due > self._now:
            self.decision.wake(due, unsettled=False)
        elif self._now < (quiet_at := max(each.typed_at for each in notes) + QUIET_SECONDS):
            self.decision.wake(quiet_at)
        else:
            self._to_archive[task.project].append(task.id)

    def add_archiving(self) -> None:
        """Adds archiving if the round has nothing else to do, since it reads the whole vault."""
        if not self.decision.actions:
            for ids in self._to_archive.values():
                self._add(do.Archive(ids[0], tuple(ids)))

    def _add_running(self, task: TaskFacts, state: TaskState, report_typed_at: float) -> None:
        """Adds the next action of an attempt that has begun."""
        run = task.run
        if run is None:
            self._add(do.Recover(task.id))
        elif run.stage == AttemptStage.FINISHED:
            self._add(do.WriteReport(task.id), report_typed_at)
        elif run.turn == "wanted" and (run.stopping or not state.stop):
            self._add_gating(task, do.Advance(task.id, turn=True))
        elif run.number < task.started and not (run.stopping and run.job_running):
            self._add(do.Advance(task.id, "stopped"))
        elif run.stage == AttemptStage.OPINION and not (run.reviewer or state.stop):
            self._add_opinion(task, run.executor)
        elif not run.job_running or (state.stop and not run.stopping):
            self._add(do.Advance(task.id, state.stop))
        elif task.latest and self._now > report_typed_at + QUIET_SECONDS:
            began = run.began if run.began <= self._now else 0  # or the clock was set back
            self._add_poll(do.ShowActivity(task.id), max(task.looked_at, began))

    def _add_gating(self, task: TaskFacts, action: Action) -> None:
        if self._gates.take(task):
            self._add(action)

    def _add_opinion(self, task: TaskFacts, author: str) -> None:
        """Asks for a second opinion. It waits for a busy reviewer, but not for a cooldown."""
        others = routing.second_reviewers(task, author, self._facts, self._now)
        free = next((each.name for each in others if not routing.is_full(each, self._load)), "")
        if free or not others:
            self._load[free] += 1
            self._add(do.AskOpinion(task.id, free))

    def _add_learning(self, task: TaskFacts) -> None:
        """Adds at most one lesson in a round, so that the next round can detect a repeat."""
        before = len(self.decision.actions)
        if not self._learning and new_defect(task) and task.latest:
            self._add_at(task.defect_since + SETTLE_SECONDS, do.RecordDefect(task.id))
        elif not self._learning and (due := next(decisions_and_lessons.lessons_due(task), None)):
            self._add(due[1], due[0].page.typed_at)
        self._learning |= len(self.decision.actions) > before
        self._add_remembering(task)

    def _add_remembering(self, work: TaskFacts | PlanFacts) -> None:
        for counts_at, remember in decisions_and_lessons.to_remember(work.id, work.questions):
            self._add_at(counts_at, remember)

    def _add_on(self, page: NoteVersion, action: Action) -> None:
        """Adds an action that writes to this note, unless the last write to it failed."""
        if page.path not in self._facts.unwritable:
            self._add(action, page.typed_at)

    def _add(self, action: Action, typed_at: float = 0) -> None:
        """Adds an action, once nobody has typed for a while in the note that it writes to."""
        self._add_at(typed_at and typed_at + QUIET_SECONDS, action)

    def _add_at(self, moment: float, action: Action) -> None:
        """Adds an action if its time has come, or else asks to be woken then."""
        if self._now < moment:
            self.decision.wake(moment)
        else:
            self.decision.actions.append(action)
            self.decision.settled = False


def _lasting_errors(facts: Facts) -> list[Problem]:
    """Returns a notice, for the first project's inbox, on each executor that keeps failing."""
    project = min((key for key, each in facts.projects.items() if not each.foreign), default="")
    advice = "It is tried again by itself, after growing waits. `council doctor --live` tests it."
    return [
        Problem(project, "An executor keeps failing", f"{each.lasting_error} {advice}")
        for each in facts.executors.values()
        if each.lasting_error and each.settings.enabled
    ]


def _has_come_back(task: TaskFacts) -> bool:
    """Returns whether approved work failed to merge, or its pull request was returned."""
    returned = task.pull and task.pull.state == "returned"
    return bool(returned or (task.landing and task.landing.failure))


def _view(task: TaskFacts, state: TaskState, turn: NextStep, facts: Facts) -> ShownStatus:
    """Returns the status to show, with `why` completed by what the task waits for."""
    if isinstance(turn, str):
        why = state.why + turn
    elif task.hold:
        why = f"{state.why.rstrip()} {task.hold.reason}"
    elif isinstance(turn, do.UpdatePullRequest) and turn.commit:
        why = state.why + ("its pull request is open." if task.pull else "opening a pull request.")
    elif turn and not isinstance(turn, do.UpdatePullRequest):
        why = state.why + (
            "about to start."
            if isinstance(turn, do.Start)
            else f"{task.delay or 'gating the merged result'}."
        )
    else:
        why = state.why + (f" Note that {task.problem}." if task.problem and task.note else "")
    if task.note and state.status not in ("merged", "cancelled"):
        why = f"{why} {likely_typos(task.page.properties, Task)}".rstrip()
    if task.note:
        why = " ".join([why, *hints(task.page.properties, state.status)])
    if task.untracked and state.status in ("draft", "queued", "running"):
        why += f" {untracked_warning(task.untracked)}"
    if task.scope_matches_nothing and task.note:
        why += f" {scope_warning(task.note.scope)}"
    if task.proof_hold:
        why += f" Its proof is held up. {task.proof_hold.reason}"
    elif task.proof and task.proof.stalled:
        why += " Its proof waits for a worker."
    if task.outdated:
        why += f" It was briefed with {', '.join(task.outdated)}, now superseded."
    why += remark_on_issue(task, state.status) + warning_for_draft(task, facts)
    is_stuck = state.is_stuck or isinstance(turn, do.StuckReason)
    return ShownStatus(state.status, why, state.source, bool(state.merge), is_stuck)
