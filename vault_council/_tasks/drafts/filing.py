"""Writes a draft task that links to the note it came from, unless that work is filed already."""

import re
from dataclasses import dataclass, field

from vault_council._calls.shared_note_parts import privacy_property
from vault_council._notes.catalog import is_inside
from vault_council._notes.fields import Privacy, may_see, word
from vault_council._notes.kinds import Classified
from vault_council._notes.layout import deepest_around
from vault_council._notes.other_tools import as_ours
from vault_council._snapshot.vault import Vault
from vault_council._tasks.rules.same_work import is_same_work
from vault_kit.edit import Changes, new_note
from vault_kit.entry import Entry
from vault_kit.inert import printable, without_gaps
from vault_kit.links import file_name, link_targets, title_of, wikilink
from vault_kit.note import digest

_NAME_CHARACTERS = 80
# In a list item that links the note, plugins would read `📅 2027-01-08` as a field.
_SIGN_BEFORE_A_DATE = re.compile(r"[^\w\x00-\x7f]+(?=\s*\d{4}-\d\d-\d\d)")


@dataclass(frozen=True)
class Draft:
    """A task to file. Only the person can start it, by setting its status."""

    title: str  # any text; the note's name is made from it
    body: str  # Markdown that is inert already
    origin: str  # the path of the note that it comes from
    privacy: Privacy  # the strictest class among its sources
    same_as: str = ""  # what makes two drafts one, if not their titles
    origin_property: str = "follows"
    properties: Changes = field(default_factory=dict)  # further ones, such as `scope`

    @property
    def name(self) -> str:
        """The name of its note, cut at a word if the title is long."""
        name = file_name(_SIGN_BEFORE_A_DATE.sub(" ", without_gaps(printable(self.title))))
        if len(name) <= _NAME_CHARACTERS:
            return name
        return file_name(name[: _NAME_CHARACTERS + 1].rsplit(" ", 1)[0][:_NAME_CHARACTERS])

    @property
    def key(self) -> str:
        """Identifies it even after its note is renamed."""
        return "k" + digest(self.same_as or self.name.casefold())


def file_draft(vault: Vault, folder: str, draft: Draft) -> str:
    """Returns the path of the draft's task, after writing it unless it exists. Safe to repeat."""
    if existing := find_filed(vault, folder, draft):
        return existing
    properties: Changes = {
        "council": "task",
        "status": "draft",
        draft.origin_property: wikilink(draft.origin),
        **draft.properties,
        "privacy": privacy_property(draft.privacy),
        "draft_key": draft.key,
    }
    return vault.create(f"{folder}/Tasks", draft.name, new_note(properties, draft.body))


def find_filed(vault: Vault, folder: str, draft: Draft) -> str | None:
    """Returns the path of the project's task that stands for this draft, if there is one."""
    key, entries = draft.key, vault.index.entries
    for path in sorted(entries):
        if deepest_around(path, vault.folders.layout.folders) not in (None, folder):
            continue  # it is another project's
        entry = entries[path]
        has_key = f'"{key}"' in entry.properties_json
        if not (has_key or is_inside(path, f"{folder}/Tasks")):
            continue
        if _stands_for(vault, entry, draft, has_key):
            return path
    return None


def _stands_for(vault: Vault, task: Entry, draft: Draft, has_key: bool) -> bool:
    if draft.same_as:
        # An earlier version wrote no key, and knew a finding's draft by its name alone.
        is_named_so = draft.same_as == draft.title and title_of(task.path) == draft.name
        return has_key or is_named_so
    if not (has_key or is_same_work(title_of(task.path), draft.name)):
        return False
    if _has_same_origin(vault, task, draft):
        return True
    # Work that has merged may be needed again, and a link would give away a private task's name.
    classified, _ = Classified.read(task.properties)
    may_link = classified is not None and may_see(draft.privacy, classified.privacy)
    is_merged = word(as_ours(task.properties).get("status")) == "merged"
    return may_link and task.path != draft.origin and not is_merged


def _has_same_origin(vault: Vault, task: Entry, draft: Draft) -> bool:
    links = link_targets(task.properties.get(draft.origin_property))
    return draft.origin in vault.resolved(links, task.path)
