"""Words the daily digest: what merged, what waits, what was spent, and what quota is left."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from vault_council._calls.rules.usage import Spend, spends_since
from vault_council._core.facts import Facts
from vault_council._reporting.rules.digest_schedule import DAY_SECONDS, Period

MOST_NAMED = 3  # in each list, so that the message fits a phone's notification


@dataclass(frozen=True)
class DigestList:
    """How many there are of something, and the names of the first few."""

    count: int
    names: Sequence[str]


def calls_in(period: Period, facts: Facts, projects: Collection[str]) -> list[Spend]:
    """Returns the calls that ended in the period. One that still runs is in the next digest."""
    return [
        call
        for call in spends_since(facts, period.start - DAY_SECONDS)
        if call.project in projects and call.outcome not in ("running", "error")
        if period.holds(call.started + call.seconds)
    ]


def digest_text(
    period: Period,
    merged: DigestList,
    waiting: DigestList,
    drafts: DigestList,
    calls: Sequence[Spend],
    quota: Mapping[str, str],
) -> str:
    """Returns the message. `quota` says, for each executor with a subscription, what is left."""
    quota_lines = [f"Quota left for {name}: {left}" for name, left in quota.items()]
    lines = [
        f"Daily digest, since {datetime.fromtimestamp(period.start):%Y-%m-%d %H:%M}",
        *_listed("Merged", merged),
        *_listed("Waiting for you", waiting),
        *(_listed("Drafts", drafts) if drafts.count else ()),
        f"Spent: {_spent(calls)}",
        *(quota_lines or ["Quota left: unknown"]),
    ]
    return "\n".join(lines)


def _listed(heading: str, tally: DigestList) -> list[str]:
    names = tally.names[:MOST_NAMED]
    more = [f"and {tally.count - len(names)} more"] if tally.count > len(names) else []
    return [f"{heading}: {tally.count or 'nothing'}", *(f"• {each}" for each in (*names, *more))]


def _spent(calls: Sequence[Spend]) -> str:
    """Returns the totals. A count or a cost that some calls did not give is never taken for 0."""
    if not calls:
        return "nothing"
    tokens = [call.tokens for call in calls if call.tokens is not None]
    costs = [call.usd for call in calls if call.usd is not None]

    def total(text: str, known: int, unknown: str) -> str:
        return text if known == len(calls) else f"at least {text}" if known else unknown

    parts = (
        f"{len(calls)} call{'' if len(calls) == 1 else 's'}",
        total(f"{sum(tokens):,} tokens", len(tokens), "tokens unknown"),
        total(f"${sum(costs):,.2f}", len(costs), "cost unknown"),
    )
    return ", ".join(parts)
