"""Says in the inbox when a project's folder has been copied, or its note has left it."""

from collections.abc import Iterator

from vault_council._core.facts import Problem
from vault_council._notes.layout import Located


def folder_problems(located: Located) -> Iterator[Problem]:
    places = located.layout.projects
    for copy, key in located.copies.items():
        text = (
            f"{copy} also has the note of the project {key}. Only {places[key].folder} is used, so"
            f" nothing in {copy} runs. If you are moving the folder, this ends when the move does."
        )
        yield Problem(key, "A copy of the project's folder", text)
    for key, path in located.strays.items():
        text = (
            f"The note of the project {key} is at {path}, but its other notes are in"
            f" {places[key].folder}, so its tasks are left alone. Move the note back, or move the"
            " rest of that folder beside it."
        )
        yield Problem("", "A project's note has left its folder", text)
