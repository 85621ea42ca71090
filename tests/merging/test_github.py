"""How we read what gh prints, and which repository we point it at."""

import os

import pytest

from tests.support.world import git, make_repo
from vault_council._git.repository import Repository
from vault_council._merging.github import CheckStatus, PullRequest
from vault_council._merging.github_address import address_of
from vault_council._merging.rules.github_references import without_references


def run(conclusion, hour, workflow="CI", status="COMPLETED"):
    at = f"2027-01-01T{hour}:00:00Z" if hour else "0001-01-01T00:00:00Z"
    return CheckStatus(
        name="test", workflow_name=workflow, status=status, conclusion=conclusion, started_at=at
    )


@pytest.mark.parametrize(
    ("checks", "failed"),
    [
        ([run("SUCCESS", 11), run("FAILURE", 10)], []),
        ([run("SUCCESS", 10), run("FAILURE", 11)], ["FAILURE"]),
        ([run("FAILURE", 10), run("SUCCESS", 11, "Nightly")], ["FAILURE"]),
        ([run("", None, status="QUEUED"), run("FAILURE", 10)], []),
        ([run("FAILURE", 10), CheckStatus(context="deploy", state="EXPECTED")], []),
        ([run("ACTION_REQUIRED", 10)], ["ACTION_REQUIRED"]),
        ([run("CANCELLED", 10)], []),
    ],
)
def test_only_the_latest_run_of_a_check_counts(checks, failed):
    pull = PullRequest.model_construct(status_check_rollup=checks)
    assert [each.conclusion for each in pull.failed_checks()] == failed


def test_the_address_of_a_remote(tmp_path, monkeypatch):
    ssh = tmp_path / "bin/ssh"
    ssh.parent.mkdir()
    ssh.write_text('#!/bin/sh\n[ "$2" = work ] && echo hostname github.com || echo hostname "$2"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{ssh.parent}{os.pathsep}{os.environ['PATH']}")
    repo = make_repo(tmp_path / "repo", {"a.txt": ""})
    git(repo, "config", "url.https://github.com/.insteadOf", "gh:")
    addresses = {
        "https://github.com/me/app": "github.com/me/app",
        "https://me:dummy@git.example/me/app.js.git/": "git.example/me/app.js",
        "git@github.com:me/app.git": "github.com/me/app",
        "work:me/app.git": "github.com/me/app",
        "ssh://git@ssh.github.com:443/me/app.git": "github.com/me/app",
        "gh:me/app": "github.com/me/app",
        "/srv/app.git": None,
        "../me/app.git": None,
    }
    for url, address in addresses.items():
        git(repo, "config", "remote.origin.url", url)
        assert address_of(Repository(repo), "origin") == address, url


def test_references_are_broken_once_and_look_the_same():
    text = "Fixes gh-12, team/app#3 and x/pull/4; ask @ann about C# @ noon"
    broken = without_references(text)
    assert (broken.count("\u200b"), broken.replace("\u200b", "")) == (4, text)
    assert without_references(broken) == broken
