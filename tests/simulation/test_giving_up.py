"""Loops that seeds have found, in which an executor was called again and again with no request."""

from tests.simulation import shortcuts
from tests.simulation.disk import property_of, with_property
from tests.simulation.world import simulate

FLAWED_WORK = {"after_merge": True, "always flaw": True}


def run(story, features):
    with shortcuts.installed():
        outcome = simulate(0, features, story)
    assert not outcome.failure, outcome


def has_given_up(world, kind):
    text = world.disk.notes[world.person.any_note(kind)]
    return property_of(text, "status") == "failed" and "Gave up" in property_of(text, "why")


def set_to_ready(world, kind):
    def change(text):
        return with_property(text, "status", "ready")

    world.person.edit(world.person.any_note(kind), change)


def test_work_that_merges_itself_and_always_fails_after_merge_gets_three_attempts_a_request():
    def story(world):
        world.person.create()
        world.wait(120)
        assert has_given_up(world, "task")
        assert world.happened["a call for work"] == 3
        world.person.set_status("ready")
        world.wait(120)
        assert has_given_up(world, "task")
        assert world.happened["a call for work"] == 6

    run(story, FLAWED_WORK | {"merge: auto": True})


def test_work_that_the_person_approves_each_time_always_goes_back_to_its_executor():
    def story(world):
        world.person.create()
        for _ in range(4):
            world.wait(30)
            world.person.approve_all()
        world.wait(30)
        assert world.happened["attempt for conflict"] == 4

    run(story, FLAWED_WORK)


def test_a_planner_that_is_always_cut_off_is_called_three_times_and_then_once_a_request():
    def story(world):
        world.person.write_note("Plans/Launch", ["status: ready"], "Launch it.")
        world.wait(120)
        assert has_given_up(world, "plan")
        assert world.happened["a call for splitting a plan"] == 3
        set_to_ready(world, "plan")
        world.wait(120)
        assert has_given_up(world, "plan")
        assert world.happened["a call for splitting a plan"] == 4

    run(story, {"replies lost": True})
