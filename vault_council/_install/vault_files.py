"""Installs the kit: the files that we put in a vault for the user to use and change."""

import json
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._install import css_snippet, dashboards, mcp_server_entry
from vault_council._install.property_types import add_property_types
from vault_council._meetings import chains
from vault_council._notes.catalog import ROOT
from vault_council._plans import playbooks
from vault_council._resources import resources
from vault_council._snapshot.command_session import Session
from vault_kit.note import digest

SERVERS_FILE = ".mcp.json"
_COMMANDS = ("status", "answer", "decide", "handoff", "plan", "task", "review", "ask")


class FileOutcome(StrEnum):
    """What installing the kit did with one file."""

    ADDED = "added"
    UPDATED = "updated"
    CURRENT = "current"  # it was already up to date
    EDITED = "edited"  # the user has changed it, so it was kept
    DELETED = "deleted"  # the user has deleted it, so it was left out


class _InstalledFiles(BaseModel):
    """The record of the kit's files, by which we tell whether the user has edited one."""

    digests: dict[str, str] = {}  # of each file as we last wrote it, by path in the vault


@dataclass
class KitReport:
    """What happened to each of the kit's files, and the errors that were met."""

    outcomes: dict[str, FileOutcome] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def install_kit(session: Session, *, restore: bool) -> KitReport:
    """Installs or updates the kit, keeping any file that the user has edited.

    Files that the user deleted come back only with `restore`.
    """
    report = KitReport()
    entry = mcp_server_entry.own_server(session.home.vault) | mcp_server_entry.ALWAYS_LOAD
    server = json.dumps(entry, sort_keys=True)
    files = kit_files() | _dashboards(session) | {SERVERS_FILE: server}
    if (session.home.vault / ".obsidian").is_dir():  # creating it would mark the folder as a vault
        files[css_snippet.PATH] = css_snippet.snippet_text()
        try:
            add_property_types(session.vault.index)
        except CouncilError as error:
            report.faults.append(str(error))
    _install(session, files, report, restore=restore)
    return report


def update_dashboards(session: Session) -> None:
    """Makes the unedited dashboards read the projects' `folders` as they are now."""
    _install(session, _dashboards(session), KitReport(), restore=False)


def _dashboards(session: Session) -> dict[str, str]:
    catalog, index = session.snapshot().catalog, session.vault.index
    places = [dashboards.places_of(catalog, index, key) for key in sorted(catalog.projects)]
    return dashboards.dashboard_files(places)


def _install(session: Session, files: dict[str, str], report: KitReport, *, restore: bool) -> None:
    """Writes each file that is missing or outdated, and adds the outcomes to the report."""
    store = session.home.store(_InstalledFiles)
    installed = store.get("kit") or _InstalledFiles()
    for path, text in files.items():
        try:
            found = _read(session, path)
            outcome = _outcome(path, found, text, installed.digests, restore)
            if outcome in (FileOutcome.ADDED, FileOutcome.UPDATED):
                _write(session, path, found, text)
        except CouncilError as error:
            report.faults.append(str(error))
            continue
        report.outcomes[path] = outcome
        if outcome not in (FileOutcome.EDITED, FileOutcome.DELETED):
            installed.digests[path] = dashboards.fingerprint(path, text)
    store.put("kit", installed)


def workflow(name: str) -> str:
    """Returns the text of the workflow template with this name."""
    return (resources("templates") / "workflows" / f"{name}.md").read_text("utf-8")


def _outcome(
    path: str, found: str | None, wanted: str, digests: dict[str, str], restore: bool
) -> FileOutcome:
    """Decides what to do with one file. `digests` are those of what we last wrote, by path."""
    written = digests.get(path)
    if found is None:
        return FileOutcome.DELETED if written and not restore else FileOutcome.ADDED
    if dashboards.fingerprint(path, found) == dashboards.fingerprint(path, wanted):
        return FileOutcome.CURRENT
    if dashboards.is_dashboard(path) and dashboards.is_unedited(path, found, digests.values()):
        return FileOutcome.UPDATED
    return FileOutcome.UPDATED if digest(found) == written else FileOutcome.EDITED


def _read(session: Session, path: str) -> str | None:
    """Returns a kit file's text, or None if it is missing.

    For the MCP settings, it returns only our entry, since the rest is the user's.
    """
    file = session.home.vault / path
    if path == SERVERS_FILE:
        entry = mcp_server_entry.registered(file)
        return None if entry is None else json.dumps(entry, sort_keys=True)
    return file.read_bytes().decode(errors="replace") if file.exists() else None


def _write(session: Session, path: str, found: str | None, text: str) -> None:
    """Writes a kit file. A plain file that has changed since it was read is left alone."""
    if path == SERVERS_FILE:
        mcp_server_entry.register(session.home.vault / path, json.loads(text))
    elif found is None:
        session.vault.writer.create(path, text)
    else:
        session.vault.writer.update(path, lambda now: text if now == found else now)


def kit_files() -> dict[str, str]:
    """Returns the text of each file that is the same in every vault, by its path there."""
    templates = (resources("templates") / "obsidian").iterdir()
    files = {f"{ROOT}/Templates/{file.name}": file.read_text("utf-8") for file in templates}
    files |= {f"{chains.FOLDER}/{name}.md": text for name, text in chains.built_in().items()}
    files |= {f"{playbooks.FOLDER}/{name}.md": text for name, text in playbooks.built_in().items()}
    files |= {f".claude/commands/council-{name}.md": workflow(name) for name in _COMMANDS}
    rules = resources("templates") / "kit" / "rules.md"
    # not CLAUDE.md, which belongs to the user
    files[".claude/rules/council.md"] = rules.read_text("utf-8")
    return files
