"""The daemon, and what it started, die without warning."""

import os
import shutil
import signal
import sys

import pytest

from tests.crashes.leftovers import leftovers, processes_in
from tests.crashes.storm import Storm
from tests.support.world import wait_for

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc"),
]


def test_a_small_storm_of_kills(make_world):
    storm = Storm(make_world(), seed=1)
    storm.rage(kills=8, tasks=3)
    assert storm.seen["none of these"] < 8
    storm.check()


@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize("cut_off", ["work", "gates"])
def test_the_daemon_and_every_job_die_together(world, sandbox, cut_off):
    """As in a power cut."""
    (shared := world.folder / "shared").mkdir()
    hang = f"if mkdir '{shared}/hung' 2>/dev/null; then sleep 600; fi"
    gates = hang if cut_off == "gates" else "true"
    world.configure(sandbox=sandbox, sandbox_write=str(shared), gates=gates)
    task = world.task("Any", f"again || echo early >> c; {hang if cut_off == 'work' else ''}")
    with world.watching() as daemon:
        wait_for((shared / "hung").exists)
        daemon.kill()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid, _ in list(processes_in(world.home.jobs)):  # the supervisors
            os.kill(pid, number)
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2" if cut_off == "work" else "1")
    world.merge(task)
    assert (task["status"], world.git("show", "main:c")) == ("merged", "early")
    assert not leftovers(world)


@pytest.mark.parametrize("damage", ["deleted", "garbage", "cut short", "zeroed inside"])
def test_a_damaged_index_loses_nothing(world, damage):
    world.note("Council/app/Pelicans.md").write("Pelicans fish in groups. " * 2000)
    done, waiting = world.task("Done", "touch c"), world.task("Waiting", "touch d")
    world.run()
    world.merge(done)
    assert "Pelicans" in world.council("search", "pelicans")
    caches = list(world.home.cache.glob("*.sqlite*"))
    assert world.home.cache / "index.sqlite" in caches
    for file in caches:
        data = file.read_bytes()
        left = {
            "garbage": b"not a database",
            "cut short": data[: len(data) // 2],
            "zeroed inside": data[:4096].ljust(len(data), b"\0"),
        }
        file.unlink() if damage == "deleted" else file.write_bytes(left[damage])
    new = world.task("New", "touch e", "About pelicans.")
    world.merge(waiting)
    assert world.statuses() == {"T-001": "merged", "T-002": "merged", "T-003": "review"}
    assert {done["attempt"], waiting["attempt"], new["attempt"]} == {"1"}
    assert "Pelicans" in world.council("search", "pelicans")


@pytest.mark.parametrize("daemon", ["is dead", "runs on"])
def test_the_whole_local_state_is_deleted(world, daemon):
    done, waiting = world.task("Done", "touch c"), world.task("Waiting", "touch d")
    gone = world.task("Worked on, then deleted", "touch gone")
    world.run()
    world.merge(done)
    running = world.task("Running", "touch e; again || sleep 600")
    state = world.home.root.parents[1]
    with world.watching() as process:
        world.wait_for_file("T-004", "e")
        if daemon == "is dead":
            process.kill()
            process.wait()
        state.rename(world.folder / "deleted")
        shutil.rmtree(world.folder / "deleted")
        process.wait(60)  # its lock is gone, so a second could start beside it
    wait_for(lambda: not [*processes_in(state), *processes_in(world.folder / "deleted")])
    gone.path.unlink()
    world.add_project("app", world.repo)
    world.allow()
    new = world.task("New", "touch f")
    world.run()
    assert (new["id"], waiting["status"], running["attempt"]) == ("T-005", "review", "2")
    world.merge(waiting, running, new)
    assert world.files_on("main") == {"a.txt", "b.txt", "c", "d", "e", "f"}
    assert (done["status"], done["attempt"], waiting["attempt"]) == ("merged", "1", "1")
    assert "gone" in world.files_on("council/T-003")
