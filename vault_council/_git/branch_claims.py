"""Records in a repo which vault each task's branch belongs to.

Two vaults on one repo give out the same ids, and a branch exists only once an attempt has ended. So
a vault claims the name before the first attempt begins. A claim is a file in the repo's git folder,
`council/claims/PREFIX/ID`, which holds the vault's path. Making one starts no process.
"""

import os
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from urllib.parse import quote, unquote

from vault_council._state import locks


class Owner(Enum):
    """Who has claimed a branch."""

    THIS_VAULT = auto()
    ANOTHER_VAULT = auto()
    NOBODY = auto()  # or a vault that has since been moved or deleted


class BranchClaims:
    """The claims in one repo, whose shared git folder is `git_folder`."""

    def __init__(self, git_folder: Path) -> None:
        self._folder = git_folder / "council" / "claims"
        self._listings: dict[str, tuple[int, frozenset[str]]] = {}

    def prefixes(self) -> list[str]:
        """Returns the prefixes under which any vault has claimed a branch."""
        with suppress(OSError):
            return sorted(map(unquote, os.listdir(self._folder)))
        return []

    def ids(self, prefix: str) -> frozenset[str]:
        """Returns the ids that are claimed under a prefix."""
        folder = self._folder_of(prefix)
        try:
            changed_at = folder.stat().st_mtime_ns
            if prefix not in self._listings or self._listings[prefix][0] != changed_at:
                self._listings[prefix] = changed_at, frozenset(os.listdir(folder))
        except OSError:
            return frozenset()
        return self._listings[prefix][1]

    def owner(self, prefix: str, task_id: str, vault: Path) -> Owner:
        try:
            claimant = os.fsdecode((self._folder_of(prefix) / task_id).read_bytes())
        except OSError:
            return Owner.NOBODY
        if claimant == str(vault):
            return Owner.THIS_VAULT
        return Owner.ANOTHER_VAULT if os.path.isdir(claimant) else Owner.NOBODY

    def claim(self, prefix: str, task_id: str, vault: Path) -> bool:
        """Claims a branch for the vault. Returns False if another vault has claimed it."""
        folder = self._folder_of(prefix)
        folder.mkdir(parents=True, exist_ok=True)
        # A file in `.git` that ends in `.lock` would look like one that a crashed git has left.
        with locks.lock(self._folder.with_suffix(".mutex")):
            owner = self.owner(prefix, task_id, vault)
            if owner is Owner.NOBODY:
                (folder / task_id).write_bytes(os.fsencode(vault))
        return owner is not Owner.ANOTHER_VAULT

    def release(self, prefix: str, task_id: str) -> None:
        (self._folder_of(prefix) / task_id).unlink(missing_ok=True)

    def _folder_of(self, prefix: str) -> Path:
        return self._folder / quote(prefix, safe="")
