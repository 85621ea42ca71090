"""Makes a report's summary cover the whole change, and not only its last attempt."""

import re

from vault_council._core.wording import cut_to

_LATER = "In a later attempt:"
_MAX_EARLIER_CHARACTERS = 4000
_SHARE_THAT_COVERS = 0.4  # of the earlier summary's words
_STEM_CHARACTERS = 5
_WORD = re.compile(r"\w{4,}")


def whole_summary(earlier: str, latest: str) -> str:
    """Returns the summary of the whole change, given that of the attempt before.

    An executor is asked to summarise everything each time, but may answer only the feedback. So a
    summary that has few of the earlier one's words is added to that one, and does not replace it.
    """
    if not latest or earlier.endswith(latest):
        return earlier
    before = _stems(earlier.replace(_LATER, ""))
    if len(before & _stems(latest)) >= _SHARE_THAT_COVERS * len(before):
        return latest
    return f"{cut_to(earlier, _MAX_EARLIER_CHARACTERS)}\n\n{_LATER}\n\n{latest}"


def _stems(text: str) -> set[str]:
    return {word[:_STEM_CHARACTERS] for word in _WORD.findall(text.casefold())}
