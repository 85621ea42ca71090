"""Keeps text from notifying people, or from linking to and closing issues, on GitHub."""

import re

from vault_council._core.facts import TaskFacts
from vault_council._notes.kinds import Project

# Each alternative matches the empty place where a zero-width space breaks a reference.
_REFERENCES = re.compile(
    r"(?<=@)(?=[^\s\u200b])|((?<=\bGH-)|(?<=#)|(?<=/issues/)|(?<=/pull/))(?=\d)", re.IGNORECASE
)


def without_references(text: str) -> str:
    """Returns text that looks the same, in which `@name`, `#12` and `GH-12` do nothing."""
    return _REFERENCES.sub("\u200b", text)


def title_for_commits(title: str, task: TaskFacts, project: Project) -> str:
    """Returns the title without references, if we push it or if it came from a plan."""
    is_planned = task.note and task.note.step
    return without_references(title) if project.merge == "pr" or is_planned else title
