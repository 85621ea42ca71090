"""Carries out one action. Notes are written at once; git and jobs take a thread."""

from collections.abc import Callable
from functools import partial

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import Reply
from vault_council._calls.rules.caps import budget_of
from vault_council._core import actions as do
from vault_council._core.facts import AttemptStage, GateTurn, MeetingFacts, PlanFacts, TaskFacts
from vault_council._core.network import with_network_of
from vault_council._core.status_requests import WorkFacts
from vault_council._executors.cooldown_records import cool_down, note_success
from vault_council._executors.rules.routing import privacy_of
from vault_council._executors.seat_model import as_seat
from vault_council._knowledge.lookup.covered_notes import CoveredNotes, covered_notes
from vault_council._knowledge.lookup.given_notes import GivenNotes
from vault_council._knowledge.write_notes import Learner
from vault_council._meetings import run as meeting_run
from vault_council._meetings import start as meeting_start
from vault_council._meetings import write_notes as meeting_write_notes
from vault_council._meetings.rules.engine import SeatCall
from vault_council._merging import approved_work, flaky_gates, land
from vault_council._merging.github import GitHubOfRepo
from vault_council._merging.pull_requests import update_pull_request
from vault_council._notes.fields import strictest
from vault_council._outdated.report_section import pending_check
from vault_council._outputs.propose import with_proposal
from vault_council._outputs.start import for_output
from vault_council._outputs.write_note import write_approved
from vault_council._plans import run as plan_run
from vault_council._plans import start as plan_start
from vault_council._plans import write_notes as plan_write_notes
from vault_council._repeats.perform import perform_repeat
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.records import Records
from vault_council._snapshot.vault import Vault
from vault_council._tasks import attempt
from vault_council._tasks import start as task_start
from vault_council._tasks.activity import last_activity
from vault_council._tasks.archive import archive
from vault_council._tasks.branch import claim_branch
from vault_council._tasks.proof import perform as proof
from vault_council._tasks.record import AttemptResult
from vault_council._tasks.report import write as report
from vault_council._usage.rules.calls_under_way import within_reserves

SlowPart = Callable[[], None]


class Dispatcher:
    """Hands each action to the feature that carries it out."""

    def __init__(
        self, vault: Vault, records: Records, job_runner: JobRunner, github: GitHubOfRepo
    ) -> None:
        self._vault = vault
        self._records = records
        self._job_runner = job_runner
        self._github = github

    def perform(self, action: do.Work, snapshot: Snapshot, now: float) -> SlowPart | None:
        """Does the quick part, and returns the rest, to run on a thread. That touches no note."""
        facts = snapshot.facts
        if isinstance(action, do.PlanAction):
            return self._plan_action(action, facts.plans[action.task_id], snapshot, now)
        if isinstance(action, do.MeetingAction):
            return self._meeting_action(action, facts.meetings[action.task_id], snapshot, now)
        if isinstance(action, do.AssessDecision):
            decision = next(each for each in facts.decisions if each.page.path == action.path)
            folder = snapshot.catalog.folder_of(decision.project)
            meeting_write_notes.assess(self._vault, folder, decision, facts)
            return None
        if isinstance(action, do.KnowledgeAction):
            self._knowledge_action(action, snapshot, now)
            return None
        if isinstance(action, do.RepeatAction):
            return perform_repeat(
                self._vault, self._records, self._job_runner, action, snapshot, now
            )
        if isinstance(action, do.AdvanceProof):
            return proof.prepare_step(self._job_runner, self._records, action, snapshot, now)
        if isinstance(action, do.WriteProof):
            proof.write_down(self._vault, self._records, action, snapshot)
            return None
        if isinstance(action, do.LandingAction):
            return self._merge_action(action, facts.tasks[action.task_id], snapshot, now)
        if isinstance(action, do.TrySandbox):
            project = facts.projects[facts.tasks[action.task_id].project].settings
            executors = {name: facts.executors[name].settings for name in action.executors}
            return partial(self._job_runner.sandbox_policy.try_executors, project, executors)
        return self._task_action(action, facts.tasks[action.task_id], snapshot, now)

    def _task_action(
        self, action: do.TaskAction, task: TaskFacts, snapshot: Snapshot, now: float
    ) -> SlowPart | None:
        runs, folder = self._records.runs, snapshot.catalog.folder_of(task.project)
        run = runs.get(task.id)
        match action:
            case do.Start(number=number) if run and task.latest and number == task.started:
                again = task_start.repeated(self._vault, snapshot, task, action, run, now)
                run = for_output(self._vault, snapshot, task, again, run)
                runs.put(task.id, run)
                report.reopen_report(self._vault, task.latest, run)
            case do.Start():
                claim_branch(snapshot.allowed.repos[task.project], task, self._vault.home.vault)
                begun = task_start.attempt(self._vault, snapshot, task, action, run, now)
                run = for_output(self._vault, snapshot, task, begun, run)
                runs.put(task.id, run)
                report.open_report(self._vault, folder, task, run)
            case do.Advance(stop=stop, turn=turn) if run:
                if task.run and run.stage == AttemptStage.NEW and task.latest is None:
                    report.open_report(self._vault, folder, task, run)  # a crash came between
                context = run.context.replace(
                    repo=snapshot.allowed.repos[task.project]
                )  # it may have moved
                runs.put(
                    task.id,
                    run.replace(
                        context=context,
                        overtaken=run.number < task.started,
                        turn=GateTurn.GRANTED if turn else run.turn,
                    ),
                )
                capped = self._runner_for(task, snapshot, now)
                return partial(attempt.advance, capped, self._records, task.id, stop)
            case do.AskOpinion(reviewer=name) if run:
                reviewer = as_seat(snapshot.facts.executors[name]) if name else None
                stage = AttemptStage.OPINION if name else AttemptStage.FINISHED
                runs.put(
                    task.id, run.replace(reviewer=name, reviewer_settings=reviewer, stage=stage)
                )
            case do.WriteReport() if run and (
                check := pending_check(self._vault, self._records, snapshot, task.project, run)
            ):
                return check  # the next round writes the report
            case do.WriteReport() if run:
                found = run.findings
                self._note_health(snapshot, run.executor, found, task.id)
                for reply in filter(None, (found.opinion, *found.calls)):
                    self._note_health(snapshot, reply.executor, reply)
                run = with_proposal(self._vault, snapshot, task, run)
                run = report.conclude(self._vault, folder, task, run)
                runs.put(task.id, run.replace(closed=True))
            case do.Recover():
                runs.put(task.id, task_start.recovered(snapshot, task, run, now))
            case do.ShowActivity() if run and task.latest:
                self._records.looked_at[task.id] = now
                report.show(self._vault, task.latest, last_activity(self._job_runner, run, now))
            case do.Release():
                return partial(self._release, task.id)
        return None

    def _merge_action(
        self, action: do.LandingAction, task: TaskFacts, snapshot: Snapshot, now: float
    ) -> SlowPart | None:
        landing = self._records.merges.get(task.id)
        match action:
            case do.Land(batch=batch):
                tasks = [snapshot.facts.tasks[id_] for id_, _ in batch]
                project = with_network_of(tasks, snapshot.facts.projects[task.project].settings)
                privacy = strictest(*map(privacy_of, tasks))
                context = task_start.project_context(task, snapshot).replace(
                    project=project, privacy=privacy
                )
                work = [approved_work.approved(self._vault, each, snapshot.facts) for each in tasks]
                return partial(land.land, self._job_runner, self._records, context, work)
            case do.UpdatePullRequest(commit=commit):
                self._records.looked_at[task.id] = now
                proposal = approved_work.pull_request_draft(
                    self._vault, task, snapshot.facts, bool(commit)
                )
                context = task_start.project_context(task, snapshot)
                github = self._github(context.repo, context.project.remote)
                return partial(update_pull_request, self._records, github, context, proposal)
            case do.AbandonLanding():
                return partial(land.abandon, self._job_runner, self._records, task.id)
            case do.SendBack() if task.latest and landing:
                if run := self._records.runs.get(task.id):  # for the brief, under `diffs: off`
                    findings = run.findings.replace(checks=landing.checks)
                    self._records.runs.put(task.id, run.replace(findings=findings))
                shown = {"checks": landing.checks, "outputs": landing.context.project.diffs}
                report.send_back(self._vault, task.latest, "conflict", landing.failure, **shown)
                self._records.merges.remove(task.id)
            case do.SendBack() if task.latest and task.pull:
                verdict = "returned" if task.pull.url else "conflict"
                report.send_back(self._vault, task.latest, verdict, task.pull.feedback, checks=())
            case do.WriteOutput():
                write_approved(self._vault, snapshot, task, now)
            case do.Archive(tasks=ids):
                old = [snapshot.facts.tasks[id_] for id_ in ids]
                archive(self._vault, snapshot.catalog.folder_of(task.project), old, now)
            case do.RecordMerge() if task.latest:
                flaky = self._records.flaky_gates.get(task.id)
                flaky_gates.add_to_report(self._vault, task.latest, flaky)
                report.record_merge(
                    self._vault, snapshot.catalog.folder_of(task.project), task, now
                )
        return None

    def _plan_action(
        self, action: do.PlanAction, plan: PlanFacts, snapshot: Snapshot, now: float
    ) -> SlowPart | None:
        plans, folder = self._records.plans, snapshot.catalog.folder_of(plan.project)
        match action:
            case do.StartPlan():
                plans.put(plan.id, plan_start.planning(self._vault, snapshot, plan, action, now))
            case do.AdvancePlan(stop=stop):
                capped = self._runner_for(plan, snapshot, now)
                return partial(plan_run.advance, capped, self._records, plan.id, stop)
            case do.ConcludePlan() if run := plans.get(plan.id):
                for reply in run.replies:
                    self._note_health(snapshot, reply.executor, reply)
                given = GivenNotes(self._notes_of(plan.project, snapshot), run.given)
                plan_write_notes.conclude(self._vault, folder, plan, run, snapshot.facts, given)
                plans.remove(plan.id)
        return None

    def _meeting_action(
        self, action: do.MeetingAction, meeting: MeetingFacts, snapshot: Snapshot, now: float
    ) -> SlowPart | None:
        runs, folder = self._records.meetings, snapshot.catalog.folder_of(meeting.project)
        run = runs.get(meeting.id)
        match action:
            case do.StartMeeting(number=number):
                runs.put(
                    meeting.id,
                    meeting_start.convene(self._vault, snapshot, meeting, number, run, now),
                )
            case do.AdvanceMeeting(answers=answers, stop=stop):
                told = meeting.id, dict(answers), stop
                capped = self._runner_for(meeting, snapshot, now)
                return partial(meeting_run.advance, capped, self._records, *told)
            case do.AskInInbox(keys=keys) if run:
                meeting_write_notes.ask(self._vault, folder, meeting, run, keys)
            case do.WriteMinutes() if run:
                for call in run.calls.values():
                    self._note_health(snapshot, call.executor, call)
                given = GivenNotes(self._notes_of(meeting.project, snapshot), run.given)
                meeting_write_notes.conclude(self._vault, folder, meeting, run, given)
                runs.put(meeting.id, run.replace(closed=True))
        return None

    def _knowledge_action(self, action: do.KnowledgeAction, snapshot: Snapshot, now: float) -> None:
        facts = snapshot.facts
        work = facts.tasks.get(action.task_id) or facts.plans[action.task_id]
        learner = Learner(self._vault, snapshot.catalog.folder_of(work.project), facts)
        match action:
            case do.WriteLesson():
                learner.learn(action)
            case do.RecordDefect():
                learner.record_defect(facts.tasks[action.task_id], now)
            case do.WriteDecision(question=path):
                learner.remember(next(each for each in work.questions if each.page.path == path))

    def _runner_for(self, work: WorkFacts, snapshot: Snapshot, now: float) -> JobRunner:
        """Returns the runner for one step of work, with its caps and its project's notes."""
        project, task = work.project, work if isinstance(work, TaskFacts) else None
        budget = budget_of(project, task, snapshot.facts, now)
        if not isinstance(work, PlanFacts):  # a plan's call follows its start at once
            budget = within_reserves(budget, snapshot.facts, work.id)
        return self._job_runner.within(budget).with_notes(self._notes_of(project, snapshot))

    def _notes_of(self, project: str, snapshot: Snapshot) -> CoveredNotes:
        return covered_notes(self._vault.index, snapshot.catalog, snapshot.facts, project)

    def _note_health(
        self,
        snapshot: Snapshot,
        name: str,
        ended: AttemptResult | Reply | SeatCall,
        task_id: str = "",
    ) -> None:
        """Starts the executor's cooldown after an outage, or ends its run of outages."""
        if (executor := snapshot.facts.executors.get(name)) is None:
            return
        if ended.cooldown_until:
            cool_down(self._vault, executor, ended.cooldown_until, ended.why, ended.outage, task_id)
        elif ended.outcome not in ("error", "interrupted", "stopped", "cancelled"):
            note_success(self._job_runner.home, name)

    def _release(self, task_id: str) -> None:
        self._records.flaky_gates.remove(task_id)
        self._records.runs.remove(task_id)
        self._job_runner.workspaces.release_all(task_id)
