"""What becomes of another tool's task, and of those that wait for it, when it is closed."""

import pytest

from tests.other_tools.test_reading import BACKLOG, TASKNOTES, properties, read
from tests.other_tools.test_stories import backlog_text, tasknotes_text
from vault_council._errors import CouncilError
from vault_council._notes.other_tools.hints import hints
from vault_council._snapshot.command_session import find_task, open_session


@pytest.mark.long
def test_archiving_leaves_a_task_in_its_own_tool_s_folder(world):
    world.configure(folders="backlog", archive_after=0)
    task = world.note("backlog/tasks/task-1.md").write(backlog_text(1, "Ready"))
    world.run()
    world.note("Council/app/Reports/T-001 attempt 1.md").tick("Approve")
    world.run()
    assert task["council_status"] == "merged"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("backlog/archive/tasks/task-1.md", backlog_text(1, "Ready")),
        ("backlog/Export.md", tasknotes_text("ready", "  - council\n  - archived\n")),
    ],
    ids=["Backlog.md", "TaskNotes"],
)
def test_a_task_that_its_tool_has_archived_does_not_start(world, path, text):
    world.configure(folders="backlog")
    task = world.note(path).write(text)
    after = world.task("After", "touch d", depends_on=f"[[{path[:-3]}]]")
    world.run()
    assert (task["council_status"], task["attempt"], after["attempt"]) == ("cancelled", None, None)
    assert task["why"].startswith("It is archived")


@pytest.mark.long
def test_a_done_task_whose_merge_was_reverted_is_waited_for(world):
    task = world.note("Council/app/Tasks/Export.md").write(tasknotes_text("ready"))
    world.run()
    world.merge(task)
    task.set(status="done")
    world.council("revert", "T-001")
    world.run()
    after = world.task("After", "touch d", depends_on="[[Export]]")
    world.run()
    assert after["why"] == "Queued: waiting for T-001 (cancelled) to merge."


@pytest.mark.long
def test_a_new_split_withdraws_a_task_whose_status_is_another_tool_s(world):
    plan = world.note("Council/app/Plans/Launch.md")
    plan.write("---\nstatus: ready\n---\n- [ ] Export\n- [ ] Import\n")
    world.run()
    changed, dropped = (world.note(f"Council/app/Tasks/{n}.md") for n in ("Export", "Import"))
    for task in (changed, dropped):
        task.set(status="todo", council_status="ready", not_before="2099-01-05")
    world.run()
    plan.replace("- [ ] Import\n", "  - As CSV\n").set(status="ready")
    world.run()
    assert (changed["status"], changed["council_status"]) == ("todo", "draft")
    assert (dropped["status"], dropped["council_status"]) == ("todo", "cancelled")


@pytest.mark.parametrize("status", ["draft", "cancelled"])
def test_a_stop_that_backlog_would_forget_gets_a_hint(status):
    def hinted(text):
        return "out of Ready" in " ".join(hints(properties(BACKLOG + text), status))

    assert hinted("status: Ready")
    assert not hinted("status: To Do")
    assert not hinted("status: Ready\nattempt: 1")


def test_a_change_to_draft_withdraws_a_request():
    assert read("status: draft\nstatus_seen: open\ncouncil_status: queued").status == "draft"


@pytest.mark.parametrize("header", [BACKLOG, f"{TASKNOTES}id: T-001\n"])
def test_clearing_our_status_does_not_run_a_task_again(header):
    assert read(f"{header}status: Ready\nstatus_seen: ready\nattempt: 1").status == "review"


def test_a_run_of_a_repeating_task_waits_for_the_same_tasks(world):
    world.configure(folders="backlog")
    done = backlog_text(1, "Done").replace("council", "old")
    world.note("backlog/tasks/task-1 - Old.md").write(done)
    template = world.note("backlog/tasks/task-2.md")
    template.write(backlog_text(2, "Ready", dependencies="[TASK-1]"))
    template.set(repeat="daily", next_run="2020-01-01T00:00")
    world.run()
    (run,) = map(world.note, world.vault.glob("Council/app/Tasks/task-2 *.md"))
    assert run["status"] == "review", run["why"]


def test_commands_take_the_id_that_the_other_tool_gave(world):
    world.configure(folders="backlog")
    draft = world.note("Council/app/Tasks/Export.md").write(backlog_text(7, "To Do"))
    other = backlog_text("7.1", "To Do")
    live = world.note("backlog/tasks/task-7.1 - Import.md").write(other)
    world.run()
    world.council("status")  # which caches the draft
    with open_session(world.home) as session:
        facts = session.glance().facts
    assert draft["council_id"] in facts.cached.tasks
    for name, note in {"TASK-7": draft, "task-007": draft, "task-7.1": live}.items():
        assert find_task(facts, name).id == note["council_id"]
    for name in ("7", "BACK-7", "TASK-8"):
        with pytest.raises(CouncilError, match="There is no task"):
            find_task(facts, name)
    world.note("Council/app/Tasks/Other.md").write(backlog_text(7, "To Do", title="Other"))
    assert "Several tasks are called TASK-7" in world.council("cancel", "TASK-7", ok=False)
