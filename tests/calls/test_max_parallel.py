"""Every kind of call counts against its executor's `max_parallel`."""

from dataclasses import replace

import pytest

from tests.support.facts import facts_of, task
from tests.support.seats import meeting, seat, sh
from tests.support.world import wait_for
from tests.tasks.test_races import racer
from vault_council._calls.wait_for_jobs import WaitReason
from vault_council._chair.review import review
from vault_council._core.facts import Run
from vault_council._daemon.decide import decide
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.records import Records
from vault_council._tasks.rules.schedule import load_of

pytestmark = pytest.mark.long

HOLD = "touch .council/holding; until [ -e .council/go ]; do sleep 0.05; done"
SATISFIED = {"score": 9, "satisfied": True}


def jobs(world, pattern):
    return [folder.name for folder in world.home.jobs.glob(pattern)]


def waits_for_a_slot(world, task_id):
    run = Records(world.home).runs.get(task_id)
    return run and [job.key for job in run.awaited if job.reason == WaitReason.SLOT]


def occupy(world, executor):
    """Starts T-001, which holds one slot of the executor until it is let go."""
    holder = world.task("Hold", "hold", assigned_to=executor)
    world.wait_until_holding("T-001")
    return holder


def test_a_panel_seat_waits_for_a_slot_without_spinning(world):
    seat(world, "one", {"max_parallel": 1, "roles": "review"}, review=SATISFIED)
    with world.watching():
        occupy(world, "one")
        reviewed = world.task("Write", "touch c", review="panel", assigned_to="shell")
        assert wait_for(lambda: waits_for_a_slot(world, "T-002")) == ["T-001-1-work"]
        with open_session(world.home) as session:
            facts = session.snapshot().facts
        assert facts.tasks["T-002"].run.job_running  # so the daemon sleeps until that job ends
        assert not jobs(world, "*-panel-*")
        world.let_go("T-001")
        world.wait(reviewed, status="review")
    assert "| one | 9/10, satisfied |" in world.report(reviewed).text


def test_cancelling_a_task_that_waits_for_a_slot_leaves_the_holder_running(world):
    seat(world, "one", {"max_parallel": 1, "roles": "review"}, review=SATISFIED)
    with world.watching():
        holder = occupy(world, "one")
        waiter = world.task("Write", "touch c", review="panel", assigned_to="shell")
        wait_for(lambda: waits_for_a_slot(world, "T-002"))
        world.wait(waiter, attempt="1")
        waiter.set(status="cancelled")
        world.wait(world.report(waiter), outcome="cancelled")
        world.let_go("T-001")
        world.wait(holder, status="review", attempt="1")
    assert not jobs(world, "*-panel-*")


def test_a_meeting_seat_waits_for_a_slot(make_world):
    world = make_world()
    seat(world, "one", {"max_parallel": 1}, review=SATISFIED)
    with world.watching():
        occupy(world, "one")
        held = meeting(world, procedure="review", files="a.txt")
        world.wait(held, why="Waiting for one.")
        assert not jobs(world, "M-001-*")
        world.let_go("T-001")
        world.wait(held, outcome="satisfied")


def test_a_task_does_not_start_while_a_panel_seat_has_the_slot(world):
    seat(world, "one", {"max_parallel": 1, "roles": "review"}, review=sh("sleep 600"))
    with world.watching():
        first = world.task("Write", "touch c", review="panel", assigned_to="shell")
        wait_for(lambda: "the panel is reviewing it" in str(first["why"]))
        later = world.task("Later", "touch d", assigned_to="one")
        wait_for(lambda: "is at its max_parallel of 1" in str(later["why"]), lambda: later.text)
        assert not jobs(world, "T-002-*")


def test_a_judge_waits_for_a_slot(make_world):
    world = make_world()
    racer(world, "alpha", "echo plain > c")
    racer(world, "bravo", "echo best of all > c")
    racer(world, "judge", HOLD, roles="review", max_parallel=1)
    with world.watching():
        occupy(world, "judge")
        raced = world.task("Write", race=2)
        wait_for(lambda: waits_for_a_slot(world, "T-002"))
        assert not jobs(world, "*-judge*")
        world.let_go("T-001")
        world.wait(raced, status="review", executor="bravo")


def test_races_that_start_together_share_the_slots_and_judge_with_them(make_world, tmp_path):
    """Each executor judges the races that it has entered, so this could deadlock."""
    world, marks = make_world(), tmp_path / "marks"
    marks.mkdir()
    world.configure(sandbox_write=str(marks))
    for name in ("alpha", "bravo", "charlie"):
        mark = marks / name
        alone = f"mkdir {mark} || touch {marks}/overlap; sleep 0.5; rmdir {mark}"
        racer(world, name, f"{alone}; echo {name} > c", max_parallel=1)
    tasks = [world.task(title, race=3) for title in ("One", "Two")]
    world.run()
    assert [each["status"] for each in tasks] == ["review", "review"]
    assert jobs(world, "*-judge*")
    assert not list(marks.iterdir())


def test_the_scheduler_counts_the_other_entries_of_a_race():
    run = Run(1, "alpha", stage="work", job_running=True)
    executors = {"alpha": {}, "bravo": {"max_parallel": 1}}

    def facts_with(run):
        racing = task(1, status="running", facts={"run": run, "last_run": 1})
        return facts_of(racing, task(2, assigned_to="bravo"), executors=executors)

    assert "about to start" in decide(facts_with(run), 1000).views["T-002"].why
    racing = facts_with(replace(run, other_executors=("bravo",)))
    assert load_of(racing) == {"alpha": 1, "bravo": 1}
    assert "is at its max_parallel of 1" in decide(racing, 1000).views["T-002"].why


def test_an_executor_with_no_slots_sits_on_no_panel(world):
    seat(world, "one", {"max_parallel": 0, "roles": "review"}, review=SATISFIED)
    reviewed = world.task("Write", "touch c", review="panel")
    world.run()
    assert "No other executor could sit on the panel." in world.report(reviewed).text
    assert not jobs(world, "*-panel-*")


@pytest.mark.parametrize(
    ("reader", "limits", "is_asked"),
    [
        ({"max_parallel": 1}, {}, True),
        ({"max_parallel": 0}, {}, False),
        ({}, {"max_tokens": 5}, False),
    ],
)
def test_review_assist_keeps_to_max_parallel_and_the_tasks_cap(world, reader, limits, is_asked):
    world.configure(review_assist=True)
    world.executor("reader", command=["echo", "Verdict: approve"], roles="review", **reader)
    world.task("Write", r"touch c; report done Done. 'tokens_in: 10\n'", **limits)
    world.run()
    with open_session(world.home) as session:
        shown = review(session, "T-001", None, "internal")
    assert bool(jobs(world, "*-assist")) == is_asked
    assert ("untrusted_diff" in shown) != is_asked
