"""What a reader gathers from a CLI's events, and how it takes numbers from untrusted JSON."""

from dataclasses import dataclass, fields
from typing import Any

from vault_council._core.call_outcome import Transcript, Usage

Event = dict[str, Any]


@dataclass(frozen=True)
class Fault:
    """As the CLI itself reported it. Nothing that a model or a tool wrote goes in here."""

    text: str
    status: int | None = None
    codes: tuple[str, ...] = ()  # its names for the error, the most exact first


@dataclass
class ParsedEvents(Transcript):
    fault: Fault | None = None  # what ended the run
    retrying: Fault | None = None  # what it has not got past yet
    error_code: str = ""  # from an event before the one that ends the run
    resets_at: float | None = None
    busy: bool = False  # the model has answered, so an earlier retry is over

    def fail(self, text: object, status: object = None, *codes: object) -> None:
        named = tuple(str(code) for code in codes if code)
        self.error = str(text or " ".join(named) or "an error with no message")
        self.fault = Fault(self.error, whole(status), named)

    def transcript(self) -> Transcript:
        return Transcript(**{each.name: getattr(self, each.name) for each in fields(Transcript)})


def whole(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 10**15 else None


def amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e9 else None


def total(counts: object, *names: str) -> int | None:
    found = [whole(counts.get(name)) for name in names] if isinstance(counts, dict) else []
    numbers = [number for number in found if number is not None]
    return sum(numbers) if numbers else None


def added(one: Usage, other: Usage) -> Usage:
    pairs = {name: (value, vars(other)[name]) for name, value in vars(one).items()}
    return Usage(**{name: b if a is None else a + (b or 0) for name, (a, b) in pairs.items()})
