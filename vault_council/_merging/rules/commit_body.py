"""Turns a task's summary into the body of a commit message, in which it is only text."""

import re
import textwrap

from vault_council._core.wording import cut_to
from vault_council._merging.rules.github_references import without_references
from vault_kit.inert import printable

_WIDTH = 72
_MAX_CHARACTERS = 4000
_LIST_MARK = re.compile(r" {0,3}(?:[-*+]|\d+[.)]) ")
_HEADING_MARK = re.compile(r"^#{1,6} +")
# Each alternative matches the empty place where a zero-width space goes.
_ACTS_IN_A_COMMIT = re.compile(
    r"""
    (?<=\[)(?=[\w -]{0,12}(?:skip|no[ ]ci))     # [skip ci] and its kin
  | (?<=\*\*\*)(?=NO_CI)
  | (?<=This)(?=[ \n]reverts[ \n]commit)
  | (?<=BREAKING)(?=[ -]CHANGE)                 # tools that choose a release's version
  | (?<=\#)(?=[^\W\d])                          # Jira's commands
  | ^(?=\#|---|diff[ ]-|Index:[ ]|From[ ])      # git would drop the line, or end the message there
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# A trailer such as `Co-authored-by:` or one of our own, or a conventional commit's `feat(api)!:`.
_KEY_OF_A_LINE = re.compile(r"^([ *-]*\w[\w-]*(?:\([^)\n]*\))?!?[ \t]*)(?=:(?!//))", re.MULTILINE)


def commit_body(summary: str) -> str:
    """Returns the summary, wrapped. It closes no issue, skips no check and forges no trailer."""
    lines, is_code = [], False
    for line in cut_to(printable(summary).strip(), _MAX_CHARACTERS).split("\n"):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        is_code = is_code != is_fence
        lines += [line.rstrip()] if is_code or is_fence else _wrapped(line)
    text = _KEY_OF_A_LINE.sub("\\1\u200b", "\n".join(lines))
    return without_references(_ACTS_IN_A_COMMIT.sub("\u200b", text))


def _wrapped(line: str) -> list[str]:
    if line.startswith(("    ", "\t", "|")):
        return [line.rstrip()]
    mark = _LIST_MARK.match(line)
    return textwrap.wrap(
        _HEADING_MARK.sub("", line),
        _WIDTH,
        subsequent_indent=" " * (mark.end() if mark else 0),
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]
