"""Every query's rows, against a vault that the daemon wrote and in which values are missing."""

import re

import pytest
import yaml

from tests.support.dashboards import query_results
from tests.support.world import make_repo
from vault_kit.generated_block import with_generated


@pytest.fixture
def busy(world):
    world.add_project("site", make_repo(world.folder / "site", {"x": ""}))
    world.configure(folders="Work")
    merged = world.task("Merged", r"touch m; report done Ok 'tokens_in: 70\n'")
    world.task("Review", r"touch r; report done Ok 'dissent: It is too slow\n'")
    world.task("Blocked", "ask Which")
    world.task("Failed", "exit 1")
    world.task("Queued", depends_on="[[Failed]]")
    world.task("Elsewhere", "touch e", project="site")
    world.note("Council/app/Tasks/Bare.md").write("Nothing set.")
    world.note("Council/app/Tasks/Broken.md").write("---\na: b: c\n---\n")
    world.note("Work/Joined.md").write('---\ncouncil: task\nproject: "[[app]]"\n---\n')
    world.note("Council/app/Plans/Launch.md").write("---\nstatus: ready\n---\n- [ ] Step\n")
    world.note("Council/app/Lessons/Mine.md").write("Be brief.")
    world.note("Mine.md").write("---\ntype: task\nstatus: review\nid: 1\n---\n")
    world.executor("resting", cooldown_until="2099-01-01T00:00:00", roles="none")
    world.run()
    world.merge(merged)
    return world


def tables(world, note):
    titles = re.findall(r"^## (.*)", world.note(note).text, re.MULTILINE)
    results = dict(zip(titles, query_results(world.vault, note), strict=True))
    return {title: result["rows"] for title, result in results.items()}


def names(rows, column=0):
    return {
        re.search(r"([^/|\[\]]+?)(\.md)?(\||\]\]|$)", str(r[column]).split("/")[-1])[1]
        for r in rows
    }


def test_every_query_and_its_twins_show_the_truth(busy):
    busy.task("Unseen")
    own, everything = (tables(busy, f"Council/{d}Dashboard.md") for d in ("app/", ""))
    inbox = {"T-003 question on Blocked", "T-002 dissent in attempt 1", "Cannot be read - Broken"}
    truth = {
        "Needs you": {"Review", "Failed", "Launch", *inbox},
        "Not picked up": {"Unseen"},
        "Running": {"Queued"},
        "In review": {"Review"},
        "Blocked": {"Blocked"},
        "Failed": {"Failed"},
        "Plans": {"Launch"},
        "Work by executor": {"shell"},
        "Trust and cooldowns": {"shell", "resting"},
        "Savings": {"Savings"},
        "Lessons": {"Mine"},
    }
    assert set(own) == {*truth, "All tasks"}
    for title, expected in truth.items():
        assert names(own[title]) == expected, title
        also = {"Elsewhere"} if title in ("Needs you", "In review") else set()
        assert names(everything[title]) == expected | also, title
    tasks = {"Merged", "Review", "Blocked", "Failed", "Queued", "Bare", "Joined", "Step"}
    assert names(own["All tasks"], 1) == tasks == names(everything["All tasks"], 1) - {"Elsewhere"}
    assert [own["Work by executor"], everything["Work by executor"]] == [
        [["shell", attempts, 1, 70]] for attempts in (6, 7)
    ]
    assert own["Savings"][0][1:3] == [70, 70]
    assert sorted(bool(row[2]) for row in own["Trust and cooldowns"]) == [False, True]

    base = yaml.safe_load(busy.note("Council/app/Dashboard.base").text)
    assert [view["name"] for view in base["views"]] == list(own)
    assert "Council/app" in base["filters"]["and"][-1]
    board = busy.note("Council/app/Board.md").text
    needs_you = board.partition("## Needs you")[2].partition("## ")[0]
    assert all(name in needs_you for name in truth["Needs you"])
    assert "Elsewhere" not in board
    assert "until 2099-01-01" in board
    assert "Elsewhere" in busy.note("Council/Board.md").text

    busy.note("Council/app/Tasks/Unseen.md").path.unlink()
    busy.council("handoff")
    sections = busy.note("Council/app/Handoff.md").text.split("## ")[1:]
    for section, name in zip(sections, ("Merged", "Nothing", "Blocked", "Queued"), strict=True):
        assert name in section


def test_words_typed_inside_a_generated_block_are_kept():
    typed = with_generated("Above\n", "one\ntwo").replace("two", "two\nmine") + "Below\n"
    again = with_generated(typed, "one\ntwo\nthree")
    assert all(word in again for word in ("Above", "three", "> mine", "Below"))
    assert with_generated(again, "one\ntwo\nthree") == again
