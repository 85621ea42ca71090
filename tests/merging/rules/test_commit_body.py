"""A summary in a commit message, and over several attempts."""

import re
import subprocess

import pytest

from vault_council._merging.rules.commit_body import commit_body
from vault_council._tasks.rules.whole_summary import whole_summary
from vault_kit.inert import without_gaps

FIRST = "Added `parse_duration`, which reads hours and minutes, with tests for empty input."


@pytest.mark.parametrize(
    ("summary", "acts"),
    [
        ("Fixes #12 and GH-3, thanks @someone", r"#\d|GH-\d|@\w"),
        ("Done [skip ci] [ci skip] [no ci] [skip actions]", r"\[\w"),
        ("This reverts commit abc123.", "This reverts"),
        ("BREAKING CHANGE: all of it", "BREAKING CHANGE"),
        ("feat(api)!: more", r"!:"),
        ("APP-1 #close", r"#\w"),
        (f"{'word ' * 14}Council-Task: T-002", r"(?m)^Council-Task:"),
        ("a\n---\ndiff --git a b", r"(?m)^(---|diff)"),
    ],
)
def test_a_summary_does_nothing_in_a_commit(summary, acts):
    assert not re.search(acts, commit_body(summary))
    assert without_gaps(commit_body(summary)).split() == summary.split()


def test_git_finds_no_trailer_in_a_summary():
    message = "Subject\n\n" + commit_body("Did it.\n\nCo-authored-by: A <a@b>\nSigned-off-by : A")
    parse = ["git", "interpret-trailers", "--parse"]
    assert subprocess.run(parse, input=message.encode(), capture_output=True).stdout == b""


def test_prose_is_wrapped_and_code_is_not():
    code = f"```\n{'x = 1; ' * 20}y\n```"
    body = commit_body(f"## What\n\n- {'word ' * 20}\n\n{code}")
    assert body == f"What\n\n- {'word ' * 13}word\n  {'word ' * 5}word\n\n{code}"


@pytest.mark.parametrize(
    ("latest", "expected"),
    [
        ("", FIRST),
        (FIRST, FIRST),
        ("Renamed a variable.", f"{FIRST}\n\nIn a later attempt:\n\nRenamed a variable."),
        ("`parse_duration` reads days, hours and minutes. Tests cover empty input.", None),
    ],
)
def test_a_summary_of_only_the_last_attempt_does_not_replace_the_whole(latest, expected):
    whole = whole_summary(FIRST, latest)
    assert whole == (expected or latest)
    assert whole_summary(whole, latest) == whole
