"""Capture in a real vault, with `council run`."""

import json
import shutil

import pytest

from tests.support.world import NoteFile, make_repo
from vault_council._capture.read import CaptureReader
from vault_council._capture.record import earlier_lines_store
from vault_council._install.daily_notes import folder_of_dated_notes
from vault_kit.note import digest

TODAY = "Daily/2027-01-04.md"
LINE = "- [ ] Add c #council\n"
# The executor commits all that it was given.
SCRIPT = "\t```sh\n\tcat .council/TASK.md $(find .council/knowledge -type f) > c\n\t```\n"


@pytest.fixture
def world(world):
    world.configure(folders=["Daily"], capture="ready")
    return world


def tasks(world, project="app"):
    files = sorted(world.vault.glob(f"Council/{project}/Tasks/*.md"))
    return {file.stem: NoteFile(file) for file in files}


def notices(world):
    return "".join(note.text for note in world.inbox("notice"))


def test_a_line_is_worked_on_and_ticked_and_the_rest_of_its_note_stays_private(world):
    world.note("Specs/Add c.md").write("The file is plain text.\n")
    text = (
        f"\ufeff---\nmood:   fine\n---\nSaw the dentist.\n- [ ] [[Add c]] #council ⏫ ^b1\n{SCRIPT}"
        "\t- see [the spec](Specs/Add%20c.md) %%dentist again%%\nBack from the dentist."
    ).replace("\n", "\r\n")
    note = world.note(TODAY).write(text)
    world.run()
    task = tasks(world)["Add c (task)"]
    assert (task["status"], task["priority"]) == ("review", "high")
    assert task["captured_from"] == "[[Daily/2027-01-04|2027-01-04]]"
    world.merge(task)
    given = world.git("show", "main:c")
    assert "The file is plain text." in given
    assert "dentist" not in given
    assert "2027-01-04" not in given
    link = "[[Council/app/Tasks/Add c (task)|→ T-001]]"
    assert note.text == text.replace("[ ]", "[x]").replace("⏫", f"{link} ⏫")


def test_a_private_note_makes_a_private_task(world):
    world.note(TODAY).write(f"---\nPrivacy: Local only\n---\n{LINE}{SCRIPT}")
    world.run()
    task = tasks(world)["Add c"]
    assert (task["privacy"], task["attempt"]) == ("local-only", None)


def test_with_several_projects_a_link_chooses_one(world):
    world.add_project("lib", make_repo(world.folder / "lib", {"a": "a"})).set(folders=["Daily"])
    world.add_project("site", make_repo(world.folder / "site", {"a": "a"}))
    world.configure(capture="draft")
    world.note(TODAY).write(
        "- [ ] Bump [[lib]] to 2 #council\n- [ ] Unclear #council\n- [ ] CSS #council [[site]]\n"
    )
    world.run()
    assert [list(tasks(world, each)) for each in ("app", "lib", "site")] == [
        [],
        ["Bump lib to 2"],
        [],
    ]
    assert "to say which it is for: app, lib" in notices(world)
    assert "the project site, whose `folders` do not hold" in notices(world)
    world.note(TODAY).replace("Unclear", "Unclear [[App]]").replace("[[site]]", "[[lib]]")
    world.run()
    assert (list(tasks(world)), notices(world)) == (["Unclear"], "")


def test_templates_our_own_notes_and_other_folders_capture_nothing(world):
    (world.vault / ".obsidian").mkdir()
    (world.vault / ".obsidian/daily-notes.json").write_text(json.dumps({"template": "Daily/Day"}))
    paths = [
        "Daily/Day.md",
        "Daily/_Templates/Week.md",
        "Council/app/Plans/Later.md",
        "Home/To do.md",
    ]
    notes = [world.note(path).write(LINE) for path in paths]
    world.note("Daily/Written.md").write(f'---\noutput_of: "[[Gone]]"\n---\n{LINE}')
    world.task("Own task", body=LINE, status="draft")
    world.run()
    assert list(tasks(world)) == ["Own task"]
    assert {note.text for note in notes} == {LINE}
    assert len(world.inbox("notice")) == 2
    assert "in the folder Home are tagged" in notices(world)
    assert "A model has written in this note" in notices(world)


def test_lines_from_before_the_upgrade_or_in_a_newly_listed_folder_become_drafts_only(world):
    world.project.set(paused=True)
    world.note(TODAY).write("- [ ] Old #council\n")
    world.note("Journal/Old.md").write("- [ ] Older #council\n")
    earlier_lines_store(world.home).remove(digest("app"))  # as an earlier version left it
    world.run()
    world.configure(folders=["Daily", "Journal"])
    world.note("Journal/Old.md").append("- [ ] New #council\n")
    world.note(TODAY).replace("Old #", "Old and edited #")
    world.run()
    statuses = {name: task["status"] for name, task in tasks(world).items()}
    assert statuses == {"Old and edited": "draft", "Older": "draft", "New": "queued"}


def test_a_line_from_before_the_upgrade_is_a_draft_when_it_is_moved_into_a_listed_folder(world):
    old = world.note("Archive/Old.md").write("- [ ] Old #council\n")
    earlier_lines_store(world.home).remove(digest("app"))
    world.run()
    world.note(TODAY).write(old.text)
    old.path.unlink()
    world.run()
    assert tasks(world)["Old"]["status"] == "draft"


def test_the_runs_of_a_recurring_line_leave_it_open(world):
    note = world.note(TODAY).write(f"- [ ] Add c #council 🔁 every year 📅 2020-01-06\n{SCRIPT}")
    world.run()
    (run,) = (each for each in tasks(world).values() if each["run_of"])
    world.merge(run)
    assert (run["status"], tasks(world)["Add c"]["status"]) == ("merged", "ready")
    assert (note.text[:5], len(tasks(world))) == ("- [ ]", 2)


def test_only_the_projects_host_captures_and_a_new_host_makes_no_second_task(world):
    host = world.project["host"]
    world.project.set(capture="draft", host="the other machine")
    note = world.note(TODAY).write(LINE)
    world.run()
    assert (note.text, tasks(world)) == (LINE, {})
    world.project.set(host=host)
    world.run()
    note.write(LINE)  # sync has brought the task, and not yet the link
    shutil.rmtree(world.home.root)
    world.add_project("app", world.repo)
    world.allow()
    world.run()
    assert (list(tasks(world)), "→ T-001" in note.text) == (["Add c"], True)


def test_a_task_that_another_depends_on_keeps_its_name_and_gets_a_title(world):
    world.project.set(capture="draft")
    note = world.note(TODAY).write(LINE)
    world.run()
    world.task("Later", status="draft", depends_on=["[[Add c]]"])
    note.replace("Add c #", "Add c and d #")
    world.run()
    assert tasks(world)["Add c"]["title"] == "Add c and d"


def test_the_line_follows_when_the_council_folder_moves(world):
    world.project.set(capture="draft")
    note = world.note(TODAY).write("- [ ] Add c #council 🆔 c 📅 2027-01-08\n")
    world.run()
    (world.vault / "Council").rename(world.vault / "Agents")
    note.replace("Add c #", "Add d #")
    world.run()
    (task,) = map(NoteFile, world.vault.glob("*/app/Tasks/*.md"))
    assert (
        note.text == "- [ ] Add d #council [[Agents/app/Tasks/Add d|→ T-001]] 🆔 c 📅 2027-01-08\n"
    )
    assert task["why"] == "Set the status to ready to start it."  # none of our properties is a typo


def test_a_line_is_ticked_once_its_renamed_folder_is_listed(world):
    world.note(TODAY).write(LINE + SCRIPT)
    world.run()
    (world.vault / "Daily").rename(world.vault / "Journal")
    world.run()
    assert "in the folder Journal" in notices(world)
    world.merge(tasks(world)["Add c"])
    world.configure(folders=["Journal"])
    world.run()
    assert world.note(TODAY.replace("Daily", "Journal")).text.startswith("- [x]")
    assert (list(tasks(world)), notices(world)) == (["Add c"], "")


def test_a_task_that_is_not_recognised_is_not_made_over_and_over(world, monkeypatch):
    monkeypatch.setattr(CaptureReader, "tasks", lambda *args: {})
    world.note(TODAY).write(LINE)
    world.run()
    assert list(tasks(world)) == ["Add c"]
    assert "is not read as a task of app" in notices(world)


@pytest.mark.parametrize(
    ("paths", "folder"),
    [
        ([f"Journal/2027/0{n}/2027-0{n}-04 Monday.md" for n in (1, 2, 3)], "Journal"),
        ([f"2027-01-0{n}.md" for n in (1, 2, 3)], None),
        (["Meetings/2027-01-04 Kick-off.md", "Meetings/Index.md"], None),
    ],
)
def test_without_settings_the_daily_notes_are_known_by_their_names(paths, folder):
    assert folder_of_dated_notes(paths) == folder
