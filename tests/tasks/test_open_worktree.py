"""`council open`: taking a task over in a real worktree."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.support.world import commit, git, make_repo, wait_for
from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._git.worktrees import Worktree
from vault_council._snapshot.command_session import open_session
from vault_council._tasks.open_worktree import close_merged, close_task, open_task, task_at


def opening(world, act=open_task):
    told = []
    with open_session(world.home) as session:
        return act(session, *task_at(session, "T-001"), told.append), "\n".join(told)


@pytest.mark.skipif(sys.platform != "linux", reason="only bubblewrap can replace a folder")
def test_setup_finds_a_stand_in_git_and_cannot_change_the_real_one(world):
    world.git("tag", "v1.0")
    setup = "git describe > version && git diff --exit-code && git config core.hooksPath .husky"
    world.configure(setup=setup, sandbox="required")
    world.task("Start it", "touch c")
    world.run()
    path, _ = opening(world)
    assert (path / "version").read_text().startswith("v1.0-1-g")
    assert "husky" not in git(path, "config", "--list")
    assert git(path, "rev-parse", "HEAD") == world.git("rev-parse", "council/T-001")


def test_a_task_is_taken_over_and_merged(world):
    commit(world.repo, {".gitignore": ".env\ndeps/\n"})
    (world.repo / ".env").write_text("A=mine\n")
    world.configure(
        setup="mkdir -p deps; echo run >> deps/runs", gates="test -e c", gate_files=".env"
    )
    task = world.task("Start it", "echo half > c")
    world.run()
    path = Path(world.council("open", "Start it").splitlines()[0])
    assert git(path, "branch", "--show-current") == "council/T-001"
    assert [(path / name).read_text() for name in ("c", ".env")] == ["half\n", "A=mine\n"]

    (path / ".env").write_text("A=edited\n")
    (path / "c").write_text("whole\n")
    assert opening(world) == (path, "")
    seen = [(path / name).read_text() for name in ("c", ".env", "deps/runs")]
    assert seen == ["whole\n", "A=edited\n", "run\n"]
    assert "uncommitted" in world.council("open", "T-001", "--close", ok=False)

    mine = commit(path, {"c": "whole\n", "requirements.txt": "new\n"})
    opening(world)
    assert (path / "deps/runs").read_text() == "run\nrun\n"
    with open_session(world.home) as session:
        assert close_merged(session, print) == 0
    world.run()
    assert (task["status"], task["attempt"], mine.startswith(task["commit"])) == (
        "review",
        "2",
        True,
    )
    world.merge(task)
    assert (world.repo / "c").read_text() == "whole\n"
    with open_session(world.home) as session:
        assert close_merged(session, print) == 1
    assert "T-001" not in world.git("worktree", "list")
    assert not path.exists()
    with pytest.raises(CouncilError, match="is merged"):
        opening(world)


def test_a_running_tasks_work_joins_the_persons(world):
    task = world.task("Slow", "hold; if again; then touch d; else touch c; fi")
    with world.watching():
        world.wait_until_holding("T-001")
        with pytest.raises(CouncilError, match="no branch until"):
            opening(world)
        assert "is running" in world.council("open", "T-001", "--chat", ok=False)
        world.let_go("T-001")
        world.wait(task, status="review")
        task.set(status="ready")
        world.wait(task, status="running", attempt="2")
        path, told = opening(world)
        assert "is running" in told
        commit(path, {"mine": ""})
        wait_for(lambda: not (world.workspace("T-001") / ".council/go").exists())
        world.let_go("T-001")
        world.wait(task, status="review")
    assert all((path / name).exists() for name in ("c", "d", "mine"))
    assert git(path, "status", "--porcelain") == ""


def test_setup_runs_the_executors_code_in_the_sandbox(world):
    world.configure(setup="sh install.sh || :", teardown="exit 3", sandbox="required")
    world.task("Reach", f"echo 'touch \"{world.repo}/out\" in; echo > .git' > install.sh")
    world.run()
    path, _ = opening(world)
    assert git(path, "status", "--porcelain") == "?? in"
    assert not (world.repo / "out").exists()
    (path / "in").unlink()
    assert "Teardown failed" in opening(world, close_task)[1]
    assert not path.exists()
    assert world.git("rev-parse", "council/T-001")


def test_a_failed_setup_a_deleted_worktree_and_the_persons_own(world):
    world.task("Any", "touch c")
    world.run()
    assert "no conversation" in world.council("open", "T-001", "--chat", ok=False)
    world.configure(setup="false")
    for _ in range(2):
        path, told = opening(world)
        assert "Setup failed: false" in told
        assert (path / "c").exists()
        shutil.rmtree(path)
    world.git("worktree", "prune")
    world.git("switch", "council/T-001")
    assert opening(world)[0] == world.repo


def test_closing_loses_no_file_that_git_is_told_to_hide_and_no_commit_of_a_submodule(world):
    library = make_repo(world.folder / "library", {"code": ""})
    local = ("-c", "protocol.file.allow=always", "submodule")
    world.git(*local, "add", library, "lib")
    world.git("commit", "--message", "Add a library")
    world.git("config", "status.showUntrackedFiles", "no")
    world.git("config", "submodule.lib.ignore", "all")
    world.git("branch", "council/T-001")
    (worktree := Worktree(world.home, "T-001")).add(repository(world.repo), "council/T-001")
    git(worktree.path, *local, "update", "--init")
    for file in (worktree.path / "new", worktree.path / "lib/new"):
        worktree.check_saved()
        file.touch()
        with pytest.raises(CouncilError, match="uncommitted"):
            worktree.check_saved()
        file.unlink()
    commit(worktree.path / "lib", {"code": "mine"})
    git(worktree.path, "update-index", "lib")
    git(worktree.path, "commit", "--allow-empty", "--message", "Use it")
    with pytest.raises(CouncilError, match="nowhere else"):
        worktree.check_saved()
