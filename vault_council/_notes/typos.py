"""Finds properties that look like typos of ours.

Like any unknown property, they are kept and ignored.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache

from vault_council._notes.kinds import Properties
from vault_council._notes.other_tools.dependencies import DEPENDENCY_PROPERTIES

# We write these for the user and for dashboards, so they are not typos.
_SHOWN = {
    *("council", "id", "project", "tags", "branch", "report", "executor", "pull_request"),
    *("superseded", "progress", "minutes", "outcome", "why"),
    *("ready", "trust", "version", "models", "efforts", "cooldown_why"),
    *("council_id", "council_status", "council_priority", "council_branch", "council_project"),
    "status_seen",
    *DEPENDENCY_PROPERTIES,
}
_ALSO_CALLED = {
    "depends": "depends_on",
    **dict.fromkeys(("assignee", "assign", "agent"), "assigned_to"),
    "state": "status",
}


def likely_typos(properties: Mapping[str, object], kind: type[Properties]) -> str:
    """Returns a sentence for each likely typo among the properties, or an empty string."""
    # Backlog.md writes `assignee: []` in every task.
    return _typo_sentences(frozenset(n for n, value in properties.items() if value != []), kind)


@lru_cache(maxsize=1024)
def _typo_sentences(names: frozenset[str], kind: type[Properties]) -> str:
    unused, found = kind.model_fields.keys() - names, []
    for name in sorted(names - kind.model_fields.keys() - _SHOWN):
        near = get_close_matches(_ALSO_CALLED.get(name, name), sorted(unused), n=1, cutoff=0.8)
        found += [f"The property {name} is ignored; did you mean {each}?" for each in near]
    return " ".join(found)
