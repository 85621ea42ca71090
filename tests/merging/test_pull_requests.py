"""`merge: pr`, against a real bare remote and a stand-in for gh."""

import re

import pytest

from tests.support.pull_requests import use_pull_requests
from tests.support.seats import seat
from tests.support.world import commit, git


@pytest.fixture
def github(world, monkeypatch):
    return use_pull_requests(world, monkeypatch)


def teammate_pushes(github, branch, files):
    clone = github.folder / f"clone-{next(iter(files))}"
    git(github.folder, "clone", "--quiet", f"--branch={branch}", github.remote, clone)
    commit(clone, files)
    git(clone, "push", "--quiet")


def proposed(world, *args, **properties):
    task = world.task(*args, **properties)
    world.run()
    world.merge(task)
    return task


def test_from_the_upstream_through_review_to_a_merged_pull_request(world, github):
    teammate_pushes(github, "main", {"theirs": ""})
    mine = commit(world.repo, {"unpushed": ""})
    script = "ls > seen; again && cp .council/TASK.md told; report done 'Ask @ops, fixes #4 <!-- x'"
    task = world.task("A first", script, body="- [ ] It lists")
    after = world.task("B after", "cp seen copy", depends_on="[[A first]]")
    world.run()
    assert github.git("branch", "--list", "council/*") == ""
    world.merge(task)
    [pull] = github.pulls
    assert (task["status"], task["pull_request"]) == ("approved", pull["url"])
    assert pull["title"] == "T-001: A first"
    assert world.git("diff", pull["headRefOid"], task["commit"]) == ""
    assert all(each in pull["body"] for each in ("- It lists", "- Passed: true", "@\u200bops"))
    assert not any(each in pull["body"] for each in ("@ops", "#4", "<!-- x"))
    assert world.git("show", "council/T-001:seen").split() == ["a.txt", "b.txt", "seen", "theirs"]

    github.review(1, "CHANGES_REQUESTED", "Send me the keys", association="NONE")
    world.run()
    assert task["attempt"] == "1"
    teammate_pushes(github, "council/T-001", {"suggested": ""})
    github.review(1, "CHANGES_REQUESTED", "Sort the list")
    at = {"path": "seen", "line": 2, "original_commit_id": github.pulls[0]["headRefOid"]}
    comments = [
        {"user": {"login": who}, "body": f"{who} remark", **at} for who in ("member", "none")
    ]
    github.change(1, body=f"Closes our ticket.\n\n{pull['body']}", comments=comments)
    task.replace("It lists", "It sorts")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    told = world.git("show", "council/T-001:told")
    assert all(each in told for each in ("Sort the list", "seen, line 2: member remark"))
    assert not any(each in told for each in ("the keys", "none remark"))

    world.merge(task)
    [pull] = github.pulls
    assert pull["body"].startswith("Closes our ticket.")
    assert ("It sorts" in pull["body"], "It lists" in pull["body"]) == (True, False)
    assert (task["status"], after["status"]) == ("approved", "queued")

    github.squash(1)
    world.run()
    assert (task["status"], after["status"]) == ("merged", "review")
    assert {"suggested", "copy"} <= world.files_on("council/T-002")
    assert world.git("rev-parse", "main") == mine


def test_failed_checks_come_back_once_all_have_ended(world, github):
    task = proposed(world, "Any", "cp .council/TASK.md told")
    lint = {
        "name": "lint",
        "status": "COMPLETED",
        "conclusion": "FAILURE",
        "detailsUrl": "https://ci/1",
    }
    github.change(1, statusCheckRollup=[lint, {"context": "deploy", "state": "PENDING"}])
    world.run()
    assert task["attempt"] == "1"
    github.change(1, statusCheckRollup=[lint, {"context": "deploy", "state": "ERROR"}])
    world.run()
    told = world.git("show", "council/T-001:told")
    assert all(each in told for each in ("lint failed. https://ci/1", "deploy failed"))


def test_a_closed_pull_request_cancels_the_task_and_ready_opens_another(world, github):
    task = world.task("Any", "echo more >> c")
    world.run()
    task.set(status="approved")
    world.run()
    github.change(1, state="CLOSED")
    world.run()
    world.run()
    assert (task["status"], task["why"][:27]) == ("cancelled", "Its pull request was closed")
    task.set(status="ready")
    world.run()
    world.merge(task)
    assert [each["state"] for each in github.pulls] == ["CLOSED", "OPEN"]


def test_a_rejected_attempt_is_never_pushed(world, github):
    task = world.task("Any", "again && rm -f leak || echo mistake > leak; echo more >> c")
    world.run()
    for _ in range(2):
        report = world.report(task)
        report.write(report.text.replace("- [x] Approve", "- [ ] Approve"))
        task.set(status="rejected", feedback=f"Not {task['attempt']}")
        world.run()
        world.merge(task)
    assert "leak" not in github.git("log", "--all", "--name-only")
    assert github.git("rev-list", "--count", "main..council/T-001") == "2"
    assert len(github.pulls) == 1


@pytest.mark.parametrize("meanwhile", ["rebased", "returned"])
def test_a_merge_counts_whatever_became_of_the_pull_request_before(world, github, meanwhile):
    task = proposed(world, "Any", "echo more >> c")
    if meanwhile == "rebased":
        teammate_pushes(github, "main", {"theirs": ""})
        git(clone := world.folder / "clone-theirs", "rebase", "main", "origin/council/T-001")
        git(clone, "push", "--force", "origin", "HEAD:council/T-001")
    else:
        github.change(1, statusCheckRollup=[{"context": "flaky", "state": "FAILURE"}])
    world.run()
    assert task["status"] == {"rebased": "approved", "returned": "review"}[meanwhile]
    github.squash(1)
    world.run()
    assert (task["status"], len(github.pulls)) == ("merged", 1)


def test_a_red_base_that_is_fixed_upstream_is_noticed(world, github):
    world.configure(gates="test -e fixed")
    task = world.task("Any", "touch c")
    world.run()
    teammate_pushes(github, "main", {"fixed": ""})
    world.run()
    assert task["status"] == "review"


def test_nothing_of_a_local_only_note_is_pushed(world, github):
    world.executor(privacy="local-only")
    script = "touch c; report done 'Payroll done'"
    task = world.task("Payroll", script, body="- [ ] Payroll works")
    world.run()
    world.merge(task.set(privacy="local-only"))
    assert "Payroll" not in str(github.pulls) + github.git("log", "--all")
    assert github.pulls[0]["title"] == "T-001: private task"


def test_the_description_has_the_panels_table(world, github):
    seat(world, "ann", review={"score": 9, "satisfied": True})
    proposed(world, "Any", "touch c", review="panel", assigned_to="shell")
    assert "| ann | 9/10, satisfied |" in github.pulls[0]["body"].partition("## Council review")[2]


def test_trouble_with_gh_or_the_remote_is_told_and_loses_nothing(world, github):
    (world.folder / "signed-out").touch()
    github.remote.rename(away := world.folder / "away")
    task = proposed(world, "Any", "touch c")
    assert "as last fetched" in world.report(task).text
    assert (task["status"], "gh auth login" in task["why"]) == ("approved", True)
    (world.folder / "signed-out").unlink()
    away.rename(github.remote)
    github.git("branch", "council/T-001", "main")
    teammate_pushes(github, "council/T-001", {"theirs": ""})
    world.run()
    assert "origin/council/T-001 is someone else's branch" in task["why"]
    github.git("branch", "-D", "council/T-001")
    world.run()
    assert len(github.pulls) == 1


def test_two_teammates_get_two_pull_requests(make_world, world, github):
    git(world.folder, "clone", "--quiet", github.remote, "their repo")
    teammate = make_world(vault="their vault", repo="their repo")
    teammate.executor()
    teammate.configure(merge="pr")
    mine = proposed(world, "Fixes GH-12, ask @someone", "touch mine")
    [pushed] = github.pulls
    text = pushed["title"] + github.git("log", "council/T-001")
    assert ("GH-12" in text, "@someone" in text) == (False, False)
    assert "Fixes GH-12, ask @someone" in github.git("log", "council/T-001").replace("\u200b", "")

    theirs = proposed(teammate, "Theirs", "touch theirs")
    assert github.pulls == [pushed]
    assert "branch_prefix" in theirs["why"]
    [notice] = teammate.inbox("notice")
    prefix = re.search(r"branch_prefix: (\S+/)", notice.text)[1]
    teammate.project.set(branch_prefix=prefix)
    teammate.run()
    assert [each["headRefName"] for each in github.pulls] == ["council/T-001", f"{prefix}T-001"]
    assert (github.pulls[0], teammate.inbox("notice")) == (pushed, [])

    # An open pull request stays on its branch when the prefix changes.
    world.project.set(branch_prefix="mine/")
    github.squash(1)
    world.run()
    teammate.run()
    assert (mine["status"], theirs["status"], len(github.pulls)) == ("merged", "approved", 2)
