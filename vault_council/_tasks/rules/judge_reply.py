"""Defines the reply of a race's judge."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator

from vault_council._replies.form import ReplyForm
from vault_council._replies.labelled import outermost_list
from vault_council._replies.model import ReplyPart, TypedReply
from vault_council._replies.values import Letter, Text, items, letter, name_of
from vault_council._tasks.rules.races import label

_ORDINALS = {"first": 1, "best": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
_STATED_ORDER = re.compile(
    r"(?:\A|\branking is:? )((?:Entry )?[A-Z](?:(?:, then|,| then) (?:Entry )?[A-Z])+)(?=[.\n]|\Z)"
)
_SEPARATOR = re.compile(r"[,;>→]|->|\bthen\b")


class _RankedEntry(ReplyPart):
    """An entry in a ranking, with its place if the judge gave one."""

    other_names = {"entry": "id label letter name", "rank": "place position"}

    entry: Letter
    rank: int = 0

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any]:
        numbered = re.match(r"\s*(\d{1,2})(?:st|nd|rd|th)?[.):]\s*(.*)", text)
        return {"rank": numbered[1], "entry": numbered[2]} if numbered else {"entry": text}


def _place(value: object) -> int | None:
    """Reads `1`, "1st" or "first" as 1."""
    found = re.fullmatch(r"(?:rank)?(\d{1,2})(?:st|nd|rd|th)?(?:place)?", name_of(str(value)))
    return int(found[1]) if found else _ORDINALS.get(name_of(str(value)))


def _best_first(value: object) -> list[str]:
    """Reads a ranking that is a list, a string such as "B > A", or an object of places."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str) and re.fullmatch(r"[A-Z](?: ?[A-Z])+", value):
        value = list(value.replace(" ", ""))
    if isinstance(value, str):
        value = [each for each in _SEPARATOR.split(value.partition("\n")[0]) if each.strip()]
    if isinstance(value, dict):
        by_place = all(_place(key) for key in value)
        pairs = value.items() if by_place else ((each, key) for key, each in value.items())
        places = [(_place(place) or 0, entry) for place, entry in pairs]
        # Any other numbers are scores, of which the highest would be the best.
        if sorted(place for place, _ in places) != list(range(1, len(places) + 1)):
            raise ValueError("give a list of letters, best first")
        value = [entry for _, entry in sorted(places, key=lambda pair: pair[0])]
    entries = [_RankedEntry.model_validate(each) for each in items(value)]
    return [each.entry for each in sorted(entries, key=lambda each: each.rank)]


class Ranking(TypedReply):
    """A judge's reply: the letters of the entries, best first."""

    example = '{"ranking": ["a letter"], "reason": "A sentence or two."}'
    answer = ("ranking",)
    other_names = {
        "ranking": "rankings final_ranking ranked order ranks",
        "reason": "reasons reasoning rationale explanation justification why",
    }

    ranking: Annotated[tuple[str, ...], BeforeValidator(_best_first)]
    reason: Text = ""

    @classmethod
    def from_list(cls, items: list[Any]) -> dict[str, Any]:
        return {"ranking": items}

    @classmethod
    def from_text(cls, text: str) -> dict[str, Any] | None:
        """Accepts a line such as "B > A", or a list that is introduced as the ranking."""
        chains = re.findall(r"\b[A-Z](?: *> *(?:Entry )?[A-Z]\b)+", text)
        chains += _STATED_ORDER.findall(text)
        if len(set(chains)) == 1:
            return {"ranking": chains[0]}
        if re.search(r"(?im)^\| *(?:rank|place) *\|", text):
            rows = re.findall(r"(?m)^\| *(\d+)\w* *\|([^|]+)\|", text)
            return {"ranking": [{"rank": rank, "entry": entry} for rank, entry in rows]}
        listed, before, _ = outermost_list(text)
        is_ranking = re.search("rank|best", before.rpartition("\n")[2], re.IGNORECASE)
        return {"ranking": list(map(letter, listed))} if listed and is_ranking else None


def ranking_form(count: int) -> ReplyForm[Ranking]:
    """Returns the form of the reply of a judge that is shown `count` entries."""
    labels = [label(place) for place in range(count)]

    def check(reply: Ranking) -> Iterator[str]:
        if sorted(reply.ranking) != labels:
            given = ", ".join(reply.ranking) or "nothing"
            yield f"The ranking must hold each of {', '.join(labels)} once, but it holds {given}."

    return ReplyForm(Ranking, check)
