"""A folder moves at each stage of a task, in each way that a move can arrive."""

import pytest

from tests.simulation import shortcuts
from tests.simulation.world import simulate


def unseen(world):
    world.person.create()


def running(world):
    world.next_time.add("slow executor")
    world.person.create()
    world.wait(4)


def in_review(world):
    world.person.create()
    world.wait(20)


def merging(world):
    in_review(world)
    world.person.approve_all()
    world.clock.run(until=lambda: len(world.clock.threads) == 2)


@pytest.mark.parametrize("stage", [unseen, running, in_review, merging])
@pytest.mark.parametrize(
    ("folder", "how"),
    [
        ("Council", "at once"),
        ("Council/app", "at once"),
        ("Council", "deletions first"),
        ("Council/app", "copies first"),
        ("Council", "in any order"),
    ],
)
def test_the_task_runs_once_and_merges(stage, folder, how):
    def story(world):
        world.disk.write("Council/app/Dashboard.md", "---\ncouncil: dashboard\n---\n")
        world.wait(1)
        stage(world)
        if how == "at once":
            world.mover.move(folder, rewrites_links=False)
        else:
            world.mover.move_by_sync(folder, how, seconds_apart=1)
        world.wait(200)
        world.person.approve_all()
        world.wait(30)
        assert not (world.home.vault / folder).exists()

    with shortcuts.installed():
        outcome = simulate(0, story=story)
    assert not outcome.failure, outcome
    assert (outcome.happened["attempt for ready"], outcome.happened["merge commit"]) == (1, 1)
