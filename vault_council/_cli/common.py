"""Defines the options and helpers that the subcommands share."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vault_kit.inert import printable

if TYPE_CHECKING:
    from vault_council._snapshot.command_session import Session

VaultOption = Annotated[
    Path | None,
    typer.Option(
        help="The vault. Else $COUNCIL_OBSIDIAN_VAULT, this folder's, or the last set up."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ProjectOption = Annotated[str | None, typer.Option(help="The project, if there are several.")]
TaskArgument = Annotated[str, typer.Argument(help="A task's id, or its note's name.")]


def session_in(vault: Path | None) -> AbstractContextManager["Session"]:
    """Opens a session in the vault that is meant."""
    from vault_council._snapshot.command_session import open_session
    from vault_council._snapshot.find_vault import find_vault

    return open_session(find_vault(vault))


def say(text: str) -> None:
    """Prints text without the control characters that a terminal would act on."""
    print(printable(text), flush=True)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
