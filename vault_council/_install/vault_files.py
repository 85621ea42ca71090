"""The files that we install in a vault for the person to use and change."""

import json
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._install import mcp_server_entry
from vault_council._install.property_types import add_property_types
from vault_council._meetings import chains
from vault_council._notes.catalog import ROOT
from vault_council._plans import playbooks
from vault_council._resources import resources
from vault_council._snapshot.session import Session
from vault_council._state.home import Store
from vault_kit.note import digest

SERVERS_FILE = ".mcp.json"
_SNIPPET = ".obsidian/snippets/council.css"
_COMMANDS = ("status", "answer", "decide", "handoff", "plan", "task", "review", "ask")

FileOutcome = Literal["added", "updated", "current", "edited", "deleted"]


class _InstalledFiles(BaseModel):
    digests: dict[str, str] = {}  # of each file as we last wrote it, by path in the vault


@dataclass
class KitReport:
    outcomes: dict[str, FileOutcome] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def install_kit(session: Session, project_folders: list[str], *, restore: bool) -> KitReport:
    """Replaces only what is still as we wrote it. `restore` brings back what was deleted."""
    store, report = Store(session.home.root, _InstalledFiles), KitReport()
    installed = store.get("kit") or _InstalledFiles()
    entry = mcp_server_entry.own_server(session.home.vault) | mcp_server_entry.ALWAYS_LOAD
    server = json.dumps(entry, sort_keys=True)
    files = kit_files(project_folders) | {SERVERS_FILE: server}
    if (session.home.vault / ".obsidian").is_dir():  # making it would claim the folder for the app
        files[_SNIPPET] = (resources("templates") / "kit" / "council.css").read_text("utf-8")
        try:
            add_property_types(session.vault.index)
        except CouncilError as error:
            report.faults.append(str(error))
    for path, text in files.items():
        try:
            found = _read(session, path)
            outcome = _outcome(found, text, installed.digests.get(path), restore)
            if outcome in ("added", "updated"):
                _write(session, path, found, text)
        except CouncilError as error:
            report.faults.append(str(error))
            continue
        report.outcomes[path] = outcome
        if outcome not in ("edited", "deleted"):
            installed.digests[path] = digest(text)
    store.put("kit", installed)
    return report


def workflow(name: str) -> str:
    return (resources("templates") / "workflows" / f"{name}.md").read_text("utf-8")


def _outcome(found: str | None, wanted: str, written: str | None, restore: bool) -> FileOutcome:
    if found is None:
        return "deleted" if written and not restore else "added"
    if found == wanted:
        return "current"
    return "updated" if digest(found) == written else "edited"


def _read(session: Session, path: str) -> str | None:
    """Of the servers' file, only our entry: the rest is the person's."""
    file = session.home.vault / path
    if path == SERVERS_FILE:
        entry = mcp_server_entry.registered(file)
        return None if entry is None else json.dumps(entry, sort_keys=True)
    return file.read_bytes().decode(errors="replace") if file.exists() else None


def _write(session: Session, path: str, found: str | None, text: str) -> None:
    if path == SERVERS_FILE:
        mcp_server_entry.register(session.home.vault / path, json.loads(text))
    elif found is None:
        session.vault.writer.create(path, text)
    else:
        session.vault.writer.update(path, lambda now: text if now == found else now)


def kit_files(project_folders: list[str]) -> dict[str, str]:
    """By path in the vault."""
    dashboard, base = (
        (resources("dataview") / f"Dashboard.{kind}").read_text("utf-8") for kind in ("md", "base")
    )
    templates = (resources("templates") / "obsidian").iterdir()
    files = {f"{ROOT}/Templates/{file.name}": file.read_text("utf-8") for file in templates}
    files |= {f"{chains.FOLDER}/{name}.md": text for name, text in chains.built_in().items()}
    files |= {f"{playbooks.FOLDER}/{name}.md": text for name, text in playbooks.built_in().items()}
    files |= {f"{ROOT}/Dashboard.md": dashboard, f"{ROOT}/Dashboard.base": base}
    files |= {f".claude/commands/council-{name}.md": workflow(name) for name in _COMMANDS}
    rules = resources("templates") / "kit" / "rules.md"
    files[".claude/rules/council.md"] = rules.read_text("utf-8")  # CLAUDE.md is the person's
    for folder in project_folders:
        files[f"{folder}/Dashboard.md"] = _narrowed_dashboard(dashboard)
        files[f"{folder}/Dashboard.base"] = _narrowed_base(base, folder)
    return files


def _narrowed_dashboard(text: str) -> str:
    """To the notes in the dashboard's own folder, and those elsewhere that name its project."""
    within = (
        'WHERE startswith(file.path, this.file.folder + "/") OR council = "executor"'
        ' OR startswith(default(project.file.path, ""), this.file.folder + "/")'
    )
    return text.replace("\nWHERE ", f"\n{within}\nWHERE ")


def _narrowed_base(text: str, folder: str) -> str:
    within = f'file.inFolder({json.dumps(folder, ensure_ascii=False)}) || council == "executor"'
    return text.replace("views:\n", f"    - {json.dumps(within, ensure_ascii=False)}\nviews:\n", 1)
