"""The `council` command. Each subcommand imports what it needs, so that starting is quick."""

import atexit
import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from vault_council import __version__
from vault_council._cli import (
    chair,
    daemon,
    executors,
    hosts,
    init,
    knowledge,
    machines,
    meetings,
    open_task,
    tasks,
)
from vault_council._errors import CouncilError
from vault_kit.inert import printable

_SECTIONS = {
    "Start here": (init, daemon),
    "Tasks": (tasks, open_task),
    "Knowledge": (knowledge,),
    "Meetings": (meetings,),
    "Executors": (executors,),
    "Other programs and machines": (chair, hosts, machines),
}
_GROUPS = [group for groups in _SECTIONS.values() for group in groups]
_VERSION = f"council {__version__}"
_YOUNG_OBJECTS = 100_000  # with Python's 700, collecting takes a third of a large vault's `status`


class _Sectioned(TyperGroup):
    """Lists the commands by subject, each with its whole first sentence."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, groups in _SECTIONS.items():
            names = (name for group in groups for name in get_group(group.app).commands)
            rows = [(n.ljust(10), self.commands[n].get_short_help_str(limit=200)) for n in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(_VERSION)
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _root() -> typer.Typer:
    return typer.Typer(
        help="Turns task notes in an Obsidian vault into merged code.",
        cls=_Sectioned,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


app = _root()
for group in _GROUPS:
    app.add_typer(group.app)


def _app_for(arguments: list[str]) -> typer.Typer:
    """Typer builds a parser for every command that it is given, so it is given only this one."""
    for command in (each for group in _GROUPS for each in group.app.registered_commands):
        if arguments[:1] == [command.name or getattr(command.callback, "__name__", "")]:
            alone = _root()
            alone.registered_commands.append(command)
            return alone
    return app


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(_VERSION)
        return
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # nothing is worth collecting by then
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a locale that is not UTF-8
    try:
        _app_for(sys.argv[1:])(prog_name="council")
    except CouncilError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(printable(f"{error}. Check that it exists, and that you may write there."))
    except ValueError as error:
        from vault_kit.properties import NoteError

        if not isinstance(error, NoteError):
            raise
        sys.exit(printable(f"The note was left as it is: {error}."))
