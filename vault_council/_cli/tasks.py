"""Defines the commands that act on one task."""

from typing import TYPE_CHECKING, Annotated

import typer

from vault_council._cli.common import (
    ProjectOption,
    TaskArgument,
    VaultOption,
    is_interactive,
    say,
    session_in,
)

if TYPE_CHECKING:
    from vault_council._snapshot.command_session import Session

app = typer.Typer()
_FREE_TEXT = {"ignore_unknown_options": True}  # an answer may well begin with a dash


@app.command()
def new(
    title: str,
    body: Annotated[str, typer.Option(help="What to do, and why.")] = "",
    criterion: Annotated[list[str] | None, typer.Option(help="An acceptance criterion.")] = None,
    scope: Annotated[list[str] | None, typer.Option(help="A glob that it may change.")] = None,
    depends_on: Annotated[list[str] | None, typer.Option(help="A task to merge first.")] = None,
    role: Annotated[str | None, typer.Option(help="The kind of work.")] = None,
    assign: Annotated[str | None, typer.Option(help="The executor to do it.")] = None,
    output: Annotated[
        str | None, typer.Option(help="A note for it to write, in place of a commit.")
    ] = None,
    ready: Annotated[bool, typer.Option("--ready", help="Start it. Else it is a draft.")] = False,
    project: ProjectOption = None,
    vault: VaultOption = None,
) -> None:
    """Write a task note. TITLE may be a GitHub issue's address. List options can be repeated."""
    from vault_council._cli.status_and_new import create_task
    from vault_council._tasks.new_note import NewTask

    lists = criterion or (), scope or (), depends_on or ()
    create_task(vault, NewTask(title, body, *lists, role, assign, ready, output=output), project)


@app.command()
def context(task: TaskArgument, vault: VaultOption = None) -> None:
    """Print the TASK.md that a task would get."""
    from vault_council._resources import render
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        brief = task_commands.next_brief(session, task)
    say(brief.task.removesuffix("\n"))
    # Without a terminal, the reader may well be a model.
    if is_interactive() and (withheld := render("notes/withheld.md", given=brief.given)):
        say("\n---\nThis is for you, and is not part of the brief:")
        say(withheld.replace(" ^withheld", "").rstrip())


@app.command()
def why(task: TaskArgument, vault: VaultOption = None) -> None:
    """Say how a task stands, and why each executor was or was not chosen."""
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        say("\n".join(task_commands.why(session, task)))


@app.command(context_settings=_FREE_TEXT)
def answer(task: TaskArgument, text: str, vault: VaultOption = None) -> None:
    """Answer a task's question."""
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        _confirm(session, f"Answered {task_commands.answer(session, task, text)}.")


@app.command()
def approve(task: TaskArgument, vault: VaultOption = None) -> None:
    """Approve the commit in a task's latest report."""
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        _confirm(session, f"Approved {task_commands.approve(session, task)}.")


@app.command(context_settings=_FREE_TEXT)
def reject(task: TaskArgument, feedback: str, vault: VaultOption = None) -> None:
    """Send a task back to its executor, with feedback."""
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        _confirm(session, f"Rejected {task_commands.reject(session, task, feedback)}.")


@app.command()
def cancel(task: TaskArgument, vault: VaultOption = None) -> None:
    """Stop a task, a plan or a meeting. A task's branch is kept."""
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        _confirm(session, f"Cancelled {task_commands.cancel(session, task)}.")


@app.command(context_settings=_FREE_TEXT)
def defect(
    task: TaskArgument,
    text: Annotated[str, typer.Argument(help="What is wrong.")] = "",
    vault: VaultOption = None,
) -> None:
    """Report a defect in merged work. It demotes the executor and drafts a fix."""
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        _confirm(session, f"Noted a defect in {task_commands.defect(session, task, text)}.")


@app.command()
def revert(task: TaskArgument, vault: VaultOption = None) -> None:
    """Undo a task's merge, through the gates and the merge queue."""
    from vault_council._tasks import commands as task_commands

    with session_in(vault) as session:
        _confirm(session, f"{task_commands.revert(session, task)} will revert it.")


@app.command()
def logs(
    task: TaskArgument,
    attempt: Annotated[int | None, typer.Option(help="Else the latest.")] = None,
    vault: VaultOption = None,
) -> None:
    """Print the raw output of a task's setup, executor and gates."""
    from vault_council._tasks.logs import log_lines

    with session_in(vault) as session:
        for line in log_lines(session, task, attempt):
            say(line)


def _confirm(session: "Session", done: str) -> None:
    idle = " It takes effect at the next `council run` or `council watch`."
    say(done if session.home.daemon_is_running() else done + idle)
