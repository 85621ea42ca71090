"""Moving a project between machines."""

from typing import Annotated

import typer

from vault_council._cli.common import ProjectOption, VaultOption, say, session_in

app = typer.Typer()


@app.command()
def takeover(
    project: ProjectOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Even if work is left behind on the old host.")
    ] = False,
    vault: VaultOption = None,
) -> None:
    """Make this machine the one that runs a project's tasks."""
    from vault_council._app.takeover import take_over

    with session_in(vault) as session:
        done = take_over(session, project, force=force)
    if done.old_host == done.new_host:
        say(f"{done.new_host} is already the host of {done.project}.")
        return
    for risk in done.risks:
        say(risk)
    say(f"{done.new_host} is now the host of {done.project}.")
    if done.old_host:
        say(f"{done.old_host} stops once the project's note has synced to it.")
