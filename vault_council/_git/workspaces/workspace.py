"""Leases a folder to a job, fills it from a commit, and collects the changes."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from vault_council._git.command import GitError
from vault_council._git.private_notes import private_note_in_history, private_notes
from vault_council._git.repository import Repository
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.rules.scope import OUR_FOLDER, hide_the_same_secrets
from vault_council._git.stand_in.build import StandIn, base_of
from vault_council._git.workspaces import collect_changes
from vault_council._git.workspaces.collect_changes import Collected
from vault_council._git.workspaces.files import is_folder, make_parents, remove
from vault_council._git.workspaces.fill_and_reset import Folder, State
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.lfs_files import has_lfs_store, lfs_files
from vault_council._git.workspaces.note_copies import READ_ONLY, NoteSet, copies_of
from vault_council._git.workspaces.pool import Place, names_in, pool_of
from vault_council._jobs.job import KNOWLEDGE_FOLDER
from vault_council._state.home import VaultHome
from vault_kit.note import digest

# What is put in `.council/`, by path: texts, files to copy, and notes for the knowledge folder.
OurFiles = Mapping[str, str | Path | NoteSet]


class Workspaces:
    """The workspaces of one vault, by their leases. A lease is `id` or `id.purpose`."""

    def __init__(self, home: VaultHome) -> None:
        self._home = home

    def open(
        self, lease: str, repo: Repository, audience: str = "", git: GitContext | None = None
    ) -> "Workspace":
        """Returns the lease's workspace, which takes a folder at its first checkout."""
        return Workspace(self._home, lease, repo, audience, git)

    def stand_in(self, name: str, repo: Repository) -> StandIn:
        """Returns the stand-in repository in the workspace folder that has this name."""
        return Folder(pool_of(self._home), name).stand_in(repo)

    def leases(self) -> set[str]:
        """Returns the ids that hold a folder or a conversation."""
        return {lease.partition(".")[0] for lease in self._held()}

    def park(self, lease: str) -> None:
        """Marks a lease's work as collected, so its folder may be taken if too many are parked."""
        pool = pool_of(self._home)
        if (place := pool.find(lease)) and place.kind and pool.move(place, "parked", lease):
            pool.changed.set()

    def release(self, lease: str, *, keep_home: bool = False) -> None:
        """Returns the lease's folder to the pool, and discards its conversations.

        Its jobs must have ended. `keep_home` applies only to a lease that has no audience.
        """
        pool = pool_of(self._home)
        if place := pool.find(lease):
            copies_of(pool).take_back(self._home.workspaces / place.name)
        if place and place.kind:
            # While it is marked as leased, pool maintenance cannot evict it.
            if held := pool.move(place, "leased", lease):
                Folder(pool, place.name).end_lease()
                pool.move(held, "used")
        elif place:
            pool.drop(place, keep_home=keep_home)
        elif not keep_home:
            pool.discard(self._home.homes / lease)
        pool.discard(pool.conversations / lease)
        pool.changed.set()

    def release_all(self, id_: str) -> None:
        """Releases every lease that belongs to this id."""
        for lease in self._held():
            if lease.partition(".")[0] == id_:
                self.release(lease)

    def _held(self) -> set[str]:
        """Returns the names of the leases that hold a folder or a conversation."""
        pool = pool_of(self._home)
        with_folder = {each.lease for each in pool.places() if each.lease}
        return with_folder | {*names_in(pool.conversations)}


class Workspace:
    """The folder of one lease. It exists only between the first checkout and the release."""

    def __init__(
        self,
        home: VaultHome,
        lease: str,
        repo: Repository,
        audience: str = "",
        git: GitContext | None = None,
    ) -> None:
        """Names a lease, without taking a folder for it yet.

        A folder is only ever reused within one repo and one `audience`. With no audience it is
        never reused, and the lease always gets the same path.
        """
        self._pool = pool_of(home)
        self._lease = lease
        self._repo = repo
        self._audience = audience
        self._git = git or GitContext()

    @cached_property
    def _place(self) -> Place | None:
        return self._pool.find(self._lease)

    @property
    def name(self) -> str:
        return self._place.name if self._place else self._lease

    @property
    def slot(self) -> int:
        """Returns a number from 1 that no other lease has, or 0 if this lease has no folder."""
        return self._place.slot if self._place else 0

    @property
    def path(self) -> Path:
        return self._pool.home.workspaces / self.name

    @property
    def _folder(self) -> Folder:
        return Folder(self._pool, self.name)

    def check_out(self, tree: str, hide: Sequence[str], *, keep_ignored: bool) -> None:
        """Fills the folder from a tree or commit, discarding edits but keeping what setup made.

        With `keep_ignored`, an executor also finds the git-ignored files of its last attempt.
        """
        repo, base = str(self._repo.path), base_of(self._repo, tree, self._git)
        self._check_history()
        hide = (*hide, *private_notes(self._repo, self._pool.home.vault, *{tree, base}))
        if held := self._pool.find(self._lease):
            copies_of(self._pool).take_back(self._pool.home.workspaces / held.name)
            before = Folder(self._pool, held.name).load().hide
            if hide_the_same_secrets(before, hide):  # an upgrade must not cost a task its files
                hide = before
        kind = self._audience and digest(ascii([repo, self._audience, *hide]))
        if held and held.kind != kind:
            Workspaces(self._pool.home).release(self._lease)
        self._place = self._pool.take(self._lease, kind)
        wanted = State(repo, hide, self._lease, for_work=keep_ignored, trunk=self._git.trunk)
        self._folder.fill(self._repo, tree, wanted)
        self._folder.stand_in(self._repo).build(self._git, base, hide, self._pool.histories)

    def _check_history(self) -> None:
        """Raises GitError if the project asks for a history that would show private notes."""
        tip = self._git.full_history and self._repo.tip(self._git.trunk)
        if tip and (note := private_note_in_history(self._repo, self._pool.home.vault, tip)):
            raise GitError(
                f"`history: full` is refused, since the history of {self._git.base} holds {note},"
                " which is withheld as a note of your vault. Set the project's `history` to `none`."
            )

    def reset_git(self) -> None:
        """Undoes whatever the last job did to the stand-in repository."""
        self._folder.stand_in(self._repo).reset(self._folder.load().lent)

    def lend(self, files: Mapping[str, Path]) -> None:
        """Copies in the person's files, which are removed at the next checkout or release."""
        state = self._folder.load()
        self._folder.save(replace(state, lent=[*state.lent, *(Path(p).as_posix() for p in files)]))
        for path, source in files.items():
            remove(target := make_parents(self.path, path))
            shutil.copy(source, target)
        self.reset_git()

    def lend_lfs_content(self) -> None:
        """Replaces the LFS pointers of a fresh checkout with the content that the repo has."""
        if not has_lfs_store(self._repo):
            return
        git_dir = self._folder.git_dir(self._repo)
        with self._folder.converter(self._repo, self._git, git_dir.exported().tree) as converter:
            found = lfs_files(self._repo, git_dir, converter)
        if found:
            modes = {path: (self.path / path).stat().st_mode for path in found}
            git_dir.show_as_unchanged(found)
            self.lend(found)
            for path, mode in modes.items():
                (self.path / path).chmod(mode)

    def needs_setup(self, commands: Sequence[str]) -> bool:
        """Returns whether setup must run, and if so removes what setup made for another lease."""
        return self._folder.needs_setup(self._repo, commands)

    def record_setup(self, commands: Sequence[str]) -> None:
        """Records what setup has just made, so that it is not taken for the executor's work."""
        self._folder.record_setup(self._repo, commands)

    def put(self, files: OurFiles) -> None:
        """Replaces `.council/` with these files.

        The executor may have left anything at that path.
        """
        self.take_back_notes()
        remove(self.path / OUR_FOLDER)
        for name, content in files.items():
            file = self.path / OUR_FOLDER / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, file)
            elif isinstance(content, str):
                file.write_text(content, "utf-8", errors="replace")
            else:
                copies_of(self._pool).lend(content, self.path)
            if file.is_relative_to(self.path / KNOWLEDGE_FOLDER) and file.is_file():
                file.chmod(READ_ONLY)

    def take_back_notes(self) -> None:
        """Moves the vault's notes out of `.council/`, for a later job. This one must have ended."""
        copies_of(self._pool).take_back(self.path)

    def read(self, name: str, limit: int) -> bytes | None:
        """Returns up to `limit` bytes of a file in `.council/`, or None if it is no regular file.

        A link is not followed, since the executor could point it at any of the person's files.
        """
        file = self.path.resolve() / OUR_FOLDER / name
        if not file.is_file() or file.resolve() != file:
            return None
        with file.open("rb") as handle:
            return handle.read(limit)

    def instructions(self) -> dict[str, str]:
        """Returns the texts of CLAUDE.md and AGENTS.md by name, once if one links to the other."""
        names = ("CLAUDE.md", "AGENTS.md")
        files = {Path(os.path.realpath(self.path / name)): name for name in names}
        return {
            name: file.read_text("utf-8-sig", errors="replace")
            for file, name in files.items()
            if file.is_relative_to(self.path.resolve()) and file.is_file()
        }

    def edited(self) -> list[str]:
        """Returns the checked-out files that have another content or mode now."""
        if (state := self._folder.load()).lease != self._lease or not is_folder(self.path):
            return []
        git_dir, lent = self._folder.git_dir(self._repo), set(state.lent)
        rows = git_dir.git("status", "--porcelain", "-z", "--no-renames", "-uno").fields
        return [row[3:] for row in rows if row[1] == "M" and row[3:] not in lent]

    def collect(self, bounds: Bounds) -> Collected | None:
        """Returns the changes since the checkout, or None if the workspace has vanished."""
        state, git_dir = self._folder.load(), self._folder.git_dir(self._repo)
        if state.lease != self._lease or not (is_folder(self.path) and git_dir.exported().tree):
            return None
        bounds = replace(bounds, hidden_globs=(*bounds.hidden_globs, *state.hide))
        self.reset_git()
        with self._folder.converter(self._repo, self._git, git_dir.exported().tree) as converter:
            return collect_changes.collect(
                git_dir, converter, state.baseline, state.not_work, bounds
            )
