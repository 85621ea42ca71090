"""Reads what `gh api --include` prints: a status line, headers, and JSON.

gh follows the `Link` header to the next page, and neither waits for a rate limit nor tries again.
So we read the same header, and wait as GitHub's documentation of its rate limits asks.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vault_council._errors import CouncilError
from vault_council._issues.rules.issue import Issue, IssueAddress

LONGEST_LIMIT_SECONDS = 3600  # GitHub counts requests by the hour
_SHORTEST_LIMIT_SECONDS = 60
_STATUS_LINE = re.compile(r"HTTP/[\d.]+ (\d{3})")
_LINK = re.compile(r'<([^>]+)>;\s*rel="([^"]+)"')
_UNREADABLE = "gh's reply about issues cannot be read. Upgrade gh."


@dataclass(frozen=True)
class ApiReply:
    """One response of GitHub's REST API."""

    status: int
    headers: Mapping[str, str]  # the names are in lower case
    body: str

    @classmethod
    def parse(cls, printed: str) -> "ApiReply | None":
        """Returns None if gh got no response, as when it is offline or signed out."""
        head, _, body = printed.replace("\r\n", "\n").partition("\n\n")
        if not (status := _STATUS_LINE.match(head)):
            return None
        rows = (row.partition(":") for row in head.split("\n")[1:])
        return cls(int(status[1]), {name.lower(): value.strip() for name, _, value in rows}, body)

    @property
    def next_page(self) -> str:
        links = _LINK.findall(self.headers.get("link", ""))
        return next((url for url, relation in links if relation == "next"), "")

    def limited_until(self, now: float) -> float:
        """Returns when GitHub may be asked again if it refused for a rate limit, or else 0."""
        if self.status not in (403, 429):
            return 0
        after, reset = (self.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
        if after.isdecimal():
            seconds = float(after)
        elif self.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            seconds = float(reset) - now
        elif self.status == 429 or "rate limit" in self.body.lower():
            seconds = 0
        else:
            return 0
        return now + min(max(seconds, _SHORTEST_LIMIT_SECONDS), LONGEST_LIMIT_SECONDS)

    def issues(self) -> list[Issue]:
        """Returns the issues in a page or a single result. GitHub lists pull requests too."""
        try:
            value = json.loads(self.body)
            items = value if isinstance(value, list) else [value]
            return [_issue(item) for item in items if not item.get("pull_request")]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise CouncilError(_UNREADABLE) from None


def _issue(item: dict[str, Any]) -> Issue:
    if (address := IssueAddress.first_in(item["html_url"])) is None:
        raise ValueError("it has no address")
    author = (item.get("user") or {}).get("login", "")  # none, if the account was deleted
    texts = (_encodable(text or "") for text in (item["title"], item.get("body"), author))
    title, body, author = texts
    return Issue(address, int(item["id"]), title, body, author, item["state"] == "open")


def _encodable(text: str) -> str:
    """Replaces half of a surrogate pair, which JSON can hold and a file cannot."""
    return text.encode(errors="replace").decode()
