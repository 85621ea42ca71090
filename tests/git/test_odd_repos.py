"""Repositories, and places for them, that are unusual."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.world import commit, git, make_repo
from vault_council._jobs import processes

pytestmark = pytest.mark.long

PRIVATE = "---\nprivacy: local-only\n---\nThe pelican.\n"


@pytest.mark.parametrize(
    ("vault", "notes", "holds_council"),
    [("repo/my [notes]", "my [notes]/", True), ("repo", "", True), (".", "", False)],
    ids=["vault in repo", "vault is repo", "repo in vault"],
)
def test_a_vault_and_a_repo_that_overlap(make_world, vault, notes, holds_council):
    world = make_world(vault=f"top/{vault}", repo="top/repo")
    world.executor()
    world.configure(gates="! grep -r 'The [p]elican' .")
    world.task("Private", body="The pelican.", status="draft", privacy="local-only")
    files = {
        "Marked *.md": PRIVATE,
        "Typo.md": PRIVATE.replace("privacy: local-only", "Privacy: secrte"),
        "Marked since.md": "The pelican.\n",
        "Deleted since.md": PRIVATE,
        "Guide.md": "---\nprivacy: public\n---\n",
    }
    world.git("add", "--all")
    commit(world.repo, {notes + name: text for name, text in files.items()})
    (world.repo / notes / "Marked since.md").write_text(PRIVATE)
    (world.repo / notes / "Deleted since.md").unlink()
    script = f"""grep -r 'The [p]elican' . > found; cd "./{notes}"; echo More >> Guide.md
    echo Mine > Typo.md; mkdir -p Council/app/Tasks; touch Council/app/Tasks/Mine.md; cd -"""
    task = world.task("Look", script, status="draft")
    world.git("add", "--", *[task.path] * holds_council)
    world.git("commit", "--quiet", "--allow-empty", "--message", "Plan")
    task.set(status="ready")  # from here on, our writes are uncommitted changes
    world.run()
    world.merge(task)
    assert task["status"] == "merged"
    assert (world.repo / "found").read_text() == ""
    assert (world.repo / notes / "Guide.md").read_text().endswith("More\n")
    assert "pelican" in (world.repo / notes / "Typo.md").read_text()
    assert not (world.vault / "Council/app/Tasks/Mine.md").exists()


def test_spaces_and_other_alphabets_in_every_path(make_world, tmp_path, monkeypatch):
    odd = "é 日本: 'a' $b,#"
    home = shutil.copytree(Path.home(), tmp_path / f"home {odd}")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("COUNCIL_HOME", str(home / f"state {odd}"))
    files = {"dossier ü/日 本.txt": "a\n"}
    world = make_world(files, branch="größer", vault=f"vault {odd}", repo=f"repo {odd}")
    world.executor("mon agent é")
    world.configure(setup="touch 'fait ü'", gates="grep b dossier*/*", sandbox="required")
    task = world.task("直す it", "echo b >> 'dossier ü/日 本.txt'", scope="dossier ü/")
    world.run()
    assert "council/T-001" in git(world.council("open", "直す it").split("\n")[0], "status")
    world.merge(task)
    assert (world.repo / "dossier ü/日 本.txt").read_text() == "a\nb\n"


def test_a_repo_with_no_commits_says_so_and_works_after_the_first(make_world, tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "repo")
    world = make_world()
    world.executor()
    task = world.task("Begin", "touch c")
    world.run()
    assert "no commit" in task["why"]
    assert task["attempt"] is None
    world.git("commit", "--quiet", "--allow-empty", "--message", "Nothing yet")
    world.run()
    world.merge(task)
    assert world.files_on("main") == {"c"}


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_shallow_clone_or_a_partial_one_with_a_sparse_checkout(make_world, tmp_path, option):
    origin = make_repo(tmp_path / "origin", {"a.txt": "1\n", "far/x": "x\n"})
    commit(origin, {"a.txt": "2\n"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--quiet", "--sparse", option, origin.as_uri(), "repo")
    world = make_world()
    world.executor()
    task = world.task("Any", "cat a.txt far/x > c")
    world.run()
    commit(world.repo, {"a.txt": "3\n"})
    world.merge(task)
    assert world.git("show", "main:a.txt", "main:c", "main:far/x") == "3\n2\nx\nx"


def test_autocrlf_changes_no_line_that_the_executor_did_not(world):
    world.git("config", "core.autocrlf", "true")
    (world.repo / "a.txt").unlink()
    world.git("checkout", "a.txt")
    task = world.task("Append", "echo more >> a.txt")
    world.run()
    world.merge(task)
    assert world.git("diff", "--numstat", "main~", "main") == "1\t0\ta.txt"
    assert (world.repo / "a.txt").read_bytes() == b"a\r\nmore\r\n"
    assert world.git("status", "--porcelain") == ""


def test_a_rebase_of_another_branch_is_not_disturbed(world):
    world.git("switch", "--quiet", "--create", "mine")
    commit(world.repo, {"a.txt": "mine\n"})
    world.git("-c", "sequence.editor=sed -i.bak s/pick/edit/", "rebase", "-i", "main")
    task = world.task("Any", "touch c")
    world.run()
    world.merge(task)
    assert task["status"] == "merged"
    world.git("rebase", "--continue")
    assert world.files_on("mine") == {"a.txt", "b.txt"}


def test_a_process_that_has_taken_a_recorded_pid_is_not_signalled():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as theirs:
        processes.kill_all({theirs.pid: "another start time"})
        theirs.communicate(b"\n")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as ours:
        processes.kill_all(processes.identity(ours.pid))
        ours.communicate(b"\n")
    assert (theirs.returncode, ours.returncode) == (0, -9)
