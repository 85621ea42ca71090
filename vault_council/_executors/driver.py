"""Turns an executor's settings into a job's step, and its output into a transcript."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from vault_council._core.call_outcome import Transcript, Usage
from vault_council._executors.account import Account, account_of
from vault_council._executors.events.outages import outage_in
from vault_council._executors.events.parse import read
from vault_council._executors.find_program import find, path_setting
from vault_council._executors.manifest import (
    Manifest,
    broken_manifests,
    fill,
    manifest_of,
    manifests,
)
from vault_council._executors.reply_schema import strict_schema
from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Result, Step
from vault_council._notes.kinds import Executor

HARD_LIMIT = 1.25  # the hard time limit, as a multiple of max_minutes
_SCHEMA_FILE = "reply-schema.json"


@dataclass(frozen=True)
class Conversation:
    """A conversation that an executor's CLI has stored, and that a later call can resume."""

    executor: str
    adapter: str
    session: str
    reported: Usage = field(default_factory=Usage)  # the usage that the CLI last reported
    workspace: str = ""  # the name of the workspace folder that the conversation refers to


@dataclass(frozen=True)
class Limits:
    """The time and the number of turns that one call may use."""

    minutes: float
    turns: int


@dataclass(frozen=True)
class Call:
    """The prompt and the settings for one call to an executor."""

    prompt: str
    limits: Limits
    session: str = ""  # the id of the conversation to resume
    effort: str = ""
    read_only: bool = False  # the executor's final message is then the reply
    web: bool = True
    local_only: bool = False  # the prompt must not leave this machine
    instructions: Mapping[str, str] = field(default_factory=dict)  # CLAUDE.md and AGENTS.md
    own_setup: bool = False  # the executor may use the user's skills and MCP servers
    reply_tokens: int | None = None  # the length that the prompt asks for; no reply is cut to it
    # A JSON Schema of the reply, for a CLI or server that can enforce one. The reply still arrives
    # as text in `Transcript.message`, and must still be validated.
    reply_schema: Mapping[str, Any] | None = None
    token_was_rejected: bool = False  # in the previous call, so the sign-in is refreshed first


def unavailable(executor: Executor) -> str | None:
    """Returns why the executor cannot run on this machine, or None if it can.

    The reason is worded to follow the executor's name.
    """
    if fault := broken_manifests().get(executor.adapter):
        return f"has a broken manifest ({fault})"
    known = manifests()
    manifest = known.get(executor.adapter)
    if manifest is None:
        return f"has the unknown adapter {executor.adapter}; use {', '.join(known)}"
    if manifest.module and not executor.command:
        return None
    program = _program(manifest, executor)
    if not program:
        return "has no command"
    in_workspace = "/" in program and not os.path.isabs(program)
    if in_workspace or find(program, environment_for(executor.env, os.environ)):
        return None
    as_one_line = " " in program and len(executor.command) == 1
    hint = "; command is a list, with one argument to an item" if as_one_line else ""
    return f"needs {program}, which was not found{hint}"


def locate(executor: Executor) -> str | None:
    """Returns the absolute path of the executor's program, on PATH or in a usual install folder."""
    program = _program(manifest_of(executor), executor)
    return find(program, environment_for(executor.env, os.environ))


def env_settings(executor: Executor, account: Account | None = None) -> list[str]:
    """Returns the variables that the executor's program gets in addition to the allow-list."""
    manifest, account = manifest_of(executor), account or account_of(executor)
    environment = environment_for(executor.env, os.environ)
    path = path_setting(_program(manifest, executor), environment)
    return [*manifest.env, *account.variables, *account.settings, *executor.env, *path]


def command_start(executor: Executor, account: Account) -> list[str]:
    """Returns the name of the executor's CLI, with the arguments that go before any others."""
    manifest = manifest_of(executor)
    if not manifest.program:
        return []
    return [manifest.program, *manifest.sign_in.use_file] if account.is_lent else [manifest.program]


def step(executor: Executor, call: Call, access: Access | None = None, trial_url: str = "") -> Step:
    """Builds the command for a call. `access` is what it may reach, if it runs in our sandbox.

    With `trial_url`, the CLI talks to the scripted model at that address, and not to its own.
    """
    manifest, account = manifest_of(executor), account_of(executor)
    # Only `access` can ask for this, so the CLI's sandbox is never off outside ours.
    own_sandbox_off = access is not None and access.own_sandbox_off
    switches = {
        "read_only": call.read_only,
        "web": call.web,
        "no_web": not call.web,
        "local_only": call.local_only,
        "own_setup": call.own_setup,
        "no_own_setup": not call.own_setup,
        "own_sandbox": not own_sandbox_off,
        "no_own_sandbox": own_sandbox_off,
        "trial": bool(trial_url),
    }
    schema = _schema_text(manifest, call)
    values = {
        **{name: getattr(executor, name) for name in ("model", "args", "command", "endpoint")},
        **{name: "yes" for name, is_on in switches.items() if is_on},
        "trial_url": trial_url,
        "token_variable": _token_variable(manifest, account),
        "reply_tokens": str(call.reply_tokens or ""),
        "schema": schema,
        "schema_file": f"{OUR_FOLDER}/{_SCHEMA_FILE}" if schema else "",
        "context": str(executor.context or ""),
        "effort": call.effort,
        "session": call.session,
        "max_turns": str(call.limits.turns),
    }
    wrapper = ["sh", "-c", manifest.wrapper, "sh"] if manifest.wrapper else []
    own = [sys.executable, "-P", "-m", manifest.module] if manifest.module else []
    groups = (call.read_only and manifest.read_only) or manifest.work
    argv = [*wrapper, *own, *command_start(executor, account), *fill(groups, values)]
    env = [*env_settings(executor, account), *fill(manifest.call_env, values)]
    seconds = call.limits.minutes * 60
    sign_in = account.sign_in and replace(account.sign_in, was_rejected=call.token_was_rejected)
    return Step(
        argv,
        _stdin(manifest, call),
        env,
        seconds,
        seconds * HARD_LIMIT,
        sign_in=sign_in,
        paid_by=account.paid_by,
    )


def files_for(executor: Executor, call: Call) -> dict[str, str]:
    """Returns the text of each file in `.council` that the call's arguments refer to."""
    manifest = manifest_of(executor)
    schema = _schema_text(manifest, call)
    return {_SCHEMA_FILE: schema} if schema and manifest.uses("schema_file") else {}


def may_work_without_schema(
    executor: Executor, call: Call, result: Result, transcript: Transcript
) -> bool:
    """Tells whether the call failed, and the reply's schema may be why.

    Older CLIs and other providers word a refusal in too many ways to list. So any error counts that
    has no known cause and came before the model answered, since that run has cost nothing.
    """
    has_failed = result.ending == "exited" and (transcript.error or not result.succeeded)
    if not has_failed or not _schema_text(manifest_of(executor), call):
        return False
    has_answered = transcript.message or transcript.used_tools or transcript.usage.tokens_out
    outage = transcript.outage
    has_other_cause = outage is not None and "schema" not in outage.message.lower()
    return transcript.missed_schema or not (has_answered or has_other_cause)


def transcript_of(
    executor: Executor,
    lines: Iterable[str],
    errors: str,
    result: Result,
    now: float,
    *,
    read_only: bool = False,
) -> Transcript:
    """Builds a transcript from the lines of stdout and the end of stderr.

    `now` is the time at which the job ended.
    """
    manifest = manifest_of(executor)
    seen = read(manifest.events, lines, is_reply=read_only)
    if manifest.module and seen.used_tools is None:  # our own drivers report each tool call
        seen.used_tools = False
    seen.last_error_line = errors.strip().rpartition("\n")[2]
    seen.outage = seen.outage or outage_in(manifest.outages, seen, errors, result, now)
    return seen.transcript()


def usage_of_this_run(executor: Executor, usage: Usage, before: Usage) -> Usage:
    """Returns what this run alone used, even if the CLI reports totals for the conversation."""
    cumulative = manifest_of(executor).cumulative
    names = ["tokens_in", "tokens_out", "tokens_cached"] if "tokens" in cumulative else []
    if "cost" in cumulative:
        names.append("cost_usd")
    for name in names:
        total, earlier = getattr(usage, name), getattr(before, name)
        if total is not None and earlier is not None and total >= earlier:
            usage = replace(usage, **{name: total - earlier})
    return usage


def _program(manifest: Manifest, executor: Executor) -> str:
    return manifest.program or next(iter(executor.command), "")


def _schema_text(manifest: Manifest, call: Call) -> str:
    """Returns the reply's schema as JSON, or an empty string if the CLI is not to be given one."""
    if call.reply_schema is None or not (manifest.uses("schema") or manifest.uses("schema_file")):
        return ""
    schema = strict_schema(call.reply_schema)
    return json.dumps(schema) if schema else ""


def _token_variable(manifest: Manifest, account: Account) -> str:
    """Returns the variable that the CLI should read its token from.

    One is named even if none holds a token, so that the CLI is told to look nowhere else.
    """
    tokens = manifest.sign_in.tokens
    return account.paying_variable if account.paying_variable in tokens else next(iter(tokens), "")


def _stdin(manifest: Manifest, call: Call) -> str:
    """Returns the CLI's input: the prompt, and any instruction files that it does not load."""
    unread = {name: text for name, text in call.instructions.items() if name not in manifest.reads}
    prompt = call.prompt + "".join(
        f"\n## The repository's {name}\n\n{text}\n" for name, text in unread.items()
    )
    if not manifest.stdin:
        return prompt
    return manifest.stdin.replace("{prompt}", json.dumps(prompt)) + "\n"
