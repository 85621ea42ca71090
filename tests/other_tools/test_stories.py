"""Notes that TaskNotes and Backlog.md would write, taken through real rounds."""

import pytest

from tests.support.dashboards import query_results
from tests.support.world import make_repo
from vault_council._chair.edit_task import edit_task
from vault_council._chair.status import Briefing
from vault_council._git.private_notes import private_notes
from vault_council._git.repository import repository
from vault_council._plans.commands import dispatch
from vault_council._resources import resources
from vault_council._snapshot.command_session import open_session
from vault_council._tasks.commands import cancel


def backlog_text(number, status, script="touch c", dependencies="[]", title="Export"):
    return (
        f"---\nid: TASK-{number}\ntitle: {title}\nstatus: {status}\nassignee: []\n"
        f"created_date: '2027-01-05 10:00'\nlabels:\n  - council\ndependencies: {dependencies}\n"
        f"project: web\npriority: medium\n---\n\n## Description\n\n```sh\n{script}\n```\n"
    )


def tasknotes_text(status, more=""):
    return (
        f"---\nstatus: {status}\npriority: none\ndateCreated: 2027-01-05T10:00:00+01:00\n"
        f"tags:\n  - task\n{more}---\n```sh\ntouch c\n```\n"
    )


def keeps_every_line(note, original):
    lines = iter(note.text.splitlines())
    return all(each in lines for each in original.splitlines())


@pytest.mark.long
def test_a_backlog_task_runs_once_although_its_tool_drops_our_properties(world):
    world.configure(folders="backlog")
    texts = backlog_text(1.1, "Ready"), backlog_text(2, "Ready", "touch d", "[task-1.1, task-3]")
    first = world.note("backlog/tasks/task-1.1 - Export.md").write(texts[0])
    second = world.note("backlog/tasks/task-2 - Export.md").write(texts[1])
    done = world.note("backlog/completed/task-3 - Old.md")
    done.write(backlog_text(3, "Done").replace("council", "old"))
    world.run()
    assert (first["council_id"], first["council_status"]) == ("T-001", "review")
    assert (first["council_project"], second["why"]) == (
        "app",
        "Queued: waiting for T-001 to merge.",
    )
    assert keeps_every_line(first, texts[0])
    assert keeps_every_line(second, texts[1])
    assert done["council_id"] is None

    first.path.unlink()  # it is renamed, rewritten and marked as done in one save
    first = world.note("backlog/tasks/task-1.1 - New.md")
    first.write(backlog_text(1.1, "Done", "touch other", title="New"))
    world.run()
    assert (first["council_id"], first["council_status"], first["attempt"]) == (
        "T-001",
        "review",
        "1",
    )
    assert second["council_status"] == "queued"

    world.note("Council/app/Reports/T-001 attempt 1.md").tick("Approve")
    world.run()
    first.write(backlog_text(1.1, "Ready", title="New"))
    world.run()
    assert (first["council_status"], first["attempt"], first["status"]) == ("merged", "1", "Ready")
    assert second["council_status"] == "review"


def test_two_backlogs_may_use_the_same_ids(world):
    world.add_project("site", make_repo(world.folder / "site", {"x": ""}))
    world.note("Council/site/Tasks/task-1.md").write(backlog_text(1, "Done"))
    world.note("Council/app/Tasks/task-1.md").write(backlog_text(1, "To Do"))
    waits = world.note("Council/app/Tasks/task-2.md")
    waits.write(backlog_text(2, "Ready", dependencies="[TASK-1]"))
    world.run()
    assert waits["why"] == "Queued: waiting for T-002 (draft) to merge."
    assert not [each for each in world.inbox("notice") if "one id" in each.path.name]


@pytest.mark.long
def test_a_tasknotes_task_waits_for_its_date_and_for_a_task_of_the_person_s(world):
    world.configure(folders="TaskNotes")
    own = world.note("TaskNotes/Tasks/Ask legal.md").write(tasknotes_text("open"))
    more = '  - council\nprojects: ["[[app]]"]\nblockedBy:\n  - uid: "[[Ask legal]]"\n'
    text = tasknotes_text("open", f"{more}    reltype: FINISHTOSTART\n")
    task = world.note("TaskNotes/Tasks/Export.md").write(text)
    world.run()
    assert (task["id"], task["council_status"]) == ("T-001", "draft")
    assert "`council_status`" in task["why"]

    task.set(council_status="ready", scheduled="2099-01-05")
    world.run()
    assert task["why"] == "Queued: waiting for Ask legal to be marked as done."
    assert own.text == tasknotes_text("open")
    own.set(status="done")
    world.run()
    assert "it waits until 2099-01-05" in task["why"]
    task.set(scheduled="2020-01-05")
    world.run()
    assert task["council_status"] == "review"
    assert keeps_every_line(task, text)


def test_commands_write_beside_the_other_tool_s_values(world):
    text = backlog_text(1, "To Do")
    task = world.note("Council/app/Tasks/task-1.md").write(text)
    with open_session(world.home) as session:
        edit_task(session, "T-001", {"priority": "urgent"}, "")
        dispatch(session, ["T-001"])
        assert (task["council_status"], task["council_priority"]) == ("ready", "urgent")
        cancel(session, "T-001")
    world.run()
    assert task["council_status"] == "cancelled"
    assert keeps_every_line(task, text)


def test_a_task_that_is_done_elsewhere_is_not_run_until_it_is_reopened(world):
    task = world.note("Council/app/Tasks/Old.md").write(tasknotes_text("done"))
    task.set(council_status="ready")
    after = world.task("After", "touch d", depends_on="[[Old]]")
    world.run()
    assert (task["council_status"], task["attempt"], after["status"]) == (
        "done",
        None,
        "review",
    )
    assert f"{task['id']} done: Old." in world.council("status", "--all")
    # A program waits until a task is merged or cancelled.
    assert world.statuses()[task["id"]] == "cancelled"
    with open_session(world.home) as session:
        counts = Briefing(session, None, "internal").board("")["counts"]
    assert counts == {"cancelled": 1, "review": 1}
    assert "|Old]]: done" in world.note("Council/app/Board history.md").text
    task.set(status="open")
    world.run()
    assert task["council_status"] == "draft"


def test_a_note_s_own_id_and_branch_are_kept(world):
    task = world.task("Own", "touch c", id="12.3", branch="feature/csv")
    after = world.task("After", "touch d", depends_on="12.3")
    plan = world.note("Council/app/Plans/Launch.md")
    plan.write("---\nid: 4.5\nstatus: ready\n---\n- [ ] Step\n")
    world.run()
    assert (task["id"], task["council_id"], task["status"]) == ("12.3", "T-001", "review")
    assert (task["branch"], task["council_branch"]) == ("feature/csv", "council/T-001")
    assert after["why"] == "Queued: waiting for T-001 to merge."
    assert (plan["id"], plan["council_id"], plan["status"]) == ("4.5", "P-001", "review")


def test_a_folder_s_page_and_a_board_are_left_alone_and_an_empty_task_says_so(world):
    texts = {
        "Tasks": "All my tasks.\n",
        "Sprint": "---\n\nkanban-plugin: board\n\n---\n\n## Ready\n\n- [ ] [[Export]]\n",
    }
    notes = {name: world.note(f"Council/app/Tasks/{name}.md").write(texts[name]) for name in texts}
    template = (resources("templates") / "obsidian/Task.md").read_text("utf-8")
    unfilled = world.note("Council/app/Tasks/Export.md").write(template).set(status="ready")
    untitled = world.note("Council/app/Tasks/Untitled 2.md").write("---\nstatus: ready\n---\n")
    named = world.note("Council/app/Tasks/Fix the typo.md").write("---\nstatus: ready\n---\n")
    world.run()
    assert {name: note.text for name, note in notes.items()} == texts
    for task in (unfilled, untitled):
        assert (task["attempt"], task["why"][:20]) == (None, "Queued: it is empty.")
    assert named["attempt"] == "1"
    unfilled.append("It exports")
    world.run()
    assert unfilled["attempt"] == "1"


def test_a_ready_note_outside_the_folders_gets_a_notice_that_names_its_folder(world):
    header = '---\ncouncil: {}\nproject: "[[app]]"\nstatus: ready\n---\n'
    task = world.note("Work/Shop/Export.md").write(header.format("task") + "Export it.\n")
    world.note("Work/Shop/Launch.md").write(header.format("plan") + "- [ ] Step\n")
    world.run()

    def notices():
        return [each.text for each in world.inbox("notice") if "without a" in each.path.name]

    advice = "Add Work/Shop to `folders` in the note of the project app, and run `council allow`"
    assert [advice in text for text in notices()] == [True, True]
    world.project.set(folders="Work")
    world.run()
    assert ["until you accept the `folders` of app" in text for text in notices()] == [True, True]
    world.allow()
    world.run()
    assert (task["attempt"], notices()) == ("1", [])


@pytest.mark.long
def test_the_dashboards_show_our_id_and_status(world):
    world.add_project("site", make_repo(world.folder / "site", {"x": ""}))
    world.configure(folders="backlog")
    task = world.note("backlog/tasks/task-1.md").write(backlog_text(1, "Ready"))
    task.set(scheduled="2099-01-05")
    world.run()

    def shown(page):
        return str([each["rows"] for each in query_results(world.vault, f"Council/{page}.md")])

    for page in ("Dashboard history", "app/Dashboard history"):
        assert "T-001 [[backlog/tasks/task-1.md|task-1]]: queued" in shown(page)
    assert "task-1" not in shown("site/Dashboard history")
    assert "Not picked up" not in shown("app/Dashboard")
    task.set(council_status="ready")
    assert "Not picked up" in shown("app/Dashboard")


def test_a_run_of_another_tool_s_repeating_task_is_ours_alone(world):
    template = world.note("Council/app/Tasks/task-1.md").write(backlog_text(1, "Ready"))
    template.set(repeat="daily", next_run="2020-01-01T00:00")
    world.run()
    (path,) = world.vault.glob("Council/app/**/task-1 *.md")
    run = world.note(path)
    assert (run["id"], run["status"], run["council_id"]) == ("T-002", "review", None)
    assert (template["status"], template["council_status"]) == ("Ready", "ready")


def test_a_task_in_the_repo_that_is_labelled_local_only_is_withheld(tmp_path):
    files = {
        "backlog/a.md": "---\nlabels:\n  - local-only\n---\n",
        "backlog/b.md": "---\nlabels: [local-only, web]\n---\n",
        "backlog/c.md": "---\nlabels: [web]\n---\nAdd a local-only mode.\n",
    }
    repo = make_repo(tmp_path / "repo", files)
    withheld = " ".join(private_notes(repository(repo), repo, "HEAD"))
    assert [name in withheld for name in files] == [True, True, False]


def test_init_leaves_the_person_s_links_as_they_were(world):
    own = "Reading/Libraries/Python/click.md"
    world.note(own).write("My notes on click.\n")
    repo = make_repo(world.folder / "click", {"x": ""})
    for _ in range(2):
        world.council("init", "--vault", world.vault, "--repo", repo)
    with open_session(world.home) as session:
        assert session.vault.index.links.resolve("click", "Daily/Today.md") == own
        assert session.snapshot().catalog.projects["click"].path == "Council/click/click project.md"
    assert [path.name for path in world.vault.glob("Council/click/click*")] == ["click project.md"]

    world.note("Council/click/click project.md").set(folders="Work")
    world.allow()
    task = world.note("Work/A.md").write('---\ncouncil: task\nproject: "[[click]]"\n---\nDo it.\n')
    world.run()
    assert task["id"] == "T-001"


def test_init_says_which_link_a_note_of_a_fixed_name_takes(make_world, tmp_path):
    own = tmp_path / "vault/Areas/Home/Dashboard.md"
    own.parent.mkdir(parents=True)
    own.write_text("Mine.\n")
    world = make_world()
    said = world.council("init", "--vault", tmp_path / "vault", "--repo", world.repo)
    assert "[[Dashboard]] may now lead to Council/Dashboard.md, not to your Areas/Home/" in said
