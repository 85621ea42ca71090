"""Reads the dependencies that other tools write, and compares the ids by which they name tasks."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from vault_council._notes.fields import listed, word
from vault_kit.links import link_targets

# TaskNotes' `blockedBy`, Backlog.md's `dependencies`, and the Tasks plugin's `dependsOn`.
DEPENDENCY_PROPERTIES = ("blockedby", "blocked_by", "dependencies", "dependson")
_NO_DEPENDENCY = ("none", "nothing", "no", "false", "n/a")
_NUMBERED = re.compile(r"(?:([a-z]+)-)?(\d+(?:\.\d+)*)", re.IGNORECASE)


class TheirDependency(NamedTuple):
    """A task that another must wait for."""

    name: str  # a link's target, or an id
    is_plain: bool = True  # it only has to finish first, with no gap after that


def their_dependencies(properties: Mapping[str, Any]) -> list[TheirDependency]:
    values = (properties[name] for name in DEPENDENCY_PROPERTIES if properties.get(name))
    return [each for value in values for item in _items(value) for each in _read(item)]


def is_same_id(written: str, id_: str) -> bool:
    """Compares ids as Backlog.md does, ignoring case, leading zeros and a missing prefix."""
    one, other = _NUMBERED.fullmatch(written), _NUMBERED.fullmatch(id_)
    if not (one and other):
        return written.casefold() == id_.casefold()
    has_other_prefix = one[1] and one[1].casefold() != (other[1] or "").casefold()
    return not has_other_prefix and _numbers(one[2]) == _numbers(other[2])


def _numbers(dotted: str) -> list[str]:
    return [each.lstrip("0") for each in dotted.split(".")]


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        ids = re.findall(r"[^\s,;]+", re.sub(r"(?<!\S)-(?=\s)", "", value))
        return ids if all(map(_NUMBERED.fullmatch, ids)) else [value]
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        return [value]  # YAML's reading of an unquoted [[link]]
    return list(listed(value))


def _read(item: Any) -> list[TheirDependency]:
    if word(item) in _NO_DEPENDENCY:
        return []
    if not (isinstance(item, dict) and item.get("uid")):
        return list(map(TheirDependency, link_targets(item)))
    relation = str(item.get("reltype") or "FINISHTOSTART").strip().upper()
    is_plain = relation == "FINISHTOSTART" and not item.get("gap")
    return [TheirDependency(name, is_plain) for name in link_targets(item["uid"])]
