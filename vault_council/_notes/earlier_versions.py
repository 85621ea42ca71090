"""Recovers state from notes that earlier versions wrote, which kept some of it only as wording.

Today it is in properties and block ids. These functions are for the notes that lack those.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from vault_kit.note import digest

SectionReader = Callable[[str], str]  # returns the text under one of a report's headings

# Digests of the words of the first release's dashboards: for the whole vault, and for a project.
RELEASED_DASHBOARDS = ("2f8707fd7c8e03f2", "079f356252fe2080")

_RELEASED_BASE = "602c2a8253d3ea36"
_RELEASED_PROJECT_FILTER = re.compile(r'file\.inFolder\("[^"]*"\) \|\| council == "executor"')
_STATUS_SOURCE_BY_WHY = {"Queued: ": "ready", "Approved in the report: ": "approve-box"}
_PASSED_GATE = re.compile(r"^- Passed: (.*)", re.MULTILINE)
_WITHHELD = re.compile(r"^- Withheld, as too private.*\n?", re.MULTILINE)


def status_source(why: str) -> str | None:
    """Returns a task's `status_source`, which was implied by the first words of its `why`."""
    sources = (source for start, source in _STATUS_SOURCE_BY_WHY.items() if why.startswith(start))
    return next(sources, None)


def without_withheld(text: str) -> str:
    """Removes the line that names withheld notes, which had no `^withheld` block id."""
    return _WITHHELD.sub("", text)


def passed_gates(section: SectionReader) -> list[str]:
    """Returns a report's `passed_gates`."""
    return _PASSED_GATE.findall(section("Gates"))


def is_released_base(base: Any) -> bool:
    """Returns whether parsed YAML is the first release's Bases file, for the vault or a project."""
    match base:
        case {"filters": {"and": [*shared, str(last)], **others}} if not others:
            if _RELEASED_PROJECT_FILTER.fullmatch(last):
                base = base | {"filters": {"and": shared}}
    return digest(json.dumps(base, sort_keys=True, default=str)) == _RELEASED_BASE


def is_about_widening(line: str) -> bool:
    """Returns whether a line offers to widen the scope, which was done under Changes."""
    is_box = re.match(r"- \[.\] Widen the scope", line) is not None
    return is_box or line == "The edits outside the scope are kept aside."
