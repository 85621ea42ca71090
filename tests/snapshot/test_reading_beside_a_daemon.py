"""A command sees a state that existed, even if the daemon finishes work while the command reads."""

import json
import time

from tests.support.world import wait_for
from vault_council._daemon.decide import decide
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.records import Records
from vault_kit.edit import new_note


def decision_with(world, monkeypatch, after_reading_notes):
    with open_session(world.home) as session:
        rescan = session.vault.index.rescan

        def rescan_then_pause():
            changed = rescan()
            after_reading_notes()
            return changed

        monkeypatch.setattr(session.vault.index, "rescan", rescan_then_pause)
        return decide(session.snapshot().facts, time.time())


def test_a_split_that_ends_meanwhile_has_not_failed(world, monkeypatch, tmp_path_factory):
    signals = tmp_path_factory.mktemp("signals")
    step = {"key": "a", "title": "One", "scope": ["c"], "criteria": ["x"], "body": "Do it."}
    script = f"until [ -e '{signals}/go' ]; do sleep 0.05; done; echo \"$0\""
    command = ["sh", "-c", script, json.dumps({"tasks": [step]})]
    world.executor(command=command)
    world.configure(sandbox_read=[str(signals)])
    plan = world.note("Council/app/Plans/Add c.md").write(new_note({"status": "ready"}, "Add c."))

    def finish_the_split():
        (signals / "go").touch()
        wait_for(lambda: not Records(world.home).plans.all(), "the end of the split")

    with world.watching():
        world.wait(plan, status="planning")
        assert decision_with(world, monkeypatch, finish_the_split).plans["P-001"].status == "review"


def test_an_attempt_that_runs_meanwhile_has_its_report(world, monkeypatch):
    world.executor()
    task = world.task("New", "touch new", id="T-001")

    def run_the_task():
        world.council("run")
        assert task["status"] == "review"

    assert decision_with(world, monkeypatch, run_the_task).views["T-001"].status == "review"
