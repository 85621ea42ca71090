"""Has the daemon follow a move: wait for its end, record it, and then update links and the kit."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from vault_council._core.user_input import QUIET_SECONDS
from vault_council._folders import left_behind
from vault_council._folders.arrival import Arrival
from vault_council._folders.problems import missing_private_notes
from vault_council._folders.rules.relink import may_need_relinking, relinked
from vault_council._kit.after_a_move import update_kit
from vault_council._notes.allowed_settings import Allowed, load_allowed, save_allowed
from vault_council._notes.catalog import Catalog
from vault_council._notes.layout import deepest_around
from vault_council._snapshot.vault import Vault
from vault_council._state.home import this_machine
from vault_kit import clock
from vault_kit.edit import Changes, set_properties
from vault_kit.properties import NoteError

_LATE_SECONDS = 7 * 24 * 3600  # for so long, a device that was offline may write in the old place
OBSIDIAN_SECONDS = 5.0  # it may rewrite the links itself, by their places in the unchanged text
_SECONDS_IN_A_ROUND = 0.5
_REGENERATED = ("view", "notice")


class MoveFollower:
    """Does all that a move calls for. While nothing has moved, that is one `stat` per folder."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._finder = vault, vault.folders
        self._arrival = Arrival(vault.folders, vault.index)
        self._machine = this_machine().name
        self._checks_old_places = True
        self._to_relink: set[str] = set()
        self._is_relinking_all = False
        vault.index.listeners.append(self._note_changed)

    def must_wait(self, changed: set[str], now: float) -> bool:
        """Returns whether a move is under way. If one has just ended, it is recorded."""
        vault, finder, arrival = self._vault, self._finder, self._arrival
        if not finder.is_in_place() or finder.needs_search():  # an event may be late, or lost
            changed = changed | vault.search_for_folders()
        arrival.see(changed, now)
        if self._checks_old_places and not finder.moves and self._has_late_files(now):
            arrival.begin(now)
        elif not finder.moves:
            self._checks_old_places = False
        if arrival.is_under_way(now):
            return True
        if finder.moves or self._checks_old_places:
            self._bring_along(now)
            self._is_relinking_all &= not finder.moves
        if finder.moves and (awaited := arrival.awaited_private_notes()):
            allowed = load_allowed(vault.home)
            allowed.awaited_private = sorted({*allowed.awaited_private, *awaited})
            save_allowed(vault.home, allowed)
        arrival.end()
        finder.remember(now, marks_lost=True)
        self._checks_old_places = False
        return False

    def update_notes(self, now: float) -> float | None:
        """Updates the kit and some of the links. Returns when to go on, if there is more to do."""
        layout = self._finder.layout
        if layout.is_followed and not self._to_relink:
            return None
        catalog = self._vault.catalog(load_allowed(self._vault.home))
        if not self._hosted_folders(catalog):
            self._to_relink.clear()
            return None
        if layout.moved_at <= now < layout.moved_at + OBSIDIAN_SECONDS:
            return layout.moved_at + OBSIDIAN_SECONDS
        if not (layout.is_followed or self._is_relinking_all):
            with suppress(OSError, ValueError):  # `council kit` says what is wrong
                update_kit(self._vault, catalog)
            with suppress(OSError, ValueError):  # this machine still knows where it is
                self._mark_project_notes(catalog)
            self._to_relink |= self._vault.index.under("")
            self._is_relinking_all = True
        go_on_at = self._relink_some(catalog, now)
        if self._is_relinking_all and not self._to_relink:
            self._finder.record(self._finder.layout.model_copy(update={"is_followed": True}))
            self._is_relinking_all = False
        return go_on_at

    def forget_arrived(self, allowed: Allowed) -> None:
        """Stops waiting for private notes that have come, so that they may be deleted again."""
        if allowed.awaited_private and not missing_private_notes(self._vault, allowed):
            present = load_allowed(self._vault.home)
            save_allowed(self._vault.home, present.model_copy(update={"awaited_private": []}))

    def _note_changed(self, path: str) -> None:
        """An attempt that began before a move names old paths, as may a note that syncs late."""
        layout = self._finder.recorded
        if layout.former:
            has_old_copy = any(each in self._vault.index.entries for each in layout.old_paths(path))
            self._checks_old_places |= has_old_copy or layout.current_path(path) != path
            if deepest_around(path, layout.folders):
                self._to_relink.add(path)

    def _old_places(self, now: float) -> list[str]:
        """Returns the former folders that are ours to empty. In time, each is the person's."""
        layout, copies = self._finder.layout, self._finder.located.copies
        left_at = layout.left_at | {old.folder: now for old, _ in self._finder.moves}
        recent = [o for o in layout.former if o in left_at and now <= left_at[o] + _LATE_SECONDS]
        if not recent:
            return []
        catalog = self._vault.catalog(load_allowed(self._vault.home))
        hosted = self._hosted_folders(catalog)
        # A project's note in an old place means that the folder is on its way back there.
        returning = {deepest_around(f"{each}/", [old]) for each in copies for old in layout.former}
        return [old for old in recent if layout.former[old] in hosted and old not in returning]

    def _has_late_files(self, now: float) -> bool:
        layout, root = self._finder.layout, self._vault.home.vault
        files = (
            p for old in self._old_places(now) for p in left_behind.left_behind(root, layout, old)
        )
        return not all(left_behind.is_only_a_copy(root, layout, path) for path in files)

    def _bring_along(self, now: float) -> None:
        vault, layout, former = self._vault, self._finder.layout, self._old_places(now)
        vault.refresh(*left_behind.bring_along(vault.home.vault, vault.writer, layout, former))

    def _mark_project_notes(self, catalog: Catalog) -> None:
        """Gives a moved project's note what `init` writes, so that any machine can find it."""
        hosted, moved = self._hosted_folders(catalog), self._finder.layout.former.values()
        for key, found in catalog.project_notes.items():
            is_marked = {"council", "id"} <= found.entry.properties.keys()
            if not is_marked and (folder := catalog.folder_of(key)) in hosted and folder in moved:
                marks: Changes = {"council": "project", "id": key}
                self._vault.update(found.path, partial(set_properties, changes=marks))

    def _hosted_folders(self, catalog: Catalog) -> Collection[str]:
        """Returns the folders in which this machine writes."""
        hosts = {key: catalog.settings_of(key).host for key in catalog.projects}
        ours = [key for key, host in hosts.items() if host in ("", self._machine)]
        is_first = bool(ours) and min(catalog.project_notes) in ours
        return [*map(catalog.folder_of, ours), *[catalog.council_folder] * is_first]

    def _relink_some(self, catalog: Catalog, now: float) -> float | None:
        layout, hosted = self._finder.layout, self._hosted_folders(catalog)
        until = clock.monotonic() + _SECONDS_IN_A_ROUND
        for path in sorted(self._to_relink):
            if clock.monotonic() > until:
                return now
            is_ours = deepest_around(path, layout.folders) in (None, *hosted)
            # A note that cannot be read or written keeps its links, which still resolve for us.
            with suppress(OSError, NoteError):
                if is_ours and path not in catalog.ignored and not self._relink(path, now):
                    continue
            self._to_relink.discard(path)
        return now + QUIET_SECONDS if self._to_relink else None

    def _relink(self, path: str, now: float) -> bool:
        """Mends a note's links. Returns False if that must wait until the typing has stopped."""
        vault, layout = self._vault, self._finder.layout
        change = partial(relinked, source=path, layout=layout, files=_Files(vault))
        text = vault.index.text(path)
        entry = vault.index.entry(path) if may_need_relinking(text, layout) else None
        if not entry or entry.properties.get("council") in _REGENERATED or change(text) == text:
            return True
        if now < vault.page(entry, now).typed_at + QUIET_SECONDS:
            return False
        vault.update(path, change)
        return True


class _Files:
    """Tells whether the vault has a note or an attachment at a path."""

    def __init__(self, vault: Vault) -> None:
        self._index = vault.index

    def __contains__(self, path: object) -> bool:
        return path in self._index or self._index.attachment(f"/{path}", "") == path
