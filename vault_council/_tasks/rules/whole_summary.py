"""Makes a report's summary cover the whole change, and not only its last attempt."""

from vault_council._core.wording import cut_to

_LATER = "In a later attempt:"
_MAX_EARLIER_CHARACTERS = 4000
# A summary that is this much of the length of the one before it is taken to replace that one.
_SHARE_THAT_REPLACES = 0.6


def whole_summary(earlier: str, latest: str) -> str:
    """Returns the summary of the whole change, given the one of the attempt before.

    An executor is asked to summarise everything each time, but often answers only the feedback, in
    a line. So a much shorter summary is added to the earlier one, and does not replace it.
    """
    first_part = earlier.partition(f"\n\n{_LATER}")[0]
    if len(latest) >= _SHARE_THAT_REPLACES * len(first_part):
        return latest
    if not latest or earlier.endswith(latest):
        return earlier
    return f"{cut_to(earlier, _MAX_EARLIER_CHARACTERS)}\n\n{_LATER}\n\n{latest}"
