"""Runs jobs in workspaces. Callers are plain code that is run again from the top after a wait."""

from collections.abc import Sequence
from pathlib import Path

from vault_council._daemon.confinement import Confinement
from vault_council._daemon.records import Check, Site
from vault_council._home import VaultHome
from vault_council._jobs.job import Job, Result, label_of, shell_steps
from vault_council._jobs.local import LocalRunner
from vault_council._knowledge.brief import Given
from vault_council._repo.repository import repository
from vault_council._repo.workspace import Workspace
from vault_council._rules.knowledge import PRIVATE_CHECK
from vault_council._rules.scope import hidden_globs
from vault_council._rules.secrets import values_in, without_secrets

OUTPUT_BYTES = 8000


class Waiting(Exception):
    def __init__(self, job: str) -> None:
        self.job = job


def gates_lease(task_id: str) -> str:
    return f"{task_id}.gates"


class Bench:
    def __init__(self, home: VaultHome) -> None:
        self.home = home
        self.confinement = Confinement(home)
        self.runner = LocalRunner(home.jobs, home.workspaces, self.confinement.sandbox)

    def result_of(self, job: Job) -> Result:
        """Starts the job if it is new, and raises Waiting until it has ended."""
        self.runner.start(job)
        result = self.runner.poll(job.key)
        if isinstance(result, str):
            raise Waiting(job.key)
        return result

    def knowledge_files(self, given: Given) -> dict[str, str | Path]:
        attached = {name: self.home.vault / path for name, path in given.attachments.items()}
        return {f"knowledge/{name}": each for name, each in (given.files | attached).items()}

    def has_started(self, key: str) -> bool:
        return self.runner.poll(key) != "unknown"

    def prepare(
        self, key: str, workspace: Workspace, tree: str, site: Site, hide: Sequence[str] | None
    ) -> list[Check]:
        """Checks out the tree, and runs setup if it is due. Returns the command that failed.

        With `hide` as None it is for gates: the copy is whole, and keeps no ignored file.
        """
        setup = site.project.setup
        for job_key in _tries(f"{key}-setup"):
            if not self.has_started(job_key):
                workspace.check_out(tree, hide or (), keep_ignored=hide is not None)
                if not workspace.needs_setup(setup):
                    return []
            result = self._shell(job_key, workspace, tree, site, setup)
            if result.ending != "lost":
                break
        if result.succeeded:
            workspace.record_setup(setup)
        return [each for each in self._checks(job_key, setup, result) if not each.passed]

    def gate(
        self, key: str, task_id: str, commit: str, site: Site, commands: Sequence[str]
    ) -> list[Check]:
        """Runs the commands on a clean copy of the commit, until one fails."""
        if not commands:
            return []
        repo = repository(site.repo)
        workspace = Workspace(self.home, gates_lease(task_id), repo)
        for job_key in _tries(key):
            if not self.has_started(job_key) and (
                checks := self.prepare(job_key, workspace, commit, site, hide=None)
            ):
                break
            result = self._shell(job_key, workspace, commit, site, commands)
            checks = self._checks(job_key, commands, result)
            if result.ending != "lost":
                break
        if all(each.passed for each in checks):
            return checks
        # Gates see the whole commit, and their output goes back to an executor, which may not.
        hidden = values_in(repo.contents(commit, hidden_globs(site.project.never_share)))
        return [each.but(output=without_secrets(each.output, hidden)) for each in checks]

    def _shell(
        self, key: str, workspace: Workspace, tree: str, site: Site, commands: Sequence[str]
    ) -> Result:
        access = self.confinement.of(site).access
        return self.result_of(Job(key, workspace.name, tree, shell_steps(commands), access))

    def _checks(self, key: str, commands: Sequence[str], result: Result) -> list[Check]:
        last = max(len(result.exit_codes) - 1, 0)
        checks = [Check(command=label_of(command), passed=True) for command in commands[: last + 1]]
        if checks and not result.succeeded:
            output = self.runner.tail(key, last, "out", OUTPUT_BYTES)
            if commands[last].startswith(PRIVATE_CHECK):
                output = "Its output is private. `council logs` shows it."
            ending = "" if result.ending == "exited" else f"\n[{result.ending}] {result.message}"
            checks[-1] = checks[-1].but(passed=False, output=without_secrets(output + ending))
        return checks


def _tries(key: str) -> tuple[str, str]:
    """A job that was lost, as in a restart of the machine, says nothing about the code."""
    return key, f"{key}-again"
