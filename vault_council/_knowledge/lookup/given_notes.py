"""Says which notes a job was given, so that what it writes may link to those and to no other."""

from vault_council._jobs.job import NOTES_FOLDER
from vault_council._knowledge.brief import BriefSources
from vault_council._knowledge.lookup.covered_notes import CoveredNotes
from vault_council._knowledge.privacy import PrivacyFilter
from vault_kit import inert
from vault_kit.links import link_targets


class GivenNotes:
    """The notes in a brief and in its knowledge folder."""

    def __init__(self, covered: CoveredNotes, given: BriefSources) -> None:
        self._covered = covered
        self._briefed = {path for paths in given.by_kind.values() for path in paths}
        lookup = given.lookup
        self._filter = lookup and PrivacyFilter(covered.index, covered.facts, lookup.privacy)

    def find(self, name: str, source: str = "") -> str | None:
        """Returns the given note that a link in `source` reaches, or that a copy's path names."""
        resolve = self._covered.index.links.resolve
        for target in link_targets(name)[:1]:
            in_vault = target.rpartition(f"{NOTES_FOLDER}/")[2]
            for each in (in_vault, in_vault.removeprefix("notes/")):
                if (path := resolve(each, source)) and self._was_given(path):
                    return path
        return None

    def with_live_links(self, text: str, source: str) -> str:
        """Returns inert text for the note `source`, in which the links to given notes work.

        A link sends its note to executors, so any other could leak a private note.
        """
        resolve = self._covered.index.links.resolve

        def may_link(link: str) -> bool:
            path = resolve(next(iter(link_targets(link)), ""), source)
            return path is not None and self._was_given(path)

        return inert.restore_links(text, may_link)

    def _was_given(self, path: str) -> bool:
        if path in self._briefed:
            return True
        return bool(self._filter and path in self._covered.paths and self._filter.may_release(path))
