"""A command and the daemon agree on the id of a note that does not carry one yet."""

import time

from vault_council._snapshot.build import SnapshotBuilder
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.records import Records


def builder(session, *, remember):
    session.vault.take_in(session.vault.index.rescan())
    records = Records(session.home)
    return SnapshotBuilder(session.vault, records, session.job_runner, remember=remember)


def task_ids(builder):
    return list(builder.gather(time.time()).facts.tasks)


def test_a_command_that_began_before_the_daemon_gave_the_id(world):
    world.task("New")
    with open_session(world.home) as first, open_session(world.home) as second:
        command, daemon = builder(first, remember=False), builder(second, remember=True)
        assert task_ids(daemon) == ["T-001"]
        assert task_ids(command) == ["T-001"]


def test_a_command_that_runs_just_after_the_daemon_gave_the_id(world, monkeypatch):
    world.task("New")
    seen_by_command = []
    with open_session(world.home) as first, open_session(world.home) as second:
        daemon = builder(first, remember=True)
        read_repo = daemon.repos.facts

        def run_command_then_read_repo(*args):
            seen_by_command.append(tuple(second.snapshot().facts.tasks))
            return read_repo(*args)

        monkeypatch.setattr(daemon.repos, "facts", run_command_then_read_repo)
        assert task_ids(daemon) == ["T-001"]
    assert set(seen_by_command) == {("T-001",)}
