"""Defines the commands `run`, `watch` and `status`."""

import signal
import sys
from contextlib import suppress
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Annotated

import typer

from vault_council._cli.common import JsonOption, VaultOption

if TYPE_CHECKING:
    from vault_council._state.home import VaultHome

app = typer.Typer()


@app.command()
def run(vault: VaultOption = None) -> None:
    """Work until only you can move things, then exit."""
    from vault_council._cli.progress import ChangeLines
    from vault_council._daemon.background import taking_over
    from vault_council._daemon.loop import serve
    from vault_council._snapshot.find_vault import find_vault

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with taking_over(home := find_vault(vault)):
        lines = ChangeLines()
        serve(home, lines, until_settled=True, indexing=lines.indexing)


@app.command()
def watch(
    vault: VaultOption = None,
    background: Annotated[bool, typer.Option("--background", hidden=True)] = False,
) -> None:
    """Work until stopped. Executors go on meanwhile, and the next start takes them up."""
    from vault_council._daemon import background as daemon_background
    from vault_council._daemon.restart import RestartWanted, earliest_restart, restart
    from vault_council._snapshot.find_vault import find_vault

    home = find_vault(vault)
    if not background:
        daemon_background.stop(home)
    try:
        keep_watching(home, earliest_restart())
    except RestartWanted:
        restart()


def keep_watching(home: "VaultHome", restart_after: float = inf) -> None:
    """Runs the daemon until it is stopped, and shows its progress."""
    from vault_council._cli.progress import ChangeLines, live_table
    from vault_council._daemon.loop import serve

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    heading = f"Watching {home.vault}. Stop with Ctrl-C."
    watch_with = partial(serve, home, until_settled=False, restart_after=restart_after)
    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty():
            with live_table(heading) as show:
                watch_with(show, indexing=show.indexing)
        else:
            lines = ChangeLines(heading)
            watch_with(lines, indexing=lines.indexing)


@app.command()
def status(
    vault: VaultOption = None,
    as_json: JsonOption = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list every task and plan, as a pipe always gets.")
    ] = False,
) -> None:
    """Show what needs you, what is running, and what has merged since yesterday."""
    from vault_council._cli.status_and_new import print_status

    print_status(vault, as_json=as_json, everything=everything)
