"""Whatever the vault holds, no local-only text or name reaches a cloud model."""

from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.knowledge import folder_of
from vault_council._chair.note_access import read_note
from vault_council._chair.review import review
from vault_council._errors import CouncilError
from vault_council._reporting import queries
from vault_council._snapshot.command_session import open_session
from vault_council._tasks import commands as task_commands
from vault_kit.edit import new_note

PRIVATE = st.sampled_from(["local-only", "Local Only", "secret", ["local-only"]])
KINDS = {
    "Notes/{}.md": {},
    "Wiki/{}.md": {},
    "Council/app/{}.md": {},
    "Council/app/Decisions/{}.md": {"status": "accepted"},
    "Council/app/Lessons/{}.md": {},
    "Council/app/Plans/{}.md": {},
    "Specs/{}.md": {"tags": "council/spec"},
}
LINKS = ["", "[[{}]]", "![[{}]]", "[[{}#Part]]", "![[{}#^block]]", "[x]({}.md)"]
notes = st.tuples(
    st.sampled_from(list(KINDS)), st.none() | PRIVATE, st.sampled_from(LINKS), st.booleans()
)


def test_no_local_only_text_reaches_a_cloud_brief_or_its_knowledge_folder(world):
    """Beside random notes there is real local-only work, with its answer, summary and lesson.

    All examples reuse one copy of the notes, so each also checks what the last one left in it.
    """
    world.configure(knowledge="Wiki")
    world.executor("local", privacy="local-only")
    script = "again || ask LEAK; touch a; report done LEAK 'lesson: Mind the LEAK\\n'"
    done = world.task("Work on LEAK", script, privacy="local-only")
    world.run()
    world.inbox("question")[0].set(answer="LEAK").tick("Remember this")
    world.run()
    done.set(status="rejected", feedback="LEAK")
    world.run()
    world.merge(done)
    # Each of these is linked under a harmless name, since the link itself is the task's text.
    derived = [f for f in world.vault.rglob("*.md") if "LEAK" in f.read_text() + f.name]
    assert len(derived) > 8
    derived = [f for f in derived if "LEAK" not in f.name]
    world.note("Wiki/Always.md").write("So that a copy is lent even if all else is private.")
    shown = set()

    @settings(max_examples=30)
    @given(st.lists(notes, min_size=1, max_size=6), st.sets(st.sampled_from(derived)))
    def check(drawn, linked):
        written, links = [], [f"[[{f.relative_to(world.vault)}]]" for f in sorted(linked)]
        for number, (path, privacy, link, embeds_next) in enumerate(drawn):
            word, onward = "LEAK" if privacy else "OPEN", f"![[N{number + 1}]]" * embeds_next
            text = f"## Part\n\nledger {word} {onward} %% LEAK %% ^block\n"
            properties = KINDS[path] | {"privacy": privacy}
            written.append(world.note(path.format(f"N{number}")).write(new_note(properties, text)))
            if privacy:  # the name of one that nothing links to must not show either
                unlinked = world.note(path.format(f"LEAK {number}/LEAK"))
                written.append(unlinked.write(new_note(properties, text)))
            links.append(link.format(f"N{number}"))
        about = {"depends_on": "T-001", "plan": "[[N0]]", "assigned_to": "shell", "id": "T-099"}
        world.task("Ledger", body=" ".join(links), status="draft", **about)
        try:
            with open_session(world.home) as session:
                brief = task_commands.context(session, "Ledger")
            folder = folder_of(world, "Ledger")
            for note in written:
                note.set(privacy="local-only")
            later = folder_of(world, "Ledger")
        finally:
            for note in written:
                note.path.unlink()
        assert "LEAK" not in brief + str(folder) + str(later)
        assert "OPEN" not in str(later)
        places = {"brief": brief, "index": folder.pop("INDEX.md"), "notes": str(folder)}
        shown.update(place for place, text in places.items() if "OPEN" in text)

    check()
    assert shown == {"brief", "index", "notes"}


# This executor puts all that it was given into its note.
COPY_EVERYTHING = """
find .council/ -name '*.md' -exec sh -c 'echo "$1"; cat "$1"' - {} \\; > everything
mv everything .council/OUTPUT.md
"""
TARGETS = {
    "new": None,
    "open": ("Wiki", {}),
    "private": ("Wiki", {"privacy": "local-only"}),
    "decision": ("Council/app/Decisions", {"status": "accepted", "applies_to": "none/"}),
}


@pytest.mark.long
def test_no_local_only_text_reaches_a_cloud_model_through_an_output_note(world):
    """Tries each kind of target with each way in which private text can enter a task."""
    world.configure(knowledge="Wiki", max_parallel=8)
    world.executor("local", privacy="local-only")
    world.note("Wiki/Secret.md").write("---\nprivacy: local-only\n---\nledger LEAK\n")
    ways = {
        "link": {"body": "From [[Secret]]."},
        "task": {"body": "LEAK", "privacy": "local-only"},
        "later": {"body": "LEAK"},  # it is made local-only once its note is written
    }
    cases = [*product(TARGETS, ways, ["local"]), *product(TARGETS, ["link"], ["shell"])]
    tasks = {}
    for number, (target, way, executor) in enumerate(cases):
        if TARGETS[target]:
            folder, properties = TARGETS[target]
            text = f"ledger {'LEAK' if target == 'private' else 'OPEN'} %% LEAK %%\n"
            world.note(f"{folder}/N{number}.md").write(new_note(properties, text))
        about = {"output": f"N{number}", "assigned_to": executor, "scope": "a.txt", **ways[way]}
        tasks[target, way, executor] = world.task(f"Write {number}", COPY_EVERYTHING, **about)
    world.run()
    assert tasks.pop(("private", "link", "shell"))["status"] == "queued"
    world.merge(*tasks.values())
    assert {task["status"] for task in tasks.values()} == {"merged"}
    paths = {case: world.report(task)["output"][2:].split("|")[0] for case, task in tasks.items()}
    for (_, _, executor), path in paths.items():
        text = world.note(f"{path}.md").text.replace("%% LEAK %%", "")
        assert ("LEAK" in text) == (executor == "local"), path

    links = " ".join(f"[[{path}]]" for path in paths.values())
    ids = [task["id"] for task in tasks.values()]
    world.task("Ledger", body=links, status="draft", depends_on=ids, assigned_to="shell")
    assert "LEAK" in str(folder_of(world, "Ledger"))  # so the copies are stale from here on
    for (_, way, _), task in tasks.items():
        if way == "later":
            task.set(privacy="local-only")
    with open_session(world.home) as session:
        seen = [task_commands.context(session, "Ledger")]
        seen += queries.search(session, "ledger LEAK", None, 100, "internal")
        for id_, path in zip(ids, paths.values(), strict=True):
            with suppress(CouncilError):
                seen.append(read_note(session, path, 1, "internal"))
            with suppress(CouncilError):
                seen.append(review(session, id_, None, "internal"))
    for place in (str(seen), str(folder_of(world, "Ledger"))):
        assert "LEAK" not in place
        assert "OPEN" in place
