"""Whether the chair should hand a piece of work to an executor."""

from typing import Literal

from vault_council._notes.kinds import Project

WorkKind = Literal[
    "implement",
    "docs",
    "assets",
    "3d",
    "chores",
    "review",
    "data",
    "contract",
    "integration",
    "merge",
    "hotfix",
]
Advice = Literal["delegate", "keep", "ask"]

LINES, FILES = 40, 2  # a change of this size goes to an executor
_CLEARLY_SMALL_LINES = 25


def should_delegate(project: Project, kind: WorkKind, lines: int, files: int) -> tuple[Advice, str]:
    if project.delegation == "off":
        return "keep", "The project's delegation is off."
    advice, why = _by_size(kind, lines, files)
    if advice == "ask" and project.borderline != "ask":
        return _asked_first(
            project, project.borderline, f"{why} The person has settled such cases."
        )
    if advice == "ask":
        return (
            "ask",
            f"{why} Ask the person once, and keep the answer: council_chair(borderline=…).",
        )
    return _asked_first(project, advice, why)


def _asked_first(project: Project, advice: Advice, why: str) -> tuple[Advice, str]:
    if advice == "delegate" and project.delegation == "ask":
        return "ask", f"{why} The project's policy is to ask first."
    return advice, why


def _by_size(kind: WorkKind, lines: int, files: int) -> tuple[Advice, str]:
    if kind in ("contract", "integration", "merge"):
        return "keep", "Contracts, integration and merging stay with the chair."
    if kind not in ("implement", "hotfix"):
        return "delegate", f"Work of the kind {kind} always goes to an executor."
    if kind == "hotfix" and lines < LINES:
        return "keep", "A small hotfix stays with the chair."
    if lines >= LINES or files >= FILES:
        return "delegate", f"It reaches {LINES} lines or {FILES} files."
    if lines < _CLEARLY_SMALL_LINES:
        return "keep", "Briefing and reviewing it would cost more than doing it."
    return "ask", f"It is close to {LINES} lines."
