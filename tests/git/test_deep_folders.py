"""Folders nested beyond Python's recursion limit, and beyond the longest path of the system."""

import os
import subprocess
import sys
import time

import pytest

from tests.crashes.machine import in_namespace, run
from tests.support.world import commit
from vault_council._daemon.gc import collect
from vault_council._git.workspaces import files

pytestmark = pytest.mark.long

NEST = """
import os, sys
os.makedirs(sys.argv[1], exist_ok=True)
os.chdir(sys.argv[1])
for _ in range(1500):
    os.mkdir(sys.argv[2])
    os.chdir(sys.argv[2])
    os.mkfifo('pipe')
open('file', 'w').close()
"""
NAMES = ["d", "longer"]  # only the second makes a path too long


def nest(folder, name="longer"):
    subprocess.run([sys.executable, "-c", NEST, folder, name], check=True)


def nesting(folder, name):
    return f'{sys.executable} -c "{NEST}" {folder} {name}'


@pytest.fixture(autouse=True)
def _leave_nothing_that_pytest_cannot_remove(tmp_path):
    yield
    subprocess.run(["rm", "-rf", tmp_path, os.environ["COUNCIL_HOME"]])


def is_deep(folder):
    found = subprocess.run(
        ["find", folder, "-mindepth", "50", "-print", "-quit"], capture_output=True
    )
    return bool(found.stdout)


@pytest.mark.parametrize("name", NAMES)
def test_removing_follows_no_link_and_opens_closed_folders(tmp_path, name):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/keep").touch()
    nest(tmp_path / "top/closed", name)
    (tmp_path / "top/closed/link").symlink_to(tmp_path / "outside")
    (tmp_path / "top/closed").chmod(0)
    files.remove(tmp_path / "top")
    assert os.listdir(tmp_path) == ["outside"]
    assert (tmp_path / "outside/keep").exists()


@pytest.mark.parametrize("name", NAMES)
def test_what_setup_and_an_executor_nest_stops_no_task_and_is_removed(world, name):
    commit(world.repo, {".gitignore": "deps/\njunk/\n"})
    world.configure(setup=f"rm -rf deps ~/deps; {nesting('deps', name)}; {nesting('~/deps', name)}")
    places = ("junk", "stray", ".council/deep", "~/deep", "~/.cache/deep")
    script = "\n".join(["touch c", *(nesting(place, name) for place in places)])
    first = world.task("Nest", script, scope="c")
    world.run()
    assert (first["status"], first["attempt"]) == ("review", "1")
    world.merge(first)
    second = world.task("Next", "test ! -e junk -a ! -e stray -a ! -e ~/deep && touch d")
    world.run()
    world.merge(second)
    assert world.files_on("main") == {".gitignore", "a.txt", "b.txt", "c", "d"}

    world.council("gc")  # it measures the cache, and keeps it
    assert is_deep(world.home.caches)
    collect(world.home, time.time() + 100 * 24 * 3600)
    world.council("gc")
    assert not is_deep(world.home.root)


def test_a_deep_file_that_is_part_of_the_work_is_offered_and_then_cleared_away(world):
    world.configure(gates="true")
    task = world.task("Nest", nesting("deep", "d"))
    world.run()
    assert task["status"] == "review"
    assert f"deep/{'d/' * 1500}file" in world.files_on(task["branch"])
    task.set(status="cancelled")
    other = world.task("Next", "test ! -e deep && touch c")
    world.run()
    assert (other["status"], other["attempt"]) == ("review", "1")
    world.council("gc")
    assert not is_deep(world.home.root)


def test_gc_copes_with_a_deep_vault_and_a_deep_worktree(world):
    commit(world.repo, {".gitignore": "deps/\n"})
    world.configure(setup=f"rm -rf deps; {nesting('deps', 'longer')}")
    task = world.task("Any", "touch c")
    world.run()
    world.council("open", "T-001")
    world.merge(task)
    nest(world.vault / ".deep", "d")
    assert "worktrees of merged tasks: 1" in world.council("gc")
    assert not is_deep(world.home.root)
    assert "T-001" not in world.git("worktree", "list")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs namespaces")
@in_namespace
def test_gc_fails_and_names_what_it_could_not_remove(world):
    stuck, free = world.home.root / "trash/stuck", world.home.root / "trash/free"
    (stuck / "mounted").mkdir(parents=True)
    free.mkdir()
    run("mount", "-t", "tmpfs", "empty", stuck / "mounted")
    assert str(stuck) in world.council("gc", ok=False)
    assert not free.exists()
    run("umount", stuck / "mounted")
    world.council("gc")
    assert not stuck.exists()
