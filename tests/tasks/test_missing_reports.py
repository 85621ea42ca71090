"""An executor whose report is missing or unreadable is asked once more, in its conversation."""

import pytest

from tests.support import own_drivers
from tests.support.agents import connect, report, shell

model = own_drivers.model  # a fixture


@pytest.fixture
def world(make_world, model):
    world = make_world()
    world.executor("loop", adapter="openai", endpoint=model.url, model="scripted")
    return world


def jobs_of_first_attempt(world):
    return sorted(job.name for job in world.home.jobs.glob("T-001-1-*"))


@pytest.mark.parametrize(
    "cli", [None, *(pytest.param(name, marks=pytest.mark.long) for name in ("codex", "claude"))]
)
def test_an_unreadable_report_is_fixed_and_its_question_is_kept(world, model, cli):
    if cli:
        world.executor("loop", **connect(cli, model))
    model.play(
        shell("touch c; echo 'I need a decision.' > .council/REPORT.md"),
        {"say": "Stopped."},
        shell(report("blocked", extra="question: Which one?\\n")),
        {"say": "Mended."},
    )
    task = world.task("Write")
    world.run()
    assert (task["status"], task["attempt"]) == ("blocked", "1")
    assert "Which one?" in world.inbox("question")[0].text
    assert "c" in world.files_on("council/T-001")
    assert all(each in model.requests()[-1] for each in ("Stopped.", "it has no `status:` line"))
    assert world.report(task)["tokens_out"] == "200"  # two requests in each of the two calls


@pytest.mark.long
def test_one_that_left_nothing_is_asked_once_and_then_fails(world, model):
    model.play({"say": "I will look into it."}, {"say": "I am on it."})
    task = world.task("Write", max_tokens=2100)  # so that there is no second attempt
    world.run()
    assert jobs_of_first_attempt(world) == ["T-001-1-report", "T-001-1-work"]
    assert world.report(task, 1)["why"] == "loop changed nothing and left no report."


@pytest.mark.long
def test_a_report_that_stays_unreadable_is_no_success(world, model):
    model.play(shell("touch c; echo 'Hm.' > .council/REPORT.md"), {"say": "A."}, {"say": "B."})
    task = world.task("Write", max_tokens=3000)
    world.run()
    assert world.report(task, 1)["outcome"] == "failed"
    assert "cannot be read" in world.report(task, 1)["why"]


@pytest.mark.parametrize(
    ("steps", "status", "words"),
    [
        ([{"say": "Should it be **red** or blue?"}], "blocked", "has a question"),
        pytest.param(
            [shell("touch c"), {"say": "I began. Should it be red or blue?"}],
            "blocked",
            "has a question",
            marks=pytest.mark.long,
        ),
        pytest.param(
            [shell("touch c"), {"say": "status: done\n\nTwo tests still fail."}],
            "review",
            "It may not be finished. Its summary says",
            marks=pytest.mark.long,
        ),
        pytest.param(
            [shell("touch c"), {"say": "Done. Shall I add tests?"}],
            "review",
            "It left no report",
            marks=pytest.mark.long,
        ),
    ],
)
def test_a_question_or_a_change_needs_no_second_call(world, model, steps, status, words):
    model.play(*steps)
    task = world.task("Write")
    world.run()
    assert (task["status"], jobs_of_first_attempt(world)) == (status, ["T-001-1-work"])
    assert words in world.report(task).text
    assert ["red" in each.text for each in world.inbox("question")] == [True] * (
        status == "blocked"
    )


def test_a_program_that_keeps_no_conversation_is_not_asked_again(make_world):
    world = make_world()
    world.executor()
    task = world.task("Write", "touch c; echo Status: failed; echo Did it. > .council/REPORT.md")
    world.run()
    assert (task["status"], jobs_of_first_attempt(world)) == ("review", ["T-001-1-work"])
    assert "Its report gives no status." in world.report(task).text


def test_a_long_summary_says_that_it_was_cut_and_a_long_opinion_is_whole(make_world):
    world = make_world()
    world.configure(second_opinion=True)
    world.executor()
    opinion = "seq 3000; echo '**Verdict:** Request changes'"
    world.executor("reader", command=["sh", "-c", opinion], roles="review")
    task = world.task("Write", 'touch c; report done "$(printf %020005d 0)" "lesson: null\\n"')
    world.run()
    written = world.report(task)
    assert (written["opinion"], written["lesson"]) == ("concerns", None)
    assert "(5 more characters were cut)" in written.text
    assert all(line in written.text for line in ("> 1\n", "> 3000\n"))
