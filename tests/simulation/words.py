"""Every word that is typed, and every line of work, is unique, and so can be traced."""

import re
from itertools import count

ENV_VALUE = "secret0envx"  # in the repo's .env, which no executor may see

typed_in = re.compile(r"\b(?:word|secret)\d+x\b").findall
secrets_in = re.compile(r"\bsecret\d+(?:env)?x\b").findall
_WORK = re.compile(r"\bwork\d+x\b")


def work_in(files):
    return set(_WORK.findall("".join(files.values())))


def origin_of(text):
    """The task as the person thinks of it, whatever its note's name, id or copies."""
    found = re.search(r"\borigin\d+\b", text)
    return found and found[0]


def number_of(origin):
    """Returns the part of an origin that may go into a title, and so into other notes' links."""
    return origin.removeprefix("origin")


class Words:
    def __init__(self):
        self._numbers = count(1)
        self.owners = {}  # work -> the task that it was done for, or None if on the base
        self.authors = {}  # work -> the executor that wrote it, or None if a person did

    def typed(self, private):
        return f"{'secret' if private else 'word'}{next(self._numbers)}x"

    def work(self, task_id, author=None):
        self.owners[word := f"work{next(self._numbers)}x"] = task_id
        self.authors[word] = author
        return word
