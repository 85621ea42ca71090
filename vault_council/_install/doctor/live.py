"""Implements `council doctor --live`, which runs one tiny real task in a scratch repo."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vault_council._core import actions
from vault_council._core.call_outcome import PAYER_WORDS
from vault_council._daemon.decide import decide
from vault_council._daemon.loop import serve
from vault_council._executors.account import account_of
from vault_council._executors.manifest import manifest_of
from vault_council._executors.probe import for_its_account
from vault_council._git.workspaces.files import remove
from vault_council._install.demo.sample import make_repo
from vault_council._install.doctor.executors import keyring_fix
from vault_council._install.doctor.finding import DoctorFinding, Level
from vault_council._notes.allowed_settings import Allowed, save_allowed
from vault_council._notes.kinds import OUTAGES, Executor, Project
from vault_council._notes.layout import DEFAULT_COUNCIL_FOLDER
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.records import Records
from vault_council._state.home import PROBES, VaultHome
from vault_council._tasks import commands as task_commands
from vault_council._tasks.record import AttemptResult
from vault_kit.edit import new_note

_PROJECT, _TASK_ID, _FILE = "trial", "T-001", "hello.txt"
_TASK = f"""Run this command, and change nothing else.

```sh
echo hello > {_FILE}
```
"""
_MINUTES = 5
# These settings could delay the task, or send it to another executor.
_LEFT_OUT = {"cooldown_until", "fallback", "max_parallel", "daily_tokens", "daily_usd", "reserve"}


class _FirstAttemptEnded(Exception):
    """Ends the scratch daemon before it pays for a second attempt."""


def try_executor(
    home: VaultHome, name: str, settings: Executor, project: Project
) -> Iterator[DoctorFinding]:
    """Yields a finding for each step of the task, up to the first that fails.

    The sandbox settings are taken from `project`.
    """
    subject = f"{name} live"
    with _scratch_vault(home, name, settings, project) as scratch:
        with suppress(_FirstAttemptEnded):
            serve(scratch, _stop_after_one_attempt, until_settled=True)
        run = Records(scratch).runs.get(_TASK_ID)
        if run is None or not run.closed:
            yield _failed(subject, f"start: {_why(scratch)}", "council doctor --refresh")
            return
        found = run.findings
        if found.outcome == "error":
            yield _failed(subject, f"start: {found.why}", "council doctor --refresh")
            return
        yield DoctorFinding(Level.OK, subject, f"start: it ran {found.protection or 'on a worker'}")
        if found.outcome in OUTAGES:
            yield _failed(subject, f"model: {found.why}", _fix_for_outage(found, settings))
            return
        yield DoctorFinding(Level.OK, subject, f"model: {_call_in_words(found)}")
        if found.outcome != "done":
            # The gate looks for the file, so it fails on the base too.
            is_wrong = found.outcome == "base-red"
            why = f"it did not write hello to {_FILE}." if is_wrong else found.why
            details = " ".join(f"{why} {found.question or found.summary}".split())[:400]
            yield _failed(subject, f"edit: {details}", _fix_for_work(found))
            return
        yield DoctorFinding(Level.OK, subject, f"edit: it wrote {_FILE}")
        yield DoctorFinding(Level.OK, subject, "gate: passed")
        yield _merge(subject, scratch)


def _merge(subject: str, scratch: VaultHome) -> DoctorFinding:
    """Approves the task, and checks that it merges."""
    with open_session(scratch) as session:
        task_commands.approve(session, _TASK_ID)
    serve(scratch, lambda snapshot, decision: None, until_settled=True)
    if (scratch.vault.with_name("repo") / _FILE).exists():
        return DoctorFinding(Level.OK, subject, "merge: merged")
    return _failed(subject, f"merge: {_why(scratch)}", "report this, with `council doctor --json`")


def _stop_after_one_attempt(snapshot: Snapshot, decision: actions.RoundPlan) -> None:
    if any(isinstance(action, actions.WriteReport) for action in decision.actions):
        raise _FirstAttemptEnded


def _why(scratch: VaultHome) -> str:
    """Returns the explanation of the task's current status."""
    with open_session(scratch) as session:
        return decide(session.snapshot().facts, float("inf")).views[_TASK_ID].why


def _failed(subject: str, text: str, fix: str) -> DoctorFinding:
    return DoctorFinding(Level.PROBLEM, subject, text, fix, stops_work=True)


def _call_in_words(found: AttemptResult) -> str:
    parts = [f"{found.model or 'it'} answered in {found.seconds:.0f} s"]
    if found.usage.tokens_in is not None:
        parts.append(f"{found.usage.tokens_in + (found.usage.tokens_out or 0):,} tokens")
    if found.paid_by:
        parts.append(PAYER_WORDS[found.paid_by])
    return ", ".join(parts)


def _fix_for_outage(found: AttemptResult, settings: Executor) -> str:
    if found.outcome == "signed-out":
        account = account_of(settings)
        if account.paying_variable:
            return f"put a valid key or token in {account.paying_variable}"
        if account.in_keyring:
            return keyring_fix(settings)
        login = manifest_of(settings).login
        return for_its_account(login, settings) if login else "check the key that its `env` names"
    if found.outcome == "quota":
        return "wait until its quota is back, or give it a `fallback`"
    if found.outage and found.outage.unexplained:
        return "check its `model`, `args` and `env` against that message"
    return "check the network, and the proxy settings in this shell"


def _fix_for_work(found: AttemptResult) -> str:
    if found.outcome == "limit":
        return f"it took over {_MINUTES} minutes or too many turns; try another `model`"
    return "if it missed a file of yours, name that in `sandbox_read`; else try another `model`"


@contextmanager
def _scratch_vault(
    home: VaultHome, name: str, settings: Executor, project: Project
) -> Iterator[VaultHome]:
    """Creates a vault with that one executor and one ready task, and removes it afterwards."""
    with tempfile.TemporaryDirectory(prefix="council-live-") as temporary:
        folder = Path(temporary).resolve()
        scratch = VaultHome(folder / "vault")
        make_repo(folder / "repo", {"README.md": "A scratch repo for one tiny task.\n"})
        executor = settings.model_dump(exclude=_LEFT_OUT, exclude_defaults=True)
        trial = {
            **project.model_dump(include={"sandbox", "sandbox_read", "sandbox_write"}),
            **project.model_dump(include={"network", "network_allow"}),
            "base": "main",
            "gates": [f"grep -qi hello {_FILE}"],
            "second_opinion": False,
            "max_minutes": _MINUTES,
        }
        task = {"id": _TASK_ID, "status": "ready", "scope": _FILE, "privacy": "public"}
        notes = {
            f"Executors/{name}": new_note({"council": "executor", **executor}, ""),
            f"{_PROJECT}/{_PROJECT}": new_note({"council": "project", **trial}, ""),
            f"{_PROJECT}/Tasks/Say hello": new_note({**task, "assigned_to": name}, _TASK),
        }
        for path, text in notes.items():
            file = scratch.vault / DEFAULT_COUNCIL_FOLDER / f"{path}.md"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
        allowed = Allowed(
            repos={_PROJECT: folder / "repo"},
            projects={_PROJECT: Project.model_validate(trial)},
            executors={name: Executor.model_validate(executor)},
        )
        try:
            save_allowed(scratch, allowed)
            with suppress(FileNotFoundError):  # reuse the results that `doctor` has just cached
                shutil.copytree(home.root / PROBES, scratch.root / PROBES)
            yield scratch
        finally:
            for job in scratch.jobs.glob("*"):  # a job may still be running after Ctrl-C
                (job / "cancel").touch()
            remove(scratch.root)
