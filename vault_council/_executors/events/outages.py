"""Distinguishes an executor's outage from a task's failure, using only the CLI's own errors."""

import re

from pydantic import BaseModel, ConfigDict

from vault_council._core.call_outcome import Outage, OutageKind
from vault_council._executors.events.parsed import Fault, ParsedEvents
from vault_council._executors.events.reset_times import reset_time
from vault_council._jobs.job import Result

_BY_STATUS: dict[int, OutageKind] = {401: "signed-out", 402: "quota", 408: "outage", 429: "quota"}
_STALLED = ("silent", "timeout")
_MAX_MESSAGE_CHARACTERS = 500


class OutagePatterns(BaseModel):
    """A manifest's `[outages]` table, which says how to recognise an outage in the CLI's errors."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    codes: dict[str, OutageKind] = {}  # by the error code in an event
    wordings: dict[OutageKind, list[re.Pattern[str]]] = {}
    exit_codes: dict[int, OutageKind] = {}
    status: re.Pattern[str] | None = None  # its group is the HTTP status in an error's text
    retry_line: re.Pattern[str] | None = None  # matches a retry on stderr, if events show none


def outage_in(
    signs: OutagePatterns, seen: ParsedEvents, errors: str, result: Result, now: float
) -> Outage | None:
    """Returns the outage that ended or stalled a run, or None if there was none."""
    for fault in filter(None, _faults(signs, seen, errors.strip().splitlines(), result)):
        if kind := _kind(signs, fault):
            return _outage(kind, fault.text, seen, errors, now)
    code = result.exit_codes[-1] if result.ending == "exited" and result.exit_codes else 0
    if kind := signs.exit_codes.get(code):
        text = seen.error or errors.strip().rpartition("\n")[2] or f"exit code {code}"
        return _outage(kind, text, seen, errors, now)
    return None


def _faults(
    signs: OutagePatterns, seen: ParsedEvents, errors: list[str], result: Result
) -> list[Fault | None]:
    """Returns the errors that the CLI gave for ending, or that it was retrying when it stalled."""
    retries = [line for line in errors if signs.retry_line and signs.retry_line.search(line)]
    if result.ending in _STALLED:
        logged = Fault(retries[-1]) if retries and not seen.busy else None
        return [seen.fault, seen.retrying, logged]
    if result.ending != "exited" or result.succeeded:
        return [seen.fault]
    if seen.fault:
        stopped_retrying = retries and retries[-1] == errors[-1] and not seen.fault.status
        return [seen.fault, Fault(retries[-1]) if stopped_retrying else None]
    # Once the run has begun, stderr may quote tool output. Only its last line is certainly the
    # CLI's own.
    return [Fault("\n".join(errors[-1:] if seen.began else errors))]


def _outage(kind: OutageKind, text: str, seen: ParsedEvents, errors: str, now: float) -> Outage:
    """Builds the outage, with its reset time if it is a quota."""
    message = " ".join(text.split())[:_MAX_MESSAGE_CHARACTERS]
    if kind != "quota":
        return Outage(kind, message)
    stated = seen.resets_at if seen.resets_at and seen.resets_at > now else None
    return Outage(kind, message, stated or reset_time(text, now) or reset_time(errors, now))


def _kind(signs: OutagePatterns, fault: Fault) -> OutageKind | None:
    """Classifies an error as a kind of outage, by its codes first and its wording second."""
    if kind := next(filter(None, map(signs.codes.get, fault.codes)), None):
        return kind
    if fault.status == 401:
        return "signed-out"
    # For any other status, the wording is checked first: a 400 may be an empty balance, a 429 a
    # busy server, and a 503 a spent quota.
    texts = (fault.text, " ".join(reversed(fault.codes)) + " ")
    for kind, wordings in signs.wordings.items():
        if any(wording.search(text) for wording in wordings for text in texts):
            return kind
    found = signs.status.search(fault.text) if signs.status else None
    status = fault.status or (int(found[1]) if found and (found[1] or "").isdecimal() else 0)
    return "outage" if 500 <= status < 600 else _BY_STATUS.get(status)
