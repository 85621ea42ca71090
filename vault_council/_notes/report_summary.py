"""Finds the summary in a report, for a commit, a pull request or another task's brief."""

import re

from vault_kit import inert
from vault_kit.body import Body

SUMMARY = "Summary"

_SECTION = re.compile(rf"^## {SUMMARY}[ \t]*$(.*?)(?=^#{{1,2}} |\Z)", re.MULTILINE | re.DOTALL)


def summary_in(report: str) -> str:
    """Returns a report's summary as plain text, with any edits that the person has made to it.

    The summary is the section's quote, if it has one, and a line outside that is a comment. The
    report is not parsed, since its diffs are long.
    """
    found = _SECTION.search(report.replace("\r\n", "\n"))
    lines = Body(found[1]).without_comments().split("\n") if found else []
    if any(line.startswith(">") for line in lines):
        lines = [re.sub(r"^> ?", "", line) for line in lines if line.startswith(">") or not line]
    return inert.without_gaps("\n".join(lines)).strip()
