"""Lists the tagged lines that a folder holds when capture from it begins.

They were typed when the tag started nothing, so they become drafts even under `capture: ready`.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress

from vault_council._capture.record import EarlierLines, earlier_lines_store
from vault_council._capture.sources import OWN_FOLDER, LineSources, folders_by_project, has_tag
from vault_council._notes.catalog import Catalog
from vault_council._snapshot.vault import Vault
from vault_council._state.home import VaultHome
from vault_kit.note import digest
from vault_kit.properties import NoteError


def list_earlier_lines(
    vault: Vault, catalog: Catalog, folders: Mapping[str, tuple[str, ...]]
) -> dict[str, set[str]]:
    """Stores the lines of each folder that is new to a project, and returns all, by project."""
    folders = {key: listed for key, listed in folders.items() if key in catalog.project_notes}
    vault.take_in(vault.index.keep(each for listed in folders.values() for each in listed))
    sources = LineSources(vault.index, catalog, folders_by_project(catalog) | folders)
    store, found = earlier_lines_store(vault.home), {}
    for project, listed in folders.items():
        known = (store.get(digest(project)) or EarlierLines()).words
        words = {
            folder: known[folder] if folder in known else _words(vault, sources, project, folder)
            for folder in (OWN_FOLDER, *listed)
        }
        if words != known:
            store.put(digest(project), EarlierLines(words=words))
        found[project] = set().union(*words.values())
    return found


def forget_earlier_lines(home: VaultHome, project: str, gone: Collection[str]) -> None:
    """Forgets lines that are no longer open, so that the same words can be asked for anew."""
    store = earlier_lines_store(home)
    if record := store.get(digest(project)):
        kept = {f: tuple(w for w in words if w not in gone) for f, words in record.words.items()}
        store.put(digest(project), EarlierLines(words=kept))


def _words(vault: Vault, sources: LineSources, project: str, folder: str) -> tuple[str, ...]:
    words = set[str]()
    for path, entry in list(vault.index.entries.items()):
        if not has_tag(entry):
            continue
        # When a project begins to capture, all notes count, since any may be moved to it later.
        is_there = folder == OWN_FOLDER or folder in sources.folders_holding(path, project)
        if is_there and sources.is_persons_note(entry):
            with suppress(OSError, NoteError):
                lines = sources.lines_in(path, vault.index.read(path).body)
                words.update(line.version.words for line in lines.open if not line.link)
    return tuple(sorted(words))
