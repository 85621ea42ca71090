"""Chooses which of several objects in a reply is the model's answer."""

import re
from collections.abc import Sequence
from itertools import pairwise

from vault_council._replies.find_json import FoundJson

_CORRECTS = re.compile(
    r"\b(wait|actually|correct(ed|ion)|final|reflection|mistaken?|misread|revised|updated"
    r"|scratch that|second thoughts?)\b",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(r"\b(if|once|would|had|otherwise|example|not)\b|'d\b", re.IGNORECASE)
_LEAD_IN_CHARACTERS = 200


def final_answer(text: str, found: Sequence[tuple[FoundJson, bool | None]]) -> int | None:
    """Returns the place of the answer in `found`, or None if two disagree and neither prevails.

    Each object comes with whether it consents, or with None if it is invalid. A later one replaces
    an earlier one, since models correct themselves. But one in the middle of a sentence is only
    being talked about, and a change of vote must be plainly meant.
    """
    chosen, is_disputed = 0, False
    for place, (later, vote) in enumerate(found[1:], 1):
        earlier, earlier_vote = found[chosen]
        # An invalid fragment in the last sentence is no correction, unless it was cut off.
        is_last_word = later.ends_the_text and (vote is not None or not later.is_closed)
        if vote is None or earlier_vote is None or vote == earlier_vote:
            if later.stands_apart or is_last_word or not (earlier.stands_apart or vote is None):
                chosen = place
        elif _replaces(text, earlier, later):
            chosen, is_disputed = place, False
        else:
            is_disputed = True
    return None if is_disputed else chosen


def is_corrected(text: str, found: Sequence[FoundJson]) -> bool:
    """True if the prose between any two of the objects takes something back."""
    return any(_CORRECTS.search(text, first.end, second.start) for first, second in pairwise(found))


def _replaces(text: str, earlier: FoundJson, later: FoundJson) -> bool:
    """True if the later object is the real answer, although it votes the other way."""
    if later.stands_apart and not earlier.stands_apart:
        return True
    between = text[earlier.end : later.start]
    lead_in = re.sub(r"```\w*", "", between[-_LEAD_IN_CHARACTERS:]).strip()
    last_sentence = re.split(r"[.!?]\s|\n", lead_in)[-1]
    return bool(_CORRECTS.search(between)) and not _SUPPOSES.search(last_sentence)
