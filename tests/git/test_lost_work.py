"""Which rewrites of the base keep merged work, and which lose it."""

import subprocess

import pytest

from tests.support.world import commit, git, make_repo
from vault_council._git.lost_work import MergedWork, find_lost
from vault_council._git.repository import Repository

WORK = {
    "one": {"a.txt": "start\nfirst\n"},
    "two": {"a.txt": "start\nsecond\n"},  # it replaces the line that `one` added
    "image": {"logo.png": b"\0image"},
    "removal": {"old.txt": "kept\n"},
}
SQUASH = "git reset -q --soft start; git commit -qm Mine"
MORE = "echo more > more; git add more"


@pytest.mark.parametrize(
    ("rewrite", "lost"),
    [
        ("git reset -q --hard HEAD^", "removal"),
        ("git reset -q --hard start", "one two image removal"),
        (
            "git reset -q --hard HEAD~3; echo mine >> a.txt; git commit -qam Mine",
            "two image removal",
        ),
        (f"git switch -qc new start; {MORE}; git commit -qm New; git rebase -q new main", ""),
        ("git rebase -q --onto HEAD~2 HEAD^", "image"),
        (SQUASH, ""),
        (f"{SQUASH}; echo later > a.txt; git commit -qam Later", ""),
        (f"git reset -q --soft HEAD~3; {MORE}; git commit -qm Mine", ""),
        ("git reset -q HEAD~3; git commit -qam 'Without the new file'", "image"),
    ],
)
def test_a_rewritten_base(tmp_path, rewrite, lost):
    path = make_repo(tmp_path / "repo", {"a.txt": "start\n", "old.txt": "kept\ndropped\n"})
    repo = Repository(path)
    git(path, "tag", "start")
    for name, files in WORK.items():
        git(path, "switch", "--quiet", "--create", name)
        repo.offer(name, 1, made := commit(path, files, name))
        repo.record_fork(name, "main", made, None)
        git(path, "switch", "--quiet", "main")
        git(path, "merge", "--quiet", "--no-ff", "--no-edit", name)
    subprocess.run(["sh", "-ec", rewrite], cwd=path, check=True, capture_output=True)

    def missing():
        branches = repo.task_branches(repo.tip("main"), WORK)
        return {MergedWork(name, 1) for name in WORK if not branches[name].merged}

    assert missing()
    found = find_lost(repo, "main", repo.tip("main"), missing())
    assert found == missing() == {MergedWork(name, 1) for name in lost.split()}


def test_a_revert_that_is_reset_away_is_lost_although_the_base_once_had_its_files(tmp_path):
    path = make_repo(tmp_path / "repo", {"a.txt": "start\n"})
    repo = Repository(path)
    changed = commit(path, {"a.txt": "changed\n"})
    repo.offer("revert", 1, commit(path, {"a.txt": "start\n"}, "Revert"))
    git(path, "reset", "--quiet", "--hard", changed)
    revert = {MergedWork("revert", 1)}
    assert find_lost(repo, "main", changed, revert) == revert
