"""Defines the types of a reply's fields, which accept a value in the ways that models write it."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BeforeValidator, Field

_NOTHING = re.compile(
    r"[\s.…*_`'\"()\[\]~\u2013\u2014-]*+"
    r"(null|nil|n/?a|nothing|not applicable|undefined|none"
    r"|no (objection|concern|issue|finding|condition|question|dissent|lesson|amendment)s?)?"
    r"((?<=\w) (identified|found|noted|needed|required|necessary|so far"
    r"|to (add|report|note)|worth noting))?"
    r"[\s.!*_`'\")\]]*",
    re.IGNORECASE,
)
_NOTHING_AND_WHY = re.compile(
    r"\W*(?:none|n/a|no (?:objections?|amendments?|changes?)(?: needed)?)"
    r"(?: *[.;:(\u2013\u2014]| -)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+(?:['\u2019]t)?")
_CONDITION = re.compile(
    r"\b(but|if|once|after|provided|unless|except|however|pending|assuming|subject to"
    r"|as long as|conditional(ly)?|partial(ly)?)\b",
    re.IGNORECASE,
)
_MARKS = str.maketrans(
    dict.fromkeys("✓✔✅", " yes, ") | dict.fromkeys("✗✘❌", " no, ")  # in place of a word
)

Meaning = TypeVar("Meaning")


def opens_with_condition(text: str) -> bool:
    return _CONDITION.match(text) is not None


def has_condition(text: str) -> bool:
    return _CONDITION.search(text) is not None


def unless_declined(value: object) -> object:
    """Returns None for an optional field that holds only "None - the draft is fine" or the like."""
    only = value[0] if isinstance(value, list) and len(value) == 1 else value
    is_declined = isinstance(only, str) and _NOTHING_AND_WHY.match(only) and not has_condition(only)
    return None if is_declined or str(only).casefold() in ("no", "false") else value


def name_of(label: str) -> str:
    """Returns a field's name without its case and separators, so `inScope` matches `in_scope`."""
    return re.sub(r"[\W_]+", "", label).casefold()


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("\u2019", "'"))


def is_nothing(value: object) -> bool:
    """True for the ways to leave a field empty, such as `null`, `N/A`, `…` and `["None"]`."""
    if isinstance(value, list | tuple):
        return all(map(is_nothing, value))
    if isinstance(value, str):
        return len(value) < 40 and _NOTHING.fullmatch(value) is not None
    return value is None or value == {}


def flattened(value: object) -> str:
    """Returns any JSON value as text, with all of its words."""
    if isinstance(value, dict):
        named = ((key, each) for key, each in value.items() if not is_nothing(each))
        return "; ".join(f"{str(key).replace('_', ' ')}: {flattened(each)}" for key, each in named)
    if isinstance(value, list | tuple):
        return "; ".join(map(flattened, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


class Vocabulary(Generic[Meaning]):
    """The phrases by which a model may name each of a few choices.

    `phrases` has them separated by commas. A choice in `firm` is not accepted with a condition
    after it, since "yes, if you fix that" is no consent.
    """

    def __init__(self, phrases: Mapping[Meaning, str], firm: tuple[Meaning, ...] = ()) -> None:
        self._choices = list(phrases)
        self._firm = firm
        self._meanings = {
            tuple(words_of(phrase)): meaning
            for meaning, listed in phrases.items()
            for phrase in (str(meaning), *listed.split(","))
            if phrase
        }
        self._longest = max(map(len, self._meanings))

    def read(self, value: object) -> Meaning | None:
        """Returns the choice that a value names, or None if it names none or several."""
        if isinstance(value, list | tuple):
            found = set(map(self.read, value))
            return found.pop() if len(found) == 1 else None
        line, _, below = str(value).strip().replace("\u2019", "'").partition("\n")
        meaning, rest = self._opening(line)
        if meaning is None and not words_of(line):
            meaning, rest = self._opening(line.translate(_MARKS))
        alternative = re.match(r"[\s\"'`*]*(?:[|/]|or\b)(.*)", rest)
        if alternative and self._opening(alternative[1])[0] not in (None, meaning):
            return None
        runs_on = re.match(r"[\s*_`]*[^\W_]|\s*\?", rest)  # as in "no objections"
        is_conditional = has_condition(rest) or opens_with_condition(below.strip())
        return None if runs_on or (meaning in self._firm and is_conditional) else meaning

    def _opening(self, line: str) -> tuple[Meaning | None, str]:
        """Returns the meaning of the longest phrase that opens the line, and the rest of it."""
        words = [*zip(range(self._longest), _WORD.finditer(line), strict=False)]
        for count, last in reversed(words):
            phrase = tuple(word[0].casefold() for _, word in words[: count + 1])
            if phrase in self._meanings:
                return self._meanings[phrase], line[last.end() :]
        return None, line

    def __call__(self, value: object) -> Meaning:
        """Works like `read`, as a validator."""
        if (meaning := self.read(value)) is None:
            choices = ", ".join(str(each).lower() for each in self._choices)
            raise ValueError(f'give exactly one of {choices}, and not "{flattened(value)[:80]}"')
        return meaning


YES_OR_NO = Vocabulary(
    {
        True: "yes, y, agree, agreed, i agree, approve, approved, accept, accepted, satisfied,"
        " met, pass, passed, passes",
        False: "no, n, disagree, i disagree, do not agree, i do not agree, not agreed, not yet,"
        " object, reject, rejected, not satisfied, unsatisfied, request changes, changes requested,"
        " not met, unmet, fail, failed, fails, partial, partly, partially, partially met",
    },
    firm=(True,),
)


def _yes_or_no(value: object) -> bool:
    return YES_OR_NO({"0": "no", "1": "yes"}.get(str(value), value))


def letter(value: object) -> str:
    """Reads "Member b", "**Entry B**" or "B (the streaming one)" as "B"."""
    named = r"\W*(?:(?i:member|entry|proposal|option|candidate|agent|solution)[\W_]*)?"
    found = re.match(rf"{named}([A-Za-z])(?:'s(?: \w+)?)?\s*(?:$|[^\w\s'])", str(value).strip())
    return found[1].upper() if found else str(value)


def items(value: object) -> list[Any]:
    """Returns the items of a list that hold something. Any other value is a list of one."""
    if isinstance(value, str) and value.startswith(('["', "[{")):  # it was encoded twice
        with suppress(ValueError):
            value = json.loads(value)
    if is_nothing(value):
        return []
    listed = value if isinstance(value, list | tuple) else [value]
    return [each for each in listed if each not in (None, "", {})]


def keyed_by(field: str, bare: str) -> Callable[[object], list[Any]]:
    """Returns a validator for a list of objects that may be written as one object, by `field`.

    With `member` and `stance`, `{"B": "support"}` is `[{"member": "B", "stance": "support"}]`.
    """

    def listed(value: object) -> Iterator[Any]:
        if not isinstance(value, dict) or field in map(name_of, value):
            yield from items(value)
            return
        for key, each in value.items():
            yield {field: key} | (each if isinstance(each, dict) else {bare: each})

    return lambda value: list(listed(value))


def _texts(value: object) -> list[str]:
    if isinstance(value, dict) and all(re.search(r"\d$", str(key)) for key in value):
        value = list(value.values())  # it is numbered
    if isinstance(value, str) and len(listed := re.split(r"(?m)^ *+(?:[-*]|\d+\.) ", value)) > 2:
        value = [each.strip() for each in listed]
    return [_text_of_item(each) for each in items(value)]


def _text_of_item(item: object) -> str:
    """Returns an item as text. Of `{"id": 1, "text": "A"}`, only "A" says anything."""
    if isinstance(item, dict):
        rest = {key: each for key, each in item.items() if key not in ("id", "number")}
        return flattened(next(iter(rest.values())) if len(rest) == 1 else rest)
    return flattened(item)


def _optional_text(value: object) -> str:
    return "" if is_nothing(value) else flattened(value)


def _required_text(value: object) -> str:
    return "" if value in ("…", "...") else flattened(value)


Text = Annotated[str, BeforeValidator(_optional_text)]
RequiredText = Annotated[str, Field(min_length=1), BeforeValidator(_required_text)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]
OptionalText = Annotated[Text, BeforeValidator(unless_declined)]
OptionalTexts = Annotated[Texts, BeforeValidator(unless_declined)]
YesOrNo = Annotated[bool, BeforeValidator(_yes_or_no)]
Letter = Annotated[str, BeforeValidator(letter)]
