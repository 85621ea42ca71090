"""A daemon can start straight after another was killed."""

from vault_council._state import locks
from vault_kit import clock


def test_a_lock_that_a_killed_daemons_child_holds_for_a_moment_is_waited_for(world, monkeypatch):
    world.home.create()
    held_by_the_child = locks.lock(world.home.root / "daemon.lock")
    monkeypatch.setattr(clock, "sleep", lambda seconds: held_by_the_child.close())
    with world.home.daemon_lock():
        assert held_by_the_child.closed
        assert locks.is_locked(world.home.root / "daemon.lock")
