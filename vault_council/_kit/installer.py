"""Writes the kit's files, and tells those that the person has edited or deleted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._kit import dashboards
from vault_council._snapshot.vault import Vault
from vault_kit.note import digest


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


class KitInstaller:
    """Installs files that are wholly ours. A subclass may own only a part of one."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault

    def install(self, files: Mapping[str, str], report: KitReport, *, restore: bool) -> None:
        """Writes each file that is missing or outdated, and adds the outcomes to the report."""
        store, layout = self.vault.home.store(_InstalledFiles), self.vault.folders.layout
        recorded = (store.get("kit") or _InstalledFiles()).digests
        digests = {layout.current_path(path): each for path, each in recorded.items()}
        for path, text in files.items():
            try:
                found = self.read(path)
                outcome = _outcome(path, found, text, digests, restore)
                if outcome in (FileOutcome.ADDED, FileOutcome.UPDATED):
                    self.write(path, found, text)
            except CouncilError as error:
                report.faults.append(str(error))
                continue
            except FileNotFoundError:
                report.faults.append(f"{path} was not written, since its folder has gone.")
                continue
            report.outcomes[path] = outcome
            if outcome not in (FileOutcome.EDITED, FileOutcome.DELETED):
                digests[path] = dashboards.fingerprint(path, text)
        store.put("kit", _InstalledFiles(digests=digests))

    def read(self, path: str) -> str | None:
        """Returns a kit file's text, or None if it is missing."""
        file = self.vault.home.vault / path
        return file.read_bytes().decode(errors="replace") if file.exists() else None

    def write(self, path: str, found: str | None, text: str) -> None:
        """Writes a kit file, unless it has changed since it was read."""
        if found is None:
            self.vault.writer.create(path, text)
        else:
            self.vault.writer.update(path, lambda now: text if now == found else now)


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
