"""Brings what is installed, and what is running, up to this version."""

from collections.abc import Callable

from vault_council._app import daemon, service
from vault_council._app.kit import KitReport, install_kit
from vault_council._app.session import open_session
from vault_council._home import VaultHome


def refresh_kit(home: VaultHome, *, restore: bool) -> KitReport:
    with open_session(home) as session:
        catalog = session.survey().catalog
        return install_kit(session, list(map(catalog.folder_of, catalog.projects)), restore=restore)


def restart(home: VaultHome, say: Callable[[str], None]) -> None:
    """Running jobs go on, and the new daemon takes them up."""
    if record := service.installed(home):
        service.install(home, say, record.env)
    elif daemon.stop(home):
        daemon.ensure_running(home)
        say("Restarted the daemon.")
    elif home.daemon_is_running():
        say("The daemon runs in a terminal. Stop it there, and run `council watch` again.")
    else:
        say("The daemon is not running, so there is none to restart.")
