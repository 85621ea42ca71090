"""Tries a CLI as a job would run it, with the scripted model in place of a paid one."""

import json
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from vault_council._executors import driver
from vault_council._executors.account import account_of
from vault_council._executors.manifest import ToolCall, TrialRules, manifest_of
from vault_council._executors.probe import says_signed_out
from vault_council._executors.rules.protection import Check, Failures
from vault_council._executors.scripted_model.dialects import tool_results_in
from vault_council._jobs.job import Access, Job, Result, Step
from vault_council._jobs.local_runner import LocalRunner
from vault_council._jobs.sandbox.wrap import Sandbox
from vault_council._notes.kinds import Executor

_SECONDS = 120
_OUTPUT_BYTES = 8000
_REASON_CHARACTERS = 200
_WORKSPACE = "trial"
_MODEL_FLAGS = ("-m", "--model")
_BY_SHELL, _BY_EDIT = "by-shell.txt", "by-edit.txt"
_SHELL_COMMAND = f"echo ran > {_BY_SHELL}"


@dataclass(frozen=True)
class _TrialOutput:
    """The result and the output of one job in a trial."""

    result: Result
    out: str
    err: str

    @property
    def reason(self) -> str:
        """Returns the last line of the job's error, or else of its output."""
        last_line = (self.result.message or self.err or self.out).strip().rpartition("\n")[2]
        return last_line[-_REASON_CHARACTERS:]


def failed_checks(
    executor: Executor, access: Access | None, sandbox: Sandbox, scratch_parent: Path
) -> Failures:
    """Runs every check in a scratch workspace, and returns those that fail.

    The checks run in our sandbox, unless `access` is None.
    """
    with tempfile.TemporaryDirectory(
        ".trial", dir=scratch_parent, ignore_cleanup_errors=True
    ) as at:
        return _TrialRun(executor, access, sandbox, Path(at)).run()


class _TrialRun:
    """One trial of an executor under one kind of protection."""

    def __init__(
        self, executor: Executor, access: Access | None, sandbox: Sandbox, folder: Path
    ) -> None:
        self._executor, self._access, self._folder = executor, access, folder
        self._manifest, self._account = manifest_of(executor), account_of(executor)
        self._workspace = folder / "workspaces" / _WORKSPACE
        self._workspace.mkdir(parents=True)
        own_sandbox = sandbox.with_homes_in(folder / "homes")
        self._runner = LocalRunner(folder / "jobs", self._workspace.parent, own_sandbox)

    def run(self) -> Failures:
        trial = self._manifest.trial
        return {**self._sign_in(), **(self._tools(trial) if trial else self._start())}

    def _sign_in(self) -> Failures:
        """Checks that the CLI does not report being signed out."""
        arguments = self._manifest.probe.sign_in
        if not (arguments and self._manifest.probe.signed_out):
            return {}
        ended = self._ask("sign-in", arguments)
        if says_signed_out(self._executor, f"{ended.out}\n{ended.err}"):
            return {Check.SIGN_IN: ""}
        return {}

    def _start(self) -> Failures:
        """Checks only that the CLI starts, for one that cannot use the scripted model."""
        ended = self._ask("start", self._manifest.probe.version or ["--version"])
        return {} if ended.result.succeeded else {Check.START: ended.reason}

    def _tools(self, trial: TrialRules) -> Failures:
        """Checks that the CLI can run a shell command and edit a file."""
        script, log = self._folder / "script.json", self._folder / "requests.jsonl"
        edit = _edit_step(trial, self._workspace / _BY_EDIT)
        script.write_text(json.dumps([{"shell": _SHELL_COMMAND}, edit, {"say": "Done."}]), "utf-8")
        executor = _with_model(self._executor, trial.model)
        call = driver.Call("This is a trial.", driver.Limits(_SECONDS / 60, turns=5), web=False)
        with _scripted_model(script, log) as url:
            step = driver.step(executor, call, self._access, url)
            # The scripted model is set as the proxy but is not one, so requests to other hosts
            # fail.
            proxies = [f"{name}={url}" for name in _both_cases("HTTPS_PROXY", "HTTP_PROXY")]
            proxies += [f"{name}=127.0.0.1" for name in _both_cases("NO_PROXY")]
            # Marking the step as paid by key stops a token refresh through that proxy.
            step = replace(step, env=[*(step.env or ()), *proxies], paid_by="api-key")
            ended = self._run("tools", step)
        results, failures = _tool_results(log), {}
        for number, (check, name) in enumerate(
            {Check.SHELL: _BY_SHELL, Check.EDIT: _BY_EDIT}.items()
        ):
            if not (self._workspace / name).exists():
                failures[check] = results[number] if number < len(results) else ended.reason
        return failures

    def _ask(self, key: str, arguments: list[str]) -> _TrialOutput:
        """Runs the CLI with these arguments as a job, with no prompt."""
        executor, account = self._executor, self._account
        step = Step(
            [*driver.command_start(executor, account), *arguments],
            env=driver.env_settings(executor, account),
            soft_seconds=_SECONDS,
            hard_seconds=_SECONDS * driver.HARD_LIMIT,
            sign_in=account.sign_in,
            paid_by=account.paid_by,
        )
        return self._run(key, step)

    def _run(self, key: str, step: Step) -> _TrialOutput:
        runner, job = self._runner, Job(key, _WORKSPACE, "", [step], self._access)
        while not isinstance(result := runner.poll(key), Result):
            runner.start(job)
            runner.wait(key)
        out, err = (runner.tail(key, 0, stream, _OUTPUT_BYTES) for stream in ("out", "err"))
        return _TrialOutput(result, out, err)


def _with_model(executor: Executor, model: str) -> Executor:
    """Returns the executor with this model.

    A model that its `args` name is dropped, since that could send the CLI to another provider.
    """
    if not model:
        return executor
    kept, words = [], iter(executor.args)
    for word in words:
        if word in _MODEL_FLAGS:
            next(words, None)
        elif word.partition("=")[0] not in _MODEL_FLAGS:
            kept.append(word)
    return executor.model_copy(update={"model": model, "args": tuple(kept)})


def _edit_step(trial: TrialRules, file: Path) -> dict[str, object]:
    """Returns the script step that makes the CLI write the file."""
    if isinstance(trial.edit, ToolCall):
        given = {name: text.replace("{file}", str(file)) for name, text in trial.edit.input.items()}
        return {"tool": trial.edit.tool, "input": given}
    return {"shell": trial.edit.replace("{file}", file.name)}


def _tool_results(log: Path) -> list[str]:
    """Returns the end of each tool result that the CLI sent, which says why a call failed."""
    lines = log.read_text("utf-8").splitlines() if log.exists() else []
    by_request = (tool_results_in(json.loads(line).get("body")) for line in lines)
    results: list[str] = max(map(list, by_request), key=len, default=[])
    return [" ".join(text.split())[-_REASON_CHARACTERS:] for text in results]


def _both_cases(*names: str) -> list[str]:
    return [*names, *(name.lower() for name in names)]


@contextmanager
def _scripted_model(script: Path, log: Path) -> Iterator[str]:
    """Serves the script on loopback, and yields its address."""
    from vault_council._executors.scripted_model.server import ScriptedModel

    with ScriptedModel(script, log) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
