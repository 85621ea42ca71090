"""The names of a task's refs, whose they are, and names that git could take for something else."""

from math import inf

import pytest

from tests.support.world import commit, git, make_repo
from vault_council._git.branch_prefixes import prefix_for_a_new_project
from vault_council._git.prune_refs import prune_merged
from vault_council._git.repository import Repository
from vault_council._git.rules.branch_names import RefKind, parse_ref, ref_name
from vault_council._notes.kinds import Project
from vault_council._snapshot.git_facts import ProjectRepo, ask


@pytest.fixture
def repo(tmp_path, isolated):
    return Repository(make_repo(tmp_path / "repo", {"a.txt": "a\n"}))


def test_every_branch_has_refs_of_its_own():
    assert ref_name(RefKind.OFFERED, "council/T-001", 2) == "refs/council/offered/T-001/2"
    for branch in ("council/T-001", "council/7", "council/ann/T-001", "ann/T-001", "ann-T-001"):
        for parts in (
            (RefKind.BRANCH, branch, 0),
            (RefKind.FORK, branch, 0),
            (RefKind.KEPT, branch, 2),
        ):
            assert parse_ref(ref_name(*parts)) == parts


@pytest.mark.parametrize("prefix", ["-x", "/a/", "a//", "a b/", "a..b/", "a.lock/", "refs/", "a/*"])
def test_a_prefix_that_git_would_refuse_or_misread(prefix):
    assert "as in `ann/`" in Project.read({"branch_prefix": prefix})[1]


@pytest.mark.parametrize("ref", ["heads/council", "heads/council/x", "remotes/origin/council/T-1"])
def test_a_new_project_gets_a_prefix_that_is_free(repo, tmp_path, ref):
    assert prefix_for_a_new_project(repo, tmp_path) is None
    git(repo.path, "update-ref", f"refs/{ref}", "main")
    prefix = prefix_for_a_new_project(repo, tmp_path / "Meine Notizen (ä)")
    assert Project.read({"branch_prefix": prefix})[1] is None
    assert ask(ProjectRepo(repo.path, "main", prefix)).error is None
    assert bool(ask(ProjectRepo(repo.path, "main")).error) == (ref == "heads/council")


def test_only_this_vaults_merged_branches_are_pruned(repo, tmp_path):
    ours, theirs = tmp_path, repo.path
    for prefix, task_id, vault in (("ann/", "T-1", ours), ("council/", "T-2", theirs)):
        assert repo.claims.claim(prefix, task_id, vault)
        git(repo.path, "branch", prefix + task_id)
        repo.offer(prefix + task_id, 1, "main")
    assert not repo.claims.claim("council/", "T-2", ours)
    git(repo.path, "branch", "ann/feature")
    assert prune_merged(repo, ours, "main", (), inf) == 1
    left = git(repo.path, "branch", "--format=%(refname:short)").split()
    assert left == ["ann/feature", "council/T-2", "main"]


def test_no_file_is_taken_for_a_revision_or_an_option(repo):
    first = repo.tip("main")
    second = commit(
        repo.path, dict.fromkeys(["HEAD", "main", "refs/heads/main", "--long", first], "")
    )
    assert repo.git("rev-list", "HEAD").line.split() == [second, first]
    assert repo.git("-c", "log.follow=no", "log", "-1", "--format=%H", "main").line == second
    assert len(repo.changes(first, "refs/heads/main")) == 5
    assert repo.uncommitted("main", ["--long", "-d"]) == ["-d"]
