"""Reads the windows out of each CLI's reply.

A reply of another shape raises one of `MALFORMED`. A reply that names no window gives none.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from vault_council._core.usage_windows import Window
from vault_council._usage.rules.windows import DAY, HOUR, name_of

MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

Message = Mapping[str, Any]


def codex_windows(result: Message) -> Iterator[Window]:
    """Reads the result of `account/rateLimits/read`."""
    for key in ("primary", "secondary"):
        if each := result["rateLimits"].get(key):
            seconds = each["windowDurationMins"] * 60
            yield _window(each["usedPercent"], seconds, each.get("resetsAt"))


def claude_windows(response: Message) -> Iterator[Window]:
    """Reads the response to the control request `get_usage`."""
    limits = response.get("rate_limits") or {}
    listed = [
        (limits.get("five_hour"), 5 * HOUR, ""),
        (limits.get("seven_day"), 7 * DAY, ""),
    ]
    by_model = {model: limits.get(f"seven_day_{model}") for model in ("opus", "sonnet")}
    for each in limits.get("model_scoped") or ():
        if family := re.search(r"[a-z]{3,20}", each["display_name"].lower().replace("claude", "")):
            by_model[family[0]] = each
    listed += [(each, 7 * DAY, model) for model, each in by_model.items()]
    for each, seconds, model in listed:
        if each and each.get("utilization") is not None:
            yield _window(each["utilization"], seconds, _time(each.get("resets_at")), model)


def claude_event_windows(lines: Iterable[str]) -> tuple[Window, ...]:
    """Returns the windows of the last `rate_limit_event` that has any. It raises nothing."""
    windows: tuple[Window, ...] = ()
    for line in (each for each in lines if '"rate_limit_event"' in each):
        with suppress(*MALFORMED):
            found = json.loads(line)["rate_limit_info"]["unifiedWindows"]
            windows = (
                tuple(
                    _window(round(100 * each["utilization"], 2), seconds, each["resetsAt"])
                    for key, seconds in (("five_hour", 5 * HOUR), ("seven_day", 7 * DAY))
                    if (each := found.get(key))
                )
                or windows
            )
    return windows


def grok_windows(result: Message) -> Iterator[Window]:
    """Reads the result of `_x.ai/billing`, which leaves out a percentage of zero."""
    config = result.get("config") or {}
    if period := config.get("currentPeriod"):
        start, end = _time(period["start"]), _time(period["end"])
        if start and end:
            yield _window(config.get("creditUsagePercent") or 0, end - start, end)


def copilot_windows(quota: Message, auth: Message) -> Iterator[Window]:
    """Reads the results of `account.getQuota` and `account.getCurrentAuth`.

    The first has a `resetDate`, but that is the time at which it was asked.
    """
    snapshots = quota["quotaSnapshots"]
    kinds = filter(None, map(snapshots.get, ("premium_interactions", "chat")))
    limited = (k for k in kinds if k["entitlementRequests"] > 0 and not k["isUnlimitedEntitlement"])
    if counted := next(limited, None):
        user = (auth.get("authInfo") or {}).get("copilotUser") or {}
        end = _time(user.get("quota_reset_date_utc") or user.get("quota_reset_date"))
        days = (datetime.fromtimestamp(end, UTC) - timedelta(days=1)).day if end else 30
        yield _window(100 - counted["remainingPercentage"], max(28, days) * DAY, end)


def _window(used: float, seconds: float, resets_at: float | None, model: str = "") -> Window:
    if not (math.isfinite(used) and used >= 0 and 0 < seconds <= 366 * DAY):
        raise ValueError("the figures are out of range")
    if resets_at:
        datetime.fromtimestamp(resets_at)  # raises for a time that could not be shown
    name = f"{name_of(seconds)} {model.title()}".strip()
    return Window(name, min(100, used), seconds, round(resets_at) if resets_at else None, model)


def _time(text: str | None) -> float | None:
    if not text:
        return None
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
