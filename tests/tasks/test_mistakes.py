"""The usual mistakes of a first hour. At each, the vault says what to do next."""

import time

from vault_council._core.actions import ProbeExecutor
from vault_council._daemon.decide import decide
from vault_council._snapshot.command_session import open_session


def test_before_the_daemon_has_run_the_inbox_says_so(world):
    assert "council watch" in world.inbox("notice")[0].text
    world.run()
    assert world.inbox("notice") == []


def test_a_misspelt_property_is_named_with_the_right_one(world):
    slip = world.note("Council/app/Tasks/Slip.md").write("---\nStauts: ready\ndue: 1\n---\nDo it.")
    world.project.set(gates=None, max_parallel=None, gate="false", max_paralel=1, colour="red")
    world.run()
    assert slip["why"].endswith("The property stauts is ignored; did you mean status?")
    [notice] = world.inbox("notice")
    assert all(each in notice.text for each in ("mean gates?", "mean max_parallel?"))


def test_a_misspelt_privacy_still_keeps_the_note_from_the_cloud(world):
    task = world.task("Payroll", "touch c", privcy="Local only")
    world.run()
    assert "may not see local-only" in task["why"]


def test_with_no_executor_ready_the_inbox_says_how_to_get_one(make_world):
    world = make_world()
    world.note("Council/app/Plans/Goal.md").write("---\nstatus: ready\n---\nMake it so.")
    world.run()
    assert "run `council setup`" in world.inbox("notice")[0].text

    world.executor("grok", adapter="grok")
    world.council("probe")
    world.run()
    [notice] = world.inbox("notice")
    assert "npm install" in notice.text
    assert notice.path.stem in world.note("Council/Board.md").text
    with open_session(world.home) as session:
        assert ProbeExecutor("grok") in decide(session.snapshot().facts, time.time() + 61).actions

    world.executor()
    world.run()
    assert world.inbox("notice") == []
