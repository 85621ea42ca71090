"""Tests the notes that a job finds in `.council/knowledge/`."""

import os

import pytest

from tests.support.knowledge import folder_of
from tests.support.seats import meeting, minutes
from tests.support.world import NoteFile
from vault_council._executors.chat.tools import Tools
from vault_council._jobs.job import Access, Step
from vault_council._jobs.sandbox.layout import Mount, Places, mounts
from vault_council._jobs.sandbox.permission import Permission
from vault_council._knowledge.lookup import filtered_notes

LIST = "(cd .council/knowledge && grep -r '' . | sort)"


def private(text):
    return f"---\nprivacy: local-only\n---\n{text}"


def test_an_executor_can_grep_the_notes_that_search_covers(world):
    world.configure(knowledge="Wiki")
    world.note("Wiki/Deep/Duration grammar.md").write(
        "---\nowner: PROPERTY\n---\nWEEKS %% ASIDE %%"
    )
    world.note("Wiki/Pets.md").write("# Pets\nCats sleep a lot.")
    world.note("Wiki/CLAUDE.md").write("Not instructions")
    world.note("Wiki/Salaries.md").write(private("SECRET"))
    world.note("Diary/Monday.md").write("UNSEARCHED")
    world.note("Council/app/Decisions/Old.md").write("---\nstatus: superseded\n---\nUse tabs.")
    script = f"{LIST} > seen; cp .council/knowledge/INDEX.md index; find .council -type l > links"
    world.task("Parse the duration grammar", script)
    world.run()
    seen = world.git("show", "council/T-001:seen")
    assert "./notes/Wiki/Deep/Duration grammar.md:WEEKS" in seen
    assert "./notes/Wiki/CLAUDE (note).md:Not instructions" in seen
    assert "Decisions/Old.md:> This decision is superseded" in seen
    for word in ("PROPERTY", "ASIDE", "SECRET", "Salaries", "UNSEARCHED", "Monday", "Tasks/"):
        assert word not in seen
    rows = [row for row in world.git("show", "council/T-001:index").split("\n") if row[:2] == "- "]
    assert rows[0] == "- `notes/Wiki/Deep/Duration grammar.md`: WEEKS"
    assert "- `notes/Wiki/Pets.md`: Cats sleep a lot." in rows
    assert world.git("show", "council/T-001:links") == ""


def notes_in(folder):
    return sorted(name.rpartition("/")[2][:-3] for name in folder if name.startswith("notes/"))


@pytest.mark.parametrize(
    ("clearance", "task", "seen"),
    [
        ("local-only", "local-only", ["internal", "local-only", "public"]),
        ("local-only", "internal", ["internal", "public"]),
        ("internal", "public", ["public"]),
        ("public", "public", ["public"]),
    ],
)
def test_both_the_executor_and_the_task_limit_the_folder(world, clearance, task, seen):
    for privacy in ("public", "internal", "local-only"):
        world.note(f"Council/app/{privacy}.md").write(f"---\nprivacy: {privacy}\n---\nText")
    world.task("Look", body="[[local-only]]", privacy=task, status="draft")
    assert notes_in(folder_of(world, "Look", clearance)) == seen


def test_past_the_limit_the_relevant_and_the_newest_notes_are_kept(world, monkeypatch):
    monkeypatch.setattr(filtered_notes, "MAX_NOTES", 3)
    texts = {"Match": "ledger rounding", "Old": "x", "New": "y", "Newer": "z", "S": private("")}
    for age, (name, text) in enumerate(texts.items()):
        os.utime(world.note(f"Council/app/{name}.md").write(text).path, (age, age))
    world.task("Fix the ledger rounding", status="draft")
    folder = folder_of(world, "Fix the ledger rounding")
    assert notes_in(folder) == ["Match", "New", "Newer"]
    assert "too many notes" in folder["INDEX.md"]


def test_a_linked_note_named_index_does_not_replace_the_index(world):
    world.note("Elsewhere/index.md").write("LONG " * 9000)
    world.task("Look", body="[[index]]", status="draft")
    folder = folder_of(world, "Look")
    assert "no notes to look up" in folder.pop("INDEX.md")
    assert [(name, text[:4]) for name, text in folder.items()] == [("1 index.md", "LONG")]


@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_a_later_job_sees_the_vault_as_it_is_and_gates_see_no_notes(world, sandbox):
    world.configure(sandbox=sandbox, gates="test ! -e .council/knowledge", max_parallel=1)
    kept, hidden, deleted = (world.note(f"Council/app/{n}.md").write(n) for n in "ABC")
    spoil = "f=.council/knowledge/notes/Council/app/A.md; chmod u+w $f; echo SPOILT > $f"
    first = world.task("First", f"{spoil}; cat $f > first", scope="first")
    world.run()
    assert first["status"] == "review"
    assert world.git("show", "council/T-001:first") == {"required": "A", "off": "SPOILT"}[sandbox]
    assert not list(world.home.workspaces.rglob("A.md"))
    hidden.write(private("B"))
    deleted.path.unlink()
    world.task("Second", f"{LIST} | grep -v '^./.gitignore' > second", scope="second")
    world.run()
    seen = world.git("show", "council/T-002:second")
    assert seen.endswith("\n./notes/Council/app/A.md:A")
    assert not [word for word in ("B.md", "C.md", "SPOILT") if word in seen]
    assert kept.text == "A"


def test_the_person_is_told_which_linked_notes_were_withheld_and_the_model_is_not(world):
    world.note("Spec.md").write("See [[Source of truth]], [[Salaries]] and [[Glossary]].")
    world.note("Diary/Source of truth.md").write("UNSEARCHED")
    world.note("Council/app/Salaries.md").write(private("SECRET"))
    world.note("Council/app/Glossary.md").write("Terms")
    task = world.task("Follow", "cat .council/TASK.md .council/knowledge/INDEX.md > c", "[[Spec]]")
    world.run()
    lines = [line for line in world.report(task).text.split("\n") if "^withheld" in line]
    assert len(lines) == 2
    assert all(part in lines[0] for part in ("|Salaries]]", "`privacy`"))
    assert all(part in lines[1] for part in ("|Source of truth]]", "`knowledge`", "#council/spec"))
    told = world.git("show", "council/T-001:c")
    assert "rg -i WORD .council/knowledge" in told
    assert "- `notes/Council/app/Glossary.md`: Terms" in told
    assert not [word for word in ("withheld", "Diary/", "Salaries.md") if word in told]
    world.task("Next", body="[[T-001 attempt 1]]", status="draft")
    assert "Diary/" not in world.council("context", "Next")


def test_reviewers_and_seats_can_look_things_up(world):
    world.configure(second_opinion=True)
    world.note("Council/app/Colours.md").write("PURPLE")
    world.note("Council/app/Salaries.md").write(private("SECRET"))
    read = "grep -rh '' .council/knowledge/notes; echo 'Verdict: approve'"
    world.executor("reader", command=["sh", "-c", read], roles="review")
    task = world.task("Paint", "touch c")
    asked = meeting(world, procedure="ask", seats=["reader"])
    world.run()
    for note in (world.report(task), minutes(world, asked)):
        assert ("PURPLE" in note.text, "SECRET" in note.text) == (True, False)


def test_the_tool_loop_searches_the_notes_only_when_asked(tmp_path):
    (tmp_path / ".gitignore").write_text("notes/\n")
    NoteFile(tmp_path / ".council/knowledge/notes/A.md").write("needle")
    tools = Tools(tmp_path)
    assert tools.search("needle") == "Nothing found."
    assert (
        tools.search("needle", ".council/knowledge") == ".council/knowledge/notes/A.md:1: needle\n"
    )


@pytest.mark.parametrize("link", [None, ".council", ".council/knowledge"])
def test_the_sandbox_mounts_the_folder_but_no_link_left_in_its_place(tmp_path, link):
    workspace = tmp_path / "workspace"
    (folder := workspace / ".council/knowledge").mkdir(parents=True)
    if link:
        (workspace / link).rename(tmp_path / "elsewhere")
        (workspace / link).symlink_to(tmp_path / "elsewhere")
    places = Places(workspace, tmp_path / "home", tmp_path / "cache", [])
    layout = mounts(Access("cache"), Step(["sh"]), places, os.environ)
    assert (Mount(Permission.READ, str(folder)) in layout) == (link is None)
