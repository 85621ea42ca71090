"""Runs the project's own commands: setup and gates."""

from collections.abc import Sequence

from vault_council._daemon.bench import OUTPUT_BYTES, Bench
from vault_council._daemon.records import Check, Site
from vault_council._jobs.job import Job, Result, label_of, shell_steps
from vault_council._repo.repository import repository
from vault_council._repo.workspace import Workspace
from vault_council._rules.knowledge import PRIVATE_CHECK
from vault_council._rules.scope import hidden_globs
from vault_council._rules.secrets import values_in, without_secrets


def gates_lease(task_id: str) -> str:
    return f"{task_id}.gates"


def prepare(
    bench: Bench, key: str, workspace: Workspace, tree: str, site: Site, hide: Sequence[str] | None
) -> list[Check]:
    """Checks out the tree, and runs setup if it is due. Returns the command that failed.

    With `hide` as None it is for gates: the copy is whole, and keeps no ignored file.
    """
    setup = site.project.setup
    for job_key in _tries(f"{key}-setup"):
        if not bench.has_started(job_key):
            workspace.check_out(tree, hide or (), keep_ignored=hide is not None)
            if not workspace.needs_setup(setup):
                return []
        result = _shell(bench, job_key, workspace, tree, site, setup)
        if result.ending != "lost":
            break
    if result.succeeded:
        workspace.record_setup(setup)
    return [each for each in _checks(bench, job_key, setup, result) if not each.passed]


def gate(
    bench: Bench, key: str, task_id: str, commit: str, site: Site, commands: Sequence[str]
) -> list[Check]:
    """Runs the commands on a clean copy of the commit, until one fails."""
    if not commands:
        return []
    repo = repository(site.repo)
    workspace = Workspace(bench.home, gates_lease(task_id), repo, f"gates {site.privacy}")
    for job_key in _tries(key):
        if not bench.has_started(job_key) and (
            checks := prepare(bench, job_key, workspace, commit, site, hide=None)
        ):
            break
        result = _shell(bench, job_key, workspace, commit, site, commands)
        checks = _checks(bench, job_key, commands, result)
        if result.ending != "lost":
            break
    if all(each.passed for each in checks):
        return checks
    # Gates see the whole commit, and their output goes back to an executor, which may not.
    hidden = values_in(repo.contents(commit, hidden_globs(site.project.never_share)))
    return [each.but(output=without_secrets(each.output, hidden)) for each in checks]


def _shell(
    bench: Bench, key: str, workspace: Workspace, tree: str, site: Site, commands: Sequence[str]
) -> Result:
    access = bench.confinement.of(site).access
    return bench.result_of(Job(key, workspace.name, tree, shell_steps(commands), access))


def _checks(bench: Bench, key: str, commands: Sequence[str], result: Result) -> list[Check]:
    last = max(len(result.exit_codes) - 1, 0)
    checks = [Check(command=label_of(command), passed=True) for command in commands[: last + 1]]
    if checks and not result.succeeded:
        output = bench.runner.tail(key, last, "out", OUTPUT_BYTES)
        if commands[last].startswith(PRIVATE_CHECK):
            output = "Its output is private. `council logs` shows it."
        ending = "" if result.ending == "exited" else f"\n[{result.ending}] {result.message}"
        checks[-1] = checks[-1].but(passed=False, output=without_secrets(output + ending))
    return checks


def _tries(key: str) -> tuple[str, str]:
    """A job that was lost, as in a restart of the machine, says nothing about the code."""
    return key, f"{key}-again"
