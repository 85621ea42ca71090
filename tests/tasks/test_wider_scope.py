"""What an executor asks for beyond its task: a wider scope, and further tasks."""

import pytest

from tests.support.world import NoteFile

GRANT = "Widen the scope as asked"
TOKEN = "ghp_" + "a1" * 15


@pytest.fixture
def world(make_world):
    world = make_world()
    world.executor()
    return world


def section(note, title):
    return note.text.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def drafts(world):
    notes = map(NoteFile, sorted(world.vault.glob("Council/app/Tasks/*.md")))
    return {note.path.stem: note for note in notes if note["follows"]}


@pytest.mark.parametrize("where", ["question", "report"])
def test_one_tick_widens_the_scope_of_a_blocked_task_and_it_goes_on_from_its_edits(world, where):
    script = """if again; then told '`b.txt`' && echo second >> b.txt
    else echo first >> b.txt; report blocked "" "needs_scope: [b.txt, .env, ../x]\\n"; fi"""
    task = world.task("Rename", script, scope=["a.txt"])
    world.run()
    (question,) = world.inbox("question")
    assert "It asks to have its scope widened to `b.txt`." in question.text
    asked = section(world.report(task), "Scope")
    assert all(each in asked for each in (".env: never shared", "../x: not a glob", "> +first"))
    (question if where == "question" else world.report(task)).tick(GRANT)
    world.run()
    assert (task["status"], task["scope"]) == ("review", ["a.txt", "b.txt"])
    assert world.git("show", "council/T-001:b.txt") == "b\nfirst\nsecond"
    assert question["status"] == "answered"


def test_work_that_fails_for_want_of_scope_waits_instead_of_being_retried(world):
    world.configure(gates=["! grep new a.txt || grep new b.txt"])
    script = """echo new > a.txt
    if again; then echo new > b.txt; else report done "" "needs_scope: b.txt\\n"; fi"""
    task = world.task("Rename", script, scope=["!b.txt"])
    world.run()
    assert (task["status"], task["attempt"]) == ("blocked", "1")
    assert "It asks for a wider scope" in task["why"]
    world.report(task).tick(GRANT)
    world.run()
    assert (task["status"], world.report(task)["cause"]) == ("review", "grant")
    assert task["scope"] == ["**", "!b.txt", "b.txt"]


@pytest.mark.parametrize("diffs", [True, False])
def test_edits_outside_the_scope_are_shown_without_secrets(world, diffs):
    world.configure(diffs=diffs)
    script = f"echo more >> a.txt; echo 'stray {TOKEN}' >> b.txt; echo hidden > .env"
    task = world.task("Edit", script, scope=["a.txt"])
    world.run()
    shown = section(world.report(task), "Scope")
    assert "b.txt (+1 \N{MINUS SIGN}0)" in shown
    assert ("> +stray [likely secret]" in shown, "stray" in shown) == (diffs, diffs)
    assert not any(each in shown for each in (TOKEN, ".env", "hidden"))
    assert "- [ ] Widen the scope and keep them (T-001)" in shown


def test_follow_ups_become_drafts_once_across_attempts_and_tasks(world):
    def proposing(*titles):
        return 'report done "Did it." "follow_ups:\\n' + "".join(f"- {t}\\n" for t in titles) + '"'

    first = proposing("Retry failed uploads. See ![[Salaries]] <%= 1 %>", "Drop the old flag")
    second = proposing(
        "Retry the failed upload", "Drop the old flag", *(f"Port {n}" for n in "uvwxyz")
    )
    script = f"if again; then told '- Retry failed uploads' && {second}; else {first}; fi"
    task = world.task("Upload", f"echo more >> a.txt; {script}")
    world.run()
    draft = drafts(world)["Retry failed uploads"]
    assert (draft["status"], draft["follows"]) == ("draft", "[[Council/app/Tasks/Upload|Upload]]")
    assert not any(each in draft.text for each in ("![[", "<%"))
    drafts(world)["Drop the old flag"].path.unlink()
    world.report(task).append("Again.\n").tick("Reject")
    world.run()
    assert set(drafts(world)) == {"Retry failed uploads", *(f"Port {n}" for n in "uvwxy")}
    listed = section(world.report(task), "Follow-ups")
    assert "[[Council/app/Tasks/Retry failed uploads|" in listed
    assert "Drop the old flag (not filed again" in listed
    assert "Port z (not filed, since there are too many)" in listed

    private = proposing("Retry failed uploads", "Raise salaries")
    world.executor("local", privacy="local-only")
    world.task("Payroll", f"echo more >> b.txt; {private}", privacy="local-only")
    world.run()
    assert len(drafts(world)) == 7
    assert drafts(world)["Raise salaries"]["privacy"] == "local-only"

    draft.set(status="ready")
    task.set(privacy="local-only")  # later than the draft was made
    world.run()
    assert draft["executor"] == "local"
