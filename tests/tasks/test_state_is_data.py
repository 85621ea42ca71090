"""Text that we write for people can be edited or deleted without changing what happens."""

import time
from types import SimpleNamespace

import pytest

from vault_council._chair.note_access import read_note
from vault_council._chair.status import Briefing
from vault_council._core.call_outcome import Outage
from vault_council._executors.cooldown_records import cool_down
from vault_council._install.doctor import examine
from vault_council._snapshot.command_session import open_session


@pytest.mark.parametrize("why", [None, "My own words."])
def test_a_queued_task_runs_after_its_why_is_edited(world, why):
    world.configure(paused=True)
    task = world.task("Waits", "touch c")
    world.run()
    assert (task["status"], task["status_source"]) == ("queued", "ready")
    task.set(why=why)
    world.configure(paused=False)
    world.run()
    assert (task["status"], task["status_source"]) == ("review", None)


def test_unticking_approve_stops_a_merge_after_why_is_deleted(world):
    task = world.task("Edits", "echo new > b.txt")
    world.run()
    (world.repo / "b.txt").write_text("not committed, so the merge waits\n")
    world.merge(task)
    assert task["status"] == "approved"
    task.set(why=None)
    world.report(task).replace("- [x] Approve", "- [ ] Approve")
    world.git("checkout", "b.txt")
    world.run()
    assert (task["status"], (world.repo / "b.txt").read_text()) == ("review", "b\n")


def test_the_names_of_withheld_notes_reach_no_model_however_the_line_is_worded(world):
    world.note("Diagnosis.md").write("---\nprivacy: local-only\n---\nx")
    task = world.task("Links", "touch c", body="[[Diagnosis]]")
    world.run()
    report = world.report(task)
    written = report.text
    for old, new in (("Withheld, as too private", "Kept back"), (" ^withheld", "")):
        assert "Diagnosis" in report.write(written).replace(old, new).text
        with open_session(world.home) as session:
            assert "Diagnosis" not in str(read_note(session, "T-001 attempt 1", 1, "internal"))


@pytest.mark.parametrize(
    ("kind", "why", "ends"),
    [("signed-out", "Reworded.", True), ("quota", "shell is not signed in.", False)],
)
def test_doctor_ends_only_the_cooldown_of_an_executor_that_was_signed_out(world, kind, why, ends):
    signed_in = SimpleNamespace(properties={}, found=SimpleNamespace(signed_in=True))
    with open_session(world.home) as session:
        executor = session.snapshot().facts.executors["shell"]
        cool_down(session.vault, executor, time.time() + 600, why, Outage(kind))
        examine._write_down(session, session.snapshot().facts.executors["shell"], signed_in)
    assert (world.note("Council/Executors/shell.md")["cooldown_until"] is None) == ends


def test_the_chair_is_told_why_the_running_daemon_holds_a_task(world):
    world.task("Held", id="T-001", status="queued", status_source="ready", why="It lacks a CLI.")

    def told():
        with open_session(world.home) as session:
            return Briefing(session, None, "internal").board("")["next"][0]["untrusted_why"]

    assert told() == "Queued: about to start."
    with world.home.daemon_lock():
        assert told() == "It lacks a CLI."
