"""Asks an executor's CLI for its version, models and sign-in. No model is called."""

import importlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from vault_council._executors import driver
from vault_council._executors.account import LEND_VARIABLE, Account, account_of, has_own_provider
from vault_council._executors.manifest import Manifest, ProbeRules, manifest_of, manifests
from vault_council._jobs.environment import environment_for
from vault_council._jobs.start_process import DETACHED, kill_group, runnable
from vault_council._notes.kinds import Executor
from vault_council._sign_ins.lending import update_copy
from vault_council._sign_ins.mirror import mirrored_env
from vault_council._sign_ins.refresh import refresh_if_due
from vault_kit import clock

TIMEOUT_SECONDS = 30.0  # for each run of the CLI
_MAX_ANSWER_BYTES = 10_000_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_VERSION = re.compile(r"\d+(?:\.\d+)+(?:-[\w.]*\w)?")
_VARIABLE = re.compile(r"\$\{(\w+):-([^}]*)\}")


@dataclass(frozen=True)
class Probe:
    """What an executor's CLI or server says about itself."""

    installed: bool = False
    path: str = ""
    version: str = ""
    signed_in: bool | None = None  # None if it cannot be known without a paid call
    models: tuple[str, ...] = ()  # empty if the CLI cannot list its models
    efforts: tuple[str, ...] = ()
    fix: str = ""  # the command or step that fixes the first problem


def probe(executor: Executor) -> Probe:
    """Returns whether the executor is installed and signed in, and which models it has."""
    manifest = manifests().get(executor.adapter)
    if manifest is None:
        return Probe()
    path = driver.locate(executor) or ""
    found = Probe(driver.unavailable(executor) is None, path, efforts=tuple(manifest.efforts))
    if manifest.module:
        found = replace(found, **importlib.import_module(manifest.module).probe_fields(executor))
    elif path:
        found = _ask_cli(found, manifest, executor)
    return replace(found, fix=found.fix or _fix_for(found, manifest, executor))


def _fix_for(found: Probe, manifest: Manifest, executor: Executor) -> str:
    """Returns the command that installs the CLI or signs in to it, if either is needed."""
    if not found.installed and not found.path:
        return f"npm install -g {manifest.package}" if manifest.package else manifest.install
    if found.signed_in is not False or not manifest.login:
        return ""
    return for_its_account(manifest.login, executor)


def for_its_account(command: str, executor: Executor) -> str:
    """Prefixes a command with the variables that select the executor's account folder.

    A login then goes to that account, and not to the default one.
    """
    state = manifest_of(executor).files.state
    homes = {name for path in state for name, _ in _VARIABLE.findall(path)}
    own = environment_for(executor.env, os.environ)
    settings = [f"{name}={shlex.quote(own[name])}" for name in sorted(homes & own.keys())]
    return " ".join([*settings, command])


def _ask_cli(found: Probe, manifest: Manifest, executor: Executor) -> Probe:
    """Runs the CLI to learn its version, models and sign-in, and adds them to `found`."""
    questions, account = manifest.probe, account_of(executor)
    environment = environment_for(driver.env_settings(executor, account), os.environ)
    command = [found.path, *driver.command_start(executor, account)[1:]]
    expired = False
    if account.sign_in:
        # Any run of the CLI may start a token refresh and exit before it ends. So a due refresh is
        # completed first, and the CLI then gets the lent copy, which it cannot refresh.
        if account.paid_by == "api-key":
            update_copy(account.sign_in)
        elif lent := refresh_if_due(account.sign_in, environment):
            expired = lent.expires_at is not None and lent.expires_at < clock.now()
        environment |= mirrored_env(account.sign_in)

    @cache
    def ask(*arguments: str) -> str:
        return _answer([*command, *arguments], environment) if arguments else ""

    version = _VERSION.search(ask(*questions.version))
    models = _models(questions, ask(*questions.models))
    signed_in = _signed_in(manifest, ask(*questions.sign_in), environment, executor.model)
    if signed_in is None and account.stored:
        signed_in = True
    if expired and signed_in and not account.paying_variable:
        signed_in = None  # the network may be down, or the sign-in may have ended
    if fix := _token_to_name(manifest, account):
        signed_in = False
    return replace(
        found,
        fix=fix,
        version=version[0] if version else "",
        signed_in=signed_in,
        models=tuple(models),
        efforts=models.get(executor.model) or found.efforts,
    )


def _token_to_name(manifest: Manifest, account: Account) -> str:
    """Returns what to do if only a long-lived token could pay, and the note names none."""
    rules = manifest.sign_in
    if account.kept_back:
        return f"add {LEND_VARIABLE}={account.kept_back[0]} to the executor's env"
    if account.paid_by or not (rules.needs_token and rules.tokens):
        return ""
    name = rules.tokens[0]
    naming = f"add {name} to the executor's env"
    return naming if name in account.withheld else f"{rules.needs_token}, then {naming}"


def says_signed_out(executor: Executor, answer: str) -> bool:
    """Reads the CLI's answer to its manifest's `probe.sign_in`."""
    environment = environment_for(driver.env_settings(executor), os.environ)
    plain = _COLOUR.sub("", answer)
    return _signed_in(manifest_of(executor), plain, environment, executor.model) is False


def _signed_in(
    manifest: Manifest, answer: str, environment: Mapping[str, str], model: str
) -> bool | None:
    """Tells whether the CLI is signed in, or returns None if its answer does not settle that."""
    questions = manifest.probe
    if any(map(environment.get, questions.keys)):
        return True
    if questions.signed_out and questions.signed_out.search(answer):
        return None if has_own_provider(manifest, environment, model) else False
    return True if questions.signed_in and questions.signed_in.search(answer) else None


def _models(questions: ProbeRules, answer: str) -> dict[str, tuple[str, ...]]:
    """Returns each model in the CLI's answer, with the efforts that are listed after its name."""
    parts = questions.model.split(answer)[1:] if questions.model else []
    return {
        name: tuple(questions.effort.findall(about)) if questions.effort else ()
        for name, about in zip(parts[::2], parts[1::2], strict=True)
    }


def _answer(argv: Sequence[str], environment: Mapping[str, str]) -> str:
    """Runs a command in an empty folder, and returns its stdout and stderr together.

    They go to a file, since any child left running would hold a pipe open.
    """
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        try:
            child = subprocess.Popen(
                runnable(argv, environment),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env={**environment, "PWD": folder},
                **DETACHED,
            )
        except (OSError, ValueError):
            return ""
        try:
            child.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            kill_group(child)
            return ""
        output.seek(0)
        return _COLOUR.sub("", output.read(_MAX_ANSWER_BYTES).decode(errors="replace"))
