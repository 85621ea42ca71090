"""Tests the trial of `setup` and gates: from `init` on a terminal, and from `doctor`."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial

import pytest

from tests.support.world import commit, is_alive, make_repo, wait_for

pty = pytest.importorskip("pty")
needs_make = pytest.mark.skipif(not shutil.which("make"), reason="needs make")
HALF_BROKEN = {"Makefile": "all:\n\t@no-such-compiler a.c\ntest:\n\t@true\n", "a.c": ""}


@contextmanager
def init_on_a_terminal(world, files, answer):
    """Yields the process, and a function that returns all that it prints."""
    repo = make_repo(world.folder / "web", files)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "vault_council", "init", "--vault", world.vault]
    # A shell starts background jobs with SIGINT ignored, and their children would inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(command, cwd=repo, preexec_fn=heed_ctrl_c, **streams)
    os.close(theirs)
    os.write(ours, f"{answer}\n".encode())

    def output():
        data = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                data += chunk
        process.wait()
        return data.decode()

    try:
        yield process, output
    finally:
        process.kill()
        os.close(ours)


@needs_make
def test_init_drops_the_gate_that_fails_and_says_why(world):
    with init_on_a_terminal(world, HALF_BROKEN, "y") as (_, output):
        said = output()
    for part in (
        "$ make all",
        "| make: no-such-compiler",
        "The program no-such-compiler was not found",
        "Dropped from gates: make all",
        "$ make test",
        "The remaining commands pass on main.",
    ):
        assert part in said
    note = world.note("Council/web/web.md")
    assert note["gates"] == ["make test"]
    dropped = note.text.partition("\n\n## Dropped commands\n")[2]
    assert "From `gates`\n> ```text\n> make all\n" in dropped
    assert "no-such-compiler was not found" in dropped
    assert "No setting is waiting" in world.council("allow")
    assert not world.leases()


def test_nothing_is_run_or_dropped_without_a_yes(world):
    with init_on_a_terminal(world, HALF_BROKEN, "n") as (_, output):
        assert "have not been tried" in output()
    other = make_repo(world.folder / "other", HALF_BROKEN)
    assert "have not been tried" in world.council("init", cwd=other)
    for name in ("web", "other"):
        assert world.note(f"Council/{name}/{name}.md")["gates"] == ["make all", "make test"]
    assert not list(world.home.jobs.glob("*"))


@needs_make
def test_a_command_that_could_not_reach_the_network_is_kept(world):
    files = {"Makefile": "test:\n\t@echo Could not resolve host; false\n"}
    with init_on_a_terminal(world, files, "y") as (_, output):
        said = output()
    assert "It is kept" in said
    assert "pass on main" not in said
    assert world.note("Council/web/web.md")["gates"] == ["make test"]


@needs_make
def test_ctrl_c_ends_the_trials_job_and_keeps_the_proposal(world):
    marker = f"sleep 500.{os.getpid()}"
    with init_on_a_terminal(world, {"Makefile": f"test:\n\t{marker}\n"}, "y") as (process, output):
        wait_for(lambda: is_alive(marker))
        process.send_signal(signal.SIGINT)
        wait_for(lambda: not is_alive(marker))
        assert "Traceback" not in output()
    assert not world.leases()
    assert world.note("Council/web/web.md")["gates"] == ["make test"]


def test_doctor_only_warns_and_does_not_repeat_a_trial_that_passed(world):
    world.executor()
    gates = ["touch built", "cat private-name", "when docs/ -> test -e built"]
    world.configure(gates=gates)
    (world.repo / "private-name").write_text("Not committed.")
    said = world.council("doctor")
    assert "warning commands of app: a gate fails on main: cat private-name" in said
    assert "| cat: private-name: No such file" in said
    assert (said.count("fails on main"), "$ test -e built" in said) == (1, True)
    assert "sandbox_read" not in said
    assert world.project["gates"] == gates

    commit(world.repo, {"private-name": ""})
    assert "they pass on the base" in str(json.loads(world.council("doctor", "--json")))
    said = world.council("doctor")
    assert "they pass on main" in said
    assert "$ touch" not in said


def test_a_failed_setup_is_shown_with_its_output_and_cause(world):
    world.executor()
    world.configure(setup="no-such-installer")
    task = world.task("Any", "touch c")
    world.run()
    for said in (world.report(task).text, world.council("doctor")):
        assert "no-such-installer: " in said
        assert "The program no-such-installer was not found" in said
        assert "sandbox_read" not in said
    assert "no-such-installer" not in world.council("doctor", "--json")
