"""Checks a project's notes against its base branch, from wherever the last check ended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from vault_council._git.repository import Repository
from vault_council._outdated.check import CodeChange, check_notes, restored
from vault_council._outdated.git_queries import dated_history
from vault_council._outdated.rules.baselines import baselines
from vault_council._outdated.rules.findings import OutdatedNote, Removal
from vault_kit.index import Index


@dataclass(frozen=True)
class BaseFindings:
    outdated: list[OutdatedNote]
    restored: set[Removal]


@dataclass(frozen=True)
class BaseCheck:
    """All that one check needs, so that it can run on another thread."""

    repo: Repository
    tip: str
    last_checked: str | None
    notes: Sequence[str]
    doubted: Collection[Removal]  # the names in the project's doubts
    hidden: Sequence[str]

    def run(self, index: Index) -> BaseFindings:
        """Reads the repo and the notes' files, and writes nothing."""
        outdated = [
            found
            for commit, notes in self._baselines(index).items()
            for found in check_notes(
                CodeChange(self.repo, commit, self.tip, self.hidden), notes, index.text
            )
        ]
        return BaseFindings(outdated, restored(self.repo, self.tip, self.doubted))

    def _baselines(self, index: Index) -> dict[str, Sequence[str]]:
        """Returns the commits to compare the tip with, each with its notes."""
        if self.last_checked and self.repo.has(self.last_checked):
            return {self.last_checked: self.notes}
        edited_at = {path: index.modified(path) for path in self.notes}
        return dict(baselines(edited_at, dated_history(self.repo, self.tip)))
