"""Defines the commands `ask`, `compare`, `debate`, `convene`, `join`, `result` and `check-lock`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vault_council._cli.common import JsonOption, ProjectOption, VaultOption, say, session_in
from vault_council._errors import CouncilError

if TYPE_CHECKING:
    from vault_council._state.home import VaultHome

app = typer.Typer()

MeetingArgument = Annotated[str, typer.Argument(help="A meeting's id, or its note's name.")]
WaitOption = Annotated[bool, typer.Option(help="Wait for the meeting, and print how it ends.")]


def convene(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="The question; - reads it from stdin.")] = "",
    procedure: Annotated[
        str | None, typer.Option("--procedure", "-p", help="The name of a chain.")
    ] = None,
    seats: Annotated[
        list[str] | None,
        typer.Option("--seats", "--seat", help="Executors, as name or name=model; me; caller."),
    ] = None,
    chair: Annotated[str | None, typer.Option(help="Who drafts or synthesises.")] = None,
    files: Annotated[list[str] | None, typer.Option(help="Globs, from the repo's root.")] = None,
    uncommitted: Annotated[bool, typer.Option("--uncommitted", help="Show your edits.")] = False,
    branch: Annotated[str | None, typer.Option(help="Show this branch's changes.")] = None,
    task: Annotated[str | None, typer.Option(help="The task that it is about.")] = None,
    model: Annotated[str | None, typer.Option(help="The model for seats that name none.")] = None,
    effort: Annotated[
        str | None, typer.Option(help="The reasoning effort, such as low or high.")
    ] = None,
    web: Annotated[bool | None, typer.Option("--web/--no-web", help="Web search.")] = None,
    skill: Annotated[str | None, typer.Option(help="A skill for the seats to use.")] = None,
    reply_tokens: Annotated[int | None, typer.Option(help="The length of a reply.")] = None,
    rounds: Annotated[
        int | None, typer.Option(help="How many rounds; 0 is until they agree.")
    ] = None,
    max_usd: Annotated[
        float | None, typer.Option(help="The spending cap, instead of the chain's.")
    ] = None,
    continues: Annotated[
        list[str] | None, typer.Option(help="Resume a conversation of yours, given as seat=id.")
    ] = None,
    own_setup: Annotated[
        bool,
        typer.Option("--own-setup", help="Let seats use your skills and MCP servers; needs allow."),
    ] = False,
    take_defaults: Annotated[
        bool,
        typer.Option("--take-defaults", help="Answer the seats' questions with their defaults."),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the cost.")] = False,
    follow_up: Annotated[
        str | None, typer.Option(help="Put the question to this earlier meeting, as it was set.")
    ] = None,
    wait: WaitOption = True,
    project: ProjectOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Implements `ask`, `compare`, `debate` and `convene`, which differ in their default chain."""
    from vault_council._meetings import commands as meeting_commands
    from vault_kit.edit import Changes

    command = context.info_name if context.info_name != "convene" else "compare"
    settings: Changes = {
        "procedure": procedure or command,
        "seats": _split(seats),
        "chair": chair,
        "files": _split(files),
        "uncommitted": uncommitted or None,
        "branch": branch,
        "task": task,
        "model": model,
        "effort": effort,
        "web": web,
        "skill": skill,
        "reply_tokens": reply_tokens,
        "rounds": rounds,
        "max_usd": max_usd,
        "continues": _split(continues),
        "own_setup": own_setup or None,
        "take_defaults": take_defaults or None,
        "dry_run": dry_run or None,
    }
    given = [name for name, value in settings.items() if value not in (None, [], command)]
    if follow_up and given:
        raise CouncilError(f"A follow-up keeps its meeting's settings. Set `{given[0]}` there.")
    with session_in(vault) as session:
        if follow_up:
            id_ = meeting_commands.follow_up(session, follow_up, _text(question))
        else:
            id_ = meeting_commands.convene(
                session, _text(question), settings, project=project, by_person=True
            )
    _show(session.home, id_, wait, as_json)


for _name, _help in {
    "ask": "Put a question to one executor.",
    "compare": "Put a question to several executors, and set their answers side by side.",
    "debate": "Have executors answer, criticise each other, and try to agree.",
    "convene": "Hold a meeting by any procedure: lenses, review, plan, or a chain of your own.",
}.items():
    app.command(_name, help=_help)(convene)


@app.command()
def join(
    meeting: MeetingArgument,
    reply: Annotated[str, typer.Argument(help="The reply; - reads it from stdin.")],
    seat: Annotated[str, typer.Option(help="The seat, if several wait.")] = "",
    wait: WaitOption = True,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the reply that a meeting waits for."""
    from vault_council._meetings import commands as meeting_commands

    with session_in(vault) as session:
        meeting_commands.join(session, meeting, _text(reply), seat, by_person=True)
        id_ = meeting_commands.find(session.snapshot().facts, meeting).id
    _show(session.home, id_, wait, as_json)


@app.command()
def result(
    meeting: MeetingArgument,
    wait: WaitOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a meeting's minutes, or what it waits for."""
    from vault_council._meetings import commands as meeting_commands

    with session_in(vault) as session:
        id_ = meeting_commands.find(session.snapshot().facts, meeting).id
    _show(session.home, id_, wait, as_json)


@app.command("check-lock")
def check_lock(
    file: Annotated[Path, typer.Argument(help="A handoff from a plan meeting.")],
    fingerprint: Annotated[str, typer.Option(help="The expected fingerprint.")] = "",
) -> None:
    """Check that a handoff's criteria are still those that were agreed."""
    from vault_council._meetings.rules import criteria_lock

    found = criteria_lock.check(file.read_text("utf-8", errors="replace"), fingerprint)
    say(f"The criteria are unchanged: {found}")


def _show(home: "VaultHome", meeting_id: str, wait: bool, as_json: bool) -> None:
    """Prints a meeting's result or what it waits for, after waiting for it if asked to."""
    from dataclasses import asdict

    from vault_council._meetings import commands as meeting_commands
    from vault_council._meetings.run_until_done import wait_for_meeting
    from vault_council._snapshot.command_session import open_session

    if wait:
        wait_for_meeting(home, meeting_id)
    with open_session(home) as session:
        found = meeting_commands.result(session, meeting_id, "local-only")
    if as_json:
        print(json.dumps(asdict(found)))
    else:
        prompts = [
            f"For {each.seat or 'you'}, in {each.path}:\n{each.text}" for each in found.waiting
        ]
        why = "" if found.minutes else f" {found.why}"  # the minutes already begin with the reason
        parts = (f"{found.id} is {found.status}.{why}", found.minutes, *prompts)
        say("\n\n".join(filter(None, parts)))
    if wait and found.status not in ("done", "running"):
        raise typer.Exit(1)


def _text(given: str) -> str:
    """Returns the argument, or stdin if the argument is `-`."""
    return sys.stdin.buffer.read().decode(errors="replace") if given == "-" else given


def _split(options: list[str] | None) -> list[str]:
    """Flattens options that may be repeated, or separated by commas."""
    return [part.strip() for each in options or () for part in each.split(",") if part.strip()]
