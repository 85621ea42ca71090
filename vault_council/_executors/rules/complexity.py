"""Scores how hard a task looks. The score chooses a tier of executor, and an effort."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vault_council._core.facts import Outline, TaskFacts
from vault_council._issues.rules.text import address_alone
from vault_council._notes.fields import TOP_TIER
from vault_council._notes.kinds import Cause
from vault_council._tasks.rules.lifecycle import failures
from vault_kit.body import Body

EFFORTS = {1: "low", 2: "medium", 3: "high"}
_ROLE_POINTS = {"docs": 0, "chores": 0, "assets": 1, "review": 1, "data": 1}
_HARD = re.compile(
    r"\b(architect|concurren|race condition|deadlock|secur|authenticat|crypto|migrat|refactor"
    r"|performance|protocol|algorithm|distributed|memory leak)\w*"
)
_PATH = re.compile(r"(?<![\w./:@~-])(?=[\w-]{0,100}[./][\w.-])[\w./-]{1,200}\w")
_TEMPLATE_LINE = re.compile(r"\W*(?:(?:acceptance )?criteria\W*|description\W*)?")
_MAX_PATHS = 100
_EASY = re.compile(r"\b(typos?|rename|bump|reword|reformat|lint|changelog)\b")


@dataclass(frozen=True)
class Score:
    """A task's complexity: the points for each of its features, and its failed attempts."""

    parts: tuple[tuple[str, int], ...]
    retries: int

    @cached_property
    def points(self) -> int:
        return sum(points for _, points in self.parts)

    @cached_property
    def tier(self) -> int:
        """Returns the tier that the points call for, raised by one for each failed attempt."""
        if self.points > 5:
            first_tier = 3
        elif self.points > 2:
            first_tier = 2
        else:
            first_tier = 1
        return min(TOP_TIER, first_tier + self.retries)

    def __str__(self) -> str:
        parts = ", ".join(f"{name} {points:+}" for name, points in self.parts)
        retries = f", after {self.retries} failed" if self.retries else ""
        return f"Complexity score {self.points} ({parts}): tier {self.tier}{retries}."


def outline(title: str, body: Body) -> Outline:
    """Extracts the features of a task's text that scoring and routing use."""
    text = body.without_comments()
    words = f"{title}\n{text}".lower()
    paths = tuple(dict.fromkeys(_PATH.findall(text)))[:_MAX_PATHS]
    hard, easy = (tuple(sorted(set(pattern.findall(words)))) for pattern in (_HARD, _EASY))
    is_blank = not text.strip()
    is_unfilled = not is_blank and all(map(_TEMPLATE_LINE.fullmatch, text.lower().splitlines()))
    url = address.url if (address := address_alone(title, text)) else ""
    return Outline(len(text), len(body.checkboxes), hard, easy, paths, is_blank, is_unfilled, url)


def score(task: TaskFacts, cause: Cause) -> Score:
    """Scores a task by its scope, role, keywords and number of criteria."""
    assert task.note
    scope, seen = task.note.scope, task.outline
    parts = (
        ("scope", _scope_points(scope)),
        ("role", _ROLE_POINTS.get(task.note.role, 2)),
        ("keywords", _keyword_points(seen)),
        ("criteria", min(2, seen.criteria // 3)),
    )
    return Score(parts, 0 if cause in ("ready", "rejected") else failures(task))


def _scope_points(scope: Sequence[str]) -> int:
    if not scope:
        return 2
    one_or_two_files = len(scope) <= 2 and all(re.search(r"^[^*]*\w\.\w+$", g) for g in scope)
    return 0 if one_or_two_files else 1


def _keyword_points(seen: Outline) -> int:
    if seen.hard_words:
        return min(4, 2 * len(seen.hard_words))
    return -2 if seen.easy_words else 0
