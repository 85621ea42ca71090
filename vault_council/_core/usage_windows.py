"""What is known of a subscription's usage windows. Times are in seconds since the epoch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """A period in which a subscription allows a fixed amount of use."""

    name: str  # such as "5-hour" or "weekly"
    used: float  # in percent
    seconds: float  # its length
    resets_at: float | None  # None until its first use, or if the vendor does not say
    model: str = ""  # if it counts only the models that have this word in their names


@dataclass(frozen=True)
class UsageFacts:
    """The usage of the account that pays for an executor."""

    account: str = ""  # empty if no subscription pays, or if its usage cannot be asked for
    windows: tuple[Window, ...] = ()  # of the last reading that worked; any that has reset is empty
    unknown: str = ""  # why there are no current figures
    asked_at: float = 0  # when the last reading began, whether or not it worked
    polled_at: float = 0  # the same, or later if a poll was left out
    failures: int = 0  # readings in a row
    has_reset: bool = False  # a window has, since the last reading
    calls_ended: int = 0  # on the account, since the last reading began
    busy: bool = False  # it is being read
    executors: tuple[str, ...] = ()  # all those on the account
    largest_reserve: int = 0  # among those
    seat_model: str = ""  # this executor's
