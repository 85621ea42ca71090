"""Takes an attempt through its stages: export, setup, work, commit, gates. It touches no note."""

from collections.abc import Callable
from functools import partial

from vault_council._daemon import gating, race, task_panel
from vault_council._daemon.bench import Bench, Waiting
from vault_council._daemon.confinement import NoSandbox
from vault_council._daemon.consulting import consult
from vault_council._daemon.findings import with_changes, with_work
from vault_council._daemon.records import Findings, Records, Reply, RunRecord
from vault_council._daemon.sitting import Sitting
from vault_council._errors import CouncilError
from vault_council._executors.claim import read_claim
from vault_council._notes.kinds import Outcome
from vault_council._repo import branches
from vault_council._repo.git import GitError
from vault_council._repo.landing import commit_message, undo_merge
from vault_council._repo.repository import repository
from vault_council._repo.workspace import Collected, Workspace
from vault_council._resources import render
from vault_council._rules.actions import Stop
from vault_council._rules.display import branch_name
from vault_council._rules.sifting import Bounds
from vault_council._rules.work import judge
from vault_kit._inert import printable

_STOPPED = {"cancelled": "Cancelled.", "stopped": "Stopped, to make way for a new attempt."}


def advance(bench: Bench, records: Records, task_id: str, stop: Stop | None) -> None:
    """Goes on until the attempt has to wait for a job, or is finished."""
    run = records.runs.get(task_id)
    assert run
    _onward(bench, run.but(stop=run.stop or stop), partial(records.runs.put, task_id))


def _onward(bench: Bench, run: RunRecord, keep: Callable[[RunRecord], None]) -> RunRecord:
    while run.stage != "finished" and (run.stage != "opinion" or run.reviewer or run.stop):
        try:
            run = _Stages(bench, run, keep).next()
        except Waiting as waiting:
            if run.stop:
                bench.runner.cancel(waiting.job)
            keep(run := run.but(job=waiting.job))
            break
        except race.Pending as pending:
            keep(run := pending.run)
            break
        keep(run)
    return run


class _Stages:
    """Each stage is safe to repeat, and returns the record of the next."""

    def __init__(self, bench: Bench, run: RunRecord, keep: Callable[[RunRecord], None]) -> None:
        self._keep = keep
        self._bench = bench
        self._run = run
        self._repo = repository(run.site.repo)
        self._workspace = Workspace(bench.home, run.lease, self._repo, f"work {run.site.privacy}")
        self._branch = branch_name(run.task_id)
        self._key = f"{run.task_id}-{run.number}" + (f"-{run.lane}" if run.lane else "")
        subject = f"{run.task_id}: {run.title}" + (f" ({run.number})" if run.number > 1 else "")
        self._message = commit_message(subject, run.task_id, run.executor, run.role)

    def next(self) -> RunRecord:
        stages = {"new": self._choose_start, "setup": self._set_up, "work": self._work}
        stages |= {"gates": self._gates, "opinion": self._opinion}
        if self._run.rivals:
            stages |= {"setup": self._race, "work": self._race}
        try:
            return stages[self._run.stage]()
        except NoSandbox as error:
            return self._finish("error", printable(str(error)))
        except (GitError, OSError) as error:
            # Once there is work to keep, it is tried again until the person stops it.
            if self._run.stage not in ("new", "setup") and not self._run.stop:
                raise
            return self._finish("error", printable(f"It could not go on. {error}"))

    def _choose_start(self) -> RunRecord:
        run, repo = self._run, self._repo
        base, tip = repo.require_tip(run.site.project.base), repo.tip(self._branch)
        fork = repo.fork(run.task_id)
        confined = self._bench.confinement.of(run.site, run.executor, run.settings)
        findings = run.findings.but(caveat=printable(confined.caveat))
        if not run.wish.needs_executor:
            commit = self._as_it_stands(base, tip)
            findings = findings.but(commit=commit)
            findings = with_changes(findings, repo, self._settle_fork(commit, fork))
            return run.but(stage="gates", findings=findings)
        rivals = tuple(self._lane(each) for each in run.rivals)
        run = run.but(
            rivals=rivals,
            stage="setup",
            tip=tip,
            fork=base,
            findings=findings,
            access=confined.access,
        )
        if tip is None or repo.contains(base, tip):
            return run.but(parents=(base,), tree=base)
        if fork and not repo.contains(base, fork) and repo.contains(tip, fork):
            # The base was rewritten. Merging would bring back what the person took out of it.
            parents, theirs = [base], repo.commit(f"{base}^{{tree}}", [fork], "Base\n", run.began)
        elif run.wish.cause in ("ready", "conflict") and not repo.contains(tip, base):
            parents, theirs = [tip, base], base
        else:
            return run.but(parents=(tip,), tree=tip, fork=fork)
        merged = repo.merge(tip, theirs)
        conflicts = tuple(map(printable, merged.conflicts))
        return run.but(parents=tuple(parents), tree=merged.tree, conflicts=conflicts)

    def _lane(self, lane: RunRecord) -> RunRecord:
        confined = self._bench.confinement.of(lane.site, lane.executor, lane.settings)
        findings = Findings(caveat=printable(confined.caveat))
        return lane.but(stage="setup", access=confined.access, findings=findings)

    def _as_it_stands(self, base: str, tip: str | None) -> str:
        """The commit to gate when no executor works."""
        run, repo = self._run, self._repo
        self._run = run.but(tip=tip)
        if run.wish.cause == "revert":
            return self._publish(undo_merge(repo, base, run.reverts, self._message, run.began))
        if run.wish.cause == "pick":
            return self._publish(run.findings.race[0].commit)
        if tip and not repo.contains(base, tip):
            return tip
        # Offering a commit that the base has would count as merged, with nobody asked.
        return self._publish(repo.commit(f"{base}^{{tree}}", [base], self._message, run.began))

    def _settle_fork(self, commit: str, built_on: str | None) -> str:
        run = self._run
        return self._repo.settle_fork(run.lease, run.site.project.base, commit, built_on)

    def _race(self) -> RunRecord:
        """Its lanes go through these same stages, but put nothing on the branch."""
        run = self._run = self._run.but(stage="work")
        lanes = {lane.lane: lane for lane in run.rivals}

        def keep(lane: RunRecord) -> None:
            lanes[lane.lane] = lane
            self._keep(run.but(rivals=tuple(lanes.values())))

        winner = race.decided(self._bench, run, lambda lane: _onward(self._bench, lane, keep))
        found = winner.findings
        if found.commit:
            commit = self._publish(found.commit)  # it differs if the person has committed meanwhile
            found = found.but(commit=commit, checks=found.checks * (commit == found.commit))
            self._settle_fork(found.commit, run.fork)
        self._run = run.but(rivals=(), route=winner.route, settings=winner.settings)
        if found.outcome == "done" and not run.stop:
            return self._run.but(stage="gates", findings=found)
        return self._finish(found.outcome, found.why, found)

    def _set_up(self) -> RunRecord:
        run = self._run
        sitting = Sitting(self._bench, run, self._workspace)
        hide = sitting.hidden_globs
        if failed := gating.prepare(
            self._bench, self._key, self._workspace, run.tree, run.site, hide
        ):
            findings = run.findings.but(log=failed[0].output)
            return self._finish("error", f"Setup failed: {failed[0].command}.", findings)
        sitting.lay_out_brief()
        return run.but(stage="work")

    def _work(self) -> RunRecord:
        run = self._run
        sitting = Sitting(self._bench, run, self._workspace)
        if run.stop and not sitting.has_started():
            return self._finish(run.stop, "")
        ended = sitting.until_it_ends()
        claim = read_claim(self._workspace.path)
        bounds = Bounds(run.scope, sitting.hidden_globs, conflicts=run.conflicts)
        collected = self._workspace.collect(bounds)
        if collected is None:
            return self._finish("interrupted", "Its workspace vanished, so nothing was committed.")

        outcome, why = judge(run.executor, ended.result, ended.transcript, claim, collected.changed)
        findings = with_work(run.findings.but(outcome=outcome, why=why), ended, claim)
        findings = findings.but(commit=self._commit(collected, outcome))
        fork = self._settle_fork(findings.commit, run.fork)
        findings = with_changes(findings, self._repo, fork, collected, ended.secrets)
        self._run = run.but(conversation=ended.conversation)
        if findings.outcome == "done" and not run.stop:
            return self._run.but(stage="gates", findings=findings)
        return self._finish(findings.outcome, findings.why, findings)

    def _commit(self, collected: Collected, outcome: Outcome) -> str:
        run, repo = self._run, self._repo
        commit = run.parents[0]
        # Finished work is always a commit of its own, so that ancestry can prove it merged.
        if outcome == "done" or run.tree != commit or repo.changes(commit, collected.tree):
            commit = repo.commit(collected.tree, run.parents, self._message, run.began)
        snapshot = commit
        if collected.snapshot != collected.tree:
            snapshot = repo.commit(collected.snapshot, [commit], "Outside the scope\n", run.began)
        repo.keep_snapshot(run.lease, run.number, snapshot)
        return commit if run.lane else self._publish(commit)

    def _publish(self, commit: str) -> str:
        """Puts the commit on the branch, together with any that the person made meanwhile."""
        repo, tip = self._repo, self._repo.tip(self._branch)
        if tip and repo.contains(tip, commit):
            return tip
        if tip and tip != self._run.tip and not repo.contains(commit, tip):
            tree = repo.merge(commit, tip).tree
            commit = repo.commit(tree, [commit, tip], self._message, self._run.began)
        branches.move(repo, self._branch, tip, commit)
        return commit

    def _gates(self) -> RunRecord:
        run, findings = self._run, self._run.findings
        sitting = run.job.startswith(f"{self._key}-panel")  # its other seats must be stopped too
        if run.stop and not (sitting or self._bench.runner.is_running(run.job)):
            return self._finish(run.stop, "", findings)
        key, gates = f"{self._key}-gates", run.site.project.gates
        # A race's winner has just passed them.
        checks = findings.checks or gating.gate(
            self._bench, key, run.lease, findings.commit, run.site, gates
        )
        findings = findings.but(checks=tuple(checks))
        if failed := [each.command for each in checks if not each.passed]:
            return self._finish("gates-failed", f"A gate failed: {failed[0]}.", findings)
        if run.panel is not None:
            findings = task_panel.reviewed(self._bench, run, findings)
        if findings.outcome == "revise":
            return self._finish("revise", findings.why, findings)
        if not run.lane:
            self._repo.offer(run.task_id, run.number, findings.commit)
        why = "Done, and the gates passed." if checks else "Done. The project has no gates."
        done = self._finish("done", why, findings)
        return done.but(stage="opinion") if run.wants_opinion and not run.stop else done

    def _opinion(self) -> RunRecord:
        run, found = self._run, self._run.findings
        key, reply = f"{self._key}-opinion", None
        if run.reviewer_settings and not (run.stop and not self._bench.has_started(key)):
            prompt = run.brief.review + render("prompts/diff.md", findings=found)
            asked = run.reviewer, run.reviewer_settings, prompt, run.brief.given
            try:
                reply = consult(self._bench, key, run.site, found.commit, *asked)
            except (CouncilError, OSError) as error:  # the work is good without an opinion
                reply = Reply(executor=run.reviewer, outcome="error", why=printable(str(error)))
        return self._finish("done", found.why, found.but(opinion=reply))

    def _finish(self, outcome: Outcome, why: str, findings: Findings | None = None) -> RunRecord:
        findings = findings or self._run.findings
        if stop := self._run.stop:
            why = _STOPPED[stop] + (f" {why}" if outcome == "error" else "")
            outcome = stop
        return self._run.but(stage="finished", findings=findings.but(outcome=outcome, why=why))
