"""The base is never red, and the person's checkout is never disturbed."""

import pytest

from tests.support.world import commit, git, wait_for
from vault_council._git import repository


@pytest.fixture
def reviewed(world):
    task = world.task("Edit b", "echo new > b.txt; echo c > c.txt")
    world.run()
    return task


def test_uncommitted_work_on_other_files_is_left_alone(world, reviewed):
    (world.repo / "a.txt").write_bytes(b"mine\r\n")
    (world.repo / "staged").write_text("s")
    world.git("add", "staged")
    world.merge(reviewed)
    assert reviewed["status"] == "merged"
    assert (world.repo / "a.txt").read_bytes() == b"mine\r\n"
    assert world.git("status", "--porcelain").split() == ["M", "a.txt", "A", "staged"]


@pytest.mark.parametrize("name", ["b.txt", "c.txt"])
def test_the_merge_waits_for_uncommitted_work_on_the_same_file(world, reviewed, name):
    world.git("config", "merge.autoStash", "true")
    (world.repo / name).write_text("mine\n")
    other = world.task("Other", "touch d")
    world.run()
    world.merge(reviewed, other)
    assert (reviewed["status"], other["status"]) == ("approved", "merged")
    assert name in reviewed["why"]
    assert (world.repo / name).read_text() == "mine\n"
    world.git("stash", "--include-untracked")
    world.run()
    assert reviewed["status"] == "merged"


def test_a_base_that_is_checked_out_elsewhere_moves_there(world, reviewed):
    world.git("switch", "--quiet", "--detach")
    world.git("worktree", "add", "--quiet", world.folder / "elsewhere", "main")
    world.merge(reviewed)
    assert (world.folder / "elsewhere/b.txt").read_text() == "new\n"
    assert git(world.folder / "elsewhere", "status", "--porcelain") == ""
    assert (world.repo / "b.txt").read_text() == "b\n"


def test_a_base_called_trunk_with_a_detached_head(make_world):
    world = make_world(branch="trunk")
    world.executor()
    world.git("switch", "--quiet", "--detach")
    task = world.task("Any", "touch c")
    world.run()
    world.merge(task)
    assert "c" in world.files_on("trunk")
    assert "c" not in world.files_on("HEAD")


def test_commits_made_meanwhile_are_kept(world, reviewed):
    for number in range(5):
        commit(world.repo, {"a.txt": f"{number}\n"})
    world.merge(reviewed)
    assert world.git("show", "main:a.txt", "main:b.txt") == "4\nnew"


def test_a_commit_made_while_the_gates_run_is_kept_and_gated_too(world, reviewed):
    world.configure(after_merge="test -e late || { touch waiting; sleep 600; }")
    with world.watching():
        world.report(reviewed).tick("Approve")
        wait_for(lambda: list(world.home.workspaces.glob("*/waiting")))
        commit(world.repo, {"late": "late\n"})
        (job,) = world.home.jobs.glob("T-001-merge-*")
        (job / "cancel").touch()  # in the place of the gate ending by itself
        world.wait(reviewed, status="merged")
    assert {"late", "c.txt"} <= world.files_on("main")


def test_a_rebase_of_the_base_is_waited_for(world, reviewed):
    commit(world.repo, {"a.txt": "2\n"})
    world.git("-c", "sequence.editor=sed -i.bak s/pick/edit/", "rebase", "-i", "HEAD~")
    world.merge(reviewed)
    assert "rebase" in reviewed["why"]
    world.git("rebase", "--continue")
    world.run()
    assert reviewed["status"] == "merged"


def test_approved_tasks_merge_in_id_order(world):
    tasks = [world.task(f"Task {n}", f"touch {n}") for n in range(3)]
    world.run()
    world.merge(*reversed(tasks))
    subjects = world.git("log", "--first-parent", "--reverse", "--merges", "--format=%s")
    assert subjects.split("\n") == [f"Merge T-00{n + 1}: Task {n}" for n in range(3)]


def test_a_conflict_goes_back_on_the_new_base_and_needs_a_new_approval(world):
    script = "if ! again; then echo mine > a.txt; elif told Attempt\\ 2; then echo both > a.txt; fi"
    task = world.task("Clash", script)
    world.run()
    base = commit(world.repo, {"a.txt": "theirs\n", "newer": "n\n"})
    task.set(status="approved")
    world.run()
    assert world.git("rev-parse", "main") == base
    assert "conflicts with main in a.txt" in world.report(task, 1).text
    assert "Conflict markers are left" in world.report(task, 2)["why"]
    assert (task["status"], task["attempt"]) == ("review", "3")
    task.set(status="approved")
    world.run()
    assert task["status"] == "review"
    world.merge(task)
    assert world.git("show", "main:a.txt", "main:newer") == "both\nn"


def test_work_that_is_red_once_merged_does_not_move_the_base(world):
    world.configure(after_merge="test ! -e one -o ! -e two || { echo clash-$((1+1)); false; }")
    one = world.task("One", "touch one")
    two = world.task("Two", "if told clash-$((1+1)); then mv two three; else touch two; fi")
    world.run()
    world.merge(one, two)
    assert (one["status"], two["status"], two["attempt"]) == ("merged", "review", "2")
    assert "two" not in world.files_on("main")
    world.merge(two)
    assert {"one", "three"} <= world.files_on("main")


def test_hooks_do_not_run_and_a_failed_signature_keeps_the_work(world):
    for hook in ("pre-commit", "commit-msg", "reference-transaction", "post-merge"):
        (world.repo / ".git/hooks" / hook).write_text("#!/bin/sh\nexit 1\n")
        (world.repo / ".git/hooks" / hook).chmod(0o755)
    world.git("config", "commit.gpgsign", "true")
    world.git("config", "gpg.program", "false")
    task = world.task("Any", "touch c")
    world.run()
    world.merge(task)
    assert task["status"] == "approved"
    assert "could not be signed" in task["why"]
    world.git("config", "commit.gpgsign", "false")
    world.run()
    assert task["status"] == "merged"


def test_a_signer_that_waits_for_a_passphrase_is_given_up_on(world, reviewed, monkeypatch):
    monkeypatch.setattr(repository, "SIGNING_SECONDS", 1)
    (signer := world.folder / "signer").write_text("#!/bin/sh\nexec sleep 60\n")
    signer.chmod(0o755)
    world.git("config", "commit.gpgsign", "true")
    world.git("config", "gpg.program", signer)
    world.merge(reviewed)
    assert reviewed["status"] == "approved"
    assert "could not be signed; the signer did not answer" in reviewed["why"]


def test_a_merge_by_hand_is_noticed(world, reviewed):
    world.git("merge", "--quiet", "council/T-001")
    world.run()
    assert reviewed["status"] == "merged"


def test_a_report_edited_to_offer_another_commit_merges_nothing(world, reviewed):
    world.git("switch", "--quiet", "--create", "other")
    ungated = commit(world.repo, {"evil": "x"})
    world.git("switch", "--quiet", "main")
    world.git("branch", "--delete", "--force", "council/T-001")
    world.report(reviewed).set(commit=ungated)
    world.merge(reviewed)
    assert "evil" not in world.files_on("main")
    assert reviewed["status"] == "failed"
