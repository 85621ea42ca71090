"""Follows a doubt from the change that causes it to each way in which it ends."""

import shutil

import pytest

from tests.support.world import commit, mtimes, wait_for
from vault_council._chair.review import review
from vault_council._git import command
from vault_council._reporting.queries import search
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.records import Records

ROWS = "def parse_row(line):\n    return line.split(',')\n\ndef count_rows(rows):\n    return 1\n"
RENAMED = ROWS.replace("parse_row", "read_row")
RENAME = "sed s/parse_row/read_row/ rows.py > new && mv new rows.py"
KEEP_BRIEF = "cp .council/TASK.md brief.txt; cp .council/knowledge/INDEX.md index.txt"
WARNING = "This note is doubtful: it names `parse_row` (now `read_row`)"


@pytest.fixture
def design(world):
    commit(world.repo, {"rows.py": ROWS})
    note = world.note("Work/Design.md").write("# Design\n\nEach line goes through parse_row.\n")
    world.configure(knowledge=["Work"])
    world.run()
    return note


@pytest.fixture
def doubt(world, design):
    commit(world.repo, {"rows.py": RENAMED})
    world.run()
    (note,) = world.inbox("outdated")
    return note


def brief_of_a_new_task(world, title):
    task = world.task(title, KEEP_BRIEF, "See [[Design]].")
    world.run()
    return [world.git("show", f"council/{task['id']}:{n}.txt") for n in ("brief", "index")]


def test_a_task_lists_the_note_and_its_dependant_is_warned(world, design):
    world.note("Work/Layout.md").write("Rows are in `rows.py`, with count_rows.\n")
    world.note("Work/Diary.md").write("---\nprivacy: local-only\n---\nI dislike parse_row.\n")
    text = design.text
    rename = world.task("Rename", RENAME)
    after = world.task("After", KEEP_BRIEF, "See [[Design]].", depends_on=["[[Rename]]"])
    world.run()

    report = world.report(rename).text
    section = report.split("## Outdated notes\n")[1].split("\n## ")[0]
    assert "- [[Work/Design|Design]]\n  - Line 3: `parse_row` is now `read_row`." in section
    assert "`read_row`. “Each line goes through parse_row.”\n" in section
    assert "Diary" in section
    assert "Layout" not in section
    assert not world.inbox("outdated")
    stored = Records(world.home).runs.get(rename["id"])  # as a new daemon would read it
    assert stored.findings.outdated[0].lines[0].removal.renamed_to == "read_row"
    with open_session(world.home) as session:
        shown = str(review(session, rename["id"], None, "internal"))
        shown += str(search(session, "Diary dislike parse_row", None, 10, "internal"))
        assert not search(session, "Diary dislike", None, 10, "internal")
    assert "Each line goes through" in shown
    assert "Diary" not in shown
    assert "dislike" not in shown

    world.merge(rename)
    assert [each["status"] for each in world.inbox("outdated")] == ["open", "open"]
    for name in ("brief", "index"):
        given = world.git("show", f"council/{after['id']}:{name}.txt")
        assert WARNING in given
        assert "Diary" not in given
    assert design.text == text
    assert "![[Council/app/Inbox/Outdated - Design#^decide]]" in (
        world.note("Council/app/Board.md").text
    )


def test_a_commit_made_while_the_daemon_was_off_reaches_the_very_next_brief(world, design):
    commit(world.repo, {"rows.py": RENAMED})
    commit(world.repo, {"other.txt": "later"})
    assert all(WARNING in text for text in brief_of_a_new_task(world, "Look"))


def test_still_true_lasts_without_local_state_and_a_new_removal_is_raised(world, design):
    design.append("Then count_rows adds them up.\n")
    commit(world.repo, {"rows.py": RENAMED})
    world.run()
    (doubt,) = world.inbox("outdated")
    doubt.tick("Still true")
    shutil.rmtree(world.home.root)
    world.add_project("app", world.repo)
    world.allow()
    assert not any("doubtful" in text for text in brief_of_a_new_task(world, "Look"))
    assert [each["status"] for each in world.inbox("outdated")] == ["confirmed"]

    commit(world.repo, {"rows.py": RENAMED.partition("def count")[0]})
    world.run()
    (new,) = [each for each in world.inbox("outdated") if each["status"] == "open"]
    assert new["why"] == "names count_rows, which the code no longer has"


def test_correcting_the_note_clears_the_doubt_and_other_edits_do_not(world, design, doubt):
    design.set(tags=["design"]).replace("Each line", "Every line").append("%% Fix this. %%\n")
    world.run()
    assert doubt["status"] == "open"
    assert "Every line goes through" in doubt.text
    design.replace("parse_row", "read_row")
    world.run()
    assert not doubt.path.exists()


@pytest.mark.parametrize("beside", ["^decide\n", "- Line 3"])
def test_restoring_the_code_clears_the_doubt_and_keeps_what_was_typed(world, doubt, beside):
    doubt.replace(beside, f"Ask about this.\n{beside}")
    commit(world.repo, {"rows.py": ROWS})
    world.run()
    assert doubt["status"] == "resolved"
    assert "Ask about this." in doubt.text


def test_a_lesson_is_offered_no_update_and_retiring_it_ends_its_doubt(world):
    commit(world.repo, {"rows.py": ROWS})
    lesson = world.note("Council/app/Lessons/Rows.md").write("Always call parse_row first.\n")
    world.run()
    commit(world.repo, {"rows.py": RENAMED})
    world.run()
    (doubt,) = world.inbox("outdated")
    assert "- [ ] Still true\n\n^decide" in doubt.text
    lesson.set(status="retired")
    world.run()
    assert not doubt.path.exists()


def test_draft_an_update_makes_one_task(world, design, doubt):
    design.set(privacy="local-only")
    doubt.tick("Draft an update").append("\nKeep it short.\n")
    world.run()
    assert doubt["status"] == "updating"
    doubt.replace("[x]", "[ ]")
    world.run()
    assert doubt["status"] == "open"
    doubt.tick("Draft an update")
    world.run()

    (path,) = world.vault.glob("Council/app/Tasks/*.md")
    task = world.note(path)
    assert (task["status"], task["privacy"]) == ("draft", "local-only")
    assert task["output"] == "[[Work/Design|Design]]"
    assert "`parse_row` is now `read_row`" in task.text
    assert task.text.endswith("as it is.\n\nKeep it short.\n")


def test_a_standing_doubt_costs_no_write_and_no_check(world, doubt, monkeypatch):
    commands, run = [], command.GitProgram.run
    monkeypatch.setattr(
        command.GitProgram, "run", lambda *args: commands.append(args[2]) or run(*args)
    )
    before = mtimes(world.vault)
    world.run()
    assert mtimes(world.vault) == before
    assert not {"diff-tree", "grep", "rev-list"} & {word for each in commands for word in each}


def test_a_running_daemon_follows_a_commit_and_an_edit(world, design):
    with world.watching():
        commit(world.repo, {"rows.py": RENAMED})
        (doubt,) = wait_for(lambda: world.inbox("outdated"))
        design.replace("parse_row", "read_row")
        wait_for(lambda: not doubt.path.exists())
