"""Finished tasks rest in a cache. Whatever happens, it says what a fresh look would say."""

import shutil
import time
from concurrent.futures import Future
from dataclasses import replace

import pytest

from tests.support.history import add_finished_tasks
from tests.support.world import commit
from vault_council._calls.rules.caps import spent_today
from vault_council._daemon.decide import decide
from vault_council._daemon.loop import Daemon
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._reporting import board
from vault_council._reporting.generated_notes import savings_of
from vault_council._snapshot import build
from vault_council._snapshot.session import open_session


def all_that_follows(snapshot, vault):
    """Less the moments at which each look first saw a note."""
    facts, later = snapshot.facts, time.time() + 3600
    decision, gate = decide(facts, later), PrivacyFilter(vault.index, facts, "public")
    return {
        "rows": board.rows(facts, decision),
        "plans": decision.plans,
        "actions": sorted(
            repr((type(a), getattr(a, "task_id", ""), getattr(a, "changes", "")))
            for a in decision.actions
        ),
        "tasks": {
            id_: (t.note, t.branch, t.plan, t.dependencies, [a.report for a in t.attempts])
            for id_, t in facts.tasks.items()
        },
        "problems": {replace(each, typed_at=0) for each in facts.problems},
        "trust": {name: each.record for name, each in facts.executors.items()},
        "savings": savings_of(snapshot, facts.projects),
        "today": sorted(map(repr, spent_today(facts, time.time()))),
        "privacy": {p: gate.class_of(p, e.properties) for p, e in vault.index.entries.items()},
    }


def look(world):
    with open_session(world.home) as session:
        snapshot = session.snapshot()
        return all_that_follows(snapshot, session.vault), set(snapshot.facts.resting.tasks)


def fresh_look(world):
    cache = world.home.root / "resting"
    aside = cache.rename(cache.with_name("aside"))
    try:
        found, resting = look(world)
    finally:
        shutil.rmtree(cache, ignore_errors=True)
        aside.rename(cache)
    assert not resting
    return found


def settle(daemon):
    """With the clock ahead, so that nobody counts as typing."""
    for ahead in range(100):
        changed = daemon.vault.index.rescan()
        done = daemon.step(time.time() + 60 * ahead, changed)
        if not (done.acted or changed) and done.decision.settled and ahead > 2:
            daemon.vault.index.save()
            return done.snapshot
    raise AssertionError(done.decision)


class AtOnce:
    def submit(self, work, *args):
        future = Future()
        future.set_result(work(*args))
        return future

    def shutdown(self, **_):
        pass


def task(world, number):
    return world.note(f"Council/app/Tasks/Finished {number}.md")


def report(world, number):
    return world.note(f"Council/app/Reports/T-{number:03} attempt 1.md")


def changes(world):
    """Each is made to tasks that rest."""
    lesson = world.note("Council/app/Lessons/Keep order.md")
    plan = world.note("Council/app/Plans/Big.md")
    yield task(world, 2).set(privacy="local-only")
    yield report(world, 3).set(tokens_in=500, lessons=["[[Keep order]]"], started=time.time())
    yield lesson.write("---\nstatus: active\nsources: ['[[T-002 attempt 1]]']\n---\nKeep it.\n")
    yield world.note("Council/Executors/veteran.md").set(price_in=3, price_out=9)
    yield task(world, 4).set(step="P-001/a")
    yield plan.write("---\nid: P-001\nstatus: done\nprivacy: local-only\n---\nAll of it.\n")
    yield plan.set(privacy="public")
    yield world.note("Council/app/Tasks/Twin.md").write(task(world, 5).text)
    conflict = world.note("Council/app/Tasks/Finished 6 (conflicted copy).md")
    yield conflict.write("Other words.\n")
    yield world.note("Council/app/Reports/Again.md").write(report(world, 7).text)
    yield report(world, 8).path.unlink()
    yield task(world, 9).path.rename(task(world, 9).path.with_name("Renamed.md"))
    yield world.git("branch", "--delete", "--force", "council/T-010")
    yield world.task("Draft", status="draft", depends_on=["T-011", "[[Finished 12]]"])
    yield world.task("Waits", depends_on=["[[Draft]]", "[[Finished 12]]"])
    yield task(world, 11).set(defect="It loses rows")
    yield task(world, 12).write("---\nid: [broken\n---\n")
    yield lesson.path.unlink()
    yield commit(world.repo, {"by hand.txt": "x\n"})
    yield world.project.set(host="elsewhere")


@pytest.mark.parametrize("few", [0, 100], ids=["git asked about the live", "git asked about all"])
def test_a_cached_survey_equals_a_fresh_one(make_world, monkeypatch, few):
    world, reused = make_world(), []
    monkeypatch.setattr(build, "FEW_AT_REST", few)
    add_finished_tasks(world, 14)
    daemon = Daemon(world.home, threads=AtOnce(), hold_seconds=0)
    try:
        assert len(settle(daemon).facts.resting.tasks) == 14
        for _ in changes(world):
            with_the_daemon_behind, resting = look(world)
            assert with_the_daemon_behind == fresh_look(world)
            snapshot = settle(daemon)
            assert all_that_follows(snapshot, daemon.vault) == fresh_look(world)
            assert "T-014" in snapshot.facts.resting.tasks
            reused.append("T-014" in resting)
    finally:
        daemon.close()
    assert reused.count(False) == 2  # the prices and the host bear on every task


def test_a_resting_task_runs_again_and_a_damaged_cache_loses_nothing(world):
    add_finished_tasks(world, 3)
    world.executor()
    world.run()
    before, resting = look(world)
    assert resting == {"T-001", "T-002", "T-003"}
    for file in (world.home.root / "resting").iterdir():
        file.write_bytes(file.read_bytes().replace(b"merged", b"failed"))
    assert look(world) == (before, set())

    world.run()
    task(world, 2).replace("echo 1", "echo again").set(status="ready")
    world.run()
    assert (task(world, 2)["status"], task(world, 2)["attempt"]) == ("review", "2")
    assert world.council("new", "Next").startswith("T-004")
