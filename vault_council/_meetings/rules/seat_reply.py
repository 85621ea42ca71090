"""What every kind of reply by a seat has: a vote, its faults, and its wording for others."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from vault_council._replies.model import TypedReply


@dataclass(frozen=True)
class Expected:
    """The members that a reply may refer to, and the number of criteria that it must grade."""

    members: Collection[str] = ()  # the letters of those whose work the seat may judge
    criteria: int = 0


class SeatReply(TypedReply):
    """The base of every kind of reply that a seat gives."""

    @property
    def agrees(self) -> bool | None:
        """Returns the seat's vote, or None if this kind of reply is not a vote."""
        return None

    @property
    def consents(self) -> bool:
        return bool(self.agrees)

    @property
    def words(self) -> str:
        """Returns the reply as text for other seats and the minutes.

        Its strings are not escaped.
        """
        return "\n".join(_lines(self.model_dump()))

    def faults(self, expected: Expected) -> list[str]:
        """Returns what is wrong with a reply that has the right shape."""
        return []


def _lines(fields: dict[str, Any]) -> Iterator[str]:
    """Yields a reply's fields as a Markdown list, leaving out the empty ones."""
    for name, value in fields.items():
        title = name.replace("_", " ").capitalize()
        if not isinstance(value, tuple):
            if value not in (None, ""):
                yield f"- {title}: {_plain(value)}"
        elif value:
            yield f"- {title}:"
            for item in value:
                parts = [each[2:] for each in _lines(item)] if isinstance(item, dict) else [item]
                yield f"    - {'; '.join(parts)}"


def _plain(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else value
