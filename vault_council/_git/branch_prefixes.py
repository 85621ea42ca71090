"""Chooses the prefix of a project's branches, where the default one is in use."""

import re
from pathlib import Path

from vault_council._git.repository import Repository
from vault_council._notes.allowed_settings import load_allowed
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX
from vault_council._state.home import VaultHome, this_machine
from vault_kit.note import digest

_DEFAULT_REFS = ("refs/heads/council", "refs/council", "refs/remotes/*/council/*")


def prefix_for_a_new_project(repo: Repository, vault: Path) -> str | None:
    """Returns a prefix if another vault, a teammate or the person uses the default in this repo."""
    others = (each for each in this_machine().vaults if each != vault and each.is_dir())
    is_taken = (
        any(repo.path in load_allowed(VaultHome(each)).repos.values() for each in others)
        or repo.claims.ids(DEFAULT_BRANCH_PREFIX)
        or repo.git("for-each-ref", "--count=1", *_DEFAULT_REFS).line
    )
    return another_prefix(vault, DEFAULT_BRANCH_PREFIX) if is_taken else None


def another_prefix(vault: Path, taken: str) -> str:
    """Returns a prefix such as `council-notes-3f2a/`, which differs between machines and vaults."""
    words = re.findall(r"[a-z0-9]+", vault.name.lower())[:2]
    mark = digest(f"{this_machine().name} {vault!a} {taken}")[:4]
    return "-".join(["council", *words, mark]) + "/"
