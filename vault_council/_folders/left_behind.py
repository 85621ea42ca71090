"""Brings along what was written in a folder's old place while its move was on the way.

Sync moves only the files that the other device had. A report that we wrote meanwhile, or a note
that was edited on both sides, stays behind. Nothing that the person may have typed is deleted here.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from vault_council._notes.layout import (
    SHARED_FOLDERS,
    Layout,
    deepest_around,
    is_filed_in,
    is_inside,
)
from vault_council._notes.other_tools import with_our_id
from vault_council._reporting.inbox_notices import is_unedited_notice
from vault_kit.generated_block import was_edited, without_generated
from vault_kit.links import fold
from vault_kit.note import Note, decode, parse
from vault_kit.properties import NoteError
from vault_kit.writer import STAGED, Writer


def left_behind(vault: Path, layout: Layout, old: str) -> Iterator[str]:
    """Yields our files in a former folder. The person's other files may be there on purpose."""
    if fold(old) == fold(layout.former[old]):  # on most disks, that is the very same folder
        return
    for folder, _, names in os.walk(vault / old):
        for name in sorted(names):
            path = Path(folder, name).relative_to(vault).as_posix()
            is_its_own = deepest_around(path, [*layout.former, *layout.folders]) == old
            is_ours = is_filed_in(path, old) and not fnmatch(name, STAGED)
            if not (is_its_own and is_ours) or name.endswith(".icloud"):
                continue
            if layout.former[old] != layout.council.folder or _is_council_file(vault, old, path):
                yield path


def _is_council_file(vault: Path, folder: str, path: str) -> bool:
    """A council folder has no `Meetings/` or `Minutes/`, but a person's of the same name may."""
    if any(is_inside(path, f"{folder}/{each}") for each in SHARED_FOLDERS):
        return True
    with suppress(OSError):
        note = _note_in(vault / path)
        return "council" in note.properties if note else path.endswith(".base")
    return False


def is_only_a_copy(vault: Path, layout: Layout, path: str) -> bool:
    """Returns whether the file is in the new place as well. Sync may yet delete either one."""
    with suppress(OSError):
        return (vault / path).read_bytes() == (vault / layout.current_path(path)).read_bytes()
    return False


def bring_along(vault: Path, writer: Writer, layout: Layout, former: Sequence[str]) -> list[str]:
    """Moves our files from former folders to the present ones, and returns the paths involved."""
    changed = []
    for path in [each for old in former for each in left_behind(vault, layout, old)]:
        # Something has moved it meanwhile, or it is locked and stays where it is.
        with suppress(FileNotFoundError, PermissionError):
            if not is_only_a_copy(vault, layout, path):
                changed += [path, *_bring(vault, writer, path, layout.current_path(path))]
    for old in former if changed else ():
        _remove_empty_folders(vault / old, keep=[vault / each for each in layout.folders])
    return changed


def _bring(vault: Path, writer: Writer, path: str, new: str) -> list[str]:
    """Moves one file, and returns the paths that it wrote. Two versions of a note are both kept."""
    file, there = vault / path, vault / new
    note = _note_in(file)
    if note and _is_generated(note):
        file.unlink()
        return []
    writer.make_folder_for(new)
    if not there.exists():
        file.rename(there)
        return [new]
    if file.suffix != ".md":
        return []
    names = (f"{new[: -len('.md')]} (conflict {number}).md" for number in count(1))
    copy = next(each for each in names if not (vault / each).exists())
    if _rank(file) > _rank(there):
        there.rename(vault / copy)
        file.rename(there)
    else:
        file.rename(vault / copy)
    return [new, copy]


def _rank(file: Path) -> tuple[bool, float]:
    """Orders two versions. One without an id would be taken for a new task, and run again."""
    note = _note_in(file)
    return bool(note and with_our_id(note.properties)["id"]), file.stat().st_mtime


def _note_in(file: Path) -> Note | None:
    with suppress(NoteError):
        return parse(decode(file.read_bytes())) if file.suffix == ".md" else None
    return None


def _is_generated(note: Note) -> bool:
    """Returns whether we would write all of this note again in the new place."""
    if note.properties.get("council") == "view":
        return not (was_edited(note.body) or without_generated(note.body).strip())
    return is_unedited_notice(note)


def _remove_empty_folders(top: Path, keep: list[Path]) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        if not any(Path(folder).is_relative_to(each) for each in keep if each.is_relative_to(top)):
            with suppress(OSError):
                os.rmdir(folder)
