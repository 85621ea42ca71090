"""Our calls of the real `gh`, against a server on loopback that answers as GitHub does."""

import os
import sys

import pytest

from tests.support import conda, gh
from tests.support.github_server import HOST, REPOSITORY, real_gh
from tests.support.world import git, make_repo
from vault_council._merging.github import GitHub

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="elsewhere gh ignores SSL_CERT_FILE"),
]


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = gh.GitHub(tmp_path)
    monkeypatch.setenv("PATH", f"{server.install()}{os.pathsep}{os.environ['PATH']}")
    with real_gh(server, conda.program("gh", "gh=2.102.0")):
        yield server


def test_a_pull_request_in_a_fork_with_many_reviews_and_checks(server, tmp_path):
    repo = make_repo(tmp_path / "repo", {"a.txt": ""})
    git(repo, "branch", "council/T-001")
    git(repo, "clone", "--quiet", "--bare", ".", server.remote)
    git(repo, "remote", "add", "origin", f"https://{HOST}/{REPOSITORY}.git")
    git(repo, "remote", "add", "upstream", f"https://{HOST}/original/app.git")
    github = GitHub(repo, "origin")

    assert (github.latest("council/T-001"), github.view(1)) == (None, None)
    assert github.create("council/T-001", "main", "A title", "A body") == server.pulls[0]["url"]
    github.describe(1, "@file\ntrue {owner}")
    assert github.view(1).body == "@file\ntrue {owner}"

    server.review(1, "COMMENTED", "Fine so far")
    server.change(1, reviews=server.pulls[0]["reviews"] * 120)
    server.review(1, "CHANGES_REQUESTED", "Sort the list")
    ran = {"status": "COMPLETED", "startedAt": "2027-01-01T10:00:00Z", "workflowName": "CI"}
    checks = [
        ran | {"name": "flaky", "conclusion": "FAILURE"},
        *(ran | {"name": f"test {n}", "conclusion": "SUCCESS"} for n in range(120)),
        ran | {"name": "flaky", "conclusion": "SUCCESS", "startedAt": "2027-01-01T11:00:00Z"},
        ran | {"name": "licence", "conclusion": "ACTION_REQUIRED"},
        {"context": "deploy", "state": "ERROR", "createdAt": "2027-01-01T12:00:00Z"},
    ]
    server.change(1, statusCheckRollup=checks, comments=[{"path": "a.txt", "body": "Here"}])
    found = github.latest("council/T-001")
    assert [each.body for each in found.changes_requested()] == ["Sort the list"]
    assert [each.name or each.context for each in found.failed_checks()] == ["licence", "deploy"]
    assert [each.body for each in github.comments(1)] == ["Here"]
