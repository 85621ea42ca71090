"""Implements `council update`: refreshes our files in the vault, and restarts the daemon."""

from collections.abc import Callable

from vault_council._daemon import background
from vault_council._install.service import commands as service_commands
from vault_council._install.vault_files import install_kit
from vault_council._kit.installer import KitReport
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import VaultHome


def refresh_kit(home: VaultHome, *, restore: bool) -> KitReport:
    """Rewrites the files that we installed in the vault. `restore` brings back deleted ones."""
    with open_session(home) as session:
        return install_kit(session, restore=restore)


def restart(home: VaultHome, say: Callable[[str], None]) -> None:
    """Restarts the service or the background daemon. The new daemon adopts the running jobs."""
    if record := service_commands.installed(home):
        service_commands.install(home, say, record.env)
    elif background.stop(home):
        background.ensure_running(home)
        say("Restarted the daemon.")
    elif home.daemon_is_running():
        say("The daemon runs in a terminal. Stop it there, and run `council watch` again.")
    else:
        say("The daemon is not running, so there is none to restart.")
