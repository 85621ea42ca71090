"""Looks up whether any note in the vault holds text that comes from an issue."""

from collections.abc import Iterable

from vault_council._core.facts import IssueMark
from vault_council._issues.rules.untrusted import DERIVED, IMPORTED, marked_issue
from vault_council._notes.fields import word
from vault_kit.entry import Entry
from vault_kit.index import Index
from vault_kit.links import link_targets

_RESULT_KINDS = ("report", "question", "dissent", "split", "minutes", "handoff")
_OWNERS = ("task", "plan", "meeting")  # the properties by which a result links to its work


def has_mark(entry: Entry) -> bool:
    """Returns whether a note has a mark. For most notes it need not parse the properties."""
    text = entry.properties_json
    return (IMPORTED in text or DERIVED in text) and bool(marked_issue(entry.properties))


class MarkedNotes:
    """Keeps the paths of the notes that have a mark, looking only at those that change."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.paths = {path for path, entry in index.entries.items() if has_mark(entry)}
        index.listeners.append(self._take_change)

    def _take_change(self, path: str) -> None:
        entry = self._index.entries.get(path)
        if entry and has_mark(entry):
            self.paths.add(path)
        else:
            self.paths.discard(path)


class UntrustedNotes:
    """Knows the marked notes, those that are about to be marked, and the results of both."""

    def __init__(self, index: Index, due: Iterable[IssueMark] = ()) -> None:
        self._index = index
        self._due = {mark.page.path: mark.url for mark in due}

    def issue_behind(self, path: str) -> str:
        """Returns the address of the issue that a note draws on, or "" if it is trusted."""
        if url := self._own(path):
            return url
        entry = self._index.entries.get(path)
        if entry is None or word(entry.properties.get("council")) not in _RESULT_KINDS:
            return ""
        links = (link for name in _OWNERS for link in link_targets(entry.properties.get(name)))
        owners = (self._index.links.resolve(link, path) or "" for link in links)
        return next(filter(None, map(self._own, owners)), "")

    def _own(self, path: str) -> str:
        entry = self._index.entries.get(path)
        return (
            marked_issue(entry.properties) if entry and has_mark(entry) else self._due.get(path, "")
        )
