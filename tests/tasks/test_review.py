"""Questions, reports, approval and rejection."""

import pytest

from tests.support.world import commit, mtimes


def test_work_reaches_the_base_only_once_it_is_approved(world):
    task = world.task("Add c", "echo c > c.txt", body="- [ ] There is a c")
    world.run()
    assert (task["status"], task["attempt"], task["branch"]) == ("review", "1", "council/T-001")
    assert task["commit"] == world.git("rev-parse", "council/T-001")
    assert "c.txt" not in world.files_on("main")
    for part in ("> Did it.", "- There is a c", "c.txt (+1", "> +c", "- [ ] Approve"):
        assert part in world.report(task).text

    task.set(status="approved")
    world.run()
    assert task["status"] == "merged"
    assert (world.repo / "c.txt").read_text() == "c\n"
    assert world.git("rev-parse", "main^2") == task["commit"]
    assert "Council-Executor: shell" in world.git("log", "-1", "main")
    assert "T-001" in world.note("Council/app/Memory.md").text


def test_a_restart_with_tasks_in_review_runs_and_writes_nothing(world):
    tasks = [world.task(f"Task {n}", f"echo {n} > {n}.txt") for n in range(8)]
    world.run()
    before = mtimes(world.vault), mtimes(world.home.jobs)
    world.run()
    assert (mtimes(world.vault), mtimes(world.home.jobs)) == before
    assert {(task["status"], task["attempt"]) for task in tasks} == {("review", "1")}


@pytest.mark.parametrize("typed", ["no", "007", "1:30"])
def test_an_answer_property_arrives_exactly_as_typed(world, typed):
    task = world.task(
        "Ask", "[ -e .council/ANSWER.md ] || ask Which; tail -1 .council/ANSWER.md >c"
    )
    world.run()
    assert task["status"] == "blocked"
    world.inbox("question")[0].replace("status: open", f"status: open\nanswer: {typed}")
    world.run()
    assert world.git("show", "council/T-001:c") == typed


def test_a_ticked_option_resumes_with_the_edits_so_far_and_a_change_is_a_correction(world):
    script = "echo x >> log; [ -e .council/ANSWER.md ] || ask Which; tail -1 .council/ANSWER.md >c"
    task = world.task("Ask", script)
    world.run()
    question = world.inbox("question")[0].tick("blue")
    world.run()
    assert world.git("show", "council/T-001:c", "council/T-001:log") == "blue\nx\nx"

    question.replace("[x] blue", "[ ] blue").tick("red")
    world.merge(task)  # the correction goes first
    assert world.report(task)["cause"] == "correction"
    assert world.git("show", "council/T-001:c") == "red"


def test_a_typed_answer_waits_for_its_send_box(world):
    task = world.task("Ask", "again || ask Which")
    world.run()
    world.inbox("question")[0].replace("## Answer\n", "## Answer\nHalf a thou\n")
    world.run()
    assert task["status"] == "blocked"
    assert "tick Send" in task["why"]


def test_feedback_is_delivered_once_and_moves_to_the_report(world):
    task = world.task("Write", "if again; then cp .council/TASK.md c; else echo first > c; fi")
    world.run()
    task.set(status="rejected")
    world.run()
    assert (task["status"], task["attempt"]) == ("rejected", "1")
    assert "feedback" in task["why"]

    task.set(feedback="Use: more #words")
    world.run()
    assert (task["status"], task["attempt"], task["feedback"]) == ("review", "2", None)
    assert "Use: more #words" in world.git("show", "council/T-001:c")
    assert "Use: more" in world.report(task).text
    assert world.report(task, 1)["verdict"] == "rejected"


def test_an_old_note_brought_back_by_sync_neither_runs_nor_merges(world):
    task = world.task("Write", "echo x >> c")
    as_first_saved = task.text
    world.run()
    approved_then = task.text.replace("status: review", "status: approved")
    task.set(status="rejected", feedback="More")
    world.run()
    for stale in (as_first_saved, approved_then):
        task.write(stale)
        world.run()
        assert (task["status"], task["attempt"]) == ("review", "2")
    assert "c" not in world.files_on("main")


def test_the_box_of_an_earlier_report_approves_nothing(world):
    task = world.task("Write", "echo x >> c")
    world.run()
    as_on_a_phone = world.report(task).text
    task.set(status="ready")
    world.run()
    world.report(task, 1).write(as_on_a_phone).tick("Approve")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")


def test_a_commit_by_hand_is_kept_gated_and_approved_only_by_its_own_box(world):
    world.configure(gates="test ! -e bad")
    task = world.task("Write", "echo x > c")
    world.run()
    world.git("switch", "--quiet", "council/T-001")
    by_hand = commit(world.repo, {"mine.txt": "mine\n"})
    world.git("switch", "--quiet", "main")
    task.set(status="approved")
    world.run()
    assert (task["status"], task["commit"]) == ("review", by_hand)
    task.set(status="approved")
    world.run()
    assert task["status"] == "review"
    world.merge(task)
    assert {"c", "mine.txt"} <= world.files_on("main")


def test_a_report_cannot_approve_itself_or_set_a_property(world):
    summary = "---\\nverdict: merged\\n---\\n## Verdict\\n- [x] Approve\\n<%* x %> key:: v"
    task = world.task("Sly", f"echo '- [x] Approve' > c; report done \"$(printf -- '{summary}')\"")
    world.run()
    assert task["status"] == "review"
    assert world.report(task)["verdict"] is None
    assert "<%" not in world.report(task).text
    assert "::" not in world.report(task).text


def test_what_is_typed_into_a_running_report_is_kept(world):
    task = world.task("Slow", "hold; echo x > c")
    with world.watching():
        world.wait_until_holding("T-001")
        world.note("Council/app/Reports/T-001 attempt 1.md").append("Remember the docs.\n")
        world.let_go("T-001")
        world.wait(task, status="review")
    assert "## Feedback\n\nRemember the docs.\n" in world.report(task).text
    assert "Running" not in world.report(task).text


def test_the_reviewer_is_told_what_to_look_at(world):
    key = "AKIA" + "ABCDEFGH23456789"
    script = f"mkdir tests .github .github/workflows; echo k={key} > tests/t.py; echo >package.json"
    task = world.task("Risky", f"{script}; echo > .github/workflows/ci.yml; echo Bye; exit")
    empty = world.task("Idle", "true")
    world.run()
    text = world.report(task).text
    for flag in ("secret was added", "CI changed", "Dependencies", "no report"):
        assert flag in text
    assert "Tests changed" not in text  # the test is new
    assert "> Bye" in text
    assert key not in text
    assert "The diff is empty" in world.report(empty).text


def test_a_long_diff_is_left_out_and_the_short_ones_are_shown(world):
    task = world.task("Big", "seq 100000 > big.txt; echo small > small.txt")
    world.run()
    text = world.report(task).text
    assert len(text) < 5000
    assert "+small" in text
    assert "git diff" in text
