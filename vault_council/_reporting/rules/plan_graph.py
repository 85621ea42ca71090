"""Lays out a plan's tasks as a Mermaid graph of one column, which fits a phone's width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from vault_council._core.task_identity import id_order
from vault_kit import inert

_MOST_DRAWN = 40  # a longer plan is only listed


@dataclass(frozen=True)
class GraphStep:
    """One task in a plan's graph."""

    id: str
    path: str
    link_text: str  # the shortest text that reaches its note; Obsidian links a box by its label
    status: str
    after: Sequence[str] = ()  # the ids of the plan's tasks on which it depends

    @property
    def label(self) -> str:
        """The link text, with each sign as a character code, since Mermaid interprets many."""
        return re.sub(r"[^\w ]|_", lambda sign: f"#{ord(sign[0])};", inert.line(self.link_text))


@dataclass(frozen=True)
class PlanGraph:
    """Tasks from top to bottom, and the edges between their places in that order."""

    steps: list[GraphStep]
    arrows: list[tuple[int, int]]
    spacers: list[tuple[int, int]]  # invisible edges, which keep two boxes from sharing a row

    @property
    def is_drawn(self) -> bool:
        return 0 < len(self.steps) <= _MOST_DRAWN


def plan_graph(steps: Sequence[GraphStep]) -> PlanGraph:
    """Puts each task below its dependencies, and leaves out the arrows that others imply."""
    ordered = _in_dependency_order(steps)
    if len(ordered) > _MOST_DRAWN:
        return PlanGraph(ordered, [], [])
    place = {step.id: number for number, step in enumerate(ordered)}
    upstream: dict[str, set[str]] = {}
    arrows = []
    for step in ordered:
        implied = {id_ for each in step.after for id_ in upstream.get(each, ())}
        upstream[step.id] = implied | set(step.after)
        arrows += [(place[each], place[step.id]) for each in step.after if each not in implied]
    spacers = [pair for pair in pairwise(range(len(ordered))) if pair not in arrows]
    return PlanGraph(ordered, arrows, spacers)


def _in_dependency_order(steps: Sequence[GraphStep]) -> list[GraphStep]:
    """Takes the lowest id whose dependencies are placed, or in a cycle just the lowest id."""
    left = {step.id: step for step in sorted(steps, key=lambda step: id_order(step.id))}
    ordered = []
    while left:
        free = (step for step in left.values() if left.keys().isdisjoint(step.after))
        ordered.append(left.pop(next(free, next(iter(left.values()))).id))
    return ordered
