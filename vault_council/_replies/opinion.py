"""Reads the verdict at the end of a second opinion."""

import re

from vault_council._replies.form import without_thinking
from vault_council._replies.prose import refusal_in
from vault_council._replies.values import Vocabulary, opens_with_condition

_VERDICTS = Vocabulary(
    {
        "approve": "approved, i approve, accept, accepted, lgtm, pass, no concerns, looks good,"
        " approve with nits, approve with minor nits, approved with nits",
        "concerns": "concern, has concerns, have concerns, some concerns, minor concerns,"
        " major concerns, concerns raised, concerns found, request changes, changes requested,"
        " changes needed, changes required, needs changes, needs work, reject, rejected, fail,"
        " not approved, do not approve, cannot approve, can't approve, disapprove,"
        " approve with concerns, approved with concerns",
    },
    firm=("approve",),
)
_STATEMENT = re.compile(r"\bverdict\b(?: is\b)?\W{0,20}(?=(\w.{0,200}))", re.IGNORECASE)
_OTHER_LABEL = re.compile(
    r"^\W*(?:recommendation|decision|conclusion)\W*:\W*(\w.*)",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r"""(?<=\w )[`"\u201c]verdict:[^`"\u201d\n]{0,30}[`"\u201d]""", re.IGNORECASE)


def opinion_in(reply: str, *, truncated: bool = False) -> str:
    """Returns a review's verdict: `approve`, `concerns`, or an empty string if it is unclear.

    An approval does not count if the reply was cut off, or if it also gives the other verdict.
    """
    text = without_thinking(reply).strip()
    # A quoted verdict most often repeats our instructions.
    stated = _STATEMENT.findall(_QUOTED.sub("", text))
    last_line = text.rpartition("\n")[2]
    bare = _OTHER_LABEL.findall(text) + ([last_line] if len(last_line.split()) <= 2 else [])
    verdicts = [each for line in stated or bare if (each := _verdict_of(line))]
    if not verdicts:
        return ""
    if verdicts[-1] == "approve" and (truncated or "concerns" in verdicts or refusal_in(text)):
        return ""
    return verdicts[-1]


def _verdict_of(line: str) -> str | None:
    """Reads what follows the word "verdict". Only an approval must be free of further words."""
    first_sentence, *later = re.split(r"\. |\",", line)
    if re.match(r"concerns\b(?!\W*(?:\||/|or\b))", line, re.IGNORECASE):
        return "concerns"
    verdict = _VERDICTS.read(first_sentence)
    return None if verdict == "approve" and any(map(opens_with_condition, later)) else verdict
