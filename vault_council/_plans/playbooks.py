"""Playbooks tell a planner how to split a kind of plan. A note in the vault overrides ours."""

from vault_council._notes.catalog import is_inside
from vault_council._notes.fields import Privacy
from vault_council._notes.knowledge_kinds import Playbook
from vault_council._resources import resources
from vault_kit.index import Index
from vault_kit.links import fold, title_of
from vault_kit.note import Note, parse

FOLDER = "Playbooks"  # in the council folder


def built_in() -> dict[str, str]:
    """Returns the text of each playbook that we ship, by name."""
    files = (resources("templates") / "playbooks").iterdir()
    return {title_of(file.name): file.read_text("utf-8") for file in sorted(files, key=str)}


def names(index: Index, council: str) -> list[str]:
    """Returns the names of the built-in playbooks and of those in the vault."""
    own = (fold(title_of(path)) for path in index.entries if is_inside(path, f"{council}/{FOLDER}"))
    return sorted({*built_in(), *own})


def find(index: Index, council: str, name: str) -> tuple[Playbook, str | Note] | None:
    """Returns a playbook's properties, with its path in the vault or else the built-in note."""
    for spelling in (name.rpartition("/")[2], "-".join(fold(name).split())):
        if path := index.links.resolve(f"/{council}/{FOLDER}/{spelling}"):
            entry = index.entries[path]
            playbook, problem = Playbook.read(entry.properties)
            return None if entry.error or problem or not playbook else (playbook, path)
        if text := built_in().get(spelling):
            return Playbook.model_validate(parse(text).properties), parse(text)
    return None


def privacy_of_playbook(index: Index, council: str, name: str) -> Privacy:
    """Returns the privacy class that a playbook imposes on its plans.

    An unknown name may be a typo for a private playbook, so it counts as local-only.
    """
    found = find(index, council, name)
    if found is None:
        return "local-only"
    return found[0].privacy if "privacy" in found[0].model_fields_set else "public"
