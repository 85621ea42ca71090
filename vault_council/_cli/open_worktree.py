"""Defines the command `open`, with which the user works on a task's branch by hand."""

import sys
from typing import Annotated

import typer

from vault_council._cli.common import TaskArgument, VaultOption, is_interactive, say, session_in
from vault_council._errors import CouncilError
from vault_kit.inert import printable

app = typer.Typer()


@app.command("open")
def open_(
    task: TaskArgument,
    chat: Annotated[
        bool, typer.Option("--chat", help="Resume the executor's conversation there.")
    ] = False,
    close: Annotated[
        bool, typer.Option("--close", help="Remove the worktree. The branch is kept.")
    ] = False,
    vault: VaultOption = None,
) -> None:
    """Make a worktree of a task's branch, with setup done, and print its path."""
    from vault_council._tasks.open_chat import chat_of
    from vault_council._tasks.open_worktree import close_task, open_task, task_at

    if chat and close:
        raise CouncilError("Use --chat or --close, not both.")
    with session_in(vault) as session:
        found, context = task_at(session, task)
        if close:
            close_task(session, found, context, _say_on_stderr)
            say(f"Closed {found.id}. Its branch is kept.")
            return
        conversation = chat_of(session.home, found) if chat else None
        if conversation and not is_interactive():
            raise CouncilError("--chat needs a terminal.")
        path = open_task(session, found, context, _say_on_stderr)
    say(str(path))
    if conversation:
        _say_on_stderr(
            "This is your own CLI, outside the sandbox. It can read withheld files here."
        )
        raise typer.Exit(conversation.hold(path))


def _say_on_stderr(text: str) -> None:
    """Prints to stderr.

    Only the path goes to stdout, so that `cd "$(council open T-001)"` works.
    """
    print(printable(text), file=sys.stderr, flush=True)
