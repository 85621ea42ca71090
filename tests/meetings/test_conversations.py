"""Limits and lost conversations, with the real CLIs."""

import shutil
from pathlib import Path

import pytest

from tests.support.agents import connect, report, scripted, shell
from tests.support.world import commit


@pytest.mark.parametrize(("name", "store"), [("codex", ".codex"), ("claude", ".claude")])
def test_a_lost_conversation_is_replaced_by_one_told_the_history(make_world, tmp_path, name, store):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        world.executor(name, **connect(name, model))
        model.play(shell(f"echo x >> c; {report('done', 'First go.')}"), {"say": "Finished."})
        task = world.task("Write")
        world.run()
        for place in (Path.home() / store, world.home.homes):
            shutil.rmtree(place, ignore_errors=True)
        connect(name, model)
        task.set(status="rejected", feedback="Once more")
        world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert "Once more" in model.requests()[-1]
    assert "First go." in model.requests()[-1]
    assert "Finished." not in model.requests()[-1]


def test_claude_stops_at_max_turns_and_runs_no_hook_of_the_repo(make_world, tmp_path):
    world = make_world()
    hook = (
        '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hook"}]}]}}'
    )
    commit(world.repo, {".claude/settings.json": hook})
    with scripted(tmp_path / "model") as model:
        world.executor("claude", **connect("claude", model))
        model.play(*(shell(f"touch {n}") for n in range(4)), shell(report("done")), {"say": "End."})
        task = world.task("Long", max_turns=3)
        world.run()
        assert "max_turns" in world.report(task)["why"]
        assert {"0", "1", "2", "3"} & world.files_on("council/T-001") == {"0", "1", "2"}
        world.inbox("question")[0].tick("Continue")
        world.run()
    assert task["status"] == "review"
    assert {"3", "hook"} & world.files_on("council/T-001") == {"3"}
