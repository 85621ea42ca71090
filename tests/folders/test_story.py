"""Folders move under a running daemon: while a job runs, in review, and during the merge."""

import shutil

import pytest

from tests.folders.moving import copy, dead_links, move, notes_in, notices, rewrite_links
from tests.support.world import wait_for

pytestmark = pytest.mark.long


def test_a_task_goes_from_ready_to_merged_while_its_folder_keeps_moving(world):
    signals = world.folder / "signals"
    signals.mkdir()
    slow_gate = f"touch '{signals}/gating'; until [ -e '{signals}/go' ]; do sleep 0.1; done"
    world.configure(after_merge=[slow_gate], sandbox="off")
    world.note("Council/app/Spec.md").write("The colour is teal.")
    script = f"echo ran >> '{signals}/runs'; hold; touch c"
    world.task("Add c", script, body="Follow [[Council/app/Spec|the spec]].")
    with world.watching():
        world.wait_until_holding("T-001")
        move(world, "Council", "Work/Agents")  # in a file manager, which rewrites no link
        task = world.note("Work/Agents/app/Tasks/Add c.md")
        wait_for(lambda: "[[Work/Agents/app/Spec|the spec]]" in task.text, lambda: task.text)
        world.let_go("T-001")
        world.wait(task, status="review")
        assert world.note("Work/Agents/app/Reports/T-001 attempt 1.md")["flagged"] == "false"

        move(world, "Work/Agents/app", "Projects/Shop")  # in Obsidian
        rewrite_links(world, "Work/Agents/app", "Projects/Shop")
        world.note("Projects/Shop/Reports/T-001 attempt 1.md").tick("Approve")
        wait_for((signals / "gating").exists, "the merge")

        copy(world, "Projects/Shop", "Shop")  # on a phone, and so file by file
        task = world.note("Shop/Tasks/Add c.md").append("Typed on the phone.\n")
        (signals / "go").touch()
        shutil.rmtree(world.vault / "Projects/Shop")
        world.wait(task, status="merged", attempt="1")
        wait_for(lambda: not dead_links(world), lambda: dead_links(world))
        assert world.statuses() == {"T-001": "merged"}

    assert "c" in world.files_on("main")
    assert (signals / "runs").read_text() == "ran\n"
    assert "Typed on the phone." in task.text
    assert notes_in(world, "Shop/Tasks") == ["Add c.md"]
    assert notices(world) == []
    for old in ("Council", "Work/Agents/app", "Projects/Shop"):
        assert not (world.vault / old).exists()
