"""Gates, retries, limits, cancelling and crashes."""

import json
import os
import shutil
import signal
import uuid

from tests.support.world import commit, is_alive, wait_for


def test_a_failed_gate_goes_back_to_the_executor_with_its_output(world):
    world.configure(
        gates=["true", "test ! -e c -o -e fixed || { echo needs-$((6*7)) >&2; exit 1; }"]
    )
    task = world.task("Fix", "echo x > c; if told needs-$((6*7)); then touch fixed; fi")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert world.report(task, 1)["outcome"] == "gates-failed"
    assert "needs-42" in world.report(task, 1).text
    assert "Approve" not in world.report(task, 1).text


def test_gates_see_the_commit_and_not_the_workspace(world):
    commit(world.repo, {".gitignore": "*.cache\n"})
    world.configure(gates="test ! -e c -o -e built.cache -o -e stray")
    task = world.task("Cheat", "touch built.cache stray c", scope="c")
    world.run()
    assert task["status"] == "failed"


def test_three_failures_stop_it_and_ready_gives_three_more(world):
    task = world.task("Broken", "echo oops >&2; exit 3")
    world.run()
    assert (task["status"], task["attempt"]) == ("failed", "3")
    assert "exit code 3" in task["why"]
    assert "oops" in world.report(task).text
    task.set(status="ready")
    world.run()
    assert (task["status"], task["attempt"]) == ("failed", "6")


def test_a_failed_setup_runs_no_executor_and_is_not_retried(world):
    world.configure(setup="echo no network; false")
    task = world.task("Any", "touch c")
    world.run()
    assert (task["status"], task["attempt"], task["branch"]) == ("failed", "1", None)
    assert "no network" in world.report(task).text


def test_a_workspace_that_cannot_be_made_means_no_run(world):
    world.home.workspaces.touch()
    task = world.task("Any", "touch c")
    world.run()
    assert (task["status"], task["branch"]) == ("failed", None)
    assert "could not go on" in task["why"]


def test_a_vanished_workspace_commits_no_deletion(world):
    task = world.task("Wiped", "again || { rm -rf ./* .council; exit; }; touch c")
    world.run()
    assert "vanished" in world.report(task, 1)["why"]
    assert world.files_on("council/T-001") == {"a.txt", "b.txt", "c"}


def test_the_time_limit_keeps_the_work_and_offers_to_go_on(world):
    task = world.task("Slow", "echo x >> c; again || sleep 600", max_minutes=0.03)
    other = world.task("Slow too", "echo x >> d; sleep 600", max_minutes=0.03)
    world.run()
    assert (task["status"], world.report(task)["outcome"]) == ("blocked", "limit")
    go_on, as_it_is = world.inbox("question")
    go_on.tick("Continue")
    as_it_is.tick("Review it as it is")
    task.set(max_minutes=5)
    world.run()
    assert task["status"] == other["status"] == "review"
    assert world.git("show", "council/T-001:c") == "x\nx"
    assert world.git("show", "council/T-002:d") == "x"


def test_cancelling_ends_the_whole_process_tree_and_keeps_the_edits(world):
    marker = f"600.{uuid.uuid4().int % 10**8}"
    script = f"echo x > c; (setsid sh -c \"trap '' TERM; sleep {marker}\" &); hold"
    task = world.task("Stubborn", script)
    with world.watching():
        world.wait_until_holding("T-001")
        wait_for(lambda: is_alive(marker))
        task.set(status="cancelled")
        world.wait(world.note("Council/app/Reports/T-001 attempt 1.md"), outcome="cancelled")
    assert not is_alive(marker)
    assert task["status"] == "cancelled"
    assert "c" in world.files_on("council/T-001")


def test_an_executor_outlives_the_daemon_and_is_adopted(world):
    task = world.task("Long", "echo x >> c; hold")
    with world.watching() as daemon:
        world.wait_until_holding("T-001")
        daemon.kill()
    with world.watching():
        world.let_go("T-001")
        world.wait(task, status="review")
    assert (task["attempt"], world.git("show", "council/T-001:c")) == ("1", "x")


def test_edits_survive_the_death_of_the_daemon_and_the_job(world):
    task = world.task("Cut off", "again || { echo early > c; hold; }")
    with world.watching() as daemon:
        world.wait_until_holding("T-001")
        daemon.kill()
    record = world.home.jobs / "T-001-1-work/processes.json"
    child = min(map(int, wait_for(lambda: record.exists() and json.loads(record.read_text()))))
    with os.popen(f"ps -o ppid= -p {child}") as ps:
        os.kill(int(ps.read()), signal.SIGKILL)  # the job's supervisor
    world.run()
    assert world.report(task, 1)["outcome"] == "interrupted"
    assert (task["status"], world.git("show", "council/T-001:c")) == ("review", "early")


def test_deleting_the_index_loses_nothing(world):
    task = world.task("Any", "touch c")
    world.run()
    (world.home.cache / "index.sqlite").write_text("not a database")
    world.merge(task)
    assert task["status"] == "merged"


def test_a_repo_that_is_away_changes_no_status(world):
    task = world.task("Any", "touch c")
    world.run()
    shutil.move(world.repo, world.folder / "away")
    world.merge(task)
    assert task["status"] == "review"
    assert "repo cannot be used" in world.inbox("notice")[0].text
    shutil.move(world.folder / "away", world.repo)
    world.run()
    assert task["status"] == "merged"
    assert world.inbox("notice") == []


def test_an_executor_gets_only_the_variables_that_it_is_given(world, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("MY_TOKEN", "s3cret-value-123")
    monkeypatch.setenv("PASSED", "yes")
    world.executor(env=["PASSED", "ITS_TOKEN=${MY_TOKEN}"])
    task = world.task("Env", 'env > c; report done "I have $ITS_TOKEN"')
    world.run()
    seen = dict(line.split("=", 1) for line in world.git("show", "council/T-001:c").split("\n"))
    assert not {"CLAUDECODE", "MY_TOKEN", "COUNCIL_HOME"} & seen.keys()
    assert (seen["PASSED"], seen["ITS_TOKEN"]) == ("yes", "s3cret-value-123")
    assert seen["COUNCIL_EXECUTOR"] == "1"
    assert "s3cret" not in world.report(task).text
    assert "secret was added" in world.report(task).text


def test_a_huge_brief_arrives_whole_on_stdin(world):
    task = world.task("Huge", "wc -c > c", body="word " * 50_000)
    world.run()
    assert task["status"] == "review"
    assert int(world.git("show", "council/T-001:c")) > 250_000
