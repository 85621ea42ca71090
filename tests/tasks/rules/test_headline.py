"""A report's headline, the order of its files, and its list of what was left out."""

import pytest

from vault_council._calls.record import Reply
from vault_council._git.repository import FileChange
from vault_council._git.rules.change_filter import IGNORED, OUTSIDE_SCOPE
from vault_council._meetings.record import SeatReview
from vault_council._tasks.record import AttemptResult, GateResult
from vault_council._tasks.report import headline
from vault_council._tasks.rules import left_out
from vault_council._tasks.rules.file_order import by_risk
from vault_council._tasks.rules.headline import Concern, Severity, concerns_in, labels_of
from vault_kit.edit import new_note
from vault_kit.note import parse

DONE = {"outcome": "done", "why": "Done, and the gates passed.", "passed_gates": ["make"]}
CLEAN = AttemptResult(outcome="done")
WEAK_PROOF = Concern(Severity.WARNING, "Tests prove nothing")


def first_line(found, **properties):
    concerns = concerns_in(found)
    labels = {
        "problems": labels_of(concerns, Severity.PROBLEM),
        "warnings": labels_of(concerns, Severity.WARNING),
    }
    return headline.from_properties(DONE | labels | properties).partition("\n")[0]


def scored(*scores):
    said = {"absent": "", "satisfied": True, "summary": "", "findings": ()}
    return CLEAN.replace(seats=[SeatReview(executor="a", score=each, **said) for each in scores])


def reviewed(text, outcome="done"):
    return CLEAN.replace(opinion=Reply(executor="b", outcome=outcome, text=text))


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (CLEAN, "[!success] Done, and the gates passed."),
        (scored(9, 7, None), "[!success] Done, and the gates passed."),
        (reviewed("Verdict: approve"), "[!success] Done, and the gates passed."),
        (CLEAN.with_flag("CI changed: .ci/run."), "[!warning] CI changed"),
        (scored(9, 6), "[!warning] Scored 6/10 on the panel"),
        (scored(9, 1).with_flag("CI changed: a."), "[!danger] Scored 1/10 on the panel"),
        (reviewed("Verdict: concerns"), "[!warning] Reviewer has concerns"),
        (reviewed("Hmm, hard to say."), "[!warning] Unclear opinion"),
        (reviewed("", "error"), "[!warning] No second opinion"),
        (CLEAN.replace(refused=["a.example:443"]), "[!warning] A host was refused"),
        (CLEAN.replace(refused=["a.example", "b.example"]), "[!warning] 2 hosts were refused"),
        (CLEAN.replace(caveat="It ran unprotected."), "[!warning] A warning on how it ran"),
        (
            CLEAN.replace(checks=[GateResult(command="make", passed=True, flaky=True)]),
            "[!warning] A gate is flaky",
        ),
        (
            CLEAN.with_flag("CI changed: a.").with_flag("Left out: b.", is_severe=True),
            "[!danger] Left out",
        ),
    ],
)
def test_the_headline_is_the_worst_finding(found, expected):
    assert first_line(found) == f"> {expected}"


def test_findings_that_do_not_fit_the_first_screen_are_counted():
    labels = [f"Finding number {n} of a great many" for n in range(6)]
    also = headline.from_properties(DONE | {"warnings": labels}).split("\n")[1]
    assert also == f"> **Also:** {labels[1]} · {labels[2]} · 3 more"


def test_work_that_no_gate_has_checked_is_not_green():
    assert first_line(CLEAN, passed_gates=None).startswith("> [!info]")


def test_a_failure_stays_the_headline_and_a_stop_is_lowered():
    secret = CLEAN.with_flag("A likely secret was added: a.", is_severe=True)
    assert first_line(secret, outcome="failed", why="It gave up.") == "> [!failure] It gave up."
    assert first_line(secret, outcome="stopped", why="Stopped.") == "> [!danger] Stopped."


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_late_finding_lowers_the_headline_once_and_keeps_what_was_typed(newline):
    properties = DONE | {"size": "1 file", "proof_says": "Under way."}
    rest = "> Mine.\n\n- [x] Approve (T-1)\n\n## Summary\n\n> [!note] Theirs\n"
    text = new_note(properties, f"# T-1: A\n\n{headline.from_properties(properties)}{rest}")
    late = {"proof_says": "They pass without it."}, [WEAK_PROOF]

    amended = headline.amend(text.replace("\n", newline), *late)

    assert parse(amended).body == (
        "# T-1: A\n\n> [!warning] Tests prove nothing\n> Done, and the gates passed.\n"
        f"> **Size:** 1 file\n> **Proof:** They pass without it.\n{rest}"
    ).replace("\n", newline)
    assert headline.amend(amended, *late) == amended


def test_the_headline_of_a_released_report_is_lowered_too():
    text = new_note(DONE, "> [!success] Done, and the gates passed.\n> codex · 3 s\n\n## Summary\n")
    assert parse(headline.amend(text, {}, [WEAK_PROOF])).body.startswith(
        "> [!warning] Tests prove nothing\n> Done, and the gates passed.\n> codex · 3 s\n\n"
    )


def test_files_are_ordered_by_risk_and_then_by_size():
    expected = {
        "config.min.js": 1,  # it holds a secret
        ".ci/run": 1,
        "src/large.py": 90,
        "src/small.py": 2,
        "tests/test_new.py": 200,
        "README.md": 300,
        "uv.lock": 900,
        "api/client.go": 800,
        "api_pb2.py": 700,
    }
    files = [FileChange(path, added, 0) for path, added in sorted(expected.items())]
    patch = "".join(
        f"diff --git a/{path} b/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n"
        "+// Code generated by a tool. DO NOT EDIT.\n"
        for path in ("api/client.go", ".ci/run")
    )
    ordered = by_risk(files, patch, {"config.min.js"}, {"config.min.js", ".ci/run", "uv.lock"})
    assert [file.path for file in ordered] == list(expected)


def test_all_that_git_ignores_is_counted_in_one_line():
    caches = [f".pytest_cache/v/{n}" for n in range(10)] + ["src/__pycache__/", "local.cfg"]
    reasons = dict.fromkeys(caches, IGNORED) | {"setup.py": OUTSIDE_SCOPE}
    assert left_out.listing(reasons, limit=5) == [
        "setup.py: outside the scope",
        "12 ignored by git: local.cfg, .pytest_cache/, src/__pycache__/",
    ]


def test_a_finding_that_is_the_title_is_not_listed_again():
    race = {"no_winner": True, "why": "The race has no winner, since no judge ranked its entries."}
    warnings = {"warnings": ["The race has no winner", "A gate is flaky"]}
    lines = headline.from_properties(DONE | race | warnings).splitlines()
    assert lines[1] == "> **Also:** A gate is flaky"
