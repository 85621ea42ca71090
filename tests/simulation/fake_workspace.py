"""Workspaces as dictionaries, behind the interface of the real ones."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vault_council._git.rules.change_filter import OUTSIDE_SCOPE, Change, refusals
from vault_council._git.rules.scope import caseless_matcher
from vault_council._git.workspaces.workspace import Collected
from vault_council._knowledge.lookup.filtered_notes import FilteredNotes


@dataclass
class Folder:
    tree: str = ""
    baseline: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    ours: dict = field(default_factory=dict)  # .council/
    setup: tuple = ()


class Workspaces:
    """They outlive the daemon."""

    def __init__(self, world):
        self.world = world
        self.folders = {}

    def open(self, name, repo, audience="", git=None):
        return Workspace(self, name)

    def leases(self):
        return {name.partition(".")[0] for name in self.folders}

    def park(self, name):
        if self.world.chance("pool is full", 0.5):
            self.release(name)

    def release(self, name, keep_home=False):
        if name in self.folders:
            self.clear(name)
            del self.folders[name]

    def release_all(self, id_):
        for name in [each for each in self.folders if each.partition(".")[0] == id_]:
            self.release(name)

    def clear(self, name):
        self.world.clock.pause()
        self.world.clock.effect()
        folder = self.folders.setdefault(name, Folder())
        self.world.invariants.workspace_is_cleared(name, folder)
        folder.tree, folder.baseline, folder.files, folder.ours = "", {}, {}, {}
        return folder


class Workspace:
    def __init__(self, workspaces, name):
        self.name, self.path, self.slot = name, Path(name), 0
        self._all = workspaces
        self._clock, self._git = workspaces.world.clock, workspaces.world.git

    @property
    def _folder(self):
        return self._all.folders.get(self.name, Folder())

    def check_out(self, tree, hide, *, keep_ignored):
        folder, hide = self._all.clear(self.name), tuple(hide)
        self._clock.effect()
        files = {p: text for p, text in self._git.files(tree).items() if not _is_hidden(hide, p)}
        folder.tree, folder.baseline, folder.files = tree, files, dict(files)

    def reset_git(self):
        pass

    def lend_lfs_content(self):
        pass

    def lend(self, files):
        self._clock.effect()

    def needs_setup(self, commands):
        return bool(commands) and self._folder.setup != tuple(commands)

    def record_setup(self, commands):
        self._clock.effect()
        self._folder.setup = tuple(commands)

    def put(self, files):
        self._clock.effect()
        self._folder.ours = {name: _as_text(each) for name, each in files.items()}

    def take_back_notes(self):
        self._folder.ours.pop("knowledge/notes", None)

    def read(self, name, limit):
        text = self._folder.ours.get(name)
        return text.encode()[:limit] if text else None

    def instructions(self):
        return {}

    def edited(self):
        folder = self._folder
        return [path for path, text in folder.baseline.items() if folder.files[path] != text]

    def collect(self, bounds):
        self._clock.pause()
        folder = self._folder
        if not folder.tree:
            return None
        edits = {p: text for p, text in folder.files.items() if folder.baseline.get(p) != text}
        edits = {p: text for p, text in edits.items() if not bounds.only or p in bounds.only}
        left_out = refusals([Change(path, "100644", "") for path in edits], bounds)
        kept = self._git.files(folder.tree) | {p: edits[p] for p in edits if p not in left_out}
        aside = {p: edits[p] for p, why in left_out.items() if why == OUTSIDE_SCOPE}
        trees = map(self._git.add_tree, (kept, kept | aside))
        return Collected(*trees, bool(edits), left_out)


def _as_text(content):
    """Joins the notes of a knowledge folder, so that the invariants see all that a job can read."""
    if not isinstance(content, FilteredNotes):
        return content
    texts = {name: content.text(name) for name in sorted(content.versions())}
    return "\n".join(f"{name}\n{text}" for name, text in texts.items() if text is not None)


@cache
def _is_hidden(globs, path):
    return caseless_matcher(globs)(path)
