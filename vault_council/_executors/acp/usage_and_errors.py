"""Reads an ACP agent's usage and errors, which the protocol leaves loosely defined."""

import json
import re
from collections.abc import Mapping
from typing import Any

from vault_council._core.call_outcome import Usage
from vault_council._executors.events.own_events import Failure, http_failure

_AUTH_REQUIRED = -32000
_STATUS = re.compile(r"(?:status|http|api error)(?:[ _]?code)?\W{1,4}([45]\d\d)\b", re.IGNORECASE)
_WORDINGS = {
    429: r"rate.?limit|quota|usage limit|hit your limit|credit balance|too many requests",
    401: r"unauthori[sz]ed|not (signed|logged) in|invalid api key|authentication (required|failed)",
    503: r"overloaded|connection (refused|error)|econnrefused|error sending request",
}


def usage_of(counts: Mapping[str, Any]) -> Usage:
    """Converts an agent's token counts to a `Usage`.

    Some agents include cached tokens in the input count and some do not. The total shows which.
    """
    numbers = _numbers(counts)
    tokens_in, tokens_out = numbers.get("inputTokens"), numbers.get("outputTokens")
    if tokens_in is None or tokens_out is None:
        return Usage()
    read = numbers.get("cachedReadTokens")
    cached = (read or 0) + numbers.get("cachedWriteTokens", 0)
    thought = numbers.get("thoughtTokens", 0)
    rest = numbers.get("totalTokens", 0) - tokens_in - tokens_out
    if rest in (cached, cached + thought) or cached > tokens_in:
        tokens_in, rest = tokens_in + cached, rest - cached
    return Usage(tokens_in, tokens_out + (thought if rest == thought else 0), None, read)


def usage_of_call(notification: Mapping[str, Any]) -> Usage | None:
    """Returns the usage of one model call, if the notification reports it.

    Grok sends one as each call ends, so even a run that is killed can be counted.
    """
    match notification.get("update"):
        case {"sessionUpdate": "response_completed", "usage": dict(counts)}:
            numbers = _numbers(counts)
            tokens_in = [count for name, count in numbers.items() if name.endswith("input_tokens")]
            cached = numbers.get("cache_read_input_tokens")
            return Usage(sum(tokens_in) or None, numbers.get("output_tokens"), None, cached)
    return None


def failure_of(code: int, message: str, data: object) -> Failure:
    """Classifies an ACP error by its wording, a quoted HTTP status, or its code.

    ACP has a code for a missing sign-in, but none for a quota or an outage.
    """
    text = f"{message}: {data if isinstance(data, str) else json.dumps(data)}" if data else message
    worded = (status for status, words in _WORDINGS.items() if re.search(words, text, re.I))
    stated = _STATUS.search(text)
    by_code = 401 if code == _AUTH_REQUIRED else 0
    status = next(worded, int(stated[1]) if stated else by_code)
    return http_failure(status, text, {})


def _numbers(counts: Mapping[str, Any]) -> dict[str, int]:
    return {name: value for name, value in counts.items() if isinstance(value, int)}
