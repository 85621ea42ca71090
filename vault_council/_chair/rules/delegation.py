"""Decides whether the chair should hand a piece of work to an executor."""

from enum import StrEnum
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:  # the MCP server imports this module before it can list its tools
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


class Advice(StrEnum):
    """What the chair should do with a piece of work."""

    DELEGATE = "delegate"
    KEEP = "keep"
    ASK = "ask"  # the user decides


LINES, FILES = 40, 2  # a change that reaches either size goes to an executor
_CLEARLY_SMALL_LINES = 25


def should_delegate(
    project: "Project", kind: WorkKind, lines: int, files: int
) -> tuple[Advice, str]:
    """Returns the advice for work of this kind and size, with a sentence that explains it."""
    if project.delegation == "off":
        return Advice.KEEP, "The project's delegation is off."
    advice, why = _by_size(kind, lines, files)
    if advice is Advice.ASK and project.borderline != "ask":
        return _with_policy(
            project, Advice(project.borderline), f"{why} The person has settled such cases."
        )
    if advice is Advice.ASK:
        return (
            Advice.ASK,
            f"{why} Ask the person once, and keep the answer: council_chair(borderline=…).",
        )
    return _with_policy(project, advice, why)


def _with_policy(project: "Project", advice: Advice, why: str) -> tuple[Advice, str]:
    """Turns "delegate" into "ask" if the project's policy is to ask first."""
    if advice is Advice.DELEGATE and project.delegation == "ask":
        return Advice.ASK, f"{why} The project's policy is to ask first."
    return advice, why


def _by_size(kind: WorkKind, lines: int, files: int) -> tuple[Advice, str]:
    """Returns the advice before the project's policy is applied. "ask" means a borderline size."""
    if kind in ("contract", "integration", "merge"):
        return Advice.KEEP, "Contracts, integration and merging stay with the chair."
    if kind not in ("implement", "hotfix"):
        return Advice.DELEGATE, f"Work of the kind {kind} always goes to an executor."
    if kind == "hotfix" and lines < LINES:
        return Advice.KEEP, "A small hotfix stays with the chair."
    if lines >= LINES or files >= FILES:
        return Advice.DELEGATE, f"It reaches {LINES} lines or {FILES} files."
    if lines < _CLEARLY_SMALL_LINES:
        return Advice.KEEP, "Briefing and reviewing it would cost more than doing it."
    return Advice.ASK, f"It is close to {LINES} lines."
