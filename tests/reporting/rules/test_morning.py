"""What needs the person, in which order, and how a row reads."""

from dataclasses import replace
from datetime import datetime

import pytest

from tests.support import facts as make
from tests.support.facts import HELD, NOW, after, attempt, facts_of, task
from vault_council._core import facts as f
from vault_council._daemon.decide import decide
from vault_council._reporting.morning_notes import markdown_rows
from vault_council._reporting.rules.inbox import Inbox
from vault_council._reporting.rules.morning import morning
from vault_council._reporting.rules.morning_row import MorningRow, RowKind
from vault_council._reporting.rules.plan_graph import GraphStep, plan_graph
from vault_council._tasks.rules.proof import PASSES_WITHOUT
from vault_kit.inert import without_gaps


def view_of(*given, inbox=None, now=NOW, problems=(), **settings):
    facts = replace(facts_of(*given, **settings), problems=problems)
    return morning(facts, decide(facts, now), inbox or Inbox(), now)


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def in_review(number, ended="2027-01-04T03:00:00", **note):
    return after(attempt(started=ended, commit=f"c{number}"), number=number, **note)


def waits_for(number, *others, **note):
    dependencies = tuple(f.Dependency(f"T-{n:03}", f"T-{n:03}") for n in others)
    return task(number, facts={"dependencies": dependencies}, **note)


def test_rows_go_by_priority_then_tasks_unblocked_then_age():
    rows = view_of(
        in_review(1, priority="low", ended="2027-01-01T00:00:00"),
        in_review(2),
        in_review(3, ended="2027-01-03T00:00:00"),
        in_review(4),
        in_review(5),
        in_review(6, priority="urgent", ended="2027-01-04T09:00:00"),
        waits_for(7, 5),
        waits_for(8, 7),
        waits_for(9, 4),
        waits_for(10, 4, status="cancelled"),
        in_review(1000),
        in_review(998),
    ).needs_you
    assert [(row.id, row.unblocks) for row in rows] == [
        *[("T-006", 0), ("T-005", 2), ("T-004", 1), ("T-003", 0)],
        *[("T-002", 0), ("T-998", 0), ("T-1000", 0), ("T-001", 0)],
    ]


BLOCKED = attempt(outcome="blocked")
NEEDS = {
    "a mistyped status": ([task(status="redy")], "stuck", "did you mean ready?"),
    "a bad priority": ([task(facts={"problem": "`priority` is invalid"})], "stuck", "priority"),
    "a draft with one": ([task(status="draft", facts={"problem": "bad"})], "stuck", "bad"),
    "a merge that waits for a stash": ([make.approved(hold=HELD)], "stuck", "stash b.txt"),
    "a rejection with no feedback": ([in_review(1, status="rejected")], "stuck", "feedback"),
    "an unknown executor": ([task(assigned_to="nobody")], "stuck", "no executor named"),
    "a class that no executor may see": ([task(privacy="local-only")], "stuck", "may not see"),
    "a dependency on a draft": ([waits_for(1, 2), task(2, status="draft")], "stuck", "(draft)"),
    "a dependency on itself": ([waits_for(1, 1)], "stuck", "cycle"),
    "a dependency that does not exist": (
        [task(facts={"dependencies": (f.Dependency("Gone", None, False),)})],
        "stuck",
        "does not exist",
    ),
    "a task's cap": (
        [after(attempt(executor="any", tokens_in=9, tokens_out=9), status="ready", max_tokens=5)],
        "stuck",
        "max_tokens",
    ),
    "a broken base": ([after(attempt(outcome="base-red"))], "blocked", "Fix the base"),
    "a failed task": ([after(attempt(outcome="error"))], "failed", "Fix that"),
    "a failed plan": ([make.plan("failed", status="failed")], "failed", "try again"),
    "an unknown planner": ([make.plan(assigned_to="nobody")], "stuck", "no executor"),
    "a failed meeting": ([make.meeting("failed", status="failed")], "failed", "go on"),
    "a capped meeting": ([make.meeting("capped", status="failed")], "failed", "go on"),
    "a meeting's mistyped status": ([make.meeting(status="redy")], "stuck", "ready"),
    "a proposed decision": ([make.decision(status="proposed")], "decision", "accepted"),
}


@pytest.mark.parametrize("case", NEEDS)
def test_all_that_only_the_person_can_move_is_listed(case):
    given, kind, words = NEEDS[case]
    view = view_of(*given)
    (row,) = view.needs_you
    assert (row.id, row.kind) == (given[0].id, kind)
    assert words in row.text
    assert row.id not in [each.id for each in view.running]


def test_work_that_moves_by_itself_is_not_listed():
    view = view_of(
        make.approved(1),
        waits_for(2, 1),
        task(3, priority="urgent"),
        task(4, status="draft"),
        task(5, status="cancelled"),
        make.decision(),
        executors={"any": {"cooldown_until": "2099-01-01T00:00:00"}},
    )
    assert view.needs_you == []
    assert [(row.id, row.kind) for row in view.running] == [
        ("T-001", "merging"),
        ("T-003", "queued"),
        ("T-002", "queued"),
    ]


def test_a_problem_that_stops_a_project_counts_its_queue_and_outdated_notes_come_last():
    outdated = MorningRow(RowKind.OUTDATED, "", "Design", "app", "Inbox/Design.md", "", since=0)
    problem = f.Problem("app", "Work is held up", "No repo.", stops_project=True)
    given = in_review(1, priority="low"), task(2, priority="high"), task(3)
    rows = view_of(*given, inbox=Inbox(to_read=[outdated]), problems=(problem,)).needs_you
    assert [row.label(with_project=False) for row in rows] == [
        "Notice, high priority, unblocks 2",
        "Review, low priority",
        "Outdated",
    ]


def test_a_review_gives_its_size_findings_and_proof():
    found = {"size": "7 files", "problems": ["A secret"], "warnings": ["CI changed"]}
    given = after(attempt(proof="no-tests", **found), priority="urgent")
    assert markdown_rows(view_of(given), with_project=False)["needs_you"] == [
        "[[report 1|T-001 T-001]]<br>**🔴 Review, urgent:** 7 files. A secret. CI changed."
        " Proof: none, as it has no tests."
    ]


@pytest.mark.parametrize(
    ("report", "text"),
    [
        ({"size": "1 file", "proof_due": True}, "1 file. Proof: still running."),
        (
            {"size": "1 file", "proof": "passes-without-change", "warnings": [PASSES_WITHOUT]},
            "1 file. Proof: none, as its tests also pass without the change.",
        ),
        ({"lines": 40}, "40 lines. Flagged."),  # as the first release wrote it
    ],
)
def test_a_review_is_summed_up_from_whatever_its_report_has(report, text):
    assert view_of(after(attempt(**report))).needs_you[0].text == text


def test_a_question_is_given_in_its_own_words_which_do_nothing():
    words = "Use ![[Secret]] or <b>a:: b</b>?"
    given = after(BLOCKED, facts={"questions": (make.question(text="Yes"),)})
    view = view_of(given, inbox=Inbox({"question 1.md": words}))
    (line,) = markdown_rows(view, with_project=False)["needs_you"]
    assert line.startswith("[[question 1|")
    assert without_gaps(line).endswith(f"Tick Send, so that your answer counts. {words}")
    assert not any(active in line for active in ("![[", "<b>", "::"))


def test_since_yesterday_begins_and_ends_at_midnight():
    times = ("2027-01-02T23:59:00", "2027-01-03T00:01:00", "2027-01-04T06:00:00")
    given = [make.merged(number, decided=at) for number, at in enumerate(times, 1)]
    view = view_of(*given, now=moment("2027-01-04T08:00:00"))
    assert [row.id for row in view.merged] == ["T-003", "T-002"]
    assert view.valid_until == moment("2027-01-05T00:00:00")
    assert view_of(*given, now=view.valid_until - 1) == view


def test_a_long_queue_is_counted_but_needs_are_all_listed():
    view = view_of(*map(task, range(1, 31)), *map(in_review, range(31, 91)))
    assert (len(view.needs_you), len(view.running), view.running[-1].name) == (60, 11, "20 more")


def step(id_, title, *after):
    return GraphStep(id_, f"{title}.md", title, "draft", after)


def test_a_plan_with_too_many_arrows_for_a_phone_is_drawn_in_stages():
    parts = [step(f"T-00{number}", "Part", "T-001") for number in (2, 3, 4)]
    graph = plan_graph([step("T-005", "End", "T-002", "T-004"), *parts, step("T-001", "Start")])
    assert (list(graph.arrows), graph.stages) == ([], [[0], [1, 2, 3], [4]])
    assert [each.id for each in graph.steps] == [f"T-00{number}" for number in range(1, 6)]


def test_a_plan_graph_is_one_column_without_implied_arrows():
    graph = plan_graph(
        [
            step("T-997", "Ship", "T-998", "T-1001"),
            step("T-1001", "Bind", "T-998"),
            step("T-1000", 'A "b" #1'),
            step("T-998", "C++"),
        ]
    )
    assert [each.id for each in graph.steps] == ["T-998", "T-1001", "T-997", "T-1000"]
    assert graph.steps[0].label == "C#43;#43;"
    assert '"' not in graph.steps[3].label
    assert (graph.arrows, graph.spacers) == ([(0, 1), (1, 2)], [(2, 3)])
    assert len(plan_graph([step("T-001", "A", "T-002"), step("T-002", "B", "T-001")]).arrows) == 2


def test_the_newest_drafts_are_listed_unless_they_need_the_person_already():
    drafts = [task(number, status="draft") for number in range(990, 1002)]
    view = view_of(*drafts, task(1002, status="draft", facts={"problem": "bad"}), task(1003))
    names = [row.id or row.title for row in view.sections["drafts"]]
    assert names == [*(f"T-{number}" for number in range(1001, 991, -1)), "2 more"]
    assert view.of(["another"]).sections["drafts"] == []
