"""Says where the council folder and the projects' folders are, and where they used to be."""

import posixpath
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from vault_council._state.home import VaultHome
from vault_kit.links import fold

DEFAULT_COUNCIL_FOLDER = "Council"
SHARED_FOLDERS = ("Executors", "Playbooks", "Chains", "Templates")
# What we keep in a project's folder or in the council folder. All else there is the person's.
_OUR_NAMES = {
    *map(fold, SHARED_FOLDERS),
    *("archive", "decisions", "inbox", "lessons", "meetings", "minutes", "plans", "reports"),
    *("tasks", "board.md", "board history.md", "dashboard.md", "dashboard.base"),
    *("dashboard data.md", "dashboard history.md", "decisions.md", "handoff.md", "memory.md"),
    *("imported issues.md", "plan.md", "savings.md"),
}


@lru_cache(maxsize=4096)
def is_inside(path: str, folder: str) -> bool:
    return fold(path).startswith(f"{fold(folder)}/")


def deepest_around(path: str, folders: Iterable[str]) -> str | None:
    """Returns the innermost of the folders that hold this path, if any does."""
    return max((each for each in folders if is_inside(path, each)), key=len, default=None)


def path_within(path: str, folder: str) -> str:
    """Returns the part of a path below a folder, which may be spelt in another case."""
    return path.split("/", folder.count("/") + 1)[-1]


def is_filed_in(path: str, folder: str) -> bool:
    """Returns whether the path is inside the folder, under one of the names that we use there."""
    first = path_within(path, folder).partition("/")[0]
    return is_inside(path, folder) and fold(first) in _OUR_NAMES


class FolderPlace(BaseModel):
    """Where one folder was last seen, and what it can be known by."""

    model_config = ConfigDict(frozen=True)

    folder: str
    stamps: tuple[int, ...] = ()  # of a few notes; only a move of the whole folder keeps them
    note: str = ""  # the path of a project's note
    digest: str = ""  # of that note, in case it has no `id`
    is_lost: bool = False  # the daemon has searched the vault for it, in vain


class Layout(BaseModel):
    """The places of a vault's folders."""

    model_config = ConfigDict(frozen=True)

    council: FolderPlace = FolderPlace(folder=DEFAULT_COUNCIL_FOLDER)
    projects: dict[str, FolderPlace] = {}  # by key
    former: dict[str, str] = {}  # the present folder, by each path that it has left
    left_at: dict[str, float] = {}  # when each move was recorded, by the path that was left
    copied_at: dict[str, float] = {}  # when each copy was first seen beside its original
    backups: tuple[str, ...] = ()  # the copies that have stood for too long to be part of a move
    is_followed: bool = True  # whether the links and the kit have been updated since

    @property
    def folders(self) -> list[str]:
        return [self.council.folder, *(each.folder for each in self.projects.values())]

    @property
    def moved_at(self) -> float:
        return max(self.left_at.values(), default=0)

    def current_path(self, path: str) -> str:
        """Returns where a note or a folder is now, given a path that it had before a move."""
        if not self.former:
            return path
        old = deepest_around(f"{path}/", [*self.former, *self.folders])
        if old not in self.former:
            return path
        return posixpath.join(self.former[old], path_within(f"{path}/", old)).rstrip("/")

    def old_paths(self, path: str) -> list[str]:
        """Returns the paths that a note had before its folder's moves."""
        moves = ((old, new) for old, new in self.former.items() if is_inside(path, new))
        return [f"{old}/{path_within(path, new)}" for old, new in moves]


class Located(NamedTuple):
    """The folders as they are now, and what may be taken for them."""

    layout: Layout  # a project that cannot be found keeps its last place
    project_notes: dict[str, str]  # the path of each that was found, by key
    copies: dict[str, str]  # the project, by each further folder that has its note
    strays: dict[str, str]  # the path of a project's note that has left its folder, by project
    council_copies: tuple[str, ...] = ()  # further folders with executors, playbooks or chains


def load_layout(home: VaultHome) -> Layout | None:
    """Returns the layout that was last recorded on this machine, if any was."""
    return home.store(Layout).get("folders")


def save_layout(home: VaultHome, layout: Layout) -> None:
    home.store(Layout).put("folders", layout)
