"""Faults that seeds have found, each cut down to a story that does not depend on a seed."""

import pytest

from tests.simulation import shortcuts
from tests.simulation.world import simulate

HOUR = 3600


def in_review(world):
    world.person.create()
    world.wait(20)


def the_clock_is_set_back_while_the_daemon_sleeps(world):
    in_review(world)
    world.clock.offset -= HOUR
    world.next_time.add("missed event")
    world.person.approve_all()


def the_clock_is_set_back_while_an_executor_works(world):
    world.next_time.add("slow executor")
    world.person.create()
    world.wait(1)
    world.clock.offset -= HOUR
    world.wait(10)
    world.person.approve_all()


def the_clock_is_set_back_while_a_merge_waits(world):
    in_review(world)
    world.person.rebase()
    world.person.approve_all()
    world.wait(4.5)
    world.clock.offset -= HOUR


def git_fails_once_while_facts_are_gathered(world):
    in_review(world)
    world.next_time.add("git fails")
    world.person.commit_to_base()
    world.person.approve_all()


def the_disk_is_full_when_a_task_is_first_seen(world):
    world.wait(1)
    world.disk.fill(0.5)
    in_review(world)
    world.person.approve_all()


def a_note_changes_just_as_a_failure_cannot_be_recorded(world):
    in_review(world)
    world.disk.fill(5)
    world.person.approve_all()
    world.clock.run(until=lambda: len(world.clock.threads) == 2)
    world.clock.run(until=lambda: len(world.clock.threads) == 1)
    world.person.create()
    world.wait(10)


def git_fails_once_while_a_stopped_attempt_is_collected(world):
    world.next_time.add("slow executor")
    world.person.create()
    world.wait(1)
    world.person.redirect()
    world.clock.run(until=lambda: not world.runner.running)
    world.next_time.add("git fails")
    world.wait(60)
    world.person.approve_all()


def the_disk_is_full_as_a_race_is_cancelled(world):
    world.next_time |= {"race", "slow executor"}
    world.person.create()
    world.wait(1)
    world.person.set_status("cancelled")
    world.clock.run(until=lambda: len(world.clock.threads) == 2)
    world.next_time.add("full disk")
    world.wait(120)
    world.person.set_status("ready")
    world.wait(60)
    world.person.approve_all()


@pytest.mark.parametrize(
    "story",
    [
        the_clock_is_set_back_while_the_daemon_sleeps,
        the_clock_is_set_back_while_an_executor_works,
        the_clock_is_set_back_while_a_merge_waits,
        git_fails_once_while_facts_are_gathered,
        the_disk_is_full_when_a_task_is_first_seen,
        a_note_changes_just_as_a_failure_cannot_be_recorded,
        git_fails_once_while_a_stopped_attempt_is_collected,
        the_disk_is_full_as_a_race_is_cancelled,
    ],
)
def test_the_task_merges_although(story):
    with shortcuts.installed():
        outcome = simulate(0, story=story)
    assert not outcome.failure, outcome
    assert outcome.happened["merge commit"] == 1, outcome
