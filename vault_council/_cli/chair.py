"""Defines the commands `mcp` and `chair`."""

from typing import Annotated, Literal

import typer

from vault_council._cli.common import ProjectOption, VaultOption, say, session_in
from vault_council._errors import CouncilError

app = typer.Typer()


@app.command()
def mcp(
    vault: VaultOption = None,
    tools: Annotated[
        Literal["core", "all"], typer.Option(help="`core` serves only the everyday tools.")
    ] = "all",
) -> None:
    """Serve MCP on stdio. A tool call starts the daemon if it is not running."""
    from vault_council._mcp.server import Server

    Server(vault, core_only=tools == "core").run()


@app.command()
def chair(
    setting: Annotated[
        str, typer.Argument(help="delegation, borderline, plan-assist, review-assist or coder.")
    ] = "",
    value: Annotated[
        str, typer.Argument(help="Its new value. The last three also take an executor's name.")
    ] = "",
    project: ProjectOption = None,
    vault: VaultOption = None,
) -> None:
    """Show or set how work is shared between the chair and the executors."""
    from vault_council._chair.delegation_and_budget import SETTINGS, settings

    if setting and not value:
        raise CouncilError(f"Give {setting} a value, or leave it out to see them all.")
    with session_in(vault) as session:
        now = settings(session, project, {setting: value})
    for name, each in ((name, now[name]) for name in SETTINGS):
        shown = ("on" if each else "off") if isinstance(each, bool) else each
        say(f"{name.replace('_', '-')}: {shown}")
    if note := now.get("note"):
        say(str(note))
