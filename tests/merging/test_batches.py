"""The merge queue gates a batch once, and bisects it when it fails."""

import pytest

from tests.support.world import commit
from vault_council._daemon import action_retries


def approved_together(world, scripts):
    (counts := world.folder / "counts").mkdir()
    gate = f"echo >> {counts}/runs; test ! -e bad"
    world.configure(after_merge=gate, sandbox_write=str(counts), max_parallel=8)
    tasks = [world.task(f"Task {n}", script) for n, script in enumerate(scripts)]
    world.run()
    world.project.set(paused=True)
    world.merge(*tasks)
    return tasks, (counts / "runs").read_text().count("\n")


def test_a_green_batch_is_gated_once(world):
    tasks, runs = approved_together(world, [f"touch {n}" for n in range(4)])
    assert ([each["status"] for each in tasks], runs) == (["merged"] * 4, 1)
    subjects = world.git("log", "--first-parent", "--format=%s", "-2")
    assert subjects == "Merge T-004: Task 3\nMerge T-003: Task 2"


@pytest.mark.parametrize(("culprit", "most_runs"), [(0, 7), (2, 6), (3, 4)])
def test_only_the_culprit_is_sent_back(world, culprit, most_runs):
    scripts = ["touch bad" if n == culprit else f"touch {n}" for n in range(4)]
    tasks, runs = approved_together(world, scripts)
    assert [each["status"] for each in tasks] == [
        "queued" if "bad" in s else "merged" for s in scripts
    ]
    assert "fails a gate" in world.report(tasks[culprit]).text
    assert runs <= most_runs
    moves = world.git("reflog", "--format=%H", "main").split()
    assert not any("bad" in world.files_on(each) for each in moves)


def test_a_conflict_within_a_batch_holds_up_no_other(world):
    tasks, _ = approved_together(world, ["echo 1 > a.txt", "echo 2 > a.txt", "touch c"])
    assert [each["status"] for each in tasks] == ["merged", "queued", "merged"]


def test_a_squash_follows_the_template_and_can_be_redone_and_reverted(world):
    world.configure(merge_style="Squash", commit_message="feat({role}): {title} [{id}]")
    task = world.task("Add {id}", "echo more >> c")
    world.run()
    commit(world.repo, {"mine": ""})
    world.merge(task)
    assert task["status"] == "merged"
    assert world.git("log", "--format=%s").split("\n") == [
        "feat(implement): Add {id} [T-001]",
        "Change",
        "Start",
    ]

    task.set(status="ready")
    world.run()
    world.merge(task)
    assert (world.repo / "c").read_text() == "more\nmore\n"
    world.council("revert", "T-001")
    world.run()
    assert (world.repo / "c").read_text() == "more\n"
    assert world.git("log", "--merges") == ""

    world.project.set(commit_message="{name}")
    world.run()
    assert "{name} is not one of" in world.inbox("notice")[0].text


def test_a_gate_that_only_one_task_sets_off_is_not_its_fault_if_the_base_fails_it(world):
    world.configure(after_merge="when web -> false")
    tasks = [world.task("A", "touch c"), world.task("B", "touch web")]
    world.run()
    world.merge(*tasks)
    assert [(e["status"], e["attempt"]) for e in tasks] == [("merged", "1"), ("approved", "1")]


def test_the_task_that_fixes_a_red_base_gets_past_one_that_waits_for_it(world, monkeypatch):
    monkeypatch.setattr(action_retries, "_DEFAULT_RETRY_SECONDS", 0.3)
    world.configure(after_merge="test -e fixed && sleep 2")
    waits, fixes = world.task("A", "touch c"), world.task("B", "touch fixed")
    world.run()
    world.merge(waits)
    world.merge(fixes)
    world.run()
    assert (waits["status"], fixes["status"]) == ("merged", "merged")


def test_a_secret_that_a_later_attempt_took_out_is_still_flagged(world):
    task = world.task("Any", "touch c; again && rm key || echo AKIA''ABCDEFGHIJKLMNOP > key")
    world.run()
    task.set(status="rejected", feedback="No keys")
    world.run()
    assert "An earlier attempt committed a likely secret, in key" in world.report(task).text
