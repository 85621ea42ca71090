"""The `council` command. Each subcommand imports what it needs, so that starting is quick."""

import io
import sys
from typing import Annotated

import typer

from vault_council import __version__
from vault_council._cli import (
    chair,
    executors,
    hosts,
    knowledge,
    meetings,
    opening,
    running,
    setting_up,
    sync,
    tasks,
    upkeep,
    workers,
)
from vault_council._errors import CouncilError
from vault_kit._inert import printable

app = typer.Typer(
    help="Turns task notes in an Obsidian vault into merged code.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (
    setting_up,
    running,
    tasks,
    opening,
    knowledge,
    meetings,
    executors,
    chair,
    hosts,
    workers,
    sync,
    upkeep,
):
    app.add_typer(group.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"council {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a locale that is not UTF-8
    try:
        app(prog_name="council")
    except CouncilError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(printable(f"{error}. Check that it exists, and that you may write there."))
    except ValueError as error:
        from vault_kit._properties import NoteError

        if not isinstance(error, NoteError):
            raise
        sys.exit(printable(f"The note was left as it is: {error}."))
