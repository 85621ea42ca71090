"""One workspace folder and its private home: what is in it, and how it is made clean again."""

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
CACHES_CLEARED = "caches-cleared"  # Poetry and Playwright install into a cache
_MAX_LISTED_PRODUCTS = 500
_GONE = "?"  # no lease has this name


@dataclass(frozen=True)
class State:
    repo: str = ""
    hide: Sequence[str] = ()
    lease: str = ""  # the one that has had it since it was clean
    for_work: bool = False  # an executor may edit it
    worked_in: bool = False  # it, or its home, holds what an earlier job of that lease left
    baseline: str = ""  # the files as the executor found them, if setup has changed any
    setup: str = ""  # a digest of the last setup and what it read
    products: Sequence[str] = ()  # the ignored paths that it made
    made: Sequence[str] = ()  # its other files, which the executor may edit
    lent: list[str] = field(default_factory=list)

    @property
    def not_work(self) -> tuple[str, ...]:
        return f"{OUR_FOLDER}/", *self.products, *self.lent


class Folder:
    def __init__(self, pool: Pool, name: str) -> None:
        self._pool = pool
        self._name = name
        self._own = pool.home.shadows / name
        self._inventories = self._own / "products.json"  # only if another task may have them
        self._checked_out = self._own / "checked-out"
        self.path = pool.home.workspaces / name
        self.private_home = pool.home.homes / name

    def load(self) -> State:
        try:
            return State(**json.loads((self._own / "state.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return State()

    def save(self, state: State) -> None:
        (self._own / "state.tmp").write_text(json.dumps(vars(state)))
        (self._own / "state.tmp").replace(self._own / "state.json")

    def shadow(self, repo: Repository) -> PrivateGitDir:
        return PrivateGitDir(repo, self._own, self.path)

    def fill(self, repo: Repository, tree: str, wanted: State) -> None:
        """`wanted` says for whom. Only a lease that works here keeps anything of its own."""
        state = self.load()
        if state.repo and files.is_folder(self.path):
            # Git may have pruned what was last checked out here, for one.
            with suppress(GitError, OSError):
                self._refill(repo, tree, state, wanted)
                return
        # A folder that is named after its lease was never another's.
        is_own = wanted.lease in (state.lease, self._name)
        self._pool.clear(self._name, keep_home=is_own)
        self.shadow(repo).export(tree, wanted.hide)
        self._checked_out.touch()
        self.save(replace(wanted, worked_in=is_own))

    def _refill(self, repo: Repository, tree: str, state: State, wanted: State) -> None:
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
        """From now on its lease is a stranger here, like any other."""
        if (state := self.load()).repo:
            self._take_back_loans(state)
            self.save(replace(state, lease=_GONE))

    def _take_back_loans(self, state: State) -> None:
        for path in state.lent if files.is_folder(self.path) else ():
            files.remove_within(self.path, path)

    def scrub(self, *, keep_home: bool = False, settle: bool = False) -> State:
        """Leaves the untouched files of the export, and what setup made if all of that is so."""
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
        state, shadow = self.load(), self.shadow(repo)
        if not (commands or state.setup):
            return False
        there = all(lexists(self.path / path) for path in (*state.products, *state.made))
        if there and state.setup == self._setup_digest(shadow, commands):
            return False
        if state.setup and not state.worked_in:  # other dependencies must not show through
            spared = {*shadow.files(), *state.lent}
            self.save(self._without_products(state, spared, float("inf"), keep_home=False))
        return bool(commands)

    def record_setup(self, repo: Repository, commands: Sequence[str]) -> None:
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
            products, made = products + status_of(shadow, "normal").new, []  # a node_modules, say
        # The next checkout undoes what setup did to tracked files, so it will have to run again.
        edited = sorted({*status.edited} - {*state.lent, *files.folders_of(state.lent)})
        setup = "" if edited else self._setup_digest(shadow, commands)
        baseline = _tree_with(shadow, [*edited, *made])
        self.save(replace(state, baseline=baseline, setup=setup, products=products, made=made))
        # Setup runs the repo's code. What it made of unmerged work is not for the next executor.
        if setup and not state.worked_in and (not state.for_work or _is_merged(repo, export.tree)):
            here = files.inventory(self.path, here, [*shadow.files(), *state.lent])
            at_home = files.inventory(self.private_home, at_home)
            self._inventories.write_text(json.dumps([here, at_home]))

    def _listed(self) -> list[files.Inventory]:
        """What setup made here and in the private home, if the next task may have it."""
        with suppress(FileNotFoundError, ValueError):
            return list(json.loads(self._inventories.read_bytes()))
        return []

    def _sweep_to_products(self, tracked: set[str], since: int, keep_home: bool) -> bool:
        """Whether they are all there, as setup left them."""
        if not (listed := self._listed()):
            return False
        here, at_home = listed
        return files.sweep(self.path, self._pool.discard, here, tracked, since) and (
            keep_home or files.sweep(self.private_home, self._pool.discard, at_home)
        )

    def _without_products(
        self, state: State, spared: set[str], since: float, *, keep_home: bool
    ) -> State:
        state = replace(state, baseline="", setup="", products=(), made=())
        self.save(state)
        self._inventories.unlink(missing_ok=True)
        files.sweep(self.path, self._pool.discard, {}, spared, since)
        if not keep_home:
            self._pool.discard(self.private_home)
        return state

    def _setup_digest(self, shadow: PrivateGitDir, commands: Sequence[str]) -> str:
        """Of the commands, the files that they name, and the dependency files."""
        cleared = self._pool.home.root / CACHES_CLEARED
        words = sorted(set(re.findall(r"(?<![\w./-])\w[\w./-]*|\.[\w./-]+", " ".join(commands))))
        named = [files.fingerprint(self.path / word) for word in words if lexists(self.path / word)]
        read = named, sorted(shadow.exported().dependencies.items())
        return digest(json.dumps([commands, *read, cleared.exists() and cleared.stat().st_mtime]))


def _tree_with(shadow: PrivateGitDir, paths: Sequence[str]) -> str:
    if not paths:
        return ""
    options = ("--add", "--remove", "--replace", "-z", "--stdin")
    (index := shadow.draft())("update-index", *options, stdin=nul_separated(paths))
    return index("write-tree").line


def _is_merged(repo: Repository, tree: str) -> bool:
    theirs = ("--exclude=council/*", "--branches", "--exclude=*/council/*", "--remotes")
    ahead = repo.git("rev-list", "-1", f"{tree}^{{commit}}", "--not", *theirs, ok=(0, 128))
    return not (ahead.status or ahead.data)
