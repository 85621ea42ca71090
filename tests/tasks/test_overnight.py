"""A plan that runs while nobody is there, and what the person does to it afterwards."""

import time
from urllib.parse import quote

import pytest

from tests.support.world import commit
from vault_council._daemon import decide
from vault_kit.index import Index
from vault_kit.links import link_targets_in

pytestmark = pytest.mark.long


def layers(world):
    root = world.task("A root", "again && echo two > root || echo one > root")
    middle = world.task("B middle", "cp root middle", depends_on="[[A root]]")
    top = world.task("C top", "cp middle top", depends_on="[[B middle]]")
    world.run()
    return root, middle, top


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_a_stack_reaches_review_unapproved_and_is_redone_when_its_root_changes(world, style):
    world.configure(stack=True, gates="true", merge_style=style)
    root, middle, top = tasks = layers(world)
    assert [each["status"] for each in tasks] == ["review"] * 3
    assert world.git("show", "council/T-003:top") == "one"
    assert "1 file," in world.report(top).text

    world.merge(top)
    assert (top["status"], world.files_on("main")) == ("approved", {"a.txt", "b.txt"})
    assert "waiting for T-001 and T-002" in top["why"]

    commit(world.repo, {"mine": ""})
    root.set(status="rejected", feedback="Again")
    world.run()
    assert [(each["status"], each["attempt"]) for each in tasks] == [("review", "2")] * 3
    assert world.git("show", "council/T-003:top") == "two"

    world.merge(top, middle, root)
    assert [each["status"] for each in tasks] == ["merged"] * 3
    assert [(world.repo / name).read_text() for name in ("top", "mine")] == ["two\n", ""]


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_a_layer_begun_after_the_base_has_moved_has_all_those_below_it(world, style):
    world.configure(stack=True, merge_style=style)
    root = world.task("A root", "echo one > root")
    middle = world.task("B middle", "cp root middle", depends_on="[[A root]]")
    world.run()
    commit(world.repo, {"mine": ""})
    top = world.task("C top", "touch top", depends_on="[[B middle]]")
    world.run()
    everything = {"a.txt", "b.txt", "mine", "root", "middle", "top"}
    assert world.files_on("council/T-003") == everything
    world.merge(root, middle, top)
    assert world.files_on("main") == everything


def test_work_on_a_cancelled_dependency_never_merges_it(world):
    root = world.task("A root", "touch root")
    above = world.task("B above", "touch above", depends_on="[[A root]]", stack=True)
    plain = world.task("C plain", "touch plain", depends_on="[[A root]]")
    world.run()
    assert (above["status"], plain["status"]) == ("review", "queued")
    root.set(status="cancelled")
    world.merge(above)
    assert "T-001 (cancelled)" in above["why"]
    above.set(depends_on=None)
    world.run()
    world.merge(above)
    assert world.files_on("main") == {"a.txt", "b.txt", "above"}


def test_a_task_stacks_on_two_dependencies_which_merge_one_by_one(world):
    world.configure(stack=True, merge_style="squash")
    left, right = world.task("A", "echo l > a.txt"), world.task("B", "echo r > b.txt")
    both = world.task("C", "cat a.txt b.txt > c; echo c > a.txt", depends_on=["[[A]]", "[[B]]"])
    world.run()
    for task in (left, right, both):
        world.merge(task)
    assert (both["status"], both["attempt"]) == ("merged", "1")
    assert [(world.repo / name).read_text() for name in ("c", "a.txt")] == ["l\nr\n", "c\n"]


def test_dispatch_waits_for_a_pause_and_for_a_pile_of_reviews(world):
    world.project.set(paused=True, max_in_review=1, max_parallel=1)
    first, second = world.task("A", "touch c"), world.task("B", "touch d")
    world.run()
    assert "paused" in first["why"]
    world.project.set(paused=None)
    world.run()
    first.set(status="rejected", feedback="More")
    second_why = second["why"]
    world.run()
    assert "max_in_review is 1" in second_why
    assert (first["attempt"], second["attempt"]) == ("2", None)
    world.merge(first)
    assert second["status"] == "review"


def test_feedback_redirects_a_running_task_and_keeps_its_edits(world):
    task = world.task("Any", 'told Left""wards && touch second || { touch first; hold; }')
    with world.watching():
        world.wait_until_holding("T-001")
        world.wait(task, status="running")
        task.set(feedback="Leftwards")
        world.wait(task, status="review", attempt="2", feedback=None)
    assert {"first", "second"} <= world.files_on("council/T-001")
    assert world.report(task, 1)["outcome"] == "stopped"
    assert "Leftwards" in world.report(task).text


def test_a_task_that_was_edited_while_it_ran_is_flagged(world):
    edited = world.task("A", "touch c; hold", body="- [ ] Red")
    ticked = world.task("B", "touch d; hold", body="- [ ] Red")
    with world.watching():
        world.wait(ticked, status="running")
        edited.replace("Red", "Blue")
        ticked.replace("[ ] Red", "[x] Red  [completion:: 2027-01-04] ✅ 2027-01-04 ^a1b2")
        for task in (edited, ticked):
            world.let_go(task["id"])
            world.wait(task, status="review")
    assert "edited while it ran" in world.report(edited).text
    assert "edited while it ran" not in world.report(ticked).text


def test_a_running_report_shows_the_last_activity(world, monkeypatch):
    monkeypatch.setattr(decide, "_POLL_SECONDS", 0.2)
    report = world.report({"id": "T-001"}, 1)
    world.project.set(sandbox="off")
    world.allow()
    wait = f"until grep -q activity '{report.path}'; do sleep 0.1; done; cp '{report.path}' seen"
    world.task("Any", f"printf 'First\\nReading [[x]]\\n'; {wait}")
    world.run()
    assert "Reading [\u200b[\u200bx]]" in world.git("show", "council/T-001:seen")
    assert report["activity"] is None


def test_finished_tasks_move_to_the_archive_with_their_links_and_figures(world):
    old = world.task("Old", "again || ask Which; touch c; report done '' 'tokens_in: 70\\n'")
    world.run()
    world.inbox("question")[0].set(answer="red")
    world.run()
    world.merge(old)
    mine = world.note("Mine.md").write("[[Council/app/Tasks/Old#Top|it]], [[Old]], [[No/Such]]\n")
    waits = world.task("Waits", "touch d", depends_on="[[Council/app/Tasks/Old]]", status="draft")
    world.project.set(archive_after="2 days")
    world.run()
    assert old.path.exists()
    savings = world.note("Council/app/Savings.md").text

    then = time.strftime("%Y-%m-%dT%H:%M", time.localtime(time.time() - 4 * 86_400))
    world.report(old).set(decided=then)
    world.run()
    archive = world.vault / "Council/app/Archive"
    moved = sorted(each.parent.name for each in archive.rglob("*.md"))
    assert moved == ["Inbox", "Reports", "Reports", "Tasks"]
    assert mine.text == "[[Council/app/Archive/Tasks/Old#Top|it]], [[Old]], [[No/Such]]\n"
    assert world.note("Council/app/Savings.md").text == savings
    index = Index(world.vault, world.folder / "index")
    index.rescan()
    for path in (p for p in index.entries if p.startswith("Council/app/") and "Dashboard" not in p):
        assert all(index.links.resolve(link, path) for link in link_targets_in(index.text(path)))
    waits.set(status="ready")
    world.run()
    assert world.statuses() == {"T-001": "merged", "T-002": "review"}


def test_every_kind_of_link_reaches_the_same_note_after_archiving(world):
    world.note("Council/app/Archive/Tasks/Bob's chore.md").write("---\ncouncil: none\n---\n")
    for path in ("Council/app/Tasks/shot.png", "Council/app/Near.md", "Near.md"):
        world.note(path).write("x")
    task = world.task("Bob's chore", "touch c", body="![](./shot.png) ![[shot.png]] [[../Near]]")
    world.run()
    links = "[[Bob's chore]] [[bob's chore\\|a]] [b](<{0}>) [c]({1}#Top) [d](https://x.test/{1})"
    full = "Council/app/Tasks/Bob's chore.md"
    mine = world.note("Council/app/Tasks/Mine.md").write(
        "---\ncouncil: none\n---\n" + links.format(full, quote(full))
    )
    world.project.set(archive_after=0)
    world.merge(task)
    moved = "Council/app/Archive/Tasks/Bob's chore 2.md"
    index = Index(world.vault, world.folder / "index")
    index.rescan()
    assert [index.links.resolve(link) for link in link_targets_in(mine.text)] == [moved] * 4
    assert mine.text.endswith(f"(https://x.test/{quote(full)})")
    own = "![](Council/app/Tasks/shot.png) ![[shot.png]] [[Council/app/Near]]"
    assert own in world.note(moved).text


def test_a_stacked_task_does_not_bring_back_a_commit_that_was_dropped(world):
    start = world.git("rev-parse", "HEAD")
    dropped = commit(world.repo, {"secret": ""})
    root = world.task("A", "touch root")
    above = world.task("B", "touch above", depends_on="[[A]]", stack=True)
    world.run()
    world.merge(root)
    world.git("rebase", "--quiet", "--onto", start, dropped)
    world.merge(above)
    world.merge(above)
    assert above["status"] == "merged"
    assert dropped not in world.git("rev-list", "main")
