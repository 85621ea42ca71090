"""Finds the order that the words of unnumbered boxes show, as in "Run all tests" or "Commit".

Other boxes without numbers may run at the same time. Items are named by their place in the list.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from vault_council._plans.rules.checklist.items import Item

# One such box shows that its whole list is the steps of one change.
_STEP_OF_A_CHANGE = re.compile(
    r"""\bfailing\ test|\btests?\ first\b
      | \b(?:make|get|watch|see)\ (?:it|them|(?:the\ )?tests?)\ (?:to\ )?(?:pass|fail|green)\b""",
    re.IGNORECASE | re.VERBOSE,
)
COMMIT = re.compile(r"(?:git )?commit(?: (?:the |all )?changes)?(?: and push)?\W*$", re.IGNORECASE)
_COMES_FIRST = re.compile(
    r"""first[,:]|(?:scaffold|bootstrap)\ (?:the|a)\b
      | (?:create|set\ ?up|init|initiali[sz]e)\ (?:\S+\ ){0,3}(?:project|repo|repository|branch)
        (?:\ (?:structure|skeleton|with|and|for|using)\b|\W*$)""",
    re.IGNORECASE | re.VERBOSE,
)
_FOLLOWS_ITS_LIST = re.compile(
    r"(?:then|afterwards?|after that|once (?:that is |that's )?done)\b|next[,:]"
    r"|(?:verify|confirm|check|make sure) (?:that|it|everything|all)\b",
    re.IGNORECASE,
)
_FOLLOWS_ITS_PHASE = re.compile(
    r"""(?:finally|lastly)\b|final\ (?:\S+\ )?(?:test|check|review|verification)
      | (?:re-?)?run\ (?:\S+\ ){0,3}\W?(?:tests?|suite|pytest|lint|linters?|checks|build)\b
      | (?:open|create|submit|merge)\ (?:a\ |the\ )?(?:PR|pull\ request)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
# These show an order only at the end of a list. Further up, they are work like any other.
_TESTS = re.compile(
    r"^(?:verify|test)\b|\b(?:tests?|testing)\b|测试|測試|テスト|테스트", re.IGNORECASE
)
_SHIPS = re.compile(r"(?:deploy|release|publish|ship)(?:\W*$| (?:to|it|the|a|v?\d))", re.IGNORECASE)
_DOCUMENTS = re.compile(r"\b(?:docs|document(?:ation)?|readme|changelog)\b", re.IGNORECASE)
_CLOSING_HEADING = re.compile(
    r"\W*(?:(?:final|manual|unit|integration) )?"
    r"(?:tests|testing|qa|checks|release|deploy(?:ment)?|wrap[ -]up|follow[ -]?up steps|测试|測試)"
    r"(?: (?:and|&) \w+)?\W*$",
    re.IGNORECASE,
)


def shown_by_words(items: Sequence[Item], phase: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """Yields items of one phase, each with items above it that it follows."""
    above: list[int] = []
    for sections, group in groupby(phase, key=lambda place: items[place].sections):
        places = list(group)
        plain = [place for place in places if not items[place].label.number]
        if not any(each.label.says_in_parallel for each in sections[-1:]):
            titles = {p: items[p].label.title for p in plain if not items[p].label.parallel}
            yield from _within_list(titles, above)
        if closing := [each for each in sections[-2:] if _CLOSING_HEADING.match(each.label.text)]:
            work = [place for place in above if closing[0] not in items[place].sections]
            yield from ((p, work) for p in places if items[p].label.number in ("", "1"))
        above += places


def _within_list(titles: dict[int, str], above: list[int]) -> Iterator[tuple[int, list[int]]]:
    """Yields what the boxes of one list follow. `above` are their phase's items above the list."""
    places = list(titles)
    if any(_STEP_OF_A_CHANGE.search(title) or COMMIT.match(title) for title in titles.values()):
        yield from ((later, [earlier]) for earlier, later in pairwise(places))
    elif places and _COMES_FIRST.match(titles[places[0]]):
        yield from ((later, places[:1]) for later in places[1:])
    last_work = max((n for n, place in enumerate(places) if not _closes(titles[place])), default=-1)
    for position, (place, title) in enumerate(titles.items()):
        is_at_end = position > last_work
        if _FOLLOWS_ITS_PHASE.match(title) or COMMIT.match(title):
            yield place, above + places[:position]
        elif _FOLLOWS_ITS_LIST.match(title) or (is_at_end and _SHIPS.match(title)):
            yield place, places[:position]
        elif is_at_end and _TESTS.search(title):
            yield place, places[: last_work + 1]


def _closes(title: str) -> bool:
    """Returns whether a box is of a kind that ends a list: it checks, documents or ships work."""
    openings = (_FOLLOWS_ITS_LIST, _FOLLOWS_ITS_PHASE, COMMIT, _SHIPS)
    is_mentioned = _TESTS.search(title) or _DOCUMENTS.search(title)
    return bool(is_mentioned) or any(each.match(title) for each in openings)
