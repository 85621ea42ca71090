"""Reads the further work that an executor's report proposes, and the scope that it asks for."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from vault_council._core.call_outcome import FollowUp
from vault_council._replies.model import ReplyPart
from vault_council._replies.values import Text, flattened, is_nothing, items, unless_declined

_NO_FOLLOW_UPS = re.compile(r"\W*(?:no|nothing) (?:follow|further|more|else)", re.IGNORECASE)
_BOX = re.compile(r"^\[[ xX]\] ")
_END_OF_TITLE = re.compile(r"\n|(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?] +(?=[A-Z])")
_LABELLING_TITLE = re.compile(
    r"((?:\S+ ){2,12}?\S+?)(?:\*\*)?(?::| [-\u2013\u2014])(?:\*\*)? (.+)", re.S
)
_MAX_ITEM_CHARACTERS = 2000
_REASON = re.compile(r"\s+(?:[#(\u2013\u2014]|- |(?:to|for|because|since|so) )|:\s|\n")
_SEPARATOR = re.compile(r"[,;]\s*(?![^{]*\})|\s+and\s+")


class _Item(ReplyPart):
    """A follow-up that is written as an object."""

    other_names: ClassVar = {
        "title": "task name summary",
        "detail": "details description why reason body text",
    }
    overflow = "detail"
    title: Text = ""
    detail: Text = ""


def _follow_ups(value: object) -> list[FollowUp]:
    found = map(_follow_up, items(unless_declined(value)))
    return [each for each in found if not (is_nothing(each.title) or _declines(each))]


def _declines(follow_up: FollowUp) -> bool:
    return _NO_FOLLOW_UPS.match(follow_up.title) is not None


def _follow_up(item: Any) -> FollowUp:
    """Reads one item. A plain text's title is its first sentence, up to a colon or a dash."""
    if isinstance(item, dict) or (isinstance(item, str) and _Item.from_text(item)):
        fields = _Item.model_validate(item)
        if fields.title:
            return FollowUp(fields.title, fields.detail)
    text = _BOX.sub("", flattened(item).strip())[:_MAX_ITEM_CHARACTERS]
    title, *detail = _END_OF_TITLE.split(text, maxsplit=1)
    if (labelling := _LABELLING_TITLE.match(text)) and labelling.end(1) < len(title):
        title, *detail = labelling.groups()
    return FollowUp(title.replace("**", "").rstrip(". "), "".join(detail).strip())


def _globs(value: object) -> list[str]:
    """Returns the globs, without the reasons that a model writes beside them."""
    globs: list[str] = []
    for item in items(unless_declined(value)):
        text = flattened(next(iter(item.values())) if isinstance(item, dict) else item).strip()
        text = re.sub(r"^(?:glob|path|file|pattern):\s+", "", text[:_MAX_ITEM_CHARACTERS])
        named = _REASON.split(text, maxsplit=1)[0]
        globs += [each.strip().strip("`\"'") for each in _SEPARATOR.split(named)]
    # `*` and `**` are globs here, though elsewhere they are a way to say nothing.
    return list(dict.fromkeys(each for each in globs if "*" in each or not is_nothing(each)))


FollowUps = Annotated[tuple[FollowUp, ...], BeforeValidator(_follow_ups)]
AskedGlobs = Annotated[tuple[str, ...], BeforeValidator(_globs)]
