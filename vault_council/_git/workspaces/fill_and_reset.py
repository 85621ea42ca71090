"""Fills one workspace folder, tracks what setup made in it, and resets it for the next lease."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os.path import lexists
from pathlib import Path

from vault_council._git.command import GitError, nul_separated
from vault_council._git.repository import Repository, repository
from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._git.stand_in.build import StandIn
from vault_council._git.workspaces import files
from vault_council._git.workspaces.collect_changes import status_of
from vault_council._git.workspaces.convert_files import Converter
from vault_council._git.workspaces.git_context import GitContext
from vault_council._git.workspaces.pool import Pool
from vault_council._git.workspaces.private_git_dir import PrivateGitDir
from vault_council._state.atomic_write import write_atomically
from vault_kit.note import digest

MANY_FILES = 1000
# A marker file; Poetry and Playwright install into a cache, so setup must then run again.
CACHES_CLEARED = "caches-cleared"
_MAX_LISTED_SETUP_FILES = 500
_NO_LEASE = "?"  # no lease has this name


@dataclass(frozen=True)
class State:
    """What a workspace folder holds, and for whom. It is stored as `state.json`."""

    repo: str = ""
    # globs of the files that are withheld
    hide: Sequence[str] = ()
    lease: str = ""  # the lease that has used the folder since it was last reset
    for_work: bool = False  # an executor may edit it
    worked_in: bool = False  # the folder or its home may hold what an earlier job of the lease left
    baseline: str = ""  # the tree that the executor started from, if setup changed any file
    setup: str = ""  # a digest of the last setup's commands and inputs
    products: Sequence[str] = ()  # the git-ignored paths that setup made
    made: Sequence[str] = ()  # the other files that setup made, which the executor may edit
    # the person's files that were copied in for a while
    lent: list[str] = field(default_factory=list)
    trunk: str = ""  # the ref of the base, from which the next lease will probably start

    @property
    def not_work(self) -> tuple[str, ...]:
        """Returns the paths that never count as the executor's work."""
        return f"{OUR_FOLDER}/", *self.products, *self.lent


class Folder:
    """One folder of the pool, together with its private home and its private git folder."""

    def __init__(self, pool: Pool, name: str) -> None:
        self._pool = pool
        self._name = name
        self._own = pool.home.private_git_dirs / name
        # Exists only if another task may reuse what setup made.
        self._inventories = self._own / "products.json"
        self._checked_out = self._own / "checked-out"
        self.path = pool.home.workspaces / name
        self.private_home = pool.home.homes / name

    def load(self) -> State:
        """Returns the folder's stored state, or an empty one if that is missing or damaged."""
        try:
            return State(**json.loads((self._own / "state.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return State()

    def save(self, state: State) -> None:
        """Stores the folder's state atomically."""
        data = json.dumps(vars(state)).encode()
        write_atomically(self._own / "state.json", data, only_writer=True)

    def git_dir(self, repo: Repository) -> PrivateGitDir:
        """Returns the private git folder that tracks this folder's files."""
        return PrivateGitDir(repo, self._own, self.path)

    def stand_in(self, repo: Repository) -> StandIn:
        """Returns the repository that jobs find in this folder."""
        return StandIn(repo, self.git_dir(repo), self._own)

    def converter(self, repo: Repository, context: GitContext, start: str) -> Converter:
        """Returns what converts this folder's files, which were checked out from `start`."""
        base = (context.trunk and repo.tip(context.trunk)) or context.fork or start
        scratch = self._own / "attributes"
        return Converter(
            repo, self.path, scratch, base=base, start=start, writable=context.writable
        )

    def fill(self, repo: Repository, tree: str, wanted: State) -> None:
        """Checks out `tree` for the lease that `wanted` names, reusing what is here if possible.

        Files from earlier jobs are kept only if an executor of the same lease is continuing its
        work.
        """
        state = self.load()
        if state.repo and files.is_folder(self.path):
            # This can fail, for example if git has pruned what was last checked out here.
            with suppress(GitError, OSError):
                self._refill(repo, tree, state, wanted)
                return
        # A folder that is named after its lease has never belonged to another lease.
        is_own = wanted.lease in (state.lease, self._name)
        self._pool.clear(self._name, keep_home=is_own)
        self.git_dir(repo).export(tree, wanted.hide)
        self._checked_out.touch()
        self.save(replace(wanted, worked_in=is_own))

    def _refill(self, repo: Repository, tree: str, state: State, wanted: State) -> None:
        """Updates the existing files to `tree`. Raises GitError if they cannot be reused."""
        git_dir = self.git_dir(repo)
        is_own = bool(wanted.lease) and state.lease == wanted.lease
        is_compatible = (state.repo, *state.hide) == (wanted.repo, *wanted.hide)
        if not (is_compatible and git_dir.exported().tree):
            raise GitError("The folder cannot be reused, and must be exported again.")
        if is_continuing := is_own and wanted.for_work:
            self._remove_lent_files(state)
            files.remove_special_files(self.path)
            files.remove(self.path / OUR_FOLDER)
        elif state.lease:
            state = self.reset(keep_home=is_own)
        state = replace(state, lease=wanted.lease, for_work=wanted.for_work, trunk=wanted.trunk)
        state = replace(state, worked_in=is_own, lent=[])
        git_dir.export(tree, wanted.hide)
        if is_continuing:
            git_dir.clean([*state.products, *state.made])
        else:
            self._checked_out.touch()
        self.save(replace(state, baseline=_export_with(git_dir, state.made)))

    def end_lease(self) -> None:
        """Ends the lease's claim, so that the folder is reset even if the same lease returns."""
        if (state := self.load()).repo:
            self._remove_lent_files(state)
            self.save(replace(state, lease=_NO_LEASE))

    def _remove_lent_files(self, state: State) -> None:
        """Removes the person's files that `Workspace.lend` copied in."""
        for path in state.lent if files.is_folder(self.path) else ():
            files.remove_within(self.path, path)

    def reset(self, *, keep_home: bool = False, refresh_index: bool = False) -> State:
        """Removes everything that a lease left, and returns the new state.

        It keeps the exported files that are untouched. It also keeps what setup made, if all of
        that is untouched. With `refresh_index`, it also refreshes the index of a large export.
        """
        state = self.load()
        git_dir = self.git_dir(repository(Path(state.repo))) if state.repo else None
        if not (git_dir and git_dir.exported().tree and files.is_folder(self.path)):
            raise GitError("The folder cannot be reused, and must be exported again.")
        tracked, since = set(git_dir.files()), self._checked_out.stat().st_ctime_ns
        if not self._keep_only_setup_output(tracked, since, keep_home):
            state = self._remove_setup_output(state, tracked, since, keep_home=keep_home)
        if refresh_index and len(tracked) > MANY_FILES:
            git_dir.clear_locks()
            git_dir.refresh_index()
        self.save(state := replace(state, lease="", worked_in=False, lent=[]))
        return state

    def needs_setup(self, repo: Repository, commands: Sequence[str]) -> bool:
        """Returns whether setup must run, and if so removes what setup made for another lease."""
        state, git_dir = self.load(), self.git_dir(repo)
        if not (commands or state.setup):
            return False
        there = all(lexists(self.path / path) for path in (*state.products, *state.made))
        if there and state.setup == self._setup_digest(git_dir, commands):
            return False
        if state.setup and not state.worked_in:  # stale dependencies must not remain visible
            spared = {*git_dir.files(), *state.lent}
            self.save(self._remove_setup_output(state, spared, float("inf"), keep_home=False))
            self.stand_in(repo).reset(state.lent)
        return bool(commands)

    def record_setup(self, repo: Repository, commands: Sequence[str]) -> None:
        """Records what setup has just made, so that it is not taken for the executor's work."""
        state, git_dir = self.load(), self.git_dir(repo)
        if not state.repo:
            return
        here, at_home = self._setup_inventories() or ({}, {})
        self._inventories.unlink(missing_ok=True)
        (stand_in := self.stand_in(repo)).remove()
        files.remove_special_files(self.path)
        git_dir.clear_locks()
        git_dir.ignore(state.not_work)
        status, export = status_of(git_dir), git_dir.exported()
        others = {f"{OUR_FOLDER}/", *state.lent, *(f"{path}/" for path in export.submodules)}
        products, made = [path for path in status.ignored if path not in others], status.new
        if len(made) > _MAX_LISTED_SETUP_FILES or any(path.endswith("/") for path in made):
            products, made = products + status_of(git_dir, "normal").new, []  # such as node_modules
        # The next checkout undoes setup's edits to tracked files, so setup will have to run again.
        edited = sorted({*status.edited} - {*state.lent, *files.folders_of(state.lent)})
        setup = "" if edited else self._setup_digest(git_dir, commands)
        baseline = _export_with(git_dir, [*edited, *made])
        self.save(replace(state, baseline=baseline, setup=setup, products=products, made=made))
        # Setup runs the repo's code, so what it built from unmerged work must not reach the next
        # executor.
        if setup and not state.worked_in and (not state.for_work or _is_merged(repo, export.tree)):
            here = files.inventory(self.path, here, [*git_dir.files(), *state.lent])
            at_home = files.inventory(self.private_home, at_home)
            self._inventories.write_text(json.dumps([here, at_home]))
        stand_in.reset(state.lent)

    def _setup_inventories(self) -> list[files.Inventory]:
        """Returns the saved lists of files that setup made here and in the private home, if any."""
        with suppress(FileNotFoundError, ValueError):
            return list(json.loads(self._inventories.read_bytes()))
        return []

    def _keep_only_setup_output(self, tracked: set[str], since: int, keep_home: bool) -> bool:
        """Keeps only the export and what setup made. Returns whether the latter is intact."""
        if not (listed := self._setup_inventories()):
            return False
        here, at_home = listed
        return files.discard_changed(self.path, self._pool.discard, here, tracked, since) and (
            keep_home or files.discard_changed(self.private_home, self._pool.discard, at_home)
        )

    def _remove_setup_output(
        self, state: State, spared: set[str], since: float, *, keep_home: bool
    ) -> State:
        """Forgets the last setup, and removes all but the `spared` files that are unchanged."""
        state = replace(state, baseline="", setup="", products=(), made=())
        self.save(state)
        self._inventories.unlink(missing_ok=True)
        files.discard_changed(self.path, self._pool.discard, {}, spared, since)
        if not keep_home:
            self._pool.discard(self.private_home)
        return state

    def _setup_digest(self, git_dir: PrivateGitDir, commands: Sequence[str]) -> str:
        """Returns a digest of the commands, the files that they name, and the dependency files."""
        cleared = self._pool.home.root / CACHES_CLEARED
        words = sorted(set(re.findall(r"(?<![\w./-])\w[\w./-]*|\.[\w./-]+", " ".join(commands))))
        named = [files.fingerprint(self.path / word) for word in words if lexists(self.path / word)]
        read = named, sorted(git_dir.exported().dependencies.items())
        return digest(json.dumps([commands, *read, cleared.exists() and cleared.stat().st_mtime]))


def _export_with(git_dir: PrivateGitDir, paths: Sequence[str]) -> str:
    """Returns the exported tree with these paths as they now are, or "" if there are no paths."""
    if not paths:
        return ""
    options = ("--add", "--remove", "--replace", "-z", "--stdin")
    (index := git_dir.with_index_copy())("update-index", *options, stdin=nul_separated(paths))
    return index("write-tree").line


def _is_merged(repo: Repository, tree: str) -> bool:
    """Returns whether `tree` names a commit on a local or remote branch that is not a task's."""
    prefixes = repo.branch_prefixes()
    other_branches = [
        *(*(f"--exclude={each}*" for each in prefixes), "--branches"),
        *(*(f"--exclude=*/{each}*" for each in prefixes), "--remotes"),
    ]
    ahead = repo.git("rev-list", "-1", f"{tree}^{{commit}}", "--not", *other_branches, ok=(0, 128))
    return not (ahead.status or ahead.data)
