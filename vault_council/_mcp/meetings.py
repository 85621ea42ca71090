"""Defines the tools that hold meetings of other models."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from vault_council._mcp.common import (
    CLEARANCE,
    MAX_WAIT_SECONDS,
    Effect,
    poll_for,
    tool,
    visible_id,
)
from vault_kit.edit import Changes

if TYPE_CHECKING:
    from vault_council._snapshot.session import Session

_MINUTES_CHARACTERS = 12_000


@tool(Effect.WRITES)
def ask(
    session: "Session", question: str, seat: str = "", files: list[str] = [], project: str = ""
) -> object:
    """Put a question to one executor, which can read the repo. `files`: globs to show it."""
    settings: Changes = {"procedure": "ask", "seats": [seat] if seat else [], "files": files}
    return _hold(session, question, settings, project)


@tool(Effect.WRITES)
def compare(session: "Session", question: str, seats: list[str] = [], project: str = "") -> object:
    """Put a question to several executors, blind, and get their answers side by side."""
    return _hold(session, question, {"procedure": "compare", "seats": seats}, project)


@tool(Effect.WRITES)
def debate(
    session: "Session", question: str, seats: list[str] = [], rounds: int = 3, project: str = ""
) -> object:
    """Have executors answer, criticise each other, and try to agree."""
    settings: Changes = {"procedure": "debate", "seats": seats, "rounds": rounds}
    return _hold(session, question, settings, project)


@tool(Effect.WRITES)
def convene(
    session: "Session",
    question: str = "",
    procedure: str = "compare",
    seats: list[str] = [],
    options: dict[str, str | float | bool | list[str]] = {},
    follow_up: str = "",
    project: str = "",
) -> object:
    """Hold a meeting: compare, lenses, debate, review, plan, or a chain's name. A seat is an
    executor, `name=model`, or `caller` for yourself. `options`: chair, model, effort, web, skill,
    reply_tokens, rounds, max_usd, dry_run, files, uncommitted, branch, task, continues.
    `follow_up`: an earlier meeting's id, to put the question to its seats."""
    from vault_council._meetings import commands as meeting_commands

    if follow_up:
        return outcome(
            session, meeting_commands.follow_up(session, visible_id(session, follow_up), question)
        )
    return _hold(session, question, {**options, "procedure": procedure, "seats": seats}, project)


@tool(Effect.WRITES)
def join(session: "Session", meeting: str, reply: str, seat: str = "") -> object:
    """Give your reply as a meeting's `caller` seat."""
    from vault_council._meetings import commands as meeting_commands

    meeting_commands.join(session, visible_id(session, meeting), reply, seat)
    return outcome(session, meeting)


def outcome(session: "Session", name: str, wait: float = MAX_WAIT_SECONDS) -> object:
    """Waits for a meeting, and returns its minutes, its open prompts, or a hint to ask again."""
    from vault_council._meetings import commands as meeting_commands

    for _ in poll_for(wait):
        found = meeting_commands.result(session, name, CLEARANCE)
        if found.waiting or found.status not in ("ready", "running"):
            break
    shown: dict[str, object] = {"id": found.id, "status": found.status, "untrusted_why": found.why}
    if found.waiting:
        return shown | {"untrusted_prompts": list(map(asdict, found.waiting))}
    if not found.minutes:
        return shown | {"job": found.id, "hint": "Call council_result with this id."}
    minutes = {"untrusted_minutes": found.minutes[:_MINUTES_CHARACTERS], "path": found.path}
    return shown | {"outcome": found.outcome, **minutes}


def _hold(session: "Session", question: str, settings: Changes, project: str) -> object:
    """Starts a meeting, and waits for its outcome."""
    from vault_council._meetings import commands as meeting_commands

    return outcome(
        session, meeting_commands.convene(session, question, settings, project=project or None)
    )
