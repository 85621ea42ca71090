"""Takes an attempt through its stages, from `new` to `finished`. It writes to no note."""

from collections.abc import Callable
from functools import partial

from vault_council._calls.call import CallResult
from vault_council._calls.job_runner import JobRunner
from vault_council._calls.mask_secrets import masked
from vault_council._calls.read_only_call import ReadOnlyCalls
from vault_council._calls.record import ProjectContext, Reply
from vault_council._calls.sandbox_policy import NoSandbox, SandboxChoice
from vault_council._calls.wait_for_jobs import Wait, Waiting, try_step
from vault_council._core.actions import Stop
from vault_council._core.call_outcome import Outage, outcome_of
from vault_council._core.facts import AttemptStage, GateTurn
from vault_council._errors import CouncilError
from vault_council._git.command import GitError
from vault_council._git.repository import repository
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.workspaces.collect_changes import Collected
from vault_council._notes.kinds import Outcome
from vault_council._outputs.workspace import with_note
from vault_council._repeats.rules.unchanged import closed_if_unchanged, race_closed_if_unchanged
from vault_council._resources import render
from vault_council._snapshot.records import Records
from vault_council._tasks import branch, race, review_panel
from vault_council._tasks.attempt_result import (
    with_changes,
    with_left_out,
    with_unmatched_scope,
    with_work,
)
from vault_council._tasks.executor_run import ExecutorRun
from vault_council._tasks.gates.shell import Shell
from vault_council._tasks.gates.stage import GateStage
from vault_council._tasks.record import AttemptRecord, AttemptResult
from vault_council._tasks.rules.gates import why_done
from vault_council._tasks.rules.review_flags import secrets_in_history
from vault_council._tasks.scope_findings import with_edits_aside, with_scope_request
from vault_council._tasks.second_round.widen import paths_kept_aside
from vault_kit.inert import printable

_IN_THE_WORKSPACE = (AttemptStage.SETUP, AttemptStage.WORK)
_STOPPED = {"cancelled": "Cancelled.", "stopped": "Stopped, to make way for a new attempt."}


def advance(job_runner: JobRunner, records: Records, task_id: str, stop: Stop | None) -> None:
    """Takes the attempt on until it has to wait or is finished, and stores its record."""
    run = records.runs.get(task_id)
    assert run
    run = run.replace(stop=run.stop or stop)
    run = _run_stages(job_runner, run, partial(records.runs.put, task_id))
    if (
        run.stage == AttemptStage.FINISHED
        and (run.findings.commit or run.findings.output)
        and run.findings.outcome != "blocked"
    ):
        job_runner.workspaces.park(run.lease)


def _run_stages(
    job_runner: JobRunner, run: AttemptRecord, keep: Callable[[AttemptRecord], None]
) -> AttemptRecord:
    """Runs one stage after another until one has to wait. `keep` stores each new record."""
    while run.stage != AttemptStage.FINISHED and (
        run.stage != AttemptStage.OPINION or run.reviewer or run.stop
    ):
        stages = _Stages(job_runner, run, keep)
        result = try_step(job_runner.runner, stages.next, stop=bool(run.stop))
        if isinstance(result, Wait):
            keep(run := stages.waiting_for(result))
            break
        run = result.replace(awaited=())
        # File names and gates' output are the executor's doing too.
        if run.findings.commit or run.output:
            run = run.replace(findings=masked(run.findings, job_runner.secrets()))
        keep(run)
    return run


class _Stages:
    """Runs the stages of an attempt. Each is safe to repeat, and returns the next record."""

    def __init__(
        self, job_runner: JobRunner, run: AttemptRecord, keep: Callable[[AttemptRecord], None]
    ) -> None:
        self._keep = keep
        self._job_runner = job_runner
        self._run = run
        self._repo = repository(run.context.repo)
        git = run.context.git_context(run.branch, run.fork)
        self._workspace = job_runner.workspaces.open(
            run.lease, self._repo, run.context.audience("work"), git
        )
        self._key = run.key + (f"-{run.race_letter}" if run.race_letter else "")
        self._unsaved = (
            run.stage == AttemptStage.WORK and not run.entrants
        )  # no ref has its edits yet

    def next(self) -> AttemptRecord:
        """Runs the current stage, and puts teardown next if the workspace is done with."""
        stages = {
            AttemptStage.NEW: self._start,
            AttemptStage.SETUP: self._set_up,
            AttemptStage.WORK: self._work,
        }
        stages |= {
            AttemptStage.TEARDOWN: self._tear_down,
            AttemptStage.GATES: self._gates,
            AttemptStage.OPINION: self._opinion,
        }
        if self._run.entrants:
            stages |= {AttemptStage.SETUP: self._race, AttemptStage.WORK: self._race}
        before = self._run
        project = self._local_context().project
        # They may drop the database under another task's gates.
        disturbs = before.stage == AttemptStage.TEARDOWN or (
            before.stage == AttemptStage.SETUP and project.setup
        )
        is_shared = project.gates_parallel and project.teardown and not before.entrants
        if takes_turn := disturbs and is_shared:
            self._await_turn()
        after = self._or_error(stages[before.stage])
        after = after.replace(turn=GateTurn.NONE) if takes_turn else after
        leaves = before.stage in _IN_THE_WORKSPACE and after.stage not in _IN_THE_WORKSPACE
        if leaves and project.teardown and not before.entrants:
            return after.replace(stage=AttemptStage.TEARDOWN, then=after.stage)
        return after

    def waiting_for(self, wait: Wait) -> AttemptRecord:
        """Returns the record to store when the stage has had to wait."""
        if wait.for_gate_turn:
            turn = GateTurn.WANTED
        elif self._run.turn == GateTurn.GRANTED:
            turn = GateTurn.GRANTED
        else:
            turn = GateTurn.NONE
        return self._run.replace(awaited=wait.jobs, turn=turn)

    def _await_turn(self) -> None:
        if self._run.turn != GateTurn.GRANTED:
            raise Waiting(for_gate_turn=True)

    def _or_error(self, stage: Callable[[], AttemptRecord]) -> AttemptRecord:
        """Runs the stage. An error ends the attempt, unless that would lose its work."""
        try:
            return stage()
        except (NoSandbox, branch.CannotStart) as error:
            return self._finish("error", printable(str(error)))
        except (GitError, OSError) as error:
            # Once there is work to keep, it is tried again until the person stops it.
            if self._run.stage not in (AttemptStage.NEW, AttemptStage.SETUP) and not self._run.stop:
                raise
            if any(
                entrant.stage == AttemptStage.WORK for entrant in self._run.entrants
            ):  # each ends by itself
                raise
            if self._unsaved:  # the next attempt would clear them away
                way_out = f"To give up its edits, delete {self._workspace.path}."
                raise CouncilError(f"{str(error).rstrip('.')}. {way_out}") from error
            return self._finish("error", printable(f"It could not go on. {error}"))

    def _start(self) -> AttemptRecord:
        run = branch.with_starting_point(self._run)
        sandbox = SandboxChoice(None)  # a worker that runs the gates decides for itself
        if run.request.needs_executor or not run.context.project.gates_queue:
            sandbox = self._job_runner.sandbox_policy.of(run.context, run.executor, run.settings)
        findings = run.findings.replace(caveat=printable(sandbox.caveat))
        if run.request.needs_executor:
            findings = findings.replace(protection=sandbox.protection)
            entrants = tuple(self._entrant(each) for each in run.entrants)
            return run.replace(
                entrants=entrants,
                stage=AttemptStage.SETUP,
                findings=findings,
                access=sandbox.access,
            )
        if run.request.cause == "widen":
            findings = findings.replace(
                widened=paths_kept_aside(self._repo, run.branch, run.widens)
            )
        findings = with_edits_aside(findings, self._repo, run, self._job_runner.secrets())
        fork = self._record_fork(findings.commit, run.fork)
        return run.replace(
            stage=AttemptStage.GATES, findings=with_changes(findings, run.context, fork)
        )

    def _entrant(self, entrant: AttemptRecord) -> AttemptRecord:
        sandbox = self._job_runner.sandbox_policy.of(
            entrant.context, entrant.executor, entrant.settings
        )
        findings = AttemptResult(
            caveat=printable(sandbox.caveat),
            protection=sandbox.protection,
            widened=entrant.findings.widened,
            second_round=entrant.findings.second_round,
        )
        return entrant.replace(stage=AttemptStage.SETUP, access=sandbox.access, findings=findings)

    def _record_fork(self, commit: str, built_on: str | None) -> str:
        run = self._run
        return self._repo.record_fork(
            run.entrant_branch, run.context.project.trunk, commit, built_on
        )

    def _race(self) -> AttemptRecord:
        """Runs a race. Its entrants go through these same stages, but put nothing on the branch."""
        run = self._run = self._run.replace(stage=AttemptStage.WORK, awaited=())
        entrants = {entrant.race_letter: entrant for entrant in run.entrants}

        def keep(entrant: AttemptRecord) -> None:
            entrants[entrant.race_letter] = entrant
            self._run = run.replace(entrants=tuple(entrants.values()))
            self._keep(self._run)

        winner = race.run_race(
            self._job_runner, run, partial(_run_stages, self._job_runner, keep=keep)
        )
        found = winner.findings
        if found.commit and not run.overtaken:
            # It differs if the person has committed meanwhile.
            commit = branch.publish(self._repo, run, found.commit)
            found = found.replace(
                commit=commit, checks=found.checks if commit == found.commit else ()
            )
            self._record_fork(found.commit, run.fork)
        self._run = run.replace(
            entrants=(), turn=GateTurn.NONE, route=winner.route, settings=winner.settings
        )
        found = race_closed_if_unchanged(run, found, entrants.values())
        if found.outcome == "done" and not (run.stop or found.unchanged):
            return self._run.replace(stage=AttemptStage.GATES, findings=found)
        return self._finish(found.outcome, found.why, found)

    def _set_up(self) -> AttemptRecord:
        run = self._run
        executor_run = ExecutorRun(self._job_runner, run, self._workspace)
        if failed := self._shell().set_up(executor_run.hidden_globs):
            findings = run.findings.replace(log=failed[0].output)
            return self._finish("error", f"Setup failed: {failed[0].command}.", findings)
        executor_run.write_brief()
        return run.replace(stage=AttemptStage.WORK)

    def _tear_down(self) -> AttemptRecord:
        run, found = self._run, self._run.findings
        flags = tuple(f"Teardown failed: {each.command}." for each in self._shell().tear_down())
        if run.stop and run.then != AttemptStage.FINISHED:
            return self._finish(run.stop, "", found.replace(flags=found.flags + flags))
        return run.replace(stage=run.then, findings=found.replace(flags=found.flags + flags))

    def _shell(self) -> Shell:
        run = self._run
        return Shell(self._job_runner, self._key, self._workspace, run.tree, self._local_context())

    def _local_context(self) -> ProjectContext:
        """Returns the settings for local jobs. On a queue, the worker runs setup and teardown."""
        context, settings = self._run.context, self._run.settings
        bare = context.project.model_copy(update={"setup": (), "teardown": ()})
        return context.replace(project=bare) if settings and settings.queue else context

    def _work(self) -> AttemptRecord:
        """Calls the executor, and commits what it changed."""
        run = self._run
        executor_run = ExecutorRun(self._job_runner, run, self._workspace)
        if run.stop and not executor_run.has_started():
            return self._finish(run.stop, "")
        bounds = Bounds(
            run.scope,
            executor_run.hidden_globs,
            conflicts=run.conflicts,
            always_in_scope=run.context.project.always_in_scope,
        )
        work = executor_run.work(bounds)
        ended, report, collected = work.ended, work.report, work.collected
        if collected is None:
            return self._finish("interrupted", "Its workspace vanished, so nothing was committed.")

        outage = ended.outage(has_worked=work.changed or report is not None)
        outcome, why = outcome_of(
            run.executor, ended.result, ended.transcript, outage, report, work.changed
        )
        findings = with_work(run.findings.replace(outcome=outcome, why=why), ended, report, outage)
        if run.output:  # there is nothing to commit, and so nothing to gate
            findings = with_note(findings, run, self._workspace, collected, ended.secrets)
            self._keep_conversation(ended, outage)
            return self._finish(findings.outcome, findings.why, findings)
        asks_for_scope = report and report.needs_scope
        if not asks_for_scope and (closed := self._closed_quietly(findings, collected)):
            return closed
        findings = findings.replace(
            commit=self._commit(collected, outcome),
            aside=collected.all_edits != collected.tree and not run.race_letter,
        )
        if run.overtaken:
            return self._finish("stopped", "", findings)
        fork = self._record_fork(findings.commit, run.fork)
        findings = with_changes(findings, run.context, fork, collected, ended.secrets)
        findings = with_unmatched_scope(findings, self._repo, run.scope)
        findings = with_edits_aside(findings, self._repo, run, ended.secrets)
        if report and report.needs_scope:
            findings = with_scope_request(findings, report.needs_scope, bounds, ended.secrets)
        project = run.context.project
        if run.number > 1 and project.merge_style == "merge" and project.merge != "pr":
            buried = secrets_in_history(self._repo.history(fork, run.parents[0]), ended.secrets)
            for flag in buried:
                findings = findings.with_flag(flag, is_severe=True)
        self._keep_conversation(ended, outage)
        if findings.outcome == "done" and not run.stop:
            return self._run.replace(stage=AttemptStage.GATES, findings=findings)
        return self._finish(findings.outcome, findings.why, findings)

    def _closed_quietly(self, found: AttemptResult, collected: Collected) -> AttemptRecord | None:
        """Ends a run that found nothing to change. It leaves no commit, and so no branch."""
        run = self._run
        if not (run.closes_if_unchanged and run.fork):
            return None
        if self._repo.changes(run.fork, collected.all_edits):
            return None
        found = closed_if_unchanged(run, with_left_out(found, collected))
        if not found.unchanged:
            return None
        self._repo.keep_all_edits(run.branch, run.number, run.parents[0])  # it records the number
        return self._finish("done", found.why, found)

    def _keep_conversation(self, ended: CallResult, outage: Outage | None) -> None:
        run, conversation = self._run, ended.conversation
        if outage and outage.unexplained:
            self._job_runner.sandbox_policy.forget_trial(run.context, run.executor, run.settings)
            if run.retries:  # the conversation itself may be what the CLI cannot take
                conversation = None
        self._run = run.replace(conversation=conversation)

    def _commit(self, collected: Collected, outcome: Outcome) -> str:
        run, repo = self._run, self._repo
        commit = run.parents[0]
        # Finished work is always a commit of its own, so that ancestry can prove it merged.
        if outcome == "done" or run.tree != commit or repo.changes(commit, collected.tree):
            commit = repo.commit(collected.tree, run.parents, branch.message_of(run), run.began)
        all_edits = commit
        if collected.all_edits != collected.tree:
            all_edits = repo.commit(collected.all_edits, [commit], "Outside the scope\n", run.began)
        repo.keep_all_edits(run.entrant_branch, run.number, all_edits)
        self._unsaved = False
        return commit if run.race_letter or run.overtaken else branch.publish(repo, run, commit)

    def _gates(self) -> AttemptRecord:
        """Runs the gates and then any panel, and marks the commit as ready for review."""
        run, findings = self._run, self._run.findings
        gates = GateStage(self._job_runner, run, self._keep)
        # A panel is replayed below, so that it is cancelled and collected.
        if run.stop and not run.with_panel:
            gates.stop()
            return self._finish(run.stop, "", findings)
        # A race's winner has just passed them.
        if not findings.checks and gates.commands:
            return self._run_gates(gates)
        if run.panel is not None:
            self._run = run.replace(with_panel=True)
            findings = review_panel.reviewed(self._job_runner, run, findings)
        if findings.outcome == "revise":
            return self._finish("revise", findings.why, findings)
        if not run.race_letter:
            self._repo.offer(run.branch, run.number, findings.commit)
        done = self._finish("done", why_done(findings.checks, run.context.project), findings)
        return (
            done.replace(stage=AttemptStage.OPINION) if run.wants_opinion and not run.stop else done
        )

    def _run_gates(self, gates: GateStage) -> AttemptRecord:
        try:
            found = gates.run()
        finally:  # even if it has to wait
            self._run = gates.record
        if found.outcome in ("gates-failed", "base-red"):
            return self._finish(found.outcome, found.why, found)
        return self._run.replace(turn=GateTurn.NONE, findings=found)

    def _opinion(self) -> AttemptRecord:
        """Asks the chosen reviewer for a second opinion."""
        run, found = self._run, self._run.findings
        key, reply = f"{self._key}-opinion", None
        if run.reviewer_settings and not (run.stop and not self._job_runner.has_started(key)):
            prompt = run.brief.review + render("prompts/diff.md", findings=found)
            calls = ReadOnlyCalls.with_brief(
                self._job_runner, run.context, found.commit, run.brief.given
            )
            try:
                reply = calls.ask(
                    key, run.reviewer, run.reviewer_settings, prompt, stop=run.stop is not None
                )
            except (CouncilError, OSError) as error:  # the work is good without an opinion
                reply = Reply(executor=run.reviewer, outcome="error", why=printable(str(error)))
        return self._finish("done", found.why, found.replace(opinion=reply))

    def _finish(
        self, outcome: Outcome, why: str, findings: AttemptResult | None = None
    ) -> AttemptRecord:
        findings = findings or self._run.findings
        if self._run.context.project.network == "restricted":
            stem = f"{self._run.task_id}-{self._run.number}"
            findings = findings.replace(refused=self._job_runner.refused_under(stem))
        if stop := self._run.stop:
            why = _STOPPED[stop] + (f" {why}" if outcome == "error" else "")
            outcome = stop
        return self._run.replace(
            stage=AttemptStage.FINISHED, findings=findings.replace(outcome=outcome, why=why)
        )
