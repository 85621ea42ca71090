"""Tests lessons, trust and savings, which are all derived from the reports."""

import json

import pytest

from tests.support.facts import attempt, task
from tests.support.world import AGENT, NoteFile, commit
from vault_council._executors.rules.trust import TrustEvent, events_of, record_of

REVIEWER = "[ -e .council/TASK.md ] || {{ {}; exit; }}\n" + AGENT.replace("{", "{{").replace(
    "}", "}}"
)


def lessons(world):
    return [NoteFile(file) for file in sorted(world.vault.glob("Council/app/Lessons/*"))]


def promote(world, **properties):
    tasks = [world.task(f"Easy {n}", f"touch easy{n}", **properties) for n in range(3)]
    world.run()
    world.merge(*tasks)
    return tasks


def test_a_rejection_is_a_lesson_that_merges_counts_and_retires(world):
    first, second = (world.task(name, f"touch {name}") for name in ("a", "b"))
    world.run()
    first.set(status="rejected", feedback="Name things well.")
    world.run()
    second.set(status="rejected", feedback="name things  WELL")
    world.run()
    (lesson,) = lessons(world)
    assert len(lesson["sources"]) == 2
    lesson.replace("Name things well.", "NAME THINGS AFTER WHAT THEY DO")
    third = world.task("c", "cp .council/TASK.md c")
    world.run()
    assert "NAME THINGS AFTER" in world.git("show", "council/T-003:c")
    world.merge(third)
    assert (lesson["times_given"], lesson["then_merged"], lesson["then_failed"]) == ("2", "1", "0")

    lesson.set(status="retired")
    world.task("d", status="draft")
    assert "NAME THINGS" not in world.council("context", "d")
    lesson.path.unlink()
    world.run()
    assert lessons(world) == []


def test_a_fixed_gate_teaches_at_once_and_an_executor_only_after_its_merge(world):
    world.configure(gates="test ! -e c -o -e fixed || { echo run the generator; false; }")
    task = world.task(
        "Fix", r"again && touch fixed; touch c; report done Ok 'lesson: Mind the cache\n'"
    )
    world.run()
    (gate,) = lessons(world)
    assert "It said: run the generator" in gate.text
    world.merge(task)
    assert [each["taught_by"] for each in lessons(world)] == ["executor", "gate"]


def test_ten_lessons_at_most_and_the_fitting_ones(world):
    for number in range(12):
        world.note(f"Council/app/Lessons/{number}.md").write(f"GENERAL {number}")
    world.note("Council/app/Lessons/NEAR.md").write("---\nscope: src/**\n---\n")
    world.note("Council/app/Lessons/Far.md").write("---\nscope: docs/**\n---\nFAR")
    world.task("Any", scope="src/a.py", status="draft")
    brief = world.council("context", "Any")
    assert (brief.count("GENERAL"), "\nNEAR\n" in brief, "FAR" in brief) == (9, True, False)


@pytest.mark.parametrize(
    ("history", "trusted"),
    [
        ("ff", False),
        ("fff", True),
        ("frfaf", True),
        ("aaa", False),
        ("fffrar", True),
        ("fffrr", False),
        ("fffrrff", False),
        ("fffd", False),
        ("fffdfff", True),
    ],
)
def test_promotion_and_demotion(history, trusted):
    kinds = {"f": "first-pass", "a": "approved", "r": "rejected", "d": "defect"}
    events = [
        TrustEvent(at, kinds[letter], "x", "docs", "app") for at, letter in enumerate(history)
    ]
    assert record_of(events).trusted == trusted


def test_a_question_is_not_held_against_an_executor():
    asked = attempt(1, executor="x", outcome="blocked")
    merged = attempt(2, executor="x", cause="answer", verdict="merged")
    assert [e.kind for e in events_of(task(facts={"attempts": (asked, merged)}))] == ["first-pass"]


def test_only_trusted_unflagged_work_merges_by_itself_and_a_defect_ends_that(world):
    world.configure(merge="auto", gates="true")
    executor = world.note("Council/Executors/shell.md")
    easy = promote(world)
    assert executor["trust"] == "trusted"
    plain, flagged = world.task("Plain", "touch p"), world.task("Flagged", "touch pytest.ini")
    world.run()
    assert (plain["status"], flagged["status"]) == ("merged", "review")

    rule = world.note("Council/app/DECISIONS.md").write(
        "---\ncheck: 'false'\n---\nNot allowed yet."
    )
    held = world.task("Held", "touch h")
    world.run()
    assert held["status"] == "review"
    held.set(status="cancelled")
    rule.path.unlink()

    world.council("defect", easy[0]["id"], "It drops the last row")
    after = world.task("After", "touch q")
    world.run()
    assert (executor["trust"], after["status"]) == ("probation", "review")
    fix = world.note("Council/app/Tasks/Fix a defect in Easy 0.md")
    assert (fix["status"], "drops the last row" in fix.text) == ("draft", True)
    assert "drops the last row" in lessons(world)[0].text
    world.run()
    easy[0].set(defect="It drops the last rows")
    world.run()
    assert len(list(world.vault.glob("Council/app/Tasks/Fix*"))) == 1
    easy[0].set(defect="Dates are wrong")
    world.run()
    assert len(list(world.vault.glob("Council/app/Tasks/Fix*"))) == 2


def test_probation_gets_a_second_opinion_and_only_small_tasks(make_world):
    world = make_world()
    world.configure(second_opinion=True)
    world.note("Council/app/DECISIONS.md").write("RULE")
    script = "! touch spoilt 2>/dev/null && grep -E -c '^(RULE|.new)$'; echo Verdict: concerns"
    world.executor("veteran", command=["sh", "-c", REVIEWER.format(script)])
    promote(world)
    world.executor("novice")
    small = world.task("Fix a typo", "echo new > s", scope="s")
    large = world.task("Refactor it all", "touch l")
    world.run()
    assert (small["executor"], large["executor"]) == ("novice", "veteran")
    assert (world.report(small)["reviewer"], world.report(small)["opinion"]) == (
        "veteran",
        "concerns",
    )
    assert "> 2\n" in world.report(small).text  # it was shown the decision and the diff
    assert world.report(large)["reviewer"] is None


def test_a_revert_goes_through_the_gates_and_keeps_later_work(world):
    world.configure(after_merge="test -e later -o -e c")
    task = world.task("Add", "touch c; echo more >> a.txt")
    world.run()
    world.merge(task)
    commit(world.repo, {"later": "x"})
    assert "T-002" in world.council("revert", "T-001")
    assert "already" in world.council("revert", "T-001", ok=False)
    world.run()
    assert world.statuses() == {"T-001": "cancelled", "T-002": "merged"}
    assert "reverted" in task["why"]
    assert world.files_on("main") == {"a.txt", "b.txt", "later"}
    assert (world.repo / "a.txt").read_text() == "a\n"


def test_savings_are_measured_estimated_apart_and_outlive_the_index(world):
    world.executor(price_in=1, price_out=2)
    used = r"'tokens_in: 1000000\ntokens_out: 500000\n'"
    code = world.task("Code", f"seq 10 > c; report $(again && echo done || echo failed) Ok {used}")
    docs = world.task("Docs", "seq 5 > d", role="docs")
    world.run()
    world.merge(code, docs)

    def figures(*options):
        return json.loads(world.council("savings", "--json", *options))

    spared = 1500 + 60 * 10 + 800 + 40 * 5
    expected = {"calls": 3, "tokens": 3_000_000, "uncounted": 1, "usd": 4.0, "unpriced": 1}
    expected |= {"merged": 2, "first_pass": 2, "reviewed": 2, "estimated_tokens_spared": spared}
    before, note = figures(), world.note("Council/app/Savings.md")
    assert before["outside_claude"].items() >= expected.items()
    for shown in (
        "3,000,000 + 1 unknown",
        "4.00 + 1 unknown",
        "```mermaid",
        "**3,100**",
        "estimate",
    ):
        assert shown in note.text
    text = note.append("\nMy own remark.\n").text
    for cache in world.home.cache.glob("*.sqlite"):
        cache.unlink()
    world.run()
    assert (figures(), note.text) == (before, text)

    world.report(docs).path.unlink()
    assert figures()["total"]["merged"] == 1
    assert figures("--backfill")["total"]["estimated_tokens_spared"] == spared
    world.run()
    assert "My own remark." in note.text
