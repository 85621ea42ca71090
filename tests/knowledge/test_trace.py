"""Tests that `council trace` reaches the merged report, however the work got onto the base."""

import pytest

from tests.support.world import commit
from vault_council._knowledge.trace import trace
from vault_council._snapshot.command_session import open_session

ADD_A_LINE = "echo line >> a.txt"


def origins(world, place):
    with open_session(world.home) as session:
        return trace(session, place, None)


def reports(world, place):
    return [each.report and each.report.rpartition("/")[2] for each in origins(world, place)]


def test_a_rejected_attempts_line_leads_to_the_merged_report_and_its_notes(world):
    world.note("Notes/Grammar.md").write("How lines look.")
    world.note("Notes/Secret.md").write("---\nprivacy: local-only\n---\nNever given.")
    task = world.task("Add", ADD_A_LINE, "[[Grammar]] [[Secret]]")
    world.run()
    task.set(status="rejected", feedback="One more")
    world.run()
    world.merge(task)
    assert reports(world, "a.txt:2") == reports(world, "a.txt") == ["T-001 attempt 2.md"]
    said = world.council("trace", "a.txt:2")
    assert "note: Notes/Grammar.md" in said
    assert "Secret" not in said

    task.set(status="ready")
    world.run()
    world.merge(task)
    assert reports(world, "a.txt:2") == ["T-001 attempt 2.md"]
    assert reports(world, "a.txt") == ["T-001 attempt 3.md", "T-001 attempt 2.md"]


def test_a_squash_is_traced_by_whatever_is_left_of_the_task(world):
    task = world.task("Add", ADD_A_LINE)
    world.run()
    start = world.git("rev-parse", "main").strip()
    world.merge(task)
    world.report(task).set(pull_request="https://github.com/o/r/pull/7")

    def squashed(message, **other_files):
        world.git("reset", "-q", "--hard", start)
        if other_files:
            commit(world.repo, other_files)
        world.git("merge", "-q", "--squash", task["commit"])
        world.git("commit", "-qm", message)
        return reports(world, "a.txt:2")

    merged = ["T-001 attempt 1.md"]
    assert squashed("Tidy up") == merged  # it has the task's very files
    assert squashed("Add (#7)", b="1") == merged
    assert squashed("T-001: Add", b="2") == merged
    assert squashed("Add\n\n* Add\n\nCouncil-Task: T-001\n\n* A fix", b="3") == merged
    assert squashed("Add (#8)", b="4") == [None]
    world.git("update-ref", "refs/council/landed/T-001/1", "HEAD")
    assert reports(world, "a.txt:2") == merged


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_going_back_to_a_tasks_files_is_not_that_tasks_work(world, style):
    world.configure(merge_style=style)
    task = world.task("Add", ADD_A_LINE)
    world.run()
    world.merge(task)
    assert reports(world, "a.txt:2") == ["T-001 attempt 1.md"]
    merged = (world.repo / "a.txt").read_text()
    commit(world.repo, {"a.txt": "gone\n"})
    commit(world.repo, {"a.txt": merged})
    assert reports(world, "a.txt:2") == [None]
