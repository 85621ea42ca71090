"""Moves finished tasks, with their reports and questions, and updates the links to them."""

import posixpath
import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from vault_council._core.facts import TaskFacts
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._errors import CouncilError
from vault_council._snapshot.vault import Vault
from vault_council._tasks.rules.archiving import ARCHIVE
from vault_kit.index import Index
from vault_kit.links import LinkResolver, fold, title_of
from vault_kit.properties import NoteError

_LINK = re.compile(r"(?<=\[\[)[^\[\]|#\\\n]+|(?<=\]\(<)[^<>#\n]+|(?<=\]\()[^()<>#\s]+")


def archive(vault: Vault, folder: str, tasks: Sequence[TaskFacts], now: float) -> None:
    """Archives the tasks. Links change first and a task's note last, so a rerun can finish."""
    root, moves, taken = vault.home.vault, dict[str, str](), set[str]()
    for task in tasks:
        for kind, pages in (
            ("Reports", [each.page for each in task.attempts]),
            ("Inbox", [each.page for each in task.questions]),
            ("Tasks", [task.page]),
        ):
            for page in (p for p in pages if not p.path.startswith(f"{folder}/{ARCHIVE}/")):
                wanted = f"{folder}/{ARCHIVE}/{kind}/{posixpath.basename(page.path)}"
                moves[page.path] = _unused_path(root, wanted, taken)
                taken.add(fold(moves[page.path]))
    linking, relinked = [], _Relinker(vault.index, moves)
    for path in list(vault.index.under("")):
        with suppress(OSError, NoteError):  # a note that cannot be read is left untouched
            if relinked(path, text := vault.index.text(path)) != text:
                linking.append(path)
    for path in linking:
        entry = vault.index.entry(path)
        is_theirs = entry and entry.properties.get("council") not in ("view", "memory")
        if entry and is_theirs and now < vault.page(entry, now).typed_at + QUIET_SECONDS:
            raise CouncilError(f"It is archived once you have stopped typing in {title_of(path)}.")
    for path in linking:
        vault.update(path, partial(relinked, path))
    for old, new in moves.items():
        vault.writer.make_folder_for(new)
        (root / old).rename(root / new)
        vault.refresh(old)
        vault.wrote(new, typed_at=0)


def _unused_path(root: Path, wanted: str, taken: Container[str]) -> str:
    """Returns the wanted path, with a number added if that path is in use."""
    paths = (f"{wanted[: -len('.md')]} {n}.md" if n > 1 else wanted for n in count(1))
    return next(p for p in paths if fold(p) not in taken and not (root / p).exists())


class _Relinker:
    """Gives the full path to each link that would reach something else after the moves."""

    def __init__(self, index: Index, moves: Mapping[str, str]) -> None:
        self._index, self._moves = index, moves
        self._after = LinkResolver({moves.get(path, path) for path in index.under("")})
        self._names = {_name(path) for move in moves.items() for path in move}

    def __call__(self, source: str, text: str) -> str:
        return _LINK.sub(partial(self._updated, source), text)

    def _updated(self, source: str, link: re.Match[str]) -> str:
        index, moves, is_wikilink = self._index, self._moves, link.string[link.start() - 1] == "["
        target = link[0].strip() if is_wikilink else unquote(link[0])
        if not target or (source not in moves and _name(target) not in self._names):
            return link[0]
        path = index.links.resolve(target, source) or index.attachment(target, source)
        if path is None:
            return link[0]
        path, source = moves.get(path, path), moves.get(source, source)
        if path == (self._after.resolve(target, source) or index.attachment(target, source)):
            return link[0]
        return path.removesuffix(".md") if is_wikilink else quote(path)


def _name(path: str) -> str:
    return fold(posixpath.basename(path)).removesuffix(".md")
