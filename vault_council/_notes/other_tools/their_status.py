"""Works out what another tool's `status` asks of us.

We never write that property, so its value stays after we have acted on it. It therefore counts only
when it differs from `status_seen`, where we note the last value that we read.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from vault_council._notes.fields import one

NOT_BEGUN = ("open", "none", "to-do", "todo", "not-started")
DONE = ("done", "complete", "completed", "finished")
_DROPPED = ("cancelled", "canceled", "wont-do", "wontfix", "dropped")
_REQUESTS = ("draft", "ready", "approved", "rejected")


def status_word(value: Any) -> str:
    """Returns a status's words in lower case, joined by dashes: `✅ Won't Do` gives `wont-do`."""
    return _words(str(one(value) or ""))


@lru_cache(maxsize=256)  # every round asks about every task
def _words(text: str) -> str:
    letters = re.sub(r"['\N{RIGHT SINGLE QUOTATION MARK}]", "", text.casefold())
    return "-".join(re.findall(r"[^\W_]+", letters))


def our_status(properties: Mapping[str, Any]) -> str:
    """Returns the status that the note stands for, in our words."""
    theirs, ours, seen = (
        status_word(properties.get(name)) for name in ("status", "council_status", "status_seen")
    )
    if ours == "done" and seen in DONE and not properties.get("attempt"):
        ours = "cancelled"  # see `status_for_a_person`
    has_changed = bool(seen) and theirs != seen
    if ours and not has_changed:
        return ours
    if theirs in _DROPPED:
        return "cancelled"
    has_had_its_run = seen == "ready" and properties.get("attempt")
    # An `approved` that we did not see change may be older than the commit under review.
    if (theirs == "ready" and not has_had_its_run) or (theirs in _REQUESTS and has_changed):
        return theirs
    is_reopened = ours == "cancelled" and seen in (*DONE, *_DROPPED)
    is_withdrawn = ours in ("ready", "queued") and seen == "ready" and theirs in NOT_BEGUN
    if (is_reopened or is_withdrawn) and not properties.get("attempt"):
        return "draft"
    if not ours and theirs not in NOT_BEGUN and properties.get("attempt"):
        return "review"  # it asks for nothing, so the task's reports decide
    return ours or "draft"
