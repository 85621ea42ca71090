"""Lays out a plan's tasks as a Mermaid graph of one column, which fits a phone's width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from vault_council._core.task_identity import id_order
from vault_kit import inert

_MOST_DRAWN = 40  # a longer plan is only listed
_MOST_ARROWS_BESIDE = 1  # any one box; with more, Mermaid spreads the boxes too wide for a phone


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
    """Tasks from top to bottom. The numbers in the other fields are places in that order."""

    steps: list[GraphStep]
    arrows: Sequence[tuple[int, int]] = ()
    spacers: Sequence[tuple[int, int]] = ()  # invisible edges, which keep boxes in one column
    stages: Sequence[Sequence[int]] = ()  # groups of tasks, which are drawn in place of arrows

    @property
    def is_drawn(self) -> bool:
        return 0 < len(self.steps) <= _MOST_DRAWN


def plan_graph(steps: Sequence[GraphStep]) -> PlanGraph:
    """Puts each task below its dependencies, with arrows if there is room and else in stages."""
    ordered = _in_dependency_order(steps)
    if len(ordered) > _MOST_DRAWN:
        return PlanGraph(ordered)
    arrows, places = _arrows(ordered), range(len(ordered))
    if any(sum(min(a) < place < max(a) for a in arrows) > _MOST_ARROWS_BESIDE for place in places):
        return _in_stages(ordered)
    return PlanGraph(ordered, arrows, [pair for pair in pairwise(places) if pair not in arrows])


def _in_dependency_order(steps: Sequence[GraphStep]) -> list[GraphStep]:
    """Follows each chain of tasks to its end before it begins the next, to keep arrows short."""
    left = {step.id: step for step in sorted(steps, key=lambda step: id_order(step.id))}
    placed: dict[str, int] = {}
    ordered = []
    while left:
        free = [step for step in left.values() if left.keys().isdisjoint(step.after)]
        candidates = free or left.values()  # in a cycle, none is free
        step = max(candidates, key=lambda s: max((placed.get(i, -1) for i in s.after), default=-1))
        placed[step.id] = len(placed)
        ordered.append(left.pop(step.id))
    return ordered


def _arrows(ordered: Sequence[GraphStep]) -> list[tuple[int, int]]:
    """Returns an arrow for each dependency that the others do not imply."""
    place = {step.id: number for number, step in enumerate(ordered)}
    upstream: dict[str, set[str]] = {}
    arrows = []
    for step in ordered:
        implied = {id_ for each in step.after for id_ in upstream.get(each, ())}
        upstream[step.id] = implied | set(step.after)
        arrows += [(place[each], place[step.id]) for each in step.after if each not in implied]
    return arrows


def _in_stages(ordered: Sequence[GraphStep]) -> PlanGraph:
    """Puts each task in the stage after that of its last dependency."""
    stage: dict[str, int] = {}
    for step in ordered:
        stage[step.id] = 1 + max((stage.get(each, 0) for each in step.after), default=0)
    steps = sorted(ordered, key=lambda step: (stage[step.id], id_order(step.id)))
    groups = groupby(range(len(steps)), key=lambda place: stage[steps[place].id])
    return PlanGraph(steps, stages=[list(places) for _, places in groups])
