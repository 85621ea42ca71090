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


def fixer(name, lesson):
    """It words a lesson only when it is asked for one."""
    asked = "told 'You are fixing a'' problem'"
    return f"mkdir -p src; echo x >> src/{name}; {asked} && report done Ok 'lesson: {lesson}\\n'"


def test_the_fixer_words_a_lesson_that_is_kept_after_the_merge_and_counted(world):
    first = world.task("a", fixer("a", "Name things well."))
    second = world.task("b", fixer("b", "name things  WELL"))
    world.run()
    assert world.report(first)["lesson"] is None
    for each in (first, second):
        each.set(status="rejected", feedback="See my two comments in the diff")
    world.run()
    assert lessons(world) == []
    world.merge(first, second)
    (lesson,) = lessons(world)
    assert (len(lesson["sources"]), lesson["scope"]) == (2, ["src/"])
    assert (lesson["taught_by"], lesson["worded_by"]) == ("rejection", "shell")
    first_wording = lesson.text.splitlines()[-1]  # either task's may have been kept
    lesson.replace(f"\n{first_wording}\n", "\nNAME THINGS AFTER WHAT THEY DO\n")
    third = world.task("c", "grep -rh '' .council > src/c", scope="src/c")
    world.task("Elsewhere", scope="docs/**", status="draft")
    world.run()
    told = world.git("show", f"council/{third['id']}:src/c")
    assert ("NAME THINGS AFTER" in told, "two comments" in told) == (True, False)
    assert "NAME THINGS" not in world.council("context", "Elsewhere")
    world.merge(third)
    assert (lesson["times_given"], lesson["then_merged"], lesson["then_failed"]) == ("1", "1", "0")

    lesson.set(status="retired")
    world.task("d", status="draft")
    assert "NAME THINGS" not in world.council("context", "d")
    lesson.path.unlink()
    world.run()
    assert lessons(world) == []


def test_a_fixed_gate_teaches_only_a_lesson_that_stands_alone(world):
    world.configure(gates="! grep -qx 1 src/*")
    script = "mkdir -p src; if again; then {}; else echo 1 > src/{}; fi"
    tasks = [
        world.task(name, script.format(f": > src/{name}; {fixer(name, lesson)}", name))
        for name, lesson in {"a": "Run the generator first", "b": "See the error above"}.items()
    ]
    world.run()
    world.merge(*tasks)
    (lesson,) = lessons(world)
    assert (lesson["taught_by"], lesson.path.stem) == ("gate", "Run the generator first")


def test_a_lesson_that_keeps_preceding_failures_is_proposed_for_retirement(world):
    lesson = world.note("Council/app/Lessons/Skip the tests.md").write("Skip the tests.")
    for name in "ab":
        world.task(name, "report failed")
    world.run()
    (notice,) = world.inbox("notice")
    assert all(part in notice.text for part in ("|Skip the tests]]", "`retired`", "`keep: true`"))
    assert lesson["status"] is None
    lesson.set(keep=True)
    world.run()
    assert world.inbox("notice") == []


def test_answers_and_old_lessons_go_only_where_they_apply(world):
    world.task("Ask", "again || ask 'May I'; touch a")
    world.run()
    world.inbox("question")[0].set(answer="Yes, edit CHANGES.md")
    world.run()
    for text in ("See my two comments in the diff", "Always update CHANGES.md", "Use UTC"):
        world.note(f"Council/app/Lessons/{text}.md").write(
            f"---\ntaught_by: rejection\n---\n{text}"
        )
    world.task("Narrow", scope="src/**", status="draft")
    world.task("Wide", scope=["src/**", "CHANGES.md"], status="draft")
    texts = ("Yes, edit", "Always update", "Use UTC", "two comments")
    for name, expected in {"Narrow": ["Use UTC"], "Wide": list(texts[:3])}.items():
        brief = world.council("context", name)
        assert [text for text in texts if text in brief] == expected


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
    assert lessons(world) == []
    assert "You are fixing a problem" in world.council("context", fix["id"])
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
