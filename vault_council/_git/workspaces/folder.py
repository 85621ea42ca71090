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
from vault_council._git.workspaces import files
from vault_council._git.workspaces.collect_changes import status_of
from vault_council._git.workspaces.pool import Pool
from vault_council._git.workspaces.private_git_dir import PrivateGitDir
from vault_kit.note import digest

MANY_FILES = 1000
# A marker file; Poetry and Playwright install into a cache, so setup must then run again.
CACHES_CLEARED = "caches-cleared"
_MAX_LISTED_PRODUCTS = 500
_GONE = "?"  # no lease has this name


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

    @property
    def not_work(self) -> tuple[str, ...]:
        """Returns the paths that never count as the executor's work."""
        return f"{OUR_FOLDER}/", *self.products, *self.lent


class Folder:
    """One folder of the pool, together with its private home and its private git folder."""

    def __init__(self, pool: Pool, name: str) -> None:
        self._pool = pool
        self._name = name
        self._own = pool.home.shadows / name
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
        (self._own / "state.tmp").write_text(json.dumps(vars(state)))
        (self._own / "state.tmp").replace(self._own / "state.json")

    def shadow(self, repo: Repository) -> PrivateGitDir:
        """Returns the private git folder that tracks this folder's files."""
        return PrivateGitDir(repo, self._own, self.path)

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
        self.shadow(repo).export(tree, wanted.hide)
        self._checked_out.touch()
        self.save(replace(wanted, worked_in=is_own))

    def _refill(self, repo: Repository, tree: str, state: State, wanted: State) -> None:
        """Updates the existing files to `tree`. Raises GitError if they cannot be reused."""
        shadow, is_own = self.shadow(repo), state.lease == wanted.lease
        is_alike = (state.repo, *state.hide) == (wanted.repo, *wanted.hide)
        if not (is_alike and shadow.exported().tree):
            raise GitError("It has to be exported anew.")
        if goes_on := is_own and wanted.for_work:
            self._take_back_loans(state)
            files.remove_special_files(self.path)
            files.remove(self.path / OUR_FOLDER)
        elif state.lease:
            state = self.scrub(keep_home=is_own)
        state = replace(
            state, lease=wanted.lease, for_work=wanted.for_work, worked_in=is_own, lent=[]
        )
        shadow.export(tree, wanted.hide)
        if goes_on:
            shadow.clean([*state.products, *state.made])
        else:
            self._checked_out.touch()
        self.save(replace(state, baseline=_tree_with(shadow, state.made)))

    def give_up(self) -> None:
        """Ends the lease's claim, so that the folder is reset even if the same lease returns."""
        if (state := self.load()).repo:
            self._take_back_loans(state)
            self.save(replace(state, lease=_GONE))

    def _take_back_loans(self, state: State) -> None:
        """Removes the person's files that `Workspace.lend` copied in."""
        for path in state.lent if files.is_folder(self.path) else ():
            files.remove_within(self.path, path)

    def scrub(self, *, keep_home: bool = False, settle: bool = False) -> State:
        """Removes everything that a lease left, and returns the new state.

        It keeps the exported files that are untouched. It also keeps what setup made, if all of
        that is untouched. With `settle`, it also refreshes the index of a large export.
        """
        state = self.load()
        shadow = self.shadow(repository(Path(state.repo))) if state.repo else None
        if not (shadow and shadow.exported().tree and files.is_folder(self.path)):
            raise GitError("It has to be exported anew.")
        tracked, since = set(shadow.files()), self._checked_out.stat().st_ctime_ns
        if not self._sweep_to_products(tracked, since, keep_home):
            state = self._without_products(state, tracked, since, keep_home=keep_home)
        if settle and len(tracked) > MANY_FILES:
            shadow.clear_locks()
            shadow.settle()
        self.save(state := replace(state, lease="", worked_in=False, lent=[]))
        return state

    def needs_setup(self, repo: Repository, commands: Sequence[str]) -> bool:
        """Returns whether setup must run, and if so removes what setup made for another lease."""
        state, shadow = self.load(), self.shadow(repo)
        if not (commands or state.setup):
            return False
        there = all(lexists(self.path / path) for path in (*state.products, *state.made))
        if there and state.setup == self._setup_digest(shadow, commands):
            return False
        if state.setup and not state.worked_in:  # stale dependencies must not remain visible
            spared = {*shadow.files(), *state.lent}
            self.save(self._without_products(state, spared, float("inf"), keep_home=False))
        return bool(commands)

    def record_setup(self, repo: Repository, commands: Sequence[str]) -> None:
        """Records what setup has just made, so that it is not taken for the executor's work."""
        state, shadow = self.load(), self.shadow(repo)
        if not state.repo:
            return
        here, at_home = self._listed() or ({}, {})
        self._inventories.unlink(missing_ok=True)
        files.remove_special_files(self.path)
        shadow.clear_locks()
        shadow.ignore(state.not_work)
        status, export = status_of(shadow), shadow.exported()
        others = {f"{OUR_FOLDER}/", *state.lent, *(f"{path}/" for path in export.submodules)}
        products, made = [path for path in status.ignored if path not in others], status.new
        if len(made) > _MAX_LISTED_PRODUCTS or any(path.endswith("/") for path in made):
            products, made = products + status_of(shadow, "normal").new, []  # such as node_modules
        # The next checkout undoes setup's edits to tracked files, so setup will have to run again.
        edited = sorted({*status.edited} - {*state.lent, *files.folders_of(state.lent)})
        setup = "" if edited else self._setup_digest(shadow, commands)
        baseline = _tree_with(shadow, [*edited, *made])
        self.save(replace(state, baseline=baseline, setup=setup, products=products, made=made))
        # Setup runs the repo's code, so what it built from unmerged work must not reach the next
        # executor.
        if setup and not state.worked_in and (not state.for_work or _is_merged(repo, export.tree)):
            here = files.inventory(self.path, here, [*shadow.files(), *state.lent])
            at_home = files.inventory(self.private_home, at_home)
            self._inventories.write_text(json.dumps([here, at_home]))

    def _listed(self) -> list[files.Inventory]:
        """Returns the inventories of what setup made here and in the home, if it is reusable."""
        with suppress(FileNotFoundError, ValueError):
            return list(json.loads(self._inventories.read_bytes()))
        return []

    def _sweep_to_products(self, tracked: set[str], since: int, keep_home: bool) -> bool:
        """Keeps only the export and what setup made. Returns whether the latter is intact."""
        if not (listed := self._listed()):
            return False
        here, at_home = listed
        return files.sweep(self.path, self._pool.discard, here, tracked, since) and (
            keep_home or files.sweep(self.private_home, self._pool.discard, at_home)
        )

    def _without_products(
        self, state: State, spared: set[str], since: float, *, keep_home: bool
    ) -> State:
        """Forgets the last setup, and removes all but the `spared` files that are unchanged."""
        state = replace(state, baseline="", setup="", products=(), made=())
        self.save(state)
        self._inventories.unlink(missing_ok=True)
        files.sweep(self.path, self._pool.discard, {}, spared, since)
        if not keep_home:
            self._pool.discard(self.private_home)
        return state

    def _setup_digest(self, shadow: PrivateGitDir, commands: Sequence[str]) -> str:
        """Returns a digest of the commands, the files that they name, and the dependency files."""
        cleared = self._pool.home.root / CACHES_CLEARED
        words = sorted(set(re.findall(r"(?<![\w./-])\w[\w./-]*|\.[\w./-]+", " ".join(commands))))
        named = [files.fingerprint(self.path / word) for word in words if lexists(self.path / word)]
        read = named, sorted(shadow.exported().dependencies.items())
        return digest(json.dumps([commands, *read, cleared.exists() and cleared.stat().st_mtime]))


def _tree_with(shadow: PrivateGitDir, paths: Sequence[str]) -> str:
    """Returns the exported tree with these paths as they now are, or "" if there are no paths."""
    if not paths:
        return ""
    options = ("--add", "--remove", "--replace", "-z", "--stdin")
    (index := shadow.draft())("update-index", *options, stdin=nul_separated(paths))
    return index("write-tree").line


def _is_merged(repo: Repository, tree: str) -> bool:
    """Returns whether `tree` names a commit on a local or remote branch that is not a task's."""
    theirs = ("--exclude=council/*", "--branches", "--exclude=*/council/*", "--remotes")
    ahead = repo.git("rev-list", "-1", f"{tree}^{{commit}}", "--not", *theirs, ok=(0, 128))
    return not (ahead.status or ahead.data)
