"""The words and numbers by which seats give their choices, besides those that they are shown."""

import re
from collections.abc import Iterator

from vault_council._replies.values import Meaning, Vocabulary, is_nothing, opens_with_condition

_SUPPORT = "support, supports, supported, approve, agree, accept, proceed, yes"
_WITH_CONDITIONS = (
    "support with conditions, support with condition, support with reservations,"
    " support with caveats, conditional support, conditionally support, conditional,"
    " proceed with conditions, conditional proceed, conditionally proceed, proceed conditionally,"
    " approve with conditions"
)
_LACK_OF_EVIDENCE = (
    "insufficient evidence, insufficient, insufficient information, not enough evidence,"
    " need more evidence, needs evidence, gather evidence, gather more evidence"
)
_OPPOSITION = (
    "oppose, opposed, opposes, strongly oppose, object, objects, objection, against, reject, no"
)

POSITIONS = Vocabulary(
    {
        "support": f"{_SUPPORT}, strongly support",
        "support-with-conditions": _WITH_CONDITIONS,
        "oppose": _OPPOSITION,
        "insufficient-evidence": _LACK_OF_EVIDENCE,
    },
    firm=("support",),
)
RECOMMENDATIONS = Vocabulary(
    {
        "proceed": f"{_SUPPORT}, go ahead",
        "proceed-with-conditions": _WITH_CONDITIONS,
        "revise": "revision, rework, revise and resubmit",
        "stop": f"{_OPPOSITION}, do not proceed, don't proceed, abandon",
        "gather-evidence": _LACK_OF_EVIDENCE,
    },
    firm=("proceed",),
)
STANCES = Vocabulary(
    {"support": _SUPPORT, "object": _OPPOSITION, "merge": "merged, combine, merge with mine"}
)
STANDS = Vocabulary(
    {
        "keep": "kept, keeping, i keep it, maintain, unchanged",
        "amend": "amended, amending, i amend it, revise, revised, modify, keep with amendments",
        "withdraw": "withdrawn, withdrawing, i withdraw, i withdraw it, retract",
    }
)
_IN_SCOPE = Vocabulary(
    {
        True: "yes, 1, in, in scope, within scope",
        False: "no, 0, out, out of scope, beyond, beyond scope, not in scope, outside scope",
    }
)
_CONFIDENCES = Vocabulary(
    {
        "low": "very low, low medium, low to medium, medium low",
        "medium": "med, moderate, medium high, medium to high, moderately high, fairly high",
        "high": "very high",
    }
)
_LOW_BELOW, _HIGH_FROM = 0.4, 0.75
_NUMBER = r"\d{1,3}(?:\.\d{1,3})?"
PLAIN_YES = re.compile(
    r"(?:(?:yes|agreed|i agree(?: with (?:it|this|the draft))?|(?:i have |have )?no objections?)"
    r"(?:,? and |, |; | [-\u2013\u2014] )?)+[.!]",
    re.IGNORECASE,
)
_STAND = re.compile(
    r"\bI(?:'ll|'m| will| am)? (keep|amend|withdraw)(?:ing)?(?= (?:my|mine|it)\b|[.,:;!])"
    r"|\A\W*(keep|amend|withdraw)(?:[.:\n]| [\u2013\u2014-])",
    re.IGNORECASE,
)
_CELL_BORDER = re.compile(r"[|:()\u2013\u2014→]|\. | - ")


def stands_in(text: str) -> Iterator[str]:
    """Yields each stand that a seat takes in prose, as in "I'm keeping mine" or "Withdraw."."""
    for found in _STAND.finditer(text.replace("\u2019", "'").replace("**", "")):
        yield (found[1] or found[2]).casefold()


def in_scope(value: object) -> bool:
    """Reads whether a finding is in scope. If the seat does not say, it is."""
    return is_nothing(value) or _IN_SCOPE(value)


def confidence(value: object) -> str:
    """Reads a confidence that is a word, a fraction or a percentage."""
    if "/" in str(value) and (out_of_ten := score(value)) is not None:
        value = f"{out_of_ten * 10:g}%"
    number = re.fullmatch(
        rf"({_NUMBER}(?=\s*%)|[1-9]\d(?<!10))\s*%?|(0\.\d+|1\.0)", str(value).strip()
    )
    if number is None:
        return _CONFIDENCES(value)
    share = float(number[1]) / 100 if number[1] else float(number[2])
    if share < _LOW_BELOW:
        return "low"
    return "medium" if share < _HIGH_FROM else "high"


def score(value: object) -> float | None:
    """Reads a score such as `7`, `7/10` or `70 out of 100` as 7.

    An unreadable one becomes None, so that the rest of the review still counts.
    """
    pattern = rf"[*\s]*({_NUMBER})\**\s*(?:(?:/|out of)\s*(5|10|100))?\**(?:\.?$|[.,] |\s+[^\w\s])"
    found = re.match(pattern, str(value).strip()[:100])
    out_of_ten = found and float(found[1]) * 10 / int(found[2] or 10)
    return out_of_ten if out_of_ten is not None and out_of_ten <= 10 else None


def criterion_number(value: object) -> object:
    """Reads "Criterion 2", "#2" or "2. It lists its tests" as 2."""
    found = re.match(r"\W*(?:criterion|c)?[\W_]*(\d{1,3})(?:\W*$|[.:)]\s)", str(value), re.I)
    return int(found[1]) if found else value


def rows_in(text: str, choices: Vocabulary[Meaning]) -> Iterator[tuple[str, Meaning, str]]:
    """Yields the subject, the choice and the reason in each line such as "B: object. It is slow."

    The line may also be a row of a table, or a heading.
    """
    for line in text.split("\n"):
        bare = re.sub(r"^[\s#|*+-]*", "", line).replace("**", "")
        subject, *cells = (each.strip() for each in _CELL_BORDER.split(bare))
        chosen = next((cell for cell in cells if choices.read(cell) is not None), "")
        why = bare.removeprefix(subject).partition(chosen or " ")[2].strip(" |:.()-\u2013\u2014")
        if chosen and not opens_with_condition(why):
            yield subject, choices(chosen), why
