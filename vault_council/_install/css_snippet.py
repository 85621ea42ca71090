"""The CSS snippet that hides our bookkeeping properties in Obsidian, and its switch."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vault_council._errors import CouncilError
from vault_council._install.mcp_server_entry import replace_file
from vault_council._notes.kinds import Report
from vault_council._notes.meeting_kinds import Minutes
from vault_council._notes.spent_boxes import HAS_BOXES
from vault_council._resources import render

NAME = "council"
PATH = f".obsidian/snippets/{NAME}.css"

_APPEARANCE = ".obsidian/appearance.json"
_ENABLED = "enabledCssSnippets"
# The text of a report or of minutes does not say these.
_STILL_SHOWN = {"task", "meeting", "plan", "verdict", "activity", "pull_request", "privacy"}


@dataclass(frozen=True)
class _HiddenProperties:
    """Properties to hide. CSS cannot read the value of `council`, so `marks` identify the kind."""

    description: str
    marks: tuple[str, ...]
    hidden: tuple[str, ...]


def snippet_text() -> str:
    """Returns the snippet. It names each property, so that the person's own are never hidden."""
    of_a_record = {*Report.model_fields, *Minutes.model_fields, "plan_id", "fingerprint"}
    of_a_record |= {"cost_from", "paid_by", "model"}
    hidden = tuple(sorted(of_a_record - _STILL_SHOWN))
    kinds = [
        _HiddenProperties(
            "Every note of ours.", (), ("council", "task_id", "status_source", HAS_BOXES)
        ),
        _HiddenProperties("A task that has run.", ("report",), ("branch", "commit")),
        _HiddenProperties("A task that a plan made.", ("planned",), ("step", "planned")),
        _HiddenProperties("A notice.", ("about", "written"), ("about", "written")),
        _HiddenProperties("A report, whose text says the same.", ("task_id", "outcome"), hidden),
        _HiddenProperties("The minutes of a meeting.", ("meeting_id", "outcome"), hidden),
        _HiddenProperties("The split of a plan.", ("plan_id", "outcome"), hidden),
    ]
    return render("kit/council.css", kinds=kinds)


def is_off(vault: Path) -> bool:
    """Returns whether the vault has the snippet, and Obsidian is not set to use it."""
    try:
        return (vault / PATH).exists() and NAME not in _appearance(vault)[_ENABLED]
    except CouncilError:
        return True


def turn_on(vault: Path) -> None:
    """Adds the snippet to those that Obsidian uses, and keeps its other appearance settings."""
    if not (vault / PATH).exists():
        fix = "Open the vault in Obsidian once, and run `council kit --restore --snippet`."
        raise CouncilError(f"The vault has no {PATH}. {fix}")
    settings = _appearance(vault)
    if NAME not in settings[_ENABLED]:
        settings[_ENABLED].append(NAME)
        replace_file(vault / _APPEARANCE, json.dumps(settings, indent=2, ensure_ascii=False))


def _appearance(vault: Path) -> dict[str, Any]:
    """Returns Obsidian's appearance settings, which always have a list of snippets."""
    file = vault / _APPEARANCE
    try:
        settings = json.loads(file.read_text("utf-8-sig").strip() or "{}")
    except FileNotFoundError:
        settings = {}
    except (OSError, ValueError):
        settings = None
    if isinstance(settings, dict) and isinstance(settings.setdefault(_ENABLED, []), list):
        return settings
    by_hand = f"Turn on `{NAME}` under Settings > Appearance > CSS snippets."
    raise CouncilError(f"{file} cannot be read, so it was left as it is. {by_hand}")
