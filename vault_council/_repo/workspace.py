"""A leased folder at a fixed path, which can be rebuilt from a commit. It holds no `.git`."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from vault_council._home import VaultHome
from vault_council._repo.git import nul_separated
from vault_council._repo.repository import Repository
from vault_council._repo.shadow import Shadow, make_way, remove
from vault_council._rules.flags import DEPENDENCY_FILES
from vault_council._rules.scope import OUR_FOLDER
from vault_council._rules.sifting import IGNORED, OUTSIDE_SCOPE, Bounds, Change, refusals
from vault_kit._note import digest

_SYMLINK_MODE = "120000"
_MAX_LISTED_PRODUCTS = 500
_FEW_FILES = 5


@dataclass(frozen=True)
class Collected:
    tree: str  # what may reach the branch
    snapshot: str  # the same, with the edits outside the scope
    changed: bool = False  # whether the executor changed anything at all
    left_out: Mapping[str, str] = field(default_factory=dict)  # path -> reason
    errors: str = ""  # about files that git could not read


@dataclass(frozen=True)
class _State:
    tree: str = ""
    baseline: str = ""  # the files as the executor found them
    withheld: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    setup: str = ""  # a digest of the last setup and what it read
    products: list[str] = field(default_factory=list)  # the ignored paths that it made
    made: list[str] = field(default_factory=list)  # its other files, which the executor may edit
    lent: list[str] = field(default_factory=list)

    @property
    def not_work(self) -> tuple[str, ...]:
        submodules = (f"{path}/" for path in self.submodules)
        return (f"{OUR_FOLDER}/", *self.products, *self.lent, *submodules)


def leases(home: VaultHome) -> set[str]:
    """The ids that hold a workspace. A lease is named `id`, or `id.purpose`."""
    return {folder.name.partition(".")[0] for folder in home.shadows.glob("*")}


def release(home: VaultHome, name: str) -> None:
    remove(home.workspaces / name)
    remove(home.homes / name)
    remove(home.shadows / name)


def release_all(home: VaultHome, id_: str) -> None:
    for name in (*(folder.name for folder in home.shadows.glob(f"{id_}.*")), id_):
        release(home, name)


class Workspace:
    def __init__(self, home: VaultHome, name: str, repo: Repository, audience: str = "") -> None:
        """A folder is only ever reused within one repo and one `audience`."""
        self.name = name
        self.slot = 0
        self.path = home.workspaces / name
        self._repo = repo
        self._folder = home.shadows / name
        self._shadow = Shadow(repo, self._folder, self.path)
        self._git = self._shadow.git

    def check_out(self, tree: str, hide: Sequence[str], *, keep_ignored: bool) -> None:
        """Discards every edit, so they must have been collected. What setup made is kept."""
        state = self._load() if self.path.is_dir() else _State()
        used = bool(state.tree)
        if not used:
            remove(self.path)
            remove(self._folder)
        self._shadow.create()
        for path in state.lent:
            remove(make_way(self.path, path))
        if state.made:  # out of the index, they outlast the checkout
            self._git(
                "update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(state.made)
            )
        export = self._shadow.export(tree, hide)
        if used:
            remove(self.path / ".git")
            remove(self.path / OUR_FOLDER)
            spared = [f"--exclude={_literal(path)}" for path in (*state.products, *state.made)]
            self._git("clean", "-ffdq", *([] if keep_ignored else ["-x"]), *spared)
        self._shadow.export_submodules(export, hide)
        left_out = export.withheld, list(export.submodules)
        baseline = self._with_files(state.made) if state.made else export.tree
        self._save(_State(tree, baseline, *left_out, state.setup, state.products, state.made))

    def lend(self, files: Mapping[str, Path]) -> None:
        """Copies in files of the person's, until the next checkout or the release."""
        state = self._load()
        self._save(replace(state, lent=[*state.lent, *files]))
        for path, source in files.items():
            remove(target := make_way(self.path, path))
            shutil.copy(source, target)

    def needs_setup(self, commands: Sequence[str]) -> bool:
        state = self._load()
        intact = all(os.path.lexists(self.path / path) for path in (*state.products, *state.made))
        return bool(commands) and not (intact and state.setup == self._setup_digest(commands))

    def record_setup(self, commands: Sequence[str]) -> None:
        """Nothing that setup did counts as the executor's work."""
        state, setup = self._load(), self._setup_digest(commands)
        self._write_ignore_rules(state)
        rows = self._git("status", "--porcelain", "-z", "--no-renames", "--ignored=matching").fields
        rows = [row for row in rows if row[3:] not in state.lent]
        products = [row[3:] for row in rows if row.startswith("!!") and row[3:] != f"{OUR_FOLDER}/"]
        made = self._untracked()
        if len(made) > _MAX_LISTED_PRODUCTS or any(path.endswith("/") for path in made):
            products, made = products + self._untracked("--directory"), []  # a node_modules, say
        # The next checkout undoes what setup did to tracked files, so it will have to run again.
        if any(row[1] in "MD" and row[3:] not in state.made for row in rows):
            setup = ""
        self._git("add", "--update")
        made = [*state.made, *made]
        baseline = self._with_files(made)
        self._save(replace(state, baseline=baseline, setup=setup, products=products, made=made))

    def _with_files(self, paths: list[str]) -> str:
        self._git("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_separated(paths))
        return self._git("write-tree").line

    def put(self, files: Mapping[str, str | Path]) -> None:
        """Replaces our folder, which the executor may have turned into anything."""
        remove(self.path / OUR_FOLDER)
        for name, content in files.items():
            file = self.path / OUR_FOLDER / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, file)
            else:
                file.write_text(content, "utf-8", errors="replace")

    def instructions(self) -> dict[str, str]:
        """The repo's notes for agents. One is often a link to the other."""
        files = {(self.path / name).resolve(): name for name in ("CLAUDE.md", "AGENTS.md")}
        return {
            name: file.read_text("utf-8-sig", errors="replace")
            for file, name in files.items()
            if file.is_relative_to(self.path.resolve()) and file.is_file()
        }

    def collect(self, bounds: Bounds) -> Collected | None:
        """What has changed since the checkout. None if the workspace has vanished."""
        state = self._load()
        if not state.tree or not self.path.is_dir():
            return None
        self._shadow.clear_locks()
        bounds = replace(bounds, withheld=state.withheld, submodules=state.submodules)
        changes, errors = self._changes(state)
        if self._was_wiped(changes):
            return None
        left_out = refusals(changes, bounds)
        if rules := [path for path in left_out if os.path.basename(path) == ".gitignore"]:
            # An edit to the ignore rules that is left out must not decide what else is kept.
            self._undo(rules, state)
            changes, errors = self._changes(state)
            left_out = {path: left_out[path] for path in rules} | refusals(changes, bounds)
        kept = [each for each in changes if each.path not in left_out]
        aside = [each for each in changes if left_out.get(each.path) == OUTSIDE_SCOPE]
        tree = self._with(state.tree, kept)
        snapshot = self._with(tree, aside) if aside else tree
        left_out |= dict.fromkeys(self._ignored(state), IGNORED)
        return Collected(tree, snapshot, bool(changes), left_out, errors)

    def _changes(self, state: _State) -> tuple[list[Change], str]:
        self._write_ignore_rules(state)
        # Git records a folder with its own .git as a link to a commit that nobody else has.
        while nested := [path for path in self._untracked() if path.endswith("/")]:
            for path in nested:
                remove(self.path / path / ".git")
        errors = self._git("add", "--all", "--ignore-errors", ok=(0, 1)).errors
        rows = self._git("diff-index", "--cached", "--raw", "-z", state.baseline).fields
        changes = [
            Change(path, mode, blob, mode == _SYMLINK_MODE and self._points_out(path))
            for (_, mode, _, blob, _), path in zip(
                map(str.split, rows[::2]), rows[1::2], strict=True
            )
        ]
        return changes, errors

    def _write_ignore_rules(self, state: _State) -> None:
        ours = os.fsencode("\n".join(map(_literal, state.not_work)))
        (self._folder / "info/exclude").write_bytes(self._repo.own_ignore_rules + ours)

    def _untracked(self, *options: str) -> list[str]:
        return self._git("ls-files", "--others", "--exclude-standard", "-z", *options).fields

    def _ignored(self, state: _State) -> list[str]:
        found = self._untracked("--ignored", "--directory", "--no-empty-directory")
        return [path for path in found if not path.startswith(state.not_work)]

    def _was_wiped(self, changes: list[Change]) -> bool:
        """A cleaner or a stray `rm` takes our own file too. No task means to do that."""
        if (self.path / OUR_FOLDER / "TASK.md").exists():
            return False
        deleted = sum(each.is_deletion for each in changes)
        most_are_gone = deleted > len(self._git("ls-files", "-z").fields)
        return most_are_gone and (deleted == len(changes) or deleted > _FEW_FILES)

    def _points_out(self, path: str) -> bool:
        link, root = self.path / path, self.path.resolve()
        target = os.readlink(link)
        as_written = os.path.normpath(os.path.join(os.path.dirname(path), target)).split(os.sep)
        leaves = as_written[0] in ("", "..") or ".git" in map(str.lower, as_written)
        return leaves or not Path(os.path.realpath(link)).is_relative_to(root)

    def _undo(self, paths: list[str], state: _State) -> None:
        self._git("read-tree", "--reset", state.baseline)
        for path in paths:
            remove(self.path / path)
        # Exit 1 is for the files that were new.
        self._git("checkout-index", "-qz", "--stdin", stdin=nul_separated(paths), ok=(0, 1))

    def _with(self, tree: str, changes: Iterable[Change]) -> str:
        deletions_first = sorted(changes, key=lambda each: not each.is_deletion)
        return self._shadow.with_entries(
            tree, (f"{each.mode} {each.blob}\t{each.path}" for each in deletions_first)
        )

    def _setup_digest(self, commands: Sequence[str]) -> str:
        globs = (f":(glob)**/{name}" for name in DEPENDENCY_FILES)
        rows = self._git("ls-files", "--stage", "-z", *globs).fields
        made = set(self._load().made)
        return digest(
            "\0".join([*commands, *(r for r in rows if r.partition("\t")[2] not in made)])
        )

    def _load(self) -> _State:
        file = self._folder / "state.json"
        return _State(**json.loads(file.read_bytes())) if file.exists() else _State()

    def _save(self, state: _State) -> None:
        (self._folder / "state.tmp").write_text(json.dumps(asdict(state)))
        (self._folder / "state.tmp").replace(self._folder / "state.json")


def _literal(path: str) -> str:
    """A gitignore line that matches this path alone."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")
