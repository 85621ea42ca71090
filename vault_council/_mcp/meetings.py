"""Defines the tools that hold meetings of other models."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from vault_council._chair.rules.paging import one_page
from vault_council._errors import CouncilError
from vault_council._mcp.common import (
    CLEARANCE,
    MAX_WAIT_SECONDS,
    Effect,
    PropertyValues,
    poll_for,
    tool,
    visible_id,
)

if TYPE_CHECKING:
    from vault_council._snapshot.command_session import Session
    from vault_kit.edit import Changes, NewValue

_DEFAULT_PROCEDURE = "compare"
_HOW_TO_REPLY = (
    "Reply as the seat `caller` with council_join. Answer the others with council_answer, whose"
    " `question` is the path; ask the person what only they can say."
)


@tool(Effect.WRITES)
def ask(
    session: "Session",
    question: str,
    seat: str = "",
    files: list[str] = [],
    dry_run: bool = False,
    project: str = "",
) -> object:
    """Put a question to one executor, which can read the repo. `files`: globs to show it."""
    settings: Changes = {"procedure": "ask", "seats": [seat] if seat else [], "files": files}
    return _hold(session, question, {**settings, "dry_run": dry_run or None}, project)


@tool(Effect.WRITES)
def compare(
    session: "Session",
    question: str,
    seats: list[str] = [],
    dry_run: bool = False,
    project: str = "",
) -> object:
    """Put a question to several executors, blind, and get their answers side by side."""
    settings: Changes = {"procedure": "compare", "seats": seats, "dry_run": dry_run or None}
    return _hold(session, question, settings, project)


@tool(Effect.WRITES)
def debate(
    session: "Session",
    question: str,
    seats: list[str] = [],
    rounds: int = 3,
    dry_run: bool = False,
    project: str = "",
) -> object:
    """Have executors answer, criticise each other, and try to agree. `dry_run` gives the price,
    and calls no model."""
    settings: Changes = {"procedure": "debate", "seats": seats, "rounds": rounds}
    return _hold(session, question, {**settings, "dry_run": dry_run or None}, project)


@tool(Effect.WRITES)
def convene(
    session: "Session",
    question: str = "",
    procedure: str = _DEFAULT_PROCEDURE,
    seats: list[str] = [],
    options: PropertyValues = {},
    follow_up: str = "",
    dry_run: bool = False,
    project: str = "",
) -> object:
    """Hold a meeting: compare, lenses, debate, review, plan, or a chain's name. A seat is an
    executor, `name=model`, or `caller` for yourself. `options`: chair, model, effort, web, skill,
    reply_tokens, rounds, max_usd, take_defaults, files, uncommitted, branch, task, continues.
    `follow_up`: an earlier meeting's id, to put the question to its seats."""
    from vault_council._meetings import commands as meeting_commands

    chosen = "" if procedure == _DEFAULT_PROCEDURE else procedure
    settings = _with_arguments(options, procedure=chosen, seats=seats, dry_run=dry_run)
    if follow_up:
        id_ = visible_id(session, follow_up)
        return outcome(session, meeting_commands.follow_up(session, id_, question, settings))
    return _hold(session, question, {"procedure": procedure, **settings}, project)


@tool(Effect.WRITES)
def join(session: "Session", meeting: str, reply: str, seat: str = "") -> object:
    """Give your reply as a meeting's `caller` seat."""
    from vault_council._meetings import commands as meeting_commands

    meeting_commands.join(session, visible_id(session, meeting), reply, seat)
    return outcome(session, meeting)


def outcome(
    session: "Session", name: str, wait: float = MAX_WAIT_SECONDS, page: int = 1
) -> dict[str, object]:
    """Waits for a meeting. Returns a page of its minutes, its open prompts, or a hint to wait."""
    from vault_council._meetings import commands as meeting_commands

    for _ in poll_for(wait):
        found = meeting_commands.result(session, name, CLEARANCE)
        if found.waiting or found.status not in ("ready", "running"):
            break
    shown: dict[str, object] = {"id": found.id, "status": found.status, "untrusted_why": found.why}
    if found.waiting:
        prompts = list(map(asdict, found.waiting))
        return shown | {"untrusted_prompts": prompts, "hint": _HOW_TO_REPLY}
    if found.status in ("ready", "running"):
        return shown | {"job": found.id, "hint": "Call council_result with this id."}
    if not found.minutes:
        return shown
    shown |= {"outcome": found.outcome, "path": found.path}
    if found.outcome == "dry-run":
        shown["note"] = "No model was called. council_dispatch holds it for real."
    return shown | one_page("untrusted_minutes", found.minutes, page, "council_result")


def _with_arguments(options: PropertyValues, **arguments: "NewValue") -> "Changes":
    """Adds the arguments that were given to the options, unless the two disagree."""
    given = {name: value for name, value in arguments.items() if value}
    for name, value in given.items():
        if options.get(name, value) != value:
            raise CouncilError(f"`{name}` is in `options` too, with another value. Give one.")
    return {**options, **given}


def _hold(session: "Session", question: str, settings: "Changes", project: str) -> object:
    """Starts a meeting, and waits for its outcome."""
    from vault_council._chair.note_access import withheld_links
    from vault_council._meetings import commands as meeting_commands

    id_ = meeting_commands.convene(session, question, settings, project=project or None)
    path = meeting_commands.find(session.snapshot().facts, id_).page.path
    withheld = withheld_links(session, [path], CLEARANCE)
    return outcome(session, id_) | withheld
