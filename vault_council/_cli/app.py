"""Assembles the subcommands into one Typer app. Each imports what it needs only when it runs."""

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
    open_worktree,
    tasks,
)

_SECTIONS = {
    "Start here": (init, daemon),
    "Tasks": (tasks, open_worktree),
    "Knowledge": (knowledge,),
    "Meetings": (meetings,),
    "Executors": (executors,),
    "Other programs and machines": (chair, hosts, machines),
}
_GROUPS = [group for groups in _SECTIONS.values() for group in groups]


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
        print(f"council {__version__}")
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


def app_for(arguments: list[str]) -> typer.Typer:
    """Returns an app with only the command that is called, since Typer builds every parser."""
    for command in (each for group in _GROUPS for each in group.app.registered_commands):
        if arguments[:1] == [command.name or getattr(command.callback, "__name__", "")]:
            alone = _root()
            alone.registered_commands.append(command)
            return alone
    return app
