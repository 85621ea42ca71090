"""The real Backlog.md CLI and a running daemon, sharing the same task files."""

import os
import subprocess

import pytest

from tests.support.npm import installed
from tests.support.servers import site
from tests.support.world import wait_for

pytestmark = pytest.mark.long


@pytest.fixture
def proxy_variables():
    """Name a proxy on loopback that forwards nothing, so that a stray call ends there."""
    with site() as proxy:
        names = "HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"
        yield dict.fromkeys(names, f"http://{proxy.address}")


@pytest.fixture
def backlog(world, tmp_path_factory, proxy_variables):
    program = installed({"dependencies": {"backlog.md": "1.52.0"}}) / ".bin/backlog"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("backlog"))}

    def run(*args):
        done = subprocess.run(
            [program, *args],
            cwd=world.vault,
            env=environment | proxy_variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("init", "shop", "--defaults", "--no-git", "--integration-mode", "none")
    world.note("backlog/config.yml").replace('"To Do", ', '"To Do", "Ready", ')
    world.configure(folders="backlog")
    return run


def test_both_tools_go_on_reading_what_the_other_has_written(world, backlog):
    def task(number):
        (path,) = world.vault.glob(f"backlog/*/task-{number} - *.md")
        return world.note(path)

    def wait_until(number, status):
        wait_for(lambda: task(number)["council_status"] == status, lambda: task(number).text)

    def views():
        return backlog("task", "list", "--plain"), backlog("task", "1", "--plain")

    backlog("task", "create", "Export CSV", "-l", "council", "-d", "```sh\ntouch c\n```")
    backlog("task", "create", "Ask legal")
    script = "```sh\ntest -e c && touch d\n```"
    options = "-l", "council", "-s", "Ready", "--dep", "1,2", "--priority", "high"
    backlog("task", "create", "Import CSV", "-d", script, *options)
    before, unlabelled = views(), task(2).text
    with world.watching():
        wait_until(1, "draft")
        wait_until(3, "queued")
        assert (views(), task(2).text) == (before, unlabelled)

        task_id = task(1)["council_id"]
        backlog("task", "edit", "1", "-s", "Ready")
        wait_until(1, "review")
        backlog("task", "edit", "1", "-t", "Export everything", "--ac", "It has a header")
        wait_until(1, "review")
        assert (task(1)["council_id"], task(1)["attempt"]) == (task_id, "1")

        world.council("approve", task_id)
        wait_until(1, "merged")
        wait_for(lambda: "to be marked as done" in task(3)["why"], lambda: task(3).text)
        backlog("task", "edit", "2", "-s", "Done")
        wait_until(3, "review")
    assert "d" in world.files_on(task(3)["branch"])
    assert "Export everything" in world.git("log", "--format=%s", "main")
    assert [task(number)["status"] for number in (1, 2, 3)] == ["Ready", "Done", "Ready"]


def test_backlog_drops_every_property_that_it_does_not_know(world, backlog):
    """The manual warns of this. If a release stops doing it, the warning can go."""
    backlog("task", "create", "Export", "-l", "council")
    task = world.note("backlog/tasks/task-1 - Export.md").set(scope="src/", council_id="T-001")
    backlog("task", "edit", "1", "--priority", "low")
    assert (task["scope"], task["council_id"], task["labels"]) == (None, None, ["council"])
