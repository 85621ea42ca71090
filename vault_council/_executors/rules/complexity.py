"""How hard a task looks, by a fixed score. It chooses a tier of executor, and an effort."""

import re
from dataclasses import dataclass
from functools import cached_property

from vault_council._core.facts import Outline, TaskFacts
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
_MAX_PATHS = 100
_EASY = re.compile(r"\b(typos?|rename|bump|reword|reformat|lint|changelog)\b")


@dataclass(frozen=True)
class Score:
    parts: tuple[tuple[str, int], ...]
    retries: int

    @cached_property
    def points(self) -> int:
        return sum(points for _, points in self.parts)

    @cached_property
    def tier(self) -> int:
        return min(TOP_TIER, 1 + (self.points > 2) + (self.points > 5) + self.retries)

    def __str__(self) -> str:
        parts = ", ".join(f"{name} {points:+}" for name, points in self.parts)
        retries = f", after {self.retries} failed" if self.retries else ""
        return f"Complexity score {self.points} ({parts}): tier {self.tier}{retries}."


def outline(title: str, body: Body) -> Outline:
    text = body.without_comments()
    words = f"{title}\n{text}".lower()
    paths = tuple(dict.fromkeys(_PATH.findall(text)))[:_MAX_PATHS]
    hard, easy = (tuple(sorted(set(pattern.findall(words)))) for pattern in (_HARD, _EASY))
    return Outline(len(text), len(body.checkboxes), hard, easy, paths)


def score(task: TaskFacts, cause: Cause) -> Score:
    assert task.note
    scope, seen = task.note.scope, task.outline
    one_or_two_files = len(scope) <= 2 and all(re.search(r"^[^*]*\w\.\w+$", g) for g in scope)
    parts = (
        ("scope", 2 if not scope else int(not one_or_two_files)),
        ("role", _ROLE_POINTS.get(task.note.role, 2)),
        ("keywords", min(4, 2 * len(seen.hard_words)) or -2 * bool(seen.easy_words)),
        ("criteria", min(2, seen.criteria // 3)),
    )
    return Score(parts, 0 if cause in ("ready", "rejected") else failures(task))
