"""`$COUNCIL_HOME` goes at each moment that matters to a running daemon."""

import shutil
import subprocess
import sys
import threading

import pytest

from tests.support.seats import meeting, seat, sh
from tests.support.world import mtimes
from vault_council._daemon import loop
from vault_council._errors import CouncilError
from vault_council._snapshot.build import SnapshotBuilder
from vault_kit.edit import new_note

MESSAGE = "The local state in .* was deleted"


def move_state_away(world):
    """As a file manager's trash does, or the first moment of a slow deletion."""
    world.home.root.parents[1].rename(world.folder / "deleted")


def test_a_daemon_stops_when_its_state_is_moved_away(world):
    with world.watching() as daemon:
        move_state_away(world)
        assert daemon.wait(60) == 1
    assert "was deleted" in (world.folder / "watch.log").read_text()


def test_a_sleeping_daemon_stops_when_its_lock_is_the_last_file_to_go(world, monkeypatch):
    """On a busy machine a whole round fits between the loss of the other files and that one."""
    monkeypatch.setattr(loop, "_POLL_SECONDS", 0)
    monkeypatch.setattr(loop, "_LONGEST_SLEEP_SECONDS", 5)
    sleep = loop.Daemon._sleep

    def lose_the_lock_and_sleep(daemon, *arguments, **options):
        (world.home.root / "daemon.lock").unlink()
        daemon._round_due = threading.Event()  # nothing else happens
        sleep(daemon, *arguments, **options)
        pytest.fail("It did not notice while it slept.")

    monkeypatch.setattr(loop.Daemon, "_sleep", lose_the_lock_and_sleep)
    with pytest.raises(CouncilError, match=MESSAGE):
        loop.serve(world.home, lambda *_: None, until_settled=False)


@pytest.mark.parametrize("round_fails", [False, True])
def test_a_round_that_loses_its_state_writes_no_note(world, monkeypatch, round_fails):
    world.task("Any", "touch c")
    before, gather = mtimes(world.vault), SnapshotBuilder.gather

    def gather_without_state(*arguments):
        shutil.rmtree(world.home.root)
        if round_fails:
            (world.home.root / "store/allowed.json").read_text()
        return gather(*arguments)

    monkeypatch.setattr(SnapshotBuilder, "gather", gather_without_state)
    with pytest.raises(CouncilError, match=MESSAGE):
        world.run()
    assert mtimes(world.vault) == before


def test_a_fault_that_cannot_be_logged_prints_no_traceback(world):
    script = """
import logging, shutil, sys
from pathlib import Path
from vault_council._daemon.loop import serve
from vault_council._errors import CouncilError
from vault_council._state.home import VaultHome

home = VaultHome(Path(sys.argv[1]))

def observe(survey, decision):
    shutil.rmtree(home.root)
    logging.error("A fault on some thread.")
    print("went on")

try:
    serve(home, observe, until_settled=True)
except CouncilError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, world.vault], capture_output=True, text=True
    )
    assert done.stdout.startswith("went on\nThe local state"), done.stderr
    assert done.stderr == ""


def test_a_plan_and_a_meeting_that_were_running_say_what_happened(make_world):
    world = make_world()
    world.executor("planner", command=["sh", "-c", "sleep 600"])
    for name in ("ann", "bob"):
        seat(world, name, answer=sh("sleep 600"))
    plan = world.note("Council/app/Plans/Launch.md")
    plan.write(new_note({"status": "ready", "assigned_to": "planner"}, "Launch it."))
    convened = meeting(world, seats="ann, bob", procedure="compare")
    with world.watching() as daemon:
        world.wait(plan, status="planning")
        world.wait(convened, status="running")
        daemon.kill()
        daemon.wait()
    shutil.rmtree(world.home.root.parents[1])
    world.add_project("app", world.repo)
    for name in ("ann", "bob"):
        seat(world, name)
    for _ in range(2):
        world.run()
        for note in (plan, convened):
            assert (note["status"], note["attempt"]) == ("failed", "1")
            assert "local state was deleted" in note["why"]

    plan.append("\n- [ ] One step\n").set(status="ready")
    convened.set(status="ready")
    world.run()
    assert (plan["status"], plan["attempt"]) == ("review", "2")
    assert (convened["status"], convened["attempt"]) == ("done", "2")
