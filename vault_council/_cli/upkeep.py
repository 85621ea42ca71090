"""Looking after the local state."""

import typer

from vault_council._cli.common import VaultOption, say

app = typer.Typer()


@app.command()
def gc(vault: VaultOption = None) -> None:
    """Free disk space: old logs, caches, idle workspaces, merged branches. Unmerged work stays."""
    from vault_council._app.locate import find_vault
    from vault_council._app.upkeep import collect_now

    removed = collect_now(find_vault(vault))
    for kind, count in removed.items():
        say(f"Removed {kind}: {count}")
    if not removed:
        say("Nothing to remove.")
