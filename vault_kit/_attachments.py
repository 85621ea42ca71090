"""Finds the files other than notes that links reach."""

import os
from functools import cached_property
from pathlib import Path

from vault_kit._links import LinkResolver

_NOTES = (".md", ".markdown", ".mdx")  # these may carry a privacy class, and comments


class Attachments:
    """The vault is walked once, and only if a link asks for it."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def resolve(self, target: str, source: str) -> str | None:
        found = "." in target and self._resolver.resolve(f"{target}.md", source)
        return found[: -len(".md")] if found else None

    @cached_property
    def _resolver(self) -> LinkResolver:
        resolver = LinkResolver()
        for folder, folders, files in os.walk(self._root):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in files:
                if not name.startswith(".") and not name.lower().endswith(_NOTES):
                    resolver.add(f"{Path(folder, name).relative_to(self._root).as_posix()}.md")
        return resolver
