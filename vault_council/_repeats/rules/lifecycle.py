"""Decides what a repeating task does next, and what its note shows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import inf

from vault_council._calls.rules.restriction import cannot_be_restricted
from vault_council._core import actions as do
from vault_council._core.facts import Facts, ProjectFacts, TaskFacts
from vault_council._core.network import network_of
from vault_council._core.repeat_facts import ConditionRun, RepeatFacts, RepeatProgress
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._repeats.rules.progress import (
    MOST_RUNS_A_DAY,
    clock_at,
    current_progress,
    is_far_ahead,
    next_due,
    past,
)
from vault_council._repeats.rules.run_note import due_time_in, repeat_id_of, shown, written
from vault_council._repeats.rules.schedules import Recurrence, Schedule, last_until
from vault_council._repeats.rules.wording import UnreadableSchedule, read_schedule
from vault_council._tasks.rules.lifecycle import TaskState, is_running
from vault_kit.edit import NewValue

_NO_NEXT_RUN = {"next_run": None}


@dataclass(frozen=True)
class RepeatStep:
    """The state that a repeating task shows, and the action that moves it on."""

    state: TaskState | None  # None if its note is gone
    action: do.RepeatAction | None = None
    due_at: float | None = None  # when it next needs a round
    awaits_condition: bool = False  # it wants `only_if` to run, or its result
    steady_until: float = 0  # its state holds until then, unless a note or a record changes


def repeat_steps(
    facts: Facts, states: Mapping[str, TaskState], now: float
) -> dict[str, RepeatStep]:
    """Returns the next step of each repeating task, given the ordinary states of all tasks."""
    open_runs = _open_runs(facts, states)
    steps = {}
    for id_, repeat in facts.repeats.items():
        task, state = facts.live.get(id_), states.get(id_)
        if task and state and not task.frozen:
            project = facts.projects[task.project]
            step = _RepeatPlanner(task, state, repeat, project, open_runs[id_], now).step()
        else:
            step = RepeatStep(state)
        if repeat.condition and not step.awaits_condition:
            step = _stopping(id_, repeat.condition, step)
        steps[id_] = step
    return steps


def _open_runs(facts: Facts, states: Mapping[str, TaskState]) -> defaultdict[str, list[TaskFacts]]:
    """Returns, by repeating task, its runs that have neither merged nor been cancelled."""
    owners = {each.progress.run_id: id_ for id_, each in facts.repeats.items() if each.progress}
    found = defaultdict(list)
    for id_, state in states.items():
        task = facts.live[id_]
        owner = repeat_id_of(task) or owners.get(id_)
        if owner and (state.status not in ("merged", "cancelled") or is_running(task)):
            found[owner].append(task)
    return found


def _stopping(task_id: str, condition: ConditionRun, step: RepeatStep) -> RepeatStep:
    """Stops a run of `only_if` that is no longer wanted, before anything else is done."""
    is_ending = condition.stopping and condition.job_running
    stop = None if is_ending else do.AdvanceCondition(task_id, condition.due, stop=True)
    return replace(step, action=stop, steady_until=0)


@dataclass(frozen=True)
class _RepeatPlanner:
    """Works out the step of one task that repeats, or once did."""

    task: TaskFacts
    ordinary: TaskState  # its state as any task has one
    repeat: RepeatFacts
    project: ProjectFacts
    open_runs: Sequence[TaskFacts]
    now: float

    def step(self) -> RepeatStep:
        task, note = self.task, self.task.note
        if not (note and note.repeat):
            return RepeatStep(replace(self.ordinary, properties=_NO_NEXT_RUN))
        try:
            schedule = read_schedule(note.repeat)
        except UnreadableSchedule as error:
            return self._not_repeating(f"`repeat` cannot be read: {error}.")
        if self.ordinary.status != "ready":
            return self._not_repeating("It repeats only while its status is ready.")
        if is_running(task) or task.empty:
            return RepeatStep(self.ordinary)
        stored, clock = self.repeat.progress, clock_at(self.now)
        progress = current_progress(note, schedule, stored, self.open_runs, clock)
        due = next_due(note, schedule, progress)
        step = self._towards(due, schedule, progress)
        if note.id != task.id:  # the progress is stored under its id
            return RepeatStep(step.state)
        if progress != stored:
            # Until it is stored, the progress depends on the time.
            return replace(step, action=do.StoreProgress(task.id, progress), steady_until=0)
        return step

    def _not_repeating(self, reason: str) -> RepeatStep:
        state = replace(self.ordinary, properties=_NO_NEXT_RUN)
        if state.status == "ready":
            return RepeatStep(replace(state, why=reason, is_stuck=True), steady_until=inf)
        if state.request or state.merge:  # its `why` has yet to be completed
            return RepeatStep(state)
        return RepeatStep(replace(state, why=f"{state.why} {reason}"))

    def _towards(
        self, due: datetime | None, schedule: Schedule, progress: RepeatProgress
    ) -> RepeatStep:
        """Returns the step that leads to the next run."""

        def showing(why: str, *, is_stuck: bool = False) -> TaskState:
            times = self._times(due, progress)
            return TaskState("ready", why, is_stuck=is_stuck, properties=times)

        last = progress.last_due
        if last and is_far_ahead(last, clock_at(self.now)):
            why = f"No run is made until after {shown(last)}, since the clock has shown that time."
            state = showing(f"{why} If it was wrong then, delete `last_due`.", is_stuck=True)
            return RepeatStep(state, due_at=due.timestamp() if due else None)
        if due is None and isinstance(schedule, Recurrence) and schedule.until:
            return RepeatStep(showing("Its schedule has no further due time."), steady_until=inf)
        if due is None:
            why = f"Counted from {shown(progress.anchor)}, `repeat` never meets the days it names."
            state = showing(f"{why} Change it, or set `not_before`.", is_stuck=True)
            return RepeatStep(state, steady_until=inf)
        if not self.repeat.is_allowed:  # a notice tells the person
            state = showing("No run is made until `council allow` accepts `only_if`.")
            return RepeatStep(state, steady_until=inf)
        if self.now < (due_at := due.timestamp()):
            is_stuck = progress.needs_fixing or progress.runs_that_day >= MOST_RUNS_A_DAY
            state = showing(self._why_waiting(due, progress), is_stuck=is_stuck)
            is_set_back = last and last.timestamp() > self.now  # `why` says so until it has passed
            return RepeatStep(state, due_at=due_at, steady_until=0 if is_set_back else due_at)
        if obstacle := self._obstacle():
            state = showing(f"A run has been due since {shown(due)}, but {obstacle}.")
            return RepeatStep(state, steady_until=inf if self.open_runs else 0)
        if self.now < (quiet_at := self.task.page.typed_at + QUIET_SECONDS):
            return RepeatStep(replace(showing("It is being typed in."), wake_at=quiet_at))
        latest = last_until(schedule, due, clock_at(self.now))
        assert self.task.note
        if not self.task.note.only_if:
            return RepeatStep(showing("Its run is being made."), self._make_run(latest, progress))
        action, is_wanted = self._condition_step(due, latest, progress)
        state = showing(f"A run has been due since {shown(due)}, if `only_if` succeeds.")
        return RepeatStep(state, action, awaits_condition=is_wanted)

    def _condition_step(
        self, due: datetime, latest: datetime, progress: RepeatProgress
    ) -> tuple[do.RepeatAction | None, bool]:
        """Returns the next action on `only_if`, and whether a run of it so far is still wanted."""
        task, condition = self.task, self.repeat.condition
        assert task.note
        if condition is None:
            return do.AdvanceCondition(task.id, latest), True
        if condition.stopping or condition.commands != task.note.only_if or condition.due < due:
            return None, False
        if (result := condition.result) is None:
            return None if condition.job_running else do.AdvanceCondition(task.id, latest), True
        if not result.failure:
            return self._make_run(latest, progress), True
        # The result stands for the due times that came meanwhile, or a slow command never rests.
        skipped = replace(
            past(progress, latest), skipped=result.failure, needs_fixing=result.needs_fixing
        )
        return do.StoreProgress(task.id, skipped, ends_condition=True), True

    def _make_run(self, due: datetime, progress: RepeatProgress) -> do.MakeRun:
        made = replace(past(progress, due, runs=1), has_open_run=True)
        return do.MakeRun(self.task.id, due, made)

    def _obstacle(self) -> str | None:
        if self.open_runs:
            return f"{self.open_runs[0].id} is still open. Merge or cancel that"
        if self.project.settings.paused:
            return "the project is paused"
        if self.task.awaits_line:
            return "its line has just changed"
        note, settings = self.task.note, self.project.settings
        is_restricted = note and note.only_if and network_of(self.task, settings) == "restricted"
        if is_restricted and (why := self.project.restriction.impossible):
            return cannot_be_restricted(why, settings)
        return "its note must be fixed first" if self.task.problem else self.project.problem

    def _why_waiting(self, due: datetime, progress: RepeatProgress) -> str:
        sentences = [f"The next run is due at {shown(_on_the_clock(due))}."]
        last = progress.last_due
        if last and last.timestamp() > self.now:
            sentences.append(f"The clock has been set back since the one of {shown(last)}.")
        if last and progress.skipped:
            sentences.append(f"None was made for {shown(last)}, since {progress.skipped}.")
        if progress.runs_that_day >= MOST_RUNS_A_DAY:
            sentences.append(
                f"It has had {MOST_RUNS_A_DAY} runs in one day, which is the limit. "
                "Make `repeat` rarer, or add `only_if`."
            )
        if self.task.note and self.task.note.feedback:
            sentences.append("Its runs do not get `feedback`; put that in its text.")
        return " ".join(sentences)

    def _times(self, due: datetime | None, progress: RepeatProgress) -> dict[str, NewValue]:
        """Returns the times to write. One that a plugin has only spelt differently is left out."""
        assert self.task.note
        times = {"next_run": due and _on_the_clock(due), "last_due": progress.last_due}
        return {
            name: written(time) if time else None
            for name, time in times.items()
            if time is None or due_time_in(getattr(self.task.note, name)) != time
        }


def _on_the_clock(due: datetime) -> datetime:
    """Returns the time at which it runs, which is an hour later if the clock skips the due time."""
    return clock_at(due.timestamp())
