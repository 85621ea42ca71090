"""The last reading of each subscription, which all vaults on this machine share."""

from vault_council._core.usage_windows import Window
from vault_council._state.home import council_home
from vault_council._state.record import Record
from vault_council._state.store import Cache


class UsageReading(Record):
    """The last attempt to read a subscription's usage, and the last figures that one gave."""

    windows: tuple[Window, ...] = ()
    unknown: str = "it has not been read yet"
    asked_at: float = 0
    polled_at: float = 0
    failures: int = 0


def stored_readings() -> Cache[UsageReading]:
    """Returns the readings, by account."""
    return Cache(council_home() / "usage", UsageReading)


def seen_in_calls() -> Cache[UsageReading]:
    """Returns the figures that calls have reported, by account. They stand in for a reading."""
    return Cache(council_home() / "usage/from-calls", UsageReading)
