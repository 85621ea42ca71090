"""What commands and tools say on a machine that has the vault, but does not run all of it."""

import shutil
import sys

import pytest

from tests.support.chair import chairing
from vault_council._errors import CouncilError
from vault_council._install.doctor.examine import _claudian
from vault_council._install.doctor.project_commands import try_commands
from vault_council._install.doctor.projects import check_projects
from vault_council._notes.allowed_settings import load_allowed, save_allowed
from vault_council._snapshot.command_session import open_session
from vault_council._tasks.open_worktree import open_task, task_at


def forget_the_repo(world):
    allowed = load_allowed(world.home)
    del allowed.repos["app"], allowed.projects["app"]
    save_allowed(world.home, allowed)


def findings(world):
    with open_session(world.home) as session:
        trials = try_commands(session, print, refresh=False)
        return [(each.text, each.fix) for each in (*check_projects(session.snapshot()), *trials)]


def test_doctor_names_a_project_that_runs_elsewhere_and_tries_only_those_that_are_here(world):
    world.configure(host="laptop", gates="true")
    (text, fix), trial = findings(world)
    assert text.startswith("left alone here, since the project's host is laptop")
    assert "council takeover" in fix
    assert trial == ("they pass on main", "")
    forget_the_repo(world)
    assert findings(world) == [(text, "")]


def test_doctor_says_that_pull_requests_need_gh(world, monkeypatch):
    world.configure(merge="pr")
    with open_session(world.home) as session:
        snapshot = session.snapshot()
    for found, expected in ((None, [True]), ("/bin/gh", [])):
        monkeypatch.setattr(shutil, "which", lambda program, found=found: found)
        assert [each.stops_work for each in check_projects(snapshot)] == expected


def test_init_for_a_synced_project_gives_the_steps_that_make_it_run_here(world):
    world.configure(host="laptop", gates="true")
    forget_the_repo(world)
    steps = world.council("init", "--name", "app", cwd=world.repo).partition("Next:")[2]
    order = ["council allow", "doctor --live", "council takeover", "council watch"]
    assert sorted(order, key=steps.index) == order
    assert "laptop" in steps


@pytest.mark.long
def test_work_that_is_in_another_machines_repo_is_said_to_be_there(world):
    world.task("Add c", "touch c")
    world.run()
    world.configure(host="laptop")
    world.git("branch", "-D", "council/T-001")
    for ref in world.git("for-each-ref", "--format=%(refname)", "refs/council").split():
        world.git("update-ref", "-d", ref)
    world.git("gc", "--quiet", "--prune=now")
    with open_session(world.home) as session, pytest.raises(CouncilError, match="lacks council/T"):
        open_task(session, *task_at(session, "T-001"), print)
    with chairing("--vault", str(world.vault)) as chair:
        assert "is on laptop" in chair.text("review", ok=False, task="T-001")
        forget_the_repo(world)
        assert "is on laptop" in chair.text("review", ok=False, task="T-001")
        world.project.set(host=None)
        assert "not set up on this machine" in chair.text("review", ok=False, task="T-001")


def test_doctor_does_not_send_a_server_to_replace_the_laptops_entry_for_claudian(world):
    servers = world.note(".mcp.json")
    servers.write(servers.text.replace(sys.executable, "/laptop/python"))
    with open_session(world.home) as session:
        (finding,) = _claudian(session)
    assert finding.fix.startswith("only if you use Claudian here")
