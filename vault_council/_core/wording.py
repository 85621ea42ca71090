"""Small helpers for the sentences that we show the person."""

from collections.abc import Sequence

CUT_OFF = "[The reply was cut off here.]"
_NAMES_SHOWN = 5


def some_of(names: Sequence[str]) -> str:
    """Joins the first few names with commas, and says how many more there are."""
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def cut_to(text: str, limit: int) -> str:
    """Returns the text, or its first `limit` characters and a notice of how many are left out."""
    more = len(text) - limit
    return text if more <= 0 else f"{text[:limit]}… ({more:,} more characters were cut)"


def with_cut_notice(reply: str, truncated: bool) -> str:
    """Returns a model's reply as the person is shown it, who is told if it was cut off."""
    return f"{reply.strip()}\n\n{CUT_OFF}".lstrip() if truncated else reply.strip()
