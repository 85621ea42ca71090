"""Every view's rows, against a vault that the daemon wrote and in which values are missing."""

import json
import re
import time
from pathlib import Path

import yaml

from tests.support.dashboards import query_results
from tests.support.world import make_repo, mtimes
from vault_council._install.update import refresh_kit
from vault_council._snapshot.quick_home import find_quickly
from vault_council._snapshot.summaries import saved_status
from vault_kit import clock


def make_busy(world):
    world.add_project("site", make_repo(world.folder / "site", {"x": ""}))
    world.note("Work/Joined.md").write(
        '---\ncouncil: task\nproject: "[[app]]"\nstatus: redy\n---\nA'
    )
    world.configure(folders="work")
    merged = world.task("Merged", r"touch m; report done Ok 'tokens_in: 70\n'")
    world.task("Review", r"touch r; report done Ok 'dissent: It is too slow\n'", priority="urgent")
    world.task("Blocked", 'ask "Which colour"', priority="high")
    world.task("Queued", depends_on="[[Blocked]]")
    world.task("Elsewhere", "touch e", project="site", priority="low")
    world.task("Weekly", repeat="every Monday at 9", not_before="2100-01-04")
    world.note("Council/app/Tasks/Bare.md").write("Nothing set.")
    world.note("Council/app/Tasks/Broken.md").write("---\na: b: c\n---\n")
    world.note("Council/app/Plans/Launch.md").write("---\nstatus: ready\n---\n- [ ] Step\n")
    world.note("Council/app/Lessons/Mine.md").write("Be brief.")
    world.note("Mine.md").write("---\ntype: task\nstatus: ready\nid: 1\n---\n")
    world.executor("resting", cooldown_until="2099-01-01T00:00:00", roles="none")
    world.run()
    world.merge(merged)


def paths(rows):
    """Returns the note that each row links to first."""
    return [re.search(r"\[\[(.*?)(\.md)?(\||\]\])", row)[1] + ".md" for row in rows]


def titles(rows):
    return {path.rpartition("/")[2].removesuffix(".md") for path in paths(rows)}


def dashboard(world, folder):
    needs_you, others = query_results(world.vault, f"{folder}/Dashboard.md")
    groups = {re.search(r"\*\*(.*)\*\*", key)[1]: rows for key, rows in others["rows"]}
    return {"Needs you": [row for (row,) in needs_you["rows"]], **groups}


def board(world, folder):
    sections = world.note(f"{folder}/Board.md").text.split("\n## ")[1:]
    return {s.partition("\n")[0]: re.findall(r"^(?:\d+\.|-) (.*)", s, re.M) for s in sections}


def test_every_view_shows_the_rows_of_one_rule(world):
    make_busy(world)
    status = json.loads(world.council("status", "--json"))
    kinds = [row["kind"] for row in status["needs_you"]]
    assert kinds[:3] + kinds[-1:] == ["review", "question", "plan", "review"]
    assert sorted(kinds[3:-1]) == ["dissent", "notice", "stuck"]
    assert {"Which colour", "It is too slow"} < {row["text"] for row in status["needs_you"]}
    assert "Question, high priority, unblocks 1, in app: Which colour" in world.council("status")

    assert [row["title"] for row in status["drafts"]] == ["Bare"]  # the plan's row stands for Step
    assert "\nDrafts\n" in world.council("status")
    assert [row["title"] for row in status["running"]] == ["Queued"]
    assert [(row["title"], row["label"], row["text"]) for row in status["repeating"]] == [
        ("Weekly", "Repeating, in app", "The next run is due at 2100-01-04 09:00.")
    ]

    keys = {
        "Needs you": "needs_you",
        "Running": "running",
        "Merged since yesterday": "merged_since_yesterday",
        "Drafts": "drafts",
        "Repeating": "repeating",
    }
    for folder, projects in {"Council": ("app", "site"), "Council/app": ("app",)}.items():
        shown, data = board(world, folder), world.note(f"{folder}/Dashboard data.md")
        queried = dashboard(world, folder)
        assert paths(queried.pop("Earlier")) == [f"{folder}/Dashboard history.md"]
        assert list(queried.items()) == list(shown.items())
        in_bases = list(zip(data["row_sections"], data["row_paths"], strict=True))
        for heading, key in keys.items():
            expected = [row["path"] for row in status[key] if row["project"] in projects]
            assert paths(shown[heading]) == expected == [p for s, p in in_bases if s == key]
    assert list(board(world, "Council/site")) == ["Needs you"]
    assert list(dashboard(world, "Council/site")) == ["Needs you", "Earlier"]

    before = mtimes(world.vault)
    world.run()
    assert mtimes(world.vault) == before

    world.task("Unseen")
    world.note("Work/Joined.md").set(status="Ready")
    assert titles(dashboard(world, "Council/app")["Not picked up"]) == {"Unseen", "Joined"}
    assert "Not picked up" not in dashboard(world, "Council/site")

    results = query_results(world.vault, "Council/app/Dashboard history.md")
    tasks, plans, work, trust, savings, lessons = (each["rows"] for each in results)
    expected = {"Merged", "Review", "Blocked", "Queued", "Bare", "Joined", "Step", "Weekly"}
    assert titles(row for (row,) in tasks) == expected
    assert [titles(row[0] for row in rows) for rows in (plans, trust, lessons)] == [
        {"Launch"},
        {"shell", "resting"},
        {"Mine"},
    ]
    assert work == [["shell", 3, 1, 70]]
    assert savings[0][1].startswith("70 tokens, 70 of them")
    assert "until 2099-01-01" in world.note("Council/app/Board history.md").text

    base = yaml.safe_load(world.note("Council/app/Dashboard.base").text)
    assert "Council/app/Dashboard data.md" in base["formulas"]["data"]
    assert 'file.inFolder("Work")' in base["filters"]["and"][1]
    filters = {view["name"]: view["filters"] for view in base["views"]}
    assert all(filters[name] == f'formula.section == "{key}"' for name, key in keys.items())
    groups = [view["groupBy"]["property"] for view in base["views"] if view["type"] == "kanban"]
    assert groups == ["note.status", "note.council_status"]  # a formula would forbid dragging

    world.note("Council/app/Tasks/Unseen.md").path.unlink()
    world.council("handoff")
    sections = world.note("Council/app/Handoff.md").text.split("## ")[1:]
    for section, name in zip(sections, ("Merged", "Nothing", "Blocked", "Queued"), strict=True):
        assert name in section


def test_a_rename_leaves_a_clean_board_and_a_merge_leaves_the_saved_status(world, monkeypatch):
    task, page = world.task("Old", "touch c"), world.note("Council/app/Board.md")
    world.run()
    world.merge(task)
    task.path.rename(task.path.with_name("New.md"))
    page.replace("[[Council/app/Tasks/Old|", "[[New|")  # as Obsidian does
    world.run()
    assert paths(board(world, "Council/app")["Merged since yesterday"]) == [
        "Council/app/Tasks/New.md"
    ]
    assert "Old" not in page.text

    world.council("status")
    assert saved_status.load(find_quickly(world.vault))
    monkeypatch.setattr(clock, "now", lambda: time.time() + 49 * 3600)
    assert saved_status.load(find_quickly(world.vault)) is None


def test_history_orders_ids_by_number(world):
    for id_ in ("T-998", "T-1000", "T-999"):
        world.task(id_, council="task", id=id_, status="draft")
    rows = query_results(world.vault, "Council/Dashboard history.md")[0]["rows"]
    assert [row.split()[0] for (row,) in rows] == ["T-1000", "T-999", "T-998"]


def test_the_released_dashboards_are_replaced_unless_edited_even_with_no_record(world):
    fixture = Path(__file__).parents[1] / "formats/1.yaml"
    files = yaml.load(fixture.read_text("utf-8"), yaml.CSafeLoader)["files"]
    released = {path.removeprefix("vault/"): text for path, text in files.items()}
    names = [f"Council/{f}Dashboard.{kind}" for f in ("", "app/") for kind in ("md", "base")]
    current = {name: world.note(name).text for name in names}
    for name in names:
        world.note(name).write(released[name])
    saved_by_obsidian = yaml.safe_dump(yaml.safe_load(released[names[3]]))
    world.note(names[3]).write(saved_by_obsidian)
    next(world.home.root.rglob("kit.json")).unlink()
    refresh_kit(world.home, restore=False)
    assert {name: world.note(name).text for name in names} == current

    edited = {name: released[name].replace("Needs you", "Mine") for name in names}
    edited[names[0]] = current[names[0]].replace("Needs you", "Mine")
    for name, text in edited.items():
        world.note(name).write(text)
    refresh_kit(world.home, restore=False)
    assert {name: world.note(name).text for name in names} == edited
