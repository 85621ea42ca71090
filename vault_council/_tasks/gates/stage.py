"""The gates stage of an attempt: runs the gates, keeps their fixes, and finds who is at fault."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.wait_for_jobs import Waiting
from vault_council._core.facts import GateTurn
from vault_council._core.wording import some_of
from vault_council._git import branches
from vault_council._git.repository import repository
from vault_council._tasks import branch
from vault_council._tasks.attempt_result import with_changes
from vault_council._tasks.gates.clean_copy import GateRun
from vault_council._tasks.gates.fixes import fix_made_by
from vault_council._tasks.gates.passed_trees import PassedTree, PassedTrees, inputs_digest
from vault_council._tasks.gates.rerun import GatedCommit, Gates
from vault_council._tasks.record import AttemptRecord, AttemptResult, GateFix
from vault_council._tasks.rules.gates import due, flaky_flags, with_earlier_runs
from vault_kit.inert import printable

# The commit as it came, and then with each round of fixes. There are two rounds because a tool that
# fixes and then fails, as pre-commit does, keeps the next gate from making its own fixes.
_ROUNDS = ("gates", "gates-fixed", "gates-fixed2")
_BASE = "base"


class GateStage:
    """Gates an attempt's commit. Its methods are safe to repeat, and may raise Waiting."""

    def __init__(
        self, job_runner: JobRunner, run: AttemptRecord, keep: Callable[[AttemptRecord], None]
    ) -> None:
        """`keep` stores a record at once. Whoever catches Waiting must store `record` too."""
        self.record = run
        self._job_runner = job_runner
        self._keep = keep
        self._found = run.findings
        self._context = run.context
        self._repo = repository(run.context.repo)

    @cached_property
    def commands(self) -> list[str]:
        """Returns the gates that the commit has to pass."""
        return due(self._context.project.gates, lambda: [each.path for each in self._found.files])

    def run(self) -> AttemptResult:
        """Returns the findings. If a gate failed, their outcome is `gates-failed` or `base-red`."""
        found = self._found
        if not self._gates(_ROUNDS[0], found.commit).has_begun():
            self.record = self.record.replace(gate_inputs=inputs_digest(self._context))
            if passed := self._passed_trees().find(found.commit, found.fork, self.commands):
                remark = "The same files have passed these gates before, so they did not run again."
                return _with_pass(found, passed, [remark])
        if self._context.project.gates_parallel and self.record.turn != GateTurn.GRANTED:
            raise Waiting(for_gate_turn=True)
        rounds = list(self._gate_each_round())
        if passing := [each for each in rounds if not each.failure]:
            return self._passed(passing[-1], rounds)
        # The executor is told of the failure that remains after the gates' own fixes.
        return self._failed(max(rounds, key=lambda each: sum(c.passed for c in each.checks)))

    def stop(self) -> None:
        """Waits for the jobs that are running, and then tears down. It starts no gate."""
        is_running = self._job_runner.runner.is_running
        if running := [job for job in self.record.awaited if is_running(job.key)]:
            raise Waiting(*running)
        for name in (*_ROUNDS, _BASE):
            gates = self._gates(name, self._found.commit)
            gates.wait_for_jobs()
            gates.wind_up()

    def _gate_each_round(self) -> Iterator[GatedCommit]:
        """Gates the commit, and then the commit with the fixes that the gates made, if any."""
        run, commit, failed_before = self.record, self._found.commit, list[str]()
        for name in _ROUNDS:
            gated = self._gates(name, commit).run(self.commands, failed_before=failed_before)
            yield gated
            if not (tree := self._fix_after(gated).tree):
                return
            message = branch.message_of(run.replace(title=f"{run.title}, as fixed by the gates"))
            commit = self._repo.commit(tree, [commit], message, run.began)
            failed_before = [gated.failure.command] if gated.failure else []

    def _note_fix(self, gate_run: GateRun) -> None:
        """Stores the run's fixes, since teardown and the workspace's release will remove them."""
        fixes = self.record.gate_fixes
        if gate_run.key in fixes:
            return
        if fix := fix_made_by(gate_run, self._context, {each.path for each in self._found.files}):
            self.record = self.record.replace(gate_fixes={**fixes, gate_run.key: fix})
            self._keep(self.record)

    def _fix_after(self, gated: GatedCommit) -> GateFix:
        return self.record.gate_fixes.get(gated.last_run, GateFix())

    def _passed(self, gated: GatedCommit, rounds: Sequence[GatedCommit]) -> AttemptResult:
        """Returns the findings for the commit that passed, which is now the one on the branch."""
        found, remarks = self._found, []
        if gated.commit != found.commit:
            fixed = [each.path for each in self._repo.changes(found.commit, gated.commit)]
            remarks.append(f"The gates fixed {some_of(fixed)}. The commit includes those fixes.")
            self._put_on_branch(gated.commit)
            secrets = self._job_runner.secrets()
            found = found.replace(commit=gated.commit)
            found = with_changes(found, self._context, found.fork, secrets=secrets)
        flaky = [check for each in rounds for check in each.checks if check.flaky]
        checks = tuple(with_earlier_runs(gated.checks, flaky))
        flags = (*flaky_flags(checks), *self._flags_on_fixes(gated, rounds))
        passed = PassedTree(checks=checks, flags=flags)
        # A failed teardown says nothing about the tree.
        lasting = passed.replace(checks=tuple(each for each in checks if each.passed))
        self._passed_trees().add(gated.commit, found.fork, self.commands, lasting)
        return _with_pass(found, passed, remarks)

    def _flags_on_fixes(self, kept: GatedCommit, rounds: Sequence[GatedCommit]) -> Iterator[str]:
        """Yields a flag for each fix that is not in the commit."""
        if paths := self._fix_after(kept).with_secrets:
            yield f"A gate wrote a masked value into {some_of(paths)}, so that edit was not kept."
        if failure := rounds[-1].failure:
            yield f"The gates' fixes were not kept, since a gate fails on them: {failure.command}."
        elif self._fix_after(kept).tree:
            yield "The gates change its files again on every run. The last changes were not kept."

    def _put_on_branch(self, fixed: str) -> None:
        run, unfixed = self.record, self._found.commit
        if run.race_letter:  # only a race's winner reaches the branch
            self._repo.keep_all_edits(run.entrant_branch, run.number, fixed)
        # If the person has committed meanwhile, their commit is gated next, and fixed in its turn.
        elif self._repo.tip(run.branch) == unfixed:
            branches.move(self._repo, run.branch, unfixed, fixed)

    def _failed(self, gated: GatedCommit) -> AttemptResult:
        """Runs the gates on the base too, to see whose fault the failure is."""
        run, failure, project = self.record, gated.failure, self._context.project
        assert failure
        found = self._found.replace(checks=tuple(gated.checks))
        if gated.commit != found.commit:
            remark = "These ran on the commit with the gates' own fixes, which were not kept."
            found = found.replace(gate_remarks=(remark,))
        # Even a base that has passed before is run, as the fault may lie in a service that is down.
        so_far = self.commands[: gated.checks.index(failure) + 1]
        on_base = self._gates(_BASE, found.fork).run(so_far).failure
        if not on_base or on_base.command != failure.command:
            return found.replace(outcome="gates-failed", why=f"A gate failed: {failure.command}.")
        # A stacked task's fork is no commit of the base, and would always read as moved.
        self._repo.mark_base_failing(
            run.branch, self._repo.tip(project.trunk) if run.stack else found.fork
        )
        why = f"A gate already fails on {project.base}, without these changes: {failure.command}."
        return found.replace(outcome="base-red", why=why)

    def _passed_trees(self) -> PassedTrees:
        return PassedTrees(self._job_runner.home, self._context, self.record.gate_inputs)

    def _gates(self, name: str, commit: str) -> Gates:
        run = self.record
        key = "-".join(filter(None, (run.key, run.race_letter, name)))
        # A revert merges with no review, and a worker sends back no files.
        keeps_fixes = not (
            name == _BASE or run.request.cause == "revert" or run.context.project.gates_queue
        )
        note_fix = self._note_fix if keeps_fixes else None
        return Gates(
            self._job_runner, key, run.lease, commit, self._found.fork, run.context, note_fix
        )


def _with_pass(found: AttemptResult, passed: PassedTree, remarks: Sequence[str]) -> AttemptResult:
    """Adds what the report says about gates that have passed."""
    flags = (*found.flags, *map(printable, passed.flags))
    return found.replace(
        checks=passed.checks,
        flags=tuple(dict.fromkeys(flags)),
        gate_remarks=tuple(map(printable, remarks)),
    )
