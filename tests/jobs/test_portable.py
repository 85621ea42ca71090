"""What jobs and locks must do on every system. It needs no shell, only Python."""

import os
import sys
import time

import pytest

from vault_council._jobs import processes
from vault_council._jobs.job import Job, Step
from vault_council._jobs.local_runner import LocalRunner
from vault_council._state import locks

SPAWN = """import os, subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
print(subprocess.Popen(sleep, start_new_session=True).pid, os.getppid(), flush=True)
time.sleep({})
"""


@pytest.fixture
def runner(tmp_path):
    (tmp_path / "wörk space").mkdir()
    return LocalRunner(tmp_path / "jöbs", tmp_path)


def start(runner, *programs, **options):
    python = getattr(sys, "_base_executable", sys.executable)  # a venv's may be a launcher
    steps = [Step([python, "-c", program], **options) for program in programs]
    runner.start(Job("job", "wörk space", "", steps, slot=7))


def soon(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_steps_run_in_order_until_one_fails(runner):
    tell = "import os, sys; print(input(), os.environ['COUNCIL_SLOT'], os.environ['KEY'])"
    start(runner, tell, "raise SystemExit(3)", "", stdin="told\n", env=["KEY=abcdefgh"])
    runner.wait("job")
    assert runner.poll("job").exit_codes == [0, 3]
    assert list(runner.lines("job", 0)) == ["told 7 [secret]\n"]
    assert not runner.log("job", 0).with_suffix(".in").exists()


@pytest.mark.parametrize("ending", ["exited", "cancelled", "lost"])
def test_no_process_outlives_its_job(runner, ending):
    start(runner, SPAWN.format(3 if ending == "exited" else 600))
    child, supervisor = map(int, soon(lambda: "".join(runner.lines("job", 0))).split())
    assert processes.identity(supervisor) or ending == "exited"
    if ending == "cancelled":
        assert runner.poll("job") == "running"
        runner.cancel("job")
    elif ending == "lost":
        os.kill(supervisor, processes.KILL)
    runner.wait("job")
    assert runner.poll("job").ending == ending
    soon(lambda: not processes.identity(child))


def test_a_lock_has_one_holder_and_looking_takes_none(tmp_path):
    file = tmp_path / "löck"
    assert not locks.is_locked(file)
    with locks.try_lock(file):
        assert locks.is_locked(file)
        assert locks.try_lock(file) is None
    assert not locks.is_locked(file)
    locks.lock(file).close()
