"""Decides when GitHub is next asked about a project's issues, and which errors are shown."""

import re
from collections.abc import Set
from dataclasses import dataclass

from vault_council._issues.rules.issue import GitHubAnswer, IssueAddress
from vault_council._issues.rules.replies import LONGEST_LIMIT_SECONDS

POLL_SECONDS = 300
_QUIET_FAILURES = 2  # a laptop is often offline for a moment


@dataclass(frozen=True)
class LastLook:
    """What a running daemon knows of its last look. A new daemon has none, and looks at once."""

    at: float
    label: str
    addresses: frozenset[IssueAddress]  # those that were alone in tasks
    failures: int = 0  # in a row
    has_worked: bool = False  # it, or an earlier look for this label
    limited_until: float = 0


def next_look_at(
    last: LastLook | None, label: str, addresses: Set[IssueAddress], now: float
) -> float:
    """Returns when to look again, rate limits aside."""
    if last is None or last.label != label or not addresses <= last.addresses or now < last.at:
        return now
    return last.at + POLL_SECONDS


def after_answer(
    last: LastLook | None,
    label: str,
    addresses: frozenset[IssueAddress],
    answer: GitHubAnswer,
    now: float,
) -> LastLook:
    """Returns what is known after a look. Each refusal in a row doubles the wait for a limit."""
    if not answer.error:
        return LastLook(now, label, addresses, has_worked=True)
    same = last if last and last.label == label else None
    failures, until = (same.failures if same else 0) + 1, answer.limited_until
    if until and same and same.limited_until:
        doubled = POLL_SECONDS * 2 ** min(failures - 1, 10)
        until = max(until, now + min(doubled, LONGEST_LIMIT_SECONDS))
    return LastLook(now, label, addresses, failures, bool(same and same.has_worked), until)


def error_to_show(look: LastLook, error: str, shown: str) -> str:
    """Returns the error for the inbox and `why`. `shown` is the one that they have now."""
    if look.has_worked and look.failures <= _QUIET_FAILURES and not look.addresses:
        return ""
    # A new port number or request id in gh's message must not make a new notice.
    is_same = re.sub(r"\w*\d\w*", "", error) == re.sub(r"\w*\d\w*", "", shown)
    return shown if is_same and not look.limited_until else error
