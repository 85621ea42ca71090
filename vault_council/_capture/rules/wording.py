"""Compares the wordings of lines, to tell a copy or an edit from another piece of work."""

import re
import textwrap
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from vault_kit.links import fold
from vault_kit.note import digest

_TAG = re.compile(r"(?<!\S)#[\w/-]*[^\W\d][\w/-]*")
_OPEN_BOX = re.compile(r"\s*[-*+] \[[^xX-]\] ")
_TYPO_RATIO = 0.8
_DETAIL_DIGITS = 5
_MAX_COMPARED_WORDS = 60


class LineVersion(NamedTuple):
    """Digests of what a line says. A task lists those that it has seen."""

    words: str  # whatever their case, and without tags
    line: str  # the exact title, and the fields
    details: str  # of the first nested line, of all, and of the open checkboxes; or empty

    @property
    def first_detail(self) -> str:
        return self.details[:_DETAIL_DIGITS]

    @property
    def has_plain_details(self) -> bool:
        """Whether anything is nested under it that is not an open checkbox."""
        return self.details[_DETAIL_DIGITS : 2 * _DETAIL_DIGITS] != self._open_boxes

    @property
    def _open_boxes(self) -> str:
        return self.details[2 * _DETAIL_DIGITS :]

    def has_details_of(self, other: "LineVersion") -> bool:
        """Returns whether it has the other's details, or as many of them as a roll-over copies."""
        has_its_boxes = not self.has_plain_details and self._open_boxes == other._open_boxes
        return has_its_boxes or self.details in (other.details, "")

    def __str__(self) -> str:
        return "-".join(self)


def version_of(title: str, details: str, fields: Mapping[str, str]) -> LineVersion:
    words = " ".join(fold(without_tags(title)).split()).rstrip(".")
    line = f"{title} {sorted(fields.items())}"
    boxes = textwrap.dedent("\n".join(filter(is_open_box, details.split("\n"))))
    parts = details.partition("\n")[0], details, boxes
    nested = (digest(each)[:_DETAIL_DIGITS] for each in parts)
    return LineVersion(digest(words)[:10], digest(line)[:6], details and "".join(nested))


def read_versions(text: str) -> tuple[LineVersion, ...]:
    """Reads a list of versions, as a task's note has it."""
    return tuple(map(LineVersion._make, re.findall(r"(\w+)-(\w+)-(\w*)", text)))


def is_open_box(line: str) -> bool:
    return bool(_OPEN_BOX.match(line))


def without_tags(title: str) -> str:
    return " ".join(_TAG.sub("", title).split())


def is_continued(before: str, after: str) -> bool:
    """Returns whether one wording has all the words of the other, allowing for typos."""
    shared, lengths = _shared(before, after)
    return shared == min(lengths) > 0


def is_reworded(before: str, after: str) -> bool:
    """Returns whether two wordings have at least half of their words in common."""
    shared, lengths = _shared(before, after)
    return shared > 0 and (2 * shared >= max(lengths) or shared == min(lengths))


def _shared(before: str, after: str) -> tuple[int, tuple[int, int]]:
    """Returns how many words two wordings share, and how many each has."""
    first, second = (
        re.findall(r"\w+", fold(without_tags(each)))[:_MAX_COMPARED_WORDS]
        for each in (before, after)
    )
    unused = list(second)
    for position, word in enumerate(first, 1):
        alike = (each for each in unused if _is_alike(word, each, is_last=position == len(first)))
        if partner := word if word in unused else next(alike, None):
            unused.remove(partner)
    return len(second) - len(unused), (len(first), len(second))


def _is_alike(old: str, new: str, *, is_last: bool) -> bool:
    if not (old.isalpha() and new.isalpha()):  # `bug 12` and `bug 123` differ
        return False
    was_half_typed = is_last and new.startswith(old)
    return was_half_typed or SequenceMatcher(None, old, new).ratio() >= _TYPO_RATIO
