"""Keeps text from notifying people, or from linking to and closing issues, on GitHub."""

import re

from vault_council._core.facts import TaskFacts
from vault_council._issues.rules.untrusted import marked_issue
from vault_council._notes.kinds import Project

# Each alternative matches the empty place where a zero-width space breaks a reference.
_REFERENCES = re.compile(
    r"(?<=@)(?=[^\s\u200b])|((?<=\bGH-)|(?<=#)|(?<=/issues/)|(?<=/pull/))(?=\d)", re.IGNORECASE
)


def without_references(text: str) -> str:
    """Returns text that looks the same, in which `@name`, `#12` and `GH-12` do nothing."""
    return _REFERENCES.sub("\u200b", text)


def title_for_commits(title: str, task: TaskFacts, project: Project) -> str:
    """Returns the title without references, if we push it or if the person did not write it.

    A plan writes the titles of its tasks, and a revert repeats the title of what it undoes.
    """
    is_generated = task.note and (task.note.step or task.note.reverts)
    is_generated = is_generated or marked_issue(task.page.properties)
    return without_references(title) if project.merge == "pr" or is_generated else title
