"""Prints the events of our own drivers, in the `own` dialect, and classifies their failures."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from email.utils import parsedate_to_datetime

from vault_council._core.call_outcome import Outage, OutageKind, Usage
from vault_council._executors.events.reset_times import reset_time

_KINDS: dict[int, OutageKind] = {
    401: "signed-out",
    402: "quota",
    403: "signed-out",
    408: "outage",
    429: "quota",
}
_MAX_CHARACTERS = 1000
_EPOCH = re.compile(r"(?:resets_at|x-ratelimit-reset)\W+(\d{10})(?:\d{3})?\b", re.IGNORECASE)


class Failure(Exception):
    """An error that ends a run. With a `kind`, it is an outage and not the task's fault."""

    def __init__(
        self, text: str, kind: OutageKind | None = None, resets_at: float | None = None
    ) -> None:
        self.text = " ".join(text.split())[:_MAX_CHARACTERS]
        self.outage = Outage(kind, self.text, resets_at) if kind else None
        super().__init__(self.text)


class PromptRefused(Failure):
    """The service will not take this prompt, though it works for others."""


def emit(**fields: object) -> None:
    """Prints fields of the transcript as one event. With no fields, it is only a heartbeat."""
    print(json.dumps({"type": "transcript", **fields}, default=asdict), flush=True)


def emit_failure(failure: Failure) -> None:
    emit(error=failure.text, outage=failure.outage, refused=isinstance(failure, PromptRefused))


def http_failure(status: int, text: str, headers: Mapping[str, str]) -> Failure:
    """Returns the failure for an HTTP error, classified by its status."""
    kind = "outage" if status >= 500 else _KINDS.get(status)
    return Failure(text, kind, resets_at(headers, text, time.time()) if kind == "quota" else None)


def resets_at(headers: Mapping[str, str], body: str, now: float) -> float | None:
    """Returns when a quota resets, according to the Retry-After header or the body, or None."""
    after = headers.get("retry-after", "")
    if after.isdecimal():
        return now + int(after)
    with suppress(ValueError):
        return parsedate_to_datetime(after).timestamp()
    if epoch := _EPOCH.search(body):
        return float(epoch[1])
    return reset_time(body, now)


def added(total: Usage, more: Usage) -> Usage:
    """Returns the sum of two usages. A figure stays unknown only if it is unknown in both."""
    earlier = asdict(total)
    known = {name: value for name, value in asdict(more).items() if value is not None}
    return Usage(**earlier | {name: (earlier[name] or 0) + known[name] for name in known})
