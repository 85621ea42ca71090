"""Tests that relevant notes reach an executor, and that private ones do not."""

import json

from tests.support.world import commit
from vault_council._snapshot.command_session import open_session
from vault_council._tasks import commands as task_commands
from vault_kit.edit import new_note

KEEP_BRIEF = "cp .council/TASK.md c"


def context(world, name):
    with open_session(world.home) as session:
        return task_commands.context(session, name)


def decision(world, title, text, **properties):
    note = new_note({"status": "accepted"} | properties, text)
    return world.note(f"Council/app/Decisions/{title}.md").write(note)


def test_links_bring_notes_headings_blocks_and_attachments(world):
    world.note("Notes/Whole.md").write("WHOLE %% ASIDE %% ![[Deeper]]")
    world.note("Notes/Deeper.md").write("DEEPER")
    world.note("Notes/Parts.md").write("# A\nOTHER\n## Sub: B\nHEADING\n# C\n- BLOCK ^id\n- NEXT\n")
    world.note("Notes/Long.md").write("LONG " * 9000)
    world.note("Files/mock up.png").write("PNG")
    links = (
        "[[whole]] ![[Parts#A#Sub B]] [[Parts#^id|it]] [[Parts#Gone]] [[Long]] ![[mock up.png|99]]"
    )
    task = world.task("Use", f"{KEEP_BRIEF}; cat .council/knowledge/[Lm]* > d", f"FIRST {links}")
    world.run()
    brief = world.git("show", "council/T-001:c")
    assert (
        brief.index("FIRST") < brief.index("WHOLE") < brief.index("HEADING") < brief.index("BLOCK")
    )
    assert 'source="Notes/Whole.md"' in brief
    assert not [word for word in ("ASIDE", "DEEPER", "OTHER", "NEXT", "LONG") if word in brief]
    assert ".council/knowledge/Long.md" in brief
    assert world.git("show", "council/T-001:d").endswith("LONG\nPNG")
    for told in ("[[Notes/Whole|Whole]]", "[[Notes/Long|Long]]", "not found or too large: Parts"):
        assert told in world.report(task).text


def test_search_keeps_to_the_project_its_folders_and_its_specs(world):
    world.configure(knowledge="Wiki")
    about = "The invoice export uses semicolons"
    for path in ("Council/app/Own", "Wiki/Listed", "Diary/Private"):
        world.note(f"{path}.md").write(f"{about}, says {path.upper()}.")
    world.note("Any/Spec.md").write(f"#council/spec {about}, says TAGGED.")
    world.note("Any/Talk.md").write(f"`#council/spec` {about}, says QUOTED.")
    world.note("Wiki/Pets.md").write("Cats sleep a lot, says UNRELATED.")
    world.task("Fix the invoice export", status="draft")
    brief = context(world, "Fix the invoice export")
    assert all(word in brief for word in ("APP/OWN", "LISTED", "TAGGED"))
    assert not [word for word in ("PRIVATE", "QUOTED", "UNRELATED") if word in brief]
    found = [hit["path"] for hit in json.loads(world.council("search", "semicolons", "--json"))]
    assert sorted(found) == ["Any/Spec.md", "Council/app/Own.md", "Wiki/Listed.md"]


def test_the_budget_holds_and_decisions_come_before_long_links(world):
    decision(world, "Rule", "BINDING")
    for number in range(20):
        world.note(f"N{number}.md").write("word " * 700)
    world.task("Bare", status="draft")
    world.task("Full", body=" ".join(f"[[N{n}]]" for n in range(20)), status="draft")
    full = context(world, "Full")
    assert "BINDING" in full
    assert 12_000 < len(full) - len(context(world, "Bare")) < 4000 * 4 + 1000


def test_decisions_go_where_they_apply(world):
    decision(world, "Everywhere", "ALL")
    decision(world, "Near", "NEAR", applies_to="src/**")
    decision(world, "Not here", "FAR", applies_to="!src/**")
    decision(world, "Not there", "BUT", applies_to="!docs/**", status="Approved")
    decision(world, "Far", "FAR", applies_to="docs/**")
    decision(world, "Idea", "PROPOSED", status="proposed")
    decision(world, "Old", "SUPERSEDED", status="superseded")
    world.note("Council/app/DECISIONS.md").write("- PLAIN")
    world.task("Far idea old", scope="src/a.py", status="draft")
    world.task("Linking", body="[[Old]]", status="draft")
    words = ("ALL", "NEAR", "PLAIN", "BUT", "FAR", "PROPOSED", "SUPERSEDED")
    assert [word for word in words if word in context(world, "Far idea old")] == list(words[:4])
    assert 'Old.md" status="superseded' in context(world, "Linking")
    assert {w for w in words if w not in context(world, "Linking")} == {"PROPOSED"}


def test_a_check_is_a_gate_once_allowed_and_superseding_flags_open_work(world):
    rule = decision(world, "No prints", "Use the logger.", check="! grep -r print src")
    task = world.task(
        "Log", "mkdir -p src; if told Fail$(echo ed:); then echo log; else echo print; fi >src/a"
    )
    world.run()
    assert (rule["id"], task["attempt"]) == ("D-001", "1")
    assert "`check`" in world.inbox("notice")[0].text
    world.council("allow", "--yes")
    task.set(status="ready")
    world.run()
    assert (task["status"], world.report(task, 2)["outcome"]) == ("review", "gates-failed")
    assert "No prints" in world.report(task)["decisions"][0]
    decision(world, "Prints are fine", "Really.", supersedes="[[No prints]]")
    world.run()
    assert task["superseded"] == ["D-001"]
    assert "D-001, now superseded" in task["why"]


def test_a_remembered_answer_is_a_decision_and_dissent_reaches_only_the_person(world):
    script = r"again || ask 'Which colour'; touch a; report done Painted 'dissent: FOO''LISH\n'"
    first = world.task("Paint", script, scope="a")
    world.run()
    world.inbox("question")[0].tick("blue").tick("Remember this")
    world.run()
    (dissent,) = world.inbox("dissent")
    assert "FOOLISH" in dissent.text
    links = f"[[{dissent.path.stem}]] [[T-001 attempt 2]]"
    world.task("More", body=links, scope="b", depends_on="[[Paint]]", status="draft")
    brief = context(world, "More")
    assert "You decided:\n\n> blue" in brief
    assert "Painted" in brief
    assert "FOOLISH" not in brief + context(world, first["id"])
    assert len(list(world.vault.glob("Council/app/Decisions/*"))) == 1
    world.inbox("question")[0].replace("[x] blue", "[ ] blue").tick("red")
    world.run()
    assert "You decided:\n\n> red" in context(world, "More")
    assert "You decided:\n\n> blue" not in context(world, "More")


def test_a_private_note_is_withheld_and_makes_local_work_private(world):
    world.note("Secret.md").write("---\nprivacy: local-only\n---\nHIDDEN")
    world.executor("local", privacy="local-only")
    cloud = world.task("Cloud", KEEP_BRIEF, "![[Secret]]", assigned_to="shell")
    local = world.task("Local", "report done 'It says HIDDEN'", "![[Secret]]", assigned_to="local")
    world.run()
    assert "HIDDEN" not in world.git("show", "council/T-001:c")
    assert "Withheld, as too private for this executor or unreadable: [[Secret" in (
        world.report(cloud).text
    )
    assert world.report(local)["privacy"] == "local-only"


def test_trace_goes_from_a_line_to_the_notes_behind_it(world):
    decision(world, "Rule", "Be brief.")
    task = world.task("Add", "echo two >> a.txt")
    world.run()
    world.merge(task)
    commit(world.repo, {"b.txt": "later\n"})
    for place in ("a.txt:2", "a.txt"):
        said = world.council("trace", place, cwd=world.repo)
        for note in ("Tasks/Add.md", "Reports/T-001 attempt 1.md", "Decisions/Rule.md"):
            assert note in said
    assert "no task made this" in world.council("trace", "a.txt:1")
    assert "only 2 lines" in world.council("trace", "a.txt:9", ok=False)


def test_a_retry_is_told_its_limit_what_was_left_out_and_to_summarise_everything(world):
    script = f"if again; then {KEEP_BRIEF}; else touch c stray.txt; fi"
    task = world.task("Add c", script, scope="c", max_minutes=7)
    first = context(world, "T-001")
    assert "You have 7 minutes." in first
    assert not any(words in first for words in ("turns", "checkbox", "whole change"))
    world.run()
    task.set(status="rejected", feedback="Once more")
    world.run()
    second = world.git("show", "council/T-001:c")
    assert "\n- stray.txt: outside the scope\n" in second
    assert "Summarise the whole change" in second

    world.executor("loop", adapter="chat", endpoint="127.0.0.1:1")
    world.task("Other", assigned_to="loop", max_minutes=1, max_turns=9)
    assert "You have 1 minute and 9 turns." in context(world, "T-002")
