"""Caps are checked again before each seat, judge and retry."""

import json

import pytest

from tests.plans.test_plans import plan_note
from tests.support.seats import meeting, received, seat
from tests.tasks.test_races import judges_prompts, racer
from vault_council._calls import call
from vault_council._core.call_outcome import Usage


@pytest.fixture
def world(make_world, monkeypatch):
    """Every call reports 100 tokens, as a CLI would and a read-only `command` cannot."""
    real = call.driver.transcript_of

    def metered(*args, **options):
        transcript = real(*args, **options)
        transcript.usage = Usage(90, 10)
        return transcript

    monkeypatch.setattr(call.driver, "transcript_of", metered)
    return make_world()


def test_a_meeting_stops_at_a_daily_cap_and_goes_on_when_it_is_raised(world):
    bob = seat(world, "bob", {"daily_tokens": 100})
    seat(world, "ann")
    world.note("Council/Chains/twice.md").write("## One\n\nSpeak.\n\n## Two\n\nAgain.\n")
    note = meeting(world, chain="twice", seats="ann, bob")
    world.run()
    assert note["outcome"] == "capped"
    assert "today bob has used 100, and daily_tokens is 100" in note["why"]
    assert [each.seat for each in received(world, "two")] == ["ann"]
    bob.set(daily_tokens=101)  # what the first run paid for must not count twice
    note.set(status="ready")
    world.run()
    assert (note["outcome"], len(received(world))) == ("answered", 4)


def test_a_split_is_not_asked_for_again_past_the_projects_cap(world):
    world.configure(daily_tokens=100)
    world.executor(command=["echo", json.dumps({"tasks": []})])
    plan = plan_note(world, "Prose.")
    world.run()
    assert (plan["status"], len(list(world.home.jobs.iterdir()))) == ("failed", 1)
    assert "from 1 to 100 tasks" in plan["why"]
    assert "today the project has used 100" in plan["why"]


def test_a_tasks_own_entries_count_before_its_judge_is_called(world):
    racer(world, "alpha", "echo one > c")
    racer(world, "bravo", "echo best > c")
    racer(world, "judge", "true", roles="review")
    task = world.task("Write", race=2, max_tokens=200)
    world.run()
    assert judges_prompts(world) == []
    assert "this task has used 200, and max_tokens is 200" in world.report(task).text


def test_a_panel_is_not_called_past_the_tasks_cap(world):
    world.executor()
    seat(world, "one", {"roles": "review"}, review={"satisfied": True})
    task = world.task("Write", "touch c", review="panel", max_tokens=100)
    world.run()
    assert (received(world), task["status"]) == ([], "review")
    assert "one was not called. A cap is reached" in world.report(task).text
