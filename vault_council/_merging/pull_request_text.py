"""Writes a pull request's description. It leaves the machine, so the privacy filter applies."""

import re
from functools import partial

from vault_council._core.facts import TaskFacts
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._merging.rules.github_references import without_references
from vault_council._notes import earlier_versions
from vault_kit import inert

_BEGIN, _END = "<!-- vault-council: begin -->", "<!-- vault-council: end -->"
_OURS = re.compile(f"{_BEGIN}.*?{_END}", re.DOTALL)
_MAX_SECTION_CHARACTERS = 12_000  # GitHub allows 65,536 characters for the whole body


def describe(privacy: PrivacyFilter, task: TaskFacts) -> str:
    """Returns the description, made from the task's reports unless its notes are private."""
    assert task.latest
    report = task.latest.page.path
    if not (privacy.release(report) and privacy.release(task.page.path)):
        return f"The notes of {task.id} are private, and are not shown here."
    # An attempt that only ran the gates again has no summary, so we look in earlier reports.
    summaries = (privacy.summary(each.page.path) for each in task.attempts[::-1])
    passed = task.latest.report.passed_gates or earlier_versions.passed_gates(
        partial(privacy.section, report)
    )
    sections = {
        "Summary": next(filter(None, summaries), ""),
        "Criteria": privacy.section(report, "Criteria"),
        "Gates": "\n".join(f"- Passed: {inert.without_gaps(gate)}" for gate in passed),
        "Council review": privacy.section(report, "Council review"),
    }
    return "\n\n".join(
        f"## {title}\n\n{for_github(text[:_MAX_SECTION_CHARACTERS])}"
        for title, text in sections.items()
        if text.strip()
    )


def for_github(text: str) -> str:
    """Escapes text so that on GitHub it notifies nobody, closes no issue and loads no image."""
    return without_references(inert.block(text))


def with_description(body: str, description: str) -> str:
    """Returns the body with our part replaced or appended. What people wrote around it is kept."""
    ours = f"{_BEGIN}\n{description}\n{_END}"
    edited, found = _OURS.subn(lambda _: ours, body, count=1)
    return edited if found else f"{body}\n\n{ours}".lstrip()
