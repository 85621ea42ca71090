"""Identifies an inbox notice by its content."""

from vault_council._core.facts import Problem
from vault_kit.note import digest


def notice_key(problem: Problem) -> str:
    return digest(f"{problem.project}\n{problem.path}\n{problem.title}\n{problem.text}")
