"""Moves finished tasks, with their reports and questions, and mends the links to them."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from urllib.parse import quote, unquote

from vault_council._daemon.vault import Vault
from vault_council._errors import CouncilError
from vault_council._rules.archiving import ARCHIVE
from vault_council._rules.facts import TaskFacts
from vault_council._rules.words import QUIET_SECONDS
from vault_kit._links import fold, title_of
from vault_kit._properties import NoteError

# Only links that name a folder, since a bare name finds its note anywhere.
_LINK = re.compile(r"(?<=\[\[)[^\[\]|#\n]*/[^\[\]|#\\\n]+|(?<=\]\()(?!\w+:)[^()<>#\s]+\.md")


def archive(vault: Vault, folder: str, tasks: Sequence[TaskFacts], now: float) -> None:
    """Links go first and the task's own note last, so that a repeat finishes the job."""
    root, moves = vault.home.vault, dict[str, str]()
    for task in tasks:
        for kind, pages in (
            ("Reports", [each.page for each in task.attempts]),
            ("Inbox", [each.page for each in task.questions]),
            ("Tasks", [task.page]),
        ):
            for page in (p for p in pages if not p.path.startswith(f"{folder}/{ARCHIVE}/")):
                wanted = f"{folder}/{ARCHIVE}/{kind}/{posixpath.basename(page.path)}"
                moves[page.path] = _free(vault, wanted, moves)
    linking = []
    for path in list(vault.index.under("")):
        with suppress(OSError, NoteError):  # a note that cannot be read is left untouched
            if _relinked(vault, path, text := vault.index.text(path), moves) != text:
                linking.append(path)
    for path in linking:
        entry = vault.index.entry(path)
        is_theirs = entry and entry.properties.get("council") not in ("view", "memory")
        if entry and is_theirs and now < vault.page(entry, now).typed_at + QUIET_SECONDS:
            raise CouncilError(f"It is archived once you have stopped typing in {title_of(path)}.")
    for path in linking:
        vault.update(path, partial(_relinked, vault, path, moves=moves))
    for old, new in moves.items():
        (root / new).parent.mkdir(parents=True, exist_ok=True)
        (root / old).rename(root / new)
        vault.refresh(old)
        vault.wrote(new, typed_at=0)


def _free(vault: Vault, wanted: str, moves: Mapping[str, str]) -> str:
    taken = set(map(fold, moves.values()))
    paths = (f"{wanted[: -len('.md')]} {n}.md" if n > 1 else wanted for n in count(1))
    return next(p for p in paths if fold(p) not in taken and not (vault.home.vault / p).exists())


def _relinked(vault: Vault, source: str, text: str, moves: Mapping[str, str]) -> str:
    def mend(link: re.Match[str]) -> str:
        is_wikilink = text[link.start() - 1] == "["
        target = link[0].strip() if is_wikilink else unquote(link[0])
        path = vault.index.links.resolve(target, source)
        # A relative link in a note that moves would lose its way too.
        strays = source in moves and target.startswith(("./", "../"))
        if path is None or not (path in moves or strays):
            return link[0]
        path = moves.get(path, path)
        return path[: -len(".md")] if is_wikilink else quote(path)

    return _LINK.sub(mend, text)
