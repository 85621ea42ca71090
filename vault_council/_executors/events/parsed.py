"""Holds what has been parsed from a CLI's events, and reads numbers from untrusted JSON."""

from dataclasses import dataclass, field, fields
from typing import Any

from vault_council._core.call_outcome import Transcript, Usage

Event = dict[str, Any]


@dataclass(frozen=True)
class Fault:
    """An error that the CLI itself reported. It never holds text from a model or a tool."""

    text: str
    status: int | None = None
    codes: tuple[str, ...] = ()  # the CLI's codes for the error, the most specific first


@dataclass
class ParsedEvents(Transcript):
    """A transcript under construction, with the extra state needed to recognise an outage."""

    fault: Fault | None = None  # the error that ended the run
    retrying: Fault | None = None  # the error that the CLI is still retrying
    error_code: str = ""  # taken from an event before the one that ends the run
    resets_at: float | None = None
    busy: bool = False  # the model has answered, so an earlier retry is over
    answer: list[str] = field(default_factory=list)  # the messages since the last tool call
    is_continuing: bool = False  # the next message goes on from the middle of the last one

    def fail(self, text: object, status: object = None, *codes: object) -> None:
        """Records the error that ended the run."""
        named = tuple(str(code) for code in codes if code)
        self.error = str(text or " ".join(named) or "an error with no message")
        self.fault = Fault(self.error, as_count(status), named)

    def transcript(self) -> Transcript:
        return Transcript(**{each.name: getattr(self, each.name) for each in fields(Transcript)})


def as_count(value: object) -> int | None:
    """Returns the value if it is a plausible non-negative integer, and otherwise None."""
    return value if type(value) is int and 0 <= value < 10**15 else None


def as_cost(value: object) -> float | None:
    """Returns the value if it is a plausible amount of money, and otherwise None."""
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e9 else None


def total(counts: object, *names: str) -> int | None:
    """Returns the sum of the named counts, or None if none of them is valid."""
    found = [as_count(counts.get(name)) for name in names] if isinstance(counts, dict) else []
    numbers = [number for number in found if number is not None]
    return sum(numbers) if numbers else None


def added(one: Usage, other: Usage) -> Usage:
    """Returns the sum of two usages. A figure stays unknown only if it is unknown in both."""
    pairs = {name: (value, vars(other)[name]) for name, value in vars(one).items()}
    return Usage(**{name: b if a is None else a + (b or 0) for name, (a, b) in pairs.items()})
