"""Defines the commands `worker`, `takeover` and `gc`."""

from typing import Annotated

import typer

from vault_council._cli.common import ProjectOption, VaultOption, say, session_in
from vault_council._errors import CouncilError

app = typer.Typer()


@app.command()
def worker(
    queue: Annotated[str, typer.Option(help="An executor's `queue`, or a `gates_queue`.")],
    parallel: Annotated[int, typer.Option(min=1, max=32, help="How many jobs at once.")] = 1,
) -> None:
    """Run a queue's jobs on this machine. Needs $TEMPORAL_ADDRESS and $COUNCIL_STORE."""
    from vault_council._worker.run_job import work

    if not queue.strip():
        raise CouncilError("Give the queue's name, as in --queue gpu.")
    work(queue, parallel, say)


@app.command()
def takeover(
    project: ProjectOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Even if work is left behind on the old host.")
    ] = False,
    vault: VaultOption = None,
) -> None:
    """Make this machine the one that runs a project's tasks."""
    from vault_council._install.takeover import take_over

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


@app.command()
def gc(vault: VaultOption = None) -> None:
    """Free disk space: old logs, caches, idle workspaces, merged branches. Unmerged work stays."""
    from vault_council._daemon.gc_command import collect_now
    from vault_council._snapshot.find_vault import find_vault

    removed = collect_now(find_vault(vault))
    for kind, count in removed.items():
        say(f"Removed {kind}: {count}")
    if not removed:
        say("Nothing to remove.")
