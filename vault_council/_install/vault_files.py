"""Installs the kit: the files that we put in a vault for the user to use and change."""

import json

from vault_council._errors import CouncilError
from vault_council._install import css_snippet, mcp_server_entry
from vault_council._install.property_types import add_property_types
from vault_council._kit.files import dashboards_of, kit_files
from vault_council._kit.installer import KitInstaller, KitReport
from vault_council._snapshot.command_session import Session

SERVERS_FILE = ".mcp.json"


class _InstallerWithServer(KitInstaller):
    """Reads and writes only our entry in the MCP settings, since the rest is the user's."""

    def read(self, path: str) -> str | None:
        if path != SERVERS_FILE:
            return super().read(path)
        entry = mcp_server_entry.registered(self.vault.home.vault / path)
        return None if entry is None else json.dumps(entry, sort_keys=True)

    def write(self, path: str, found: str | None, text: str) -> None:
        if path == SERVERS_FILE:
            mcp_server_entry.register(self.vault.home.vault / path, json.loads(text))
        else:
            super().write(path, found, text)


def install_kit(session: Session, *, restore: bool) -> KitReport:
    """Installs or updates the kit, keeping any file that the user has edited.

    Files that the user deleted come back only with `restore`.
    """
    report, vault, catalog = KitReport(), session.vault, session.snapshot().catalog
    entry = mcp_server_entry.own_server(session.home.vault) | mcp_server_entry.ALWAYS_LOAD
    server = json.dumps(entry, sort_keys=True)
    files = kit_files(catalog) | dashboards_of(catalog, vault.index) | {SERVERS_FILE: server}
    if (session.home.vault / ".obsidian").is_dir():  # creating it would mark the folder as a vault
        files[css_snippet.PATH] = css_snippet.snippet_text()
        try:
            add_property_types(vault.index, vault.folders.layout.folders)
        except CouncilError as error:
            report.faults.append(str(error))
    if restore:  # it was searched for, so it has been deleted and not moved
        (session.home.vault / catalog.council_folder).mkdir(parents=True, exist_ok=True)
    _InstallerWithServer(vault).install(files, report, restore=restore)
    return report


def update_dashboards(session: Session) -> None:
    """Makes the unedited dashboards read the projects' `folders` as they are now."""
    files = dashboards_of(session.snapshot().catalog, session.vault.index)
    KitInstaller(session.vault).install(files, KitReport(), restore=False)
