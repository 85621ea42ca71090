"""Tests the notes that a job finds in `.council/knowledge/`."""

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
