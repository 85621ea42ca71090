"""What the morning view needs to know of notes, beyond the facts that a round decides from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vault_council._reporting.rules.morning_row import MorningRow


@dataclass(frozen=True)
class Inbox:
    """The words and ages of the notes that may wait for the person."""

    questions: Mapping[str, str] = field(default_factory=dict)  # each one's text, by its path
    to_read: Sequence[MorningRow] = ()  # the open dissents and notes on outdated knowledge
    modified: Mapping[str, float] = field(default_factory=dict)  # by path
