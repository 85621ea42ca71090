"""Variants of REPORT.md that the corpus lacks, and final messages in its place."""

import pytest

from vault_council._replies.report import parse_report, report_in_message

CLEAN = "---\nstatus: blocked\nquestion: Which?\noptions: [red, blue]\n---\nSaid"


@pytest.mark.parametrize(
    "text",
    [
        f"```markdown\n{CLEAN}\n```",
        f"````\n{CLEAN}\n````\n",
        f"\n\n{CLEAN}".replace("\n", "\r\n"),
        f"<think>\nstatus: done\n</think>\n{CLEAN}",
        "```yaml\nstatus: blocked\nquestion: Which?\noptions:\n  - red\n  - blue\n```\nSaid",
        "---\nstatus: blocked\nquestion: Which?\noptions:\n- red\n- blue\n\nSaid",
        "---\n  status: 'blocked'  # for now\n  question: |\n    Which?\n"
        "  options: [red, blue]\n---\nSaid",
        '+++\nstatus = "blocked"\nquestion = "Which?"\noptions = ["red", "blue"]\n+++\nSaid',
        '{"status": "blocked", "question": "Which?", "options": ["red", "blue"],'
        ' "summary": "Said"}',
        '---\n{"status": "blocked", "question": "Which?", "options": ["red", "blue"]}\n---\nSaid',
        "- **Status**: 🚧 Blocked\n- **Question**: Which?\n"
        "- **Options**:\n  - red\n  - blue\n\nSaid",
        "status: blocked\nquestion: Which?\noptions: red, blue\n\nSaid",
        "Status - blocked\nQuestion \u2014 Which?\nOptions: red | blue\n\nSaid",
        "| status | blocked |\n| question | Which? |\n| options | red; blue |\n\nSaid",
        "<status>blocked</status><question>Which?</question>\n"
        "<options><option>red</option><option>blue</option></options>\nSaid",
        "## Status: BLOCKED\nSaid\n## Question\nWhich?\n## Options\nA) red\nB) blue",
    ],
)
def test_it_is_read_as_the_clean_one(text):
    assert parse_report(text) == parse_report(CLEAN)


def test_a_title_above_the_header_joins_the_summary():
    report = parse_report("# Report\n\n---\nstatus: failed\n---\nSaid")
    assert (report.status, report.summary, report.fault) == ("failed", "# Report\n\nSaid", "")


def test_a_fenced_report_keeps_its_own_code_blocks():
    body = "I ran:\n```sh\nmake\n```\nIt passed."
    assert parse_report(f"```markdown\n---\nstatus: done\n---\n{body}\n```").summary == body


@pytest.mark.parametrize("nothing", ["null", "none", "None.", "N/A", '"n/a"', "~", "[]", "-", ""])
def test_a_word_for_nothing_is_nothing(nothing):
    fields = "".join(
        f"{name}: {nothing}\n" for name in ("lesson", "dissent", "question", "options")
    )
    assert parse_report(f"---\nstatus: done\n{fields}---\nSaid") == parse_report(
        "status: done\nSaid"
    )


def test_a_lesson_may_begin_with_such_a_word():
    assert parse_report("status: done\nlesson: None is falsy").lesson == "None is falsy"


@pytest.mark.parametrize(
    ("text", "status", "is_readable"),
    [
        ("---\nstatus: done\n---\nThe API returns:\nstatus: failed", "done", True),
        ("Status: failed\n\nIt should write:\n```\nstatus: done\n```", "failed", True),
        ("Status: failed\n\nThe note has:\n```\n---\nstatus: done\n---\n```", "failed", False),
        ("T-005: FAILED\n\nIt cannot run here.", "failed", True),
        ("# Blocked: I need a key\n\nSaid", "blocked", True),
        ("Failed uploads are now retried.", "done", False),
        ("Done with the first half.", "done", False),
        ("status: complete failure", "failed", False),
        ("status: done (partially)", "failed", False),
        ("status: done?", "failed", False),
        ("---\nstatus: not done\n---\n", "failed", True),
        ("---\nstatus: in progress\n---\n", "failed", False),
        ("---\nstatus: done or failed\n---\n", "failed", False),
        ("---\nstatus: done\nstatus: blocked\n---\n", "failed", False),
        ("---\ntitle: Report\n---\n## Status\n\nFailed", "failed", True),
        ('{"status": "done", "summary": "All went well, except', "done", False),
    ],
)
def test_a_doubtful_status_is_a_fault(text, status, is_readable):
    report = parse_report(text)
    assert (report.status, not report.fault) == (status, is_readable)


def test_options_beyond_the_tenth_are_named_in_the_question():
    report = parse_report(f"status: blocked\nquestion: Which?\noptions: {list('abcdefghijkl')}")
    assert (len(report.options), report.question) == (10, "Which?\n\nFurther options: k; l")


@pytest.mark.parametrize(
    ("message", "changed", "status"),
    [
        ("Which database should I use?\n\n1. SQLite\n2. Postgres\n\nThanks.", False, "blocked"),
        ("Done. Shall I add tests?", True, None),
        ("I added the model. Should old rows be kept?", True, "blocked"),
        ("I added the model. Shall I use SQLite or Postgres?", True, "blocked"),
        ("I added the model.\n\nWould you like docs or tests too?", True, None),
        ("Why did it fail? The path was wrong, and I fixed it.", True, None),
        ("It was already there. Is there anything else?", False, None),
        ("I read `a ? b : c` and https://example.org/?q=1", False, None),
        ("Here is my report:\n\n```\n---\nstatus: failed\n---\nNo luck.\n```", True, "failed"),
        ("I added a field.\n\nIt has two values:\n\n- status: failed\n- status: ok", True, None),
    ],
)
def test_a_final_message_can_stand_in_for_the_report(message, changed, status):
    report = report_in_message(message, changed)
    assert (report and report.status) == status
