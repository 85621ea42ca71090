"""Packs the real history of a base branch, for projects that have `history: full`.

The packs are made once for all workspaces, and hold nothing that only other refs lead to.
"""

import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from vault_council._git.repository import Repository
from vault_council._git.stand_in.objects import stored_git
from vault_council._git.workspaces.files import remove
from vault_council._git.workspaces.pool import names_in
from vault_kit.note import digest

_MAX_FILES = 100  # each move of the base adds a pack, and many packs make git slow
_lock = threading.Lock()


def add_history(repo: Repository, trunk: str, cache: Path, packs: Path) -> None:
    """Makes the folder `packs` hold the history of the ref `trunk`."""
    shared = cache / digest(ascii([str(repo.path), trunk]))
    with _lock:
        _update(repo, repo.require_tip(trunk), shared)
        os.utime(shared)  # `council gc` reads this time of last use
        wanted, held = set(names_in(shared / "packs")), set(names_in(packs))
        for name in held - wanted:
            remove(packs / name)
        for name in wanted - held:
            try:
                os.link(shared / "packs" / name, packs / name)
            except OSError:  # the file system has no hard links
                shutil.copyfile(shared / "packs" / name, packs.parent / "staged")
                (packs.parent / "staged").replace(packs / name)


def remove_history(packs: Path) -> None:
    """Empties a folder that `add_history` may have filled."""
    for name in names_in(packs):
        remove(packs / name)


def shallow_commits(repo: Repository) -> list[str]:
    """Returns the commits whose parents a shallow clone lacks."""
    with suppress(FileNotFoundError):
        return (repo.git_folder / "shallow").read_text().split()
    return []


def _update(repo: Repository, tip: str, shared: Path) -> None:
    """Packs what the base has gained, or all of its history if it was rewritten or deepened."""
    record, packs, shallow = shared / "tip", shared / "packs", shallow_commits(repo)
    old, *old_shallow = (record.read_text().split() if record.exists() else []) or [""]
    if (old, old_shallow) == (tip, shallow):
        return
    can_add = old and old_shallow == shallow and len(names_in(packs)) < _MAX_FILES
    can_add = can_add and repo.has(old) and repo.contains(tip, old)
    record.unlink(missing_ok=True)
    if not can_add:
        remove(packs)
        packs.mkdir(parents=True)
    revisions = f"{tip}\n^{old}\n" if can_add else f"{tip}\n"
    # A partial clone would otherwise download every old version of every file.
    options = ("--revs", "--quiet", "--delta-base-offset", "--missing=allow-promisor")
    # Git writes a new pack in the object folder first, which may be on another file system.
    for name in ("objects/pack", "objects/info"):
        (shared / name).mkdir(parents=True, exist_ok=True)
    (shared / "objects/info/alternates").write_bytes(os.fsencode(f"{repo.git_folder}/objects\n"))
    git = stored_git(repo).with_env(GIT_OBJECT_DIRECTORY=str(shared / "objects"))
    git("pack-objects", *options, str(packs / "pack"), stdin=revisions.encode())
    for file in packs.iterdir():
        file.chmod(0o644)  # Windows deletes no read-only file
    record.write_text("\n".join([tip, *shallow]))
