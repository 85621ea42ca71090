"""Makes the note of a new task. It imports little, so that `council new` starts quickly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vault_council._core.task_identity import next_id
from vault_council._errors import CouncilError
from vault_council._snapshot.choose_vault_and_project import choose_project
from vault_council._snapshot.quick_home import QuickHome
from vault_council._snapshot.summaries import saved_status
from vault_kit import inert
from vault_kit.edit import Changes, new_note
from vault_kit.links import file_name, link_targets_in
from vault_kit.note import parse
from vault_kit.writer import Writer

if TYPE_CHECKING:
    from vault_council._notes.fields import Privacy


@dataclass(frozen=True)
class NewTask:
    """What a person or a model asks a new task to be."""

    title: str
    body: str = ""
    criteria: Sequence[str] = ()
    scope: Sequence[str] = ()
    depends_on: Sequence[str] = ()
    role: str | None = None
    assigned_to: str | None = None
    ready: bool = False
    reverts: str | None = None  # a link
    output: str | None = None  # the note that it writes, as a name or a link
    privacy: "Privacy | None" = None
    by_person: bool = True


def check_card(card: NewTask) -> None:
    """Raises if the task has no title, or has a property that could not be read back."""
    if not card.title.strip():
        raise CouncilError("No task was made, since one has no title.")
    properties = _properties(card)
    if all(value is None for name, value in properties.items() if name != "status"):
        return  # only our own status is left, so the slow import can be spared
    from vault_council._notes.kinds import Task

    problem = Task.read(parse(new_note(properties, "")).properties)[1]
    if not inert.is_plain(card.output or ""):
        problem = "its `output` holds markup"
    if problem or not all(map(inert.is_plain, card.scope)):
        raise CouncilError(f"No task was made, since {problem or 'its scope holds markup'}.")


def with_address_as_text(card: NewTask) -> NewTask:
    """Returns the card with a readable title, if all that it says is an issue's address."""
    if card.body or "/issues/" not in card.title:
        return card
    from vault_council._issues.rules.text import readable_title

    title = readable_title(card.title)
    return card if title == card.title else replace(card, title=title, body=card.title)


def note_text(card: NewTask, task_id: str, body: str, links: Sequence[str] = ()) -> str:
    """Returns the note's text. `body` must be inert already, and `links` are its dependencies."""
    criteria = "\n".join(f"- [ ] {inert.line(each)}" for each in card.criteria)
    properties: Changes = {
        "council": "task",
        "id": task_id,
        **_properties(card),
        "depends_on": links or None,
    }
    parts = _heading(card.title), body, criteria
    return new_note(properties, "\n\n".join(filter(None, parts)) + "\n")


def create_from_saved_status(
    home: QuickHome, card: NewTask, project: str | None
) -> tuple[str, str] | None:
    """Creates a person's task without a snapshot, and returns its id and its path.

    Returns None, having written nothing, if the task has dependencies to look up or the saved
    status is out of date.
    """
    if card.depends_on or (saved := saved_status.load(home)) is None:
        return None
    check_card(card)
    repos = {key: Path(repo) for key, repo in saved.repos.items()}
    folder = saved.folders[choose_project(saved.folders, repos, project)]
    with home.lock_ids():
        if saved_status.stamp_at(saved.id_counter) != saved.stamps.get(saved.id_counter):
            return None  # another process has given out an id meanwhile
        counter = Path(saved.id_counter)
        task_id = next_id([counter.read_text(), saved.highest_id])
        counter.write_text(task_id)
        saved.stamps[saved.id_counter] = saved_status.stamp_at(saved.id_counter)
    text = note_text(card, task_id, inert.with_links(card.body))
    writer = Writer(home.vault)
    writer.movable_folders = [folder]
    try:
        path = writer.create_unique(f"{folder}/Tasks", file_name(card.title), text)
    except FileNotFoundError:  # the folder has just been moved
        return None
    if not saved.has_unwritten_ids:
        # The board lacks the new task, but the rest is still enough for the next `new`.
        saved.notes.add(home.vault, path, text)
        saved_status.save(home.cache, saved._replace(board=None, highest_id=task_id))
    return task_id, path


def _heading(title: str) -> str:
    """Returns the title as a heading if a file's name cannot hold all of it, or else ""."""
    if file_name(title) == " ".join(title.split()).rstrip("."):
        return ""
    # Issue import reads such an address from the name, but not if a heading has it too.
    is_issue_address = title.lower().startswith("http") and "/issues/" in title.lower()
    return "" if is_issue_address else f"# {inert.line(title)}"


def _as_link(name: str) -> str:
    return name if link_targets_in(name) or "[" in name else f"[[{name.strip()}]]"


def _properties(card: NewTask) -> Changes:
    return {
        "status": "ready" if card.ready else "draft",
        "role": card.role and inert.line(card.role),
        "scope": card.scope or None,
        "reverts": card.reverts,
        "output": card.output and _as_link(card.output),
        "privacy": card.privacy,
        "assigned_to": card.assigned_to and inert.line(card.assigned_to),
    }
