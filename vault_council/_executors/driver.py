"""Turns an executor's settings into a job's step, and its output into a transcript."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from vault_council._executors.events import read_transcript
from vault_council._executors.manifest import fill, manifests
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Step
from vault_council._notes.kinds import Executor
from vault_council._rules.work import Transcript, Usage

HARD_LIMIT = 1.25  # of max_minutes


@dataclass(frozen=True)
class Conversation:
    executor: str
    adapter: str
    session: str
    reported: Usage = field(default_factory=Usage)  # as the CLI last gave it


@dataclass(frozen=True)
class Limits:
    minutes: float
    turns: int


def unavailable(executor: Executor) -> str | None:
    """Why it cannot run on this machine, to follow its name."""
    manifest = manifests().get(executor.adapter)
    if manifest is None:
        return f"has the unknown adapter {executor.adapter}; use {', '.join(manifests())}"
    program = manifest.program or next(iter(executor.command), None)
    if program is None:
        return "has no command"
    in_workspace = "/" in program and not os.path.isabs(program)
    path = environment_for(executor.env, os.environ).get("PATH")
    if in_workspace or shutil.which(program, path=path):
        return None
    as_one_line = " " in program and len(executor.command) == 1
    hint = "; command is a list, with one argument to an item" if as_one_line else ""
    return f"needs {program}, which was not found{hint}"


def work_step(executor: Executor, prompt: str, limits: Limits, session: str = "") -> Step:
    manifest = manifests()[executor.adapter]
    values = executor.model_dump() | {"session": session, "max_turns": str(limits.turns)}
    argv = [*filter(None, [manifest.program]), *fill(manifest.work, values)]
    seconds = limits.minutes * 60
    return Step(argv, prompt, [*manifest.env, *executor.env], seconds, seconds * HARD_LIMIT)


def transcript_of(executor: Executor, lines: Iterable[str]) -> Transcript:
    return read_transcript(manifests()[executor.adapter].events, lines)


def own_share(executor: Executor, usage: Usage, before: Usage) -> Usage:
    """What this run alone used, where the CLI counts from the start of the conversation."""
    cumulative = manifests()[executor.adapter].cumulative
    names = ("tokens_in", "tokens_out") * ("tokens" in cumulative)
    for name in names + ("cost_usd",) * ("cost" in cumulative):
        total, earlier = getattr(usage, name), getattr(before, name)
        if total is not None and earlier is not None and total >= earlier:
            usage = replace(usage, **{name: total - earlier})
    return usage
