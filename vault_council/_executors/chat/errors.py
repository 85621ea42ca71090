"""Works out what a model server's error means: an outage, a spent quota, or a refused prompt."""

import re
from collections.abc import Mapping

from vault_council._executors.events.own_events import Failure, PromptRefused, http_failure

_MODERATION = re.compile(r"moderation|flagged|guardrail|request blocked|content.policy", re.I)
_SPENT = re.compile(r"quota|credit|billing|per.day|daily|(key|usage|spend\w*).limit", re.I)


def server_failure(server: str, status: int, text: str, headers: Mapping[str, str]) -> Failure:
    """Returns the failure for an HTTP error from the kind of server that the adapter names."""
    if status in (400, 403) and _MODERATION.search(text):
        return PromptRefused(f"The service refused the prompt. {text}")
    if status == 403 and server == "openrouter":  # which answers 401 to a bad key
        return http_failure(402, text, headers) if _SPENT.search(text) else Failure(text)
    failure = http_failure(status, text, headers)
    has_reset_time = failure.outage is not None and failure.outage.resets_at is not None
    if status == 429 and not (has_reset_time or _SPENT.search(text)):
        return Failure(text, "outage")  # a busy provider, which is worth asking again in seconds
    return failure
