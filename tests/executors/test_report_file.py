"""Tests how an executor's output and REPORT.md are read."""

import os

import pytest

from vault_council._executors.events.parse import read
from vault_council._executors.report_file import read_report
from vault_council._git.workspaces.workspace import Workspace
from vault_council._replies.report import parse_report
from vault_council._state.home import VaultHome


@pytest.mark.parametrize(
    "header",
    [
        "status: blocked\nquestion: Which: a or #2?\noptions:\n- Use: a\n- Use #2",
        'Status: Blocked\nquestion: "Which: a or #2?"\noptions: ["Use: a", "Use #2"]',
        "status: blocked\r\nquestion: >-\r\n  Which: a\r\n  or #2?\r\noptions:\r\n- 'Use: a'\r\n"
        "- 'Use #2'",
    ],
)
def test_a_report_is_understood_as_models_write_it(header):
    claim = parse_report(f"---\n{header}\ntokens_in: many\n---\nSummary")
    assert (claim.status, claim.question, claim.summary) == (
        "blocked",
        "Which: a or #2?",
        "Summary",
    )
    assert claim.options == ("Use: a", "Use #2")


@pytest.mark.parametrize("kind", ["symlink", "fifo"])
def test_a_report_that_is_no_report_is_not_read(tmp_path, kind):
    (tmp_path / "outside").write_text("---\nstatus: done\n---\nprivate")
    workspace = Workspace(VaultHome(tmp_path / "vault"), "T-001", repo=None)
    file = workspace.path / ".council/REPORT.md"
    file.parent.mkdir(parents=True)
    if kind == "symlink":
        file.symlink_to(tmp_path / "outside")
    else:
        os.mkfifo(file)
    assert read_report(workspace) is None


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (
            '---\nstatus: blocked\nquestion: "a" or "b"?\noptions:\n- "a" (simple)\n---\nSaid',
            "blocked",
        ),
        ("---\nstatus: failed\nlesson: [WIP] needs a db\n---\nSaid", "failed"),
        ("---\nstatus: failed (tests do not pass)\n---\nSaid", "failed"),
        ("---\nstatus: partial\n---\nSaid", "failed"),
        ("Status: blocked\nquestion: Which?\n\nSaid", "blocked"),
        ("Said", "done"),
    ],
)
def test_a_sloppy_report_keeps_its_status_and_its_words(text, status):
    assert (parse_report(text).status, parse_report(text).summary) == (status, "Said")


def test_a_session_id_cannot_be_a_flag_and_noise_is_skipped():
    lines = ["Warning", "{broken", "[1]", '{"type": "thread.started", "thread_id": "--yolo"}']
    transcript = read("codex", lines).transcript()
    assert (transcript.began, transcript.session) == (True, "")
