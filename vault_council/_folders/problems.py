"""Says what is wrong with the folders: a copy, a note that has strayed, an unfinished move."""

from collections.abc import Iterator

from vault_council._core.facts import Problem
from vault_council._notes.allowed_settings import Allowed
from vault_council._snapshot.vault import Vault


def folder_problems(vault: Vault) -> Iterator[Problem]:
    """Yields the problems. One with no project is about a project that has no inbox just now."""
    finder = vault.folders
    located, places = finder.located, finder.layout.projects
    for copy, key in located.copies.items():
        if key not in located.project_notes:
            text = (
                f"{places[key].note} is gone, and nothing runs in {copy}, which is taken for a"
                " backup. Restore that note. Or, to go on with the backup, put it in the place of"
                f" {places[key].folder}."
            )
            yield Problem("", "Only a copy of the project is left", text)
            continue
        text = (
            f"{copy} also has the note of the project {key}. Only {places[key].folder} is used, so"
            f" nothing in {copy} runs. If you are moving the folder, this ends when the move does."
            " If it is meant as a new project, change the `id` in its note, and give that name to"
            " `council init --name`."
        )
        yield Problem(key, "A copy of the project's folder", text)
    for key, path in located.strays.items():
        text = (
            f"The note of the project {key} is at {path}, but its other notes are in"
            f" {places[key].folder}, so its tasks are left alone. Move the note back, or move the"
            " rest of that folder beside it."
        )
        yield Problem("", "A project's note has left its folder", text)
    # Only a command sees this, since the daemon has no round until the move has ended.
    if not all(map(finder.came_whole, finder.moves)):
        old, new = finder.moves[0]
        text = (
            f"{old.folder} is moving to {new.folder}. The daemon waits for the rest of its files."
        )
        yield Problem("", "A folder is being moved", text)


def missing_private_notes(vault: Vault, allowed: Allowed) -> list[str]:
    paths = map(vault.folders.layout.current_path, allowed.awaited_private)
    return [path for path in paths if path not in vault.index.entries]


def why_privacy_is_unknown(vault: Vault, allowed: Allowed) -> str | None:
    """Returns why no work may start after a move. It names no note, since each is private."""
    if not missing_private_notes(vault, allowed):
        return None
    return (
        "a private playbook, chain or plan has not arrived since its folder moved; let sync"
        " finish, or run `council allow` to go on without it"
    )
