"""Moves a branch, and any checkout of it, without disturbing the person's unsaved work."""

import os
from pathlib import Path

from vault_council._core.wording import some_of
from vault_council._git.command import NOT_INTO_SUBMODULES, Git, GitError
from vault_council._git.repository import Repository
from vault_council._git.unsafe_settings import without_unsafe_filters
from vault_council._state.home import council_home


class BranchBlocked(GitError):
    """The person's unfinished work blocks a branch from moving. Trying again soon is cheap."""


def check_movable(repo: Repository, branch: str, old: str | None, new: str) -> Path | None:
    """Raises BranchBlocked if a rebase or an uncommitted change is in the way of the move.

    Returns the path at which the branch is checked out, if there is one.
    """
    ref = f"refs/heads/{branch}"
    for pattern in ("rebase-*/head-name", "worktrees/*/rebase-*/head-name"):
        if any(file.read_bytes().strip() == ref.encode() for file in repo.git_folder.glob(pattern)):
            raise BranchBlocked(f"Waiting for your rebase of {branch} to end.")
    checkout = _checkout_of(repo, ref)
    if checkout and old and (files := _unsaved_files(checkout, old, new)):
        raise BranchBlocked(f"Waiting for you to commit or stash your changes to {some_of(files)}.")
    return checkout


def move(repo: Repository, branch: str, old: str | None, new: str) -> None:
    """Moves the branch from `old` to `new`, and updates its checkout if it has one.

    Raises BranchBlocked, and changes nothing, if the move would lose a commit made since `old`.
    """
    checkout = check_movable(repo, branch, old, new)
    try:
        if checkout and old and not repo.contains(new, old):  # a task's branch that was rebuilt
            if repo.tip(branch) != old:
                raise GitError("it has gained a commit.")
            _git_in(checkout)("reset", "--quiet", "--keep", new)
        elif checkout:
            careful = ("--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
            own_options = f"branch.{branch}.mergeOptions="
            _git_in(checkout)("-c", own_options, "merge", "--quiet", "--ff-only", *careful, new)
        else:
            repo.git("update-ref", "-m", "vault-council", f"refs/heads/{branch}", new, old or "")
    except GitError as error:
        raise BranchBlocked(f"{branch} cannot move; {error}") from None


def _git_in(checkout: Path) -> Git:
    """Returns a Git for a checkout, without unsafe filters if `council open` made it.

    Jobs can write in such a checkout, so a filter could run their code.
    """
    if checkout.resolve().is_relative_to(council_home()):
        return without_unsafe_filters(Git(checkout))
    return Git(checkout)


def _checkout_of(repo: Repository, ref: str) -> Path | None:
    """Returns the worktree that has this ref checked out, if one exists."""
    folder = None
    for field in repo.git("worktree", "list", "--porcelain", "-z").fields:
        if field.startswith("worktree "):
            folder = Path(field.removeprefix("worktree "))
        elif field == f"branch {ref}" and folder and folder.exists():
            return folder
    return None


def _unsaved_files(checkout: Path, old: str, new: str) -> list[str]:
    """Returns the edited or untracked files that moving from `old` to `new` would overwrite."""
    git = _git_in(checkout)
    fields = git("diff-tree", "-r", "-z", "--name-status", old, new).fields
    options = ("--name-only", "--no-renames", "--no-relative", "-z", NOT_INTO_SUBMODULES)
    edited = set(git("diff", *options, "HEAD", "--").fields)
    deleted = [path for kind, path in zip(fields[::2], fields[1::2], strict=True) if kind == "D"]

    def untracked_in_the_way(path: str) -> bool:
        emptied = any(other.startswith(f"{path}/") for other in deleted)
        return os.path.lexists(checkout / path) and not emptied

    return [
        path
        for kind, path in zip(fields[::2], fields[1::2], strict=True)
        if path in edited or (kind == "A" and untracked_in_the_way(path))
    ]
