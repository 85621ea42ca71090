"""Tells Obsidian which of our properties are lists, numbers and checkboxes."""

import json
from collections.abc import Iterable
from contextlib import suppress

from vault_council._errors import CouncilError
from vault_council._install.mcp_server_entry import replace_file
from vault_kit.index import Index
from vault_kit.properties import NoteError

_TYPES = {
    "multitext": "scope depends_on applies_to seats roles fallback gates setup teardown gate_files"
    " after_merge never_share",
    "number": "attempt max_parallel max_in_review tokens_in tokens_out cost_usd",
    "checkbox": "paused stack enabled second_opinion",
}


def add_property_types(index: Index, our_folders: Iterable[str]) -> None:
    """Adds the types of our properties to Obsidian's `types.json`.

    A property has one type in the whole vault, so a name that the user already uses is skipped.
    """
    file = index.root / ".obsidian/types.json"
    try:
        settings = json.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        types = settings.setdefault("types", {})
        theirs = {name.lower() for name in types.keys()}  # noqa: SIM118  (a list must raise)
    except (ValueError, AttributeError):
        raise CouncilError(f"{file} cannot be read, so no property types were added.") from None
    new = {n: kind for kind, names in _TYPES.items() for n in names.split() if n not in theirs}
    for path in set(index.under("")).difference(*map(index.under, our_folders)) if new else ():
        with suppress(OSError, NoteError):
            used = index.read(path).properties
            new = new if "council" in used else {n: new[n] for n in new if n not in used}
    if new:
        types |= new
        replace_file(file, json.dumps(settings, indent=2, ensure_ascii=False))
