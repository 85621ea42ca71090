"""Recognises notes that stand in a folder of work without being work."""

import re
from collections.abc import Mapping

from vault_council._notes.fields import word
from vault_council._notes.statuses import PERSON_STATUSES
from vault_kit.links import fold
from vault_kit.properties import Value

_PLUGIN_FILES = ("kanban_plugin", "excalidraw_plugin")
# Plugins and web sites show a note of such a name, or of the folder's name, as the folder's page.
_FOLDER_PAGES = re.compile(r"_?index|readme|_about_")


def is_only_filed_there(path: str, properties: Mapping[str, Value], kind: str | None) -> bool:
    """Tells whether a note is a board, a drawing or a folder's page, and not of its folder's kind.

    A folder's page that has one of our statuses is a task after all.
    """
    if any(name in properties for name in _PLUGIN_FILES):
        return True
    folder, name = fold(f"/{path}").removesuffix(".md").split("/")[-2:]
    is_folder_page = name == folder or bool(_FOLDER_PAGES.fullmatch(name))
    has_status = word(properties.get("status")) in PERSON_STATUSES
    return kind == "task" and is_folder_page and not has_status
