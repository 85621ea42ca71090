"""A fault that a seed found: an untrusted executor's work merged unreviewed under `merge: auto`."""

import pytest

from tests.simulation import shortcuts
from tests.simulation.disk import property_of
from tests.simulation.world import simulate


def is_set_back(world, report):
    world.disk.write(report, world.disk.versions[report][0])


def is_deleted(world, report):
    world.disk.remove(report)


@pytest.mark.parametrize("mishap", [is_set_back, is_deleted])
def test_work_still_needs_review_if_the_report_of_its_untrusted_author(mishap):
    def story(world):
        world.invariants.asks["ready", "origin1"] += 1
        world.person.write_note("Tasks/Task", ["status: ready", "assigned_to: local"], "origin1")
        world.wait(30)
        task, first_report = world.person.any_note("task"), world.person.any_note("report")
        world.invariants.asks["ready", "origin1"] += 1
        text = world.disk.notes[task].replace("assigned_to: local", "assigned_to: cloud")
        world.disk.write(task, text.replace("status: review", "status: ready"))
        world.wait(30)
        assert property_of(world.disk.notes[task], "attempt") == "2"
        mishap(world, first_report)

    with shortcuts.installed():
        outcome = simulate(0, {"merge: auto": True}, story)
    assert not outcome.failure, outcome
    assert not outcome.happened["merge commit"], outcome
