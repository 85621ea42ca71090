"""A plan goes through the real Codex to merged tasks, and informs the next one."""

import json

import pytest

from tests.support.agents import connect, report, scripted, shell

pytestmark = pytest.mark.long


def test_a_plan_is_split_done_and_merged_and_the_next_brief_knows_it(make_world, tmp_path):
    world = make_world()
    rule = "Council/app/Decisions/Plain text.md"
    world.note(rule).write("---\nstatus: accepted\n---\nStore everything as plain text.")
    plan = world.note("Council/app/Plans/Notes.md").write("---\nstatus: ready\n---\nKeep notes.")
    steps = [
        {"key": "a", "title": "Store", "scope": ["store"], "criteria": ["Stores"], "cites": [rule]},
        {
            "key": "b",
            "title": "List",
            "scope": ["list"],
            "criteria": ["Lists"],
            "depends_on": ["a"],
        },
    ]
    with scripted(tmp_path / "model") as model:
        world.executor("codex", **connect("codex", model))
        model.play(shell("echo spoilt > a.txt"), {"say": json.dumps({"tasks": steps})})
        world.run()
        assert "Store everything as plain text." in model.requests()[-1]
        assert "ead-only" in model.requests()[-1]
        store, listing = (world.note(f"Council/app/Tasks/{name}.md") for name in ("Store", "List"))

        work = shell(f"date +%N | tee store > list; {report('done', 'Wrote the store.')}")
        model.play(work, {"say": "Once."}, work, {"say": "Twice."})
        plan.set(status="approved")
        world.run()
        store.set(status="rejected", feedback="Close every file that you open.")
        world.run()
        world.merge(store)
        told = model.requests()[-1]
        world.merge(listing)
    assert "T-002: List" in told
    assert "Close every file" not in told  # feedback stays with its task
    for known in ("as plain text.", "Keep notes.", "Wrote the store."):
        assert known in told
    assert (plan["status"], world.files_on("main")) == ("done", {"a.txt", "b.txt", "store", "list"})
