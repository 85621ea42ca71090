"""Matches the steps of a new split with the tasks that an earlier split made."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches

from vault_council._plans.rules.split_reply import PlanStep

_SHARED_WORDS = 0.6  # the share of the longer title's words that a rewording keeps


def match(
    steps: Sequence[PlanStep], titles: Mapping[str, str], started: Collection[str] = ()
) -> dict[str, str]:
    """Maps the key of each step that already has a task to that task's key in `titles`.

    A task that has `started` is never changed, so a step that was wrongly matched with it would
    never be done. Its title must therefore have the same words.
    """
    matched = {step.key: step.key for step in steps if step.key in titles}
    pairs = sorted(
        (-SequenceMatcher(None, step.title.casefold(), title.casefold()).ratio(), step.key, key)
        for step in steps
        if step.key not in matched
        for key, title in titles.items()
        if key not in matched
    )
    new_titles = {step.key: step.title for step in steps}
    for _, new, old in pairs:
        free = new not in matched and old not in matched.values()
        share = 1 if old in started else _SHARED_WORDS
        if free and _is_rewording(titles[old], new_titles[new], share):
            matched[new] = old
    return matched


def _is_rewording(old: str, new: str, share: float) -> bool:
    """Returns whether two titles differ only by typos, and by a few added or dropped words."""
    shorter, longer = sorted((re.findall(r"\w+", each.casefold()) for each in (old, new)), key=len)
    return len(shorter) >= max(1, share * len(longer)) and all(
        word in longer or (word.isalpha() and get_close_matches(word, longer, cutoff=0.85))
        for word in shorter
    )
