"""The folder `cache/` may be deleted at any moment, and nothing is lost with it."""

import shutil

from tests.support.seats import meeting, received, seat
from vault_council._daemon.loop import serve
from vault_council._state.home import PROBES


def test_work_goes_on_when_the_cache_is_deleted_after_every_round_that_acts(world):
    for name in ("ann", "bob"):
        seat(world, name, {"roles": "review"})
    first = world.task("First", "echo work >> first")
    second = world.task("Second", "echo work >> second", depends_on="[[First]]")
    convened = meeting(world, procedure="compare", seats=["ann", "bob"])
    deleted = set()

    def delete_the_cache(snapshot, plan):
        if plan.actions:  # an idle daemon would otherwise fill the cache again without end
            deleted.update(world.home.cache.glob("*"))
            shutil.rmtree(world.home.cache, ignore_errors=True)

    for task in (first, second):
        serve(world.home, delete_the_cache, until_settled=True)
        shutil.rmtree(world.home.cache)
        world.report(task).tick("Approve")
    world.run()

    assert world.home.root / PROBES in deleted
    assert [(task["status"], task["attempt"]) for task in (first, second)] == [("merged", "1")] * 2
    assert [(world.repo / name).read_text() for name in ("first", "second")] == ["work\n"] * 2
    assert (convened["status"], len(received(world, "answer"))) == ("done", 2)
