"""Reads the verdict at the end of a second opinion."""

import re

from vault_council._replies.form import without_thinking
from vault_council._replies.values import Vocabulary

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
_QUOTED = re.compile(r"""(?<=\w )[`"\u201c]verdict:[^`"\u201d\n]{0,30}[`"\u201d]""", re.IGNORECASE)


def opinion_in(reply: str, *, truncated: bool = False) -> str:
    """Returns a review's verdict: `approve`, `concerns`, or an empty string if it is unclear.

    An approval does not count if the reply was cut off, or if it also gives the other verdict.
    """
    text = without_thinking(reply).strip()
    # A quoted verdict most often repeats our instructions.
    stated = _STATEMENT.findall(_QUOTED.sub("", text))
    last_line = text.rpartition("\n")[2]
    bare = [last_line] if len(last_line.split()) <= 2 else []
    verdicts = [each for line in stated or bare if (each := _verdict_of(line))]
    if not verdicts:
        return ""
    if verdicts[-1] == "approve" and (truncated or "concerns" in verdicts):
        return ""
    return verdicts[-1]


def _verdict_of(line: str) -> str | None:
    """Reads what follows the word "verdict". Only an approval must be free of further words."""
    first_sentence = re.split(r"\. |\",", line)[0]
    if re.match(r"concerns\b(?!\W*(?:\||/|or\b))", line, re.IGNORECASE):
        return "concerns"
    return _VERDICTS.read(first_sentence)
