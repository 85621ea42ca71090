"""Works out where the folders are now, from where they were and from the notes that mark them."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from vault_council._notes.layout import (
    SHARED_FOLDERS,
    FolderPlace,
    Layout,
    Located,
    is_inside,
    path_within,
)
from vault_kit.links import fold

_SHARED = tuple(map(fold, SHARED_FOLDERS))
_SHARED_KINDS = {"executors": "executor", "playbooks": "playbook", "chains": "chain"}
_STAMPS_KEPT = 3
_BACKUP_SECONDS = 600.0  # by then, a move that began with a copy would have deleted the original

WorkCounter = Callable[[str], int]  # how many notes of ours are filed in a folder


class Landmark(NamedTuple):
    """A note that may show where a folder is."""

    kind: str | None  # its `council` property
    id: str | None
    stamp: int
    digest: str


class FolderMove(NamedTuple):
    old: FolderPlace
    new: FolderPlace


def may_be_landmark(path: str, kind: str | None) -> bool:
    """Returns whether `locate` has any use for a note."""
    *folders, name = fold(path).split("/")
    if not folders:
        return False
    is_named_after_folder = name == f"{folders[-1]}.md"
    return kind in ("project", "dashboard") or is_named_after_folder or folders[-1] in _SHARED


def locate(last: Layout, notes: Mapping[str, Landmark], work_in: WorkCounter) -> Located:
    """Returns the present layout. A folder that is still there is never given up for a copy."""
    notes = dict(sorted(notes.items(), key=lambda item: (len(item[0]), item[0])))
    found, strays = {}, {}
    for key in last.projects:
        if (path := _project_note(key, last, notes, work_in)) is None:
            continue
        old, new = last.projects[key].folder, posixpath.dirname(path)
        has_same_files = _has_same_files(last.projects[key], new, notes)
        if new == old or work_in(new) or (has_same_files and not work_in(old)):
            found[key] = path
        elif work_in(old):  # or the notes around it would all count as the project's
            strays[key] = path
    council, copies = _council_folder(last, found, notes), dict[str, str]()
    for key, path in _named_projects(council, notes, work_in):
        if path in found.values() or key in strays:
            continue
        folder = posixpath.dirname(path)
        if key in last.projects and key not in found and folder != last.projects[key].folder:
            copies[folder] = key  # it was passed over above
        elif not is_inside(found.setdefault(key, path), folder):
            copies[folder] = key
    lost = {k: p for k, p in last.projects.items() if p.note not in found.values()}
    projects = lost | {key: _place(posixpath.dirname(p), notes, p) for key, p in found.items()}
    place = _place(council, notes)
    is_gone = council == last.council.folder and not place.stamps
    changes = {"council": last.council if is_gone else place, "projects": projects}
    layout = last.model_copy(update=changes)
    copies = {folder: key for folder, key in copies.items() if folder not in layout.folders}
    layout = with_moves(layout, moves_between(last, layout))
    council_copies = tuple(each for each in _marked_folders(notes) if each not in layout.folders)
    return Located(layout, found, copies, strays, council_copies)


def with_backups(located: Located, now: float) -> Layout:
    """Returns the layout with each copy dated, and with those that have long stood as backups."""
    layout = located.layout
    copies = sorted({*located.copies, *located.council_copies})
    copied_at = {each: min(now, layout.copied_at.get(each, now)) for each in copies}
    backups = tuple(
        each for each in copies if each in layout.backups or now > copied_at[each] + _BACKUP_SECONDS
    )
    return layout.model_copy(update={"copied_at": copied_at, "backups": backups})


def moves_between(last: Layout, now: Layout) -> list[FolderMove]:
    pairs = [(last.council, now.council)]
    pairs += [(place, now.projects[k]) for k, place in last.projects.items() if k in now.projects]
    return [FolderMove(old, new) for old, new in pairs if old.folder != new.folder]


def with_moves(layout: Layout, moves: list[FolderMove]) -> Layout:
    """Returns the layout with each former path leading straight to its folder's present one."""
    moved = {old.folder: new.folder for old, new in moves}
    former = {old: moved.get(new, new) for old, new in layout.former.items()} | moved
    former = {old: new for old, new in former.items() if old not in layout.folders}
    is_followed = layout.is_followed and not moves
    return layout.model_copy(update={"former": former, "is_followed": is_followed})


def _project_note(
    key: str, last: Layout, notes: Mapping[str, Landmark], work_in: WorkCounter
) -> str | None:
    """Returns the path of a known project's note, wherever it is now."""
    place, taken = last.projects[key], {each.note for each in last.projects.values()}

    def is_its_note(path: str) -> bool:
        note = notes[path]
        if note.kind not in (None, "project"):
            return False
        if path == place.note:
            return note.id in (None, key)
        folder = posixpath.dirname(path)
        if folder != place.folder and _is_only_a_copy(folder, place, last, notes):
            return False
        if note.id or path in taken:
            return note.kind == "project" and note.id == key
        if folder != place.folder and folder in last.folders:
            return False
        keeps_its_name = posixpath.basename(path) == posixpath.basename(place.note)
        return note.digest == place.digest or (keeps_its_name and work_in(folder) > 0)

    def likeness(path: str) -> tuple[bool, bool, int]:
        folder = posixpath.dirname(path)
        return folder == place.folder, _has_same_files(place, folder, notes), work_in(folder)

    if place.note in notes and is_its_note(place.note):
        return place.note
    return max(filter(is_its_note, notes), key=likeness, default=None)


def _is_only_a_copy(
    folder: str, place: FolderPlace, last: Layout, notes: Mapping[str, Landmark]
) -> bool:
    """Returns whether a folder cannot be where a project has gone, even if it has its note."""
    old, new = (notes.get(f"{each}/Dashboard.md") for each in (place.folder, folder))
    # A move would delete the one that it has copied. So only the project's note is missing.
    has_stayed = old is not None and new is not None and old.digest == new.digest
    return has_stayed or _is_backup(folder, place, last, notes)


def _is_backup(
    folder: str, place: FolderPlace, last: Layout, notes: Mapping[str, Landmark]
) -> bool:
    """The original may have been moved to where a backup used to be."""
    return folder in last.backups and not _has_same_files(place, folder, notes)


def _has_same_files(place: FolderPlace, folder: str, notes: Mapping[str, Landmark]) -> bool:
    return not set(place.stamps).isdisjoint(_place(folder, notes).stamps)


def _marked_folders(notes: Mapping[str, Landmark]) -> list[str]:
    """Returns the folders that hold a declared executor, playbook or chain in its usual place."""
    marked = []
    for path, note in notes.items():
        above, _, name = posixpath.dirname(path).rpartition("/")
        if above and note.kind and _SHARED_KINDS.get(fold(name)) == note.kind:
            marked.append(above)
    return list(dict.fromkeys(marked))


def _council_folder(last: Layout, found: Mapping[str, str], notes: Mapping[str, Landmark]) -> str:
    """Returns the council folder. `found` has the note of each known project that was found."""
    old = last.council.folder
    marked = [f for f in _marked_folders(notes) if not _is_backup(f, last.council, last, notes)]
    shared, has_its_kit = Counter[str](), False
    for path in notes:
        above, _, name = posixpath.dirname(path).rpartition("/")
        if above and fold(name) in _SHARED:
            shared[above] += 1
            # An executor's note is no proof: sync leaves one behind if we have just edited it.
            has_its_kit |= above == old and fold(name) != "executors"
    further_in = tuple(f"{each}/" for each in marked if each.startswith(f"{old}/"))
    stayed = (p for p in found.values() if p.startswith(f"{old}/") and not p.startswith(further_in))
    if has_its_kit or any(stayed):
        return old
    inside = [k for k in found if posixpath.dirname(last.projects[k].folder) == old]
    carried = [posixpath.dirname(posixpath.dirname(found[key])) for key in inside]
    candidates = [old, *marked, *(each for each in carried if shared[each] and not shared[old])]

    def likeness(folder: str) -> tuple[bool, bool, int]:
        return folder in carried, _has_same_files(last.council, folder, notes), shared[folder]

    return max(dict.fromkeys(candidates), key=likeness)


def _named_projects(
    council: str, notes: Mapping[str, Landmark], work_in: WorkCounter
) -> Iterator[tuple[str, str]]:
    """Yields the key and path of each project's note, those in the council folder first."""
    for path in sorted(notes, key=lambda path: not is_inside(path, council)):
        note, folder = notes[path], posixpath.dirname(path)
        if not is_inside(path, council):
            # On its own, such a note is more likely a template or a sample.
            if note.kind == "project" and note.id and work_in(folder):
                yield note.id, path
            continue
        first, *rest = fold(path_within(path, council)).split("/")
        is_implied = not note.kind and first != "executors" and rest == [f"{first}.md"]
        if rest and first != "templates" and (note.kind == "project" or is_implied):
            # `id` is the name given to `init`. It lets the note and its folder be renamed.
            yield note.id or posixpath.basename(folder), path


def _place(folder: str, notes: Mapping[str, Landmark], note: str = "") -> FolderPlace:
    inside = (path for path in notes if path.startswith(f"{folder}/"))
    first = sorted(inside, key=lambda path: (path.count("/"), path))[:_STAMPS_KEPT]
    stamps = tuple(filter(None, (notes[path].stamp for path in first)))
    digest = notes[note].digest if note else ""
    return FolderPlace(folder=folder, stamps=stamps, note=note, digest=digest)
