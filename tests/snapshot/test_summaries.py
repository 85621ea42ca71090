"""Whatever happens, cached task summaries give the answers that the notes themselves would."""

import sys
import threading
import time
from concurrent.futures import Future
from contextlib import closing, contextmanager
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
from vault_council._snapshot.cache_folder import index_file, search_file, summaries_file
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.summaries.table import SummaryTable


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
        return all_that_follows(snapshot, session.vault), set(snapshot.facts.cached.tasks)


@contextmanager
def without_summaries(world):
    file = summaries_file(world.home.cache)
    aside = file.rename(file.with_name("aside"))
    try:
        yield
    finally:
        aside.replace(file)


def fresh_look(world):
    with without_summaries(world):
        found, cached = look(world)
    assert not cached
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
    """Each is made to tasks that are cached."""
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
def test_a_cached_snapshot_equals_a_fresh_one(make_world, monkeypatch, few):
    world, reused = make_world(), []
    monkeypatch.setattr(build, "FEW_CACHED", few)
    add_finished_tasks(world, 14)
    daemon = Daemon(world.home, threads=AtOnce(), hold_seconds=0)
    try:
        assert len(settle(daemon).facts.cached.tasks) == 14
        for _ in changes(world):
            with_the_daemon_behind, cached = look(world)
            assert with_the_daemon_behind == fresh_look(world)
            snapshot = settle(daemon)
            assert all_that_follows(snapshot, daemon.vault) == fresh_look(world)
            assert "T-014" in snapshot.facts.cached.tasks
            reused.append("T-014" in cached)
    finally:
        daemon.close()
    assert reused.count(False) == 2  # the prices and the host bear on every task


def test_a_cached_task_runs_again_and_a_damaged_cache_loses_nothing(world):
    add_finished_tasks(world, 3)
    world.executor()
    world.run()
    before, cached = look(world)
    assert cached == {"T-001", "T-002", "T-003"}
    file = summaries_file(world.home.cache)
    file.write_bytes(file.read_bytes().replace(b"merged", b"failed"))
    assert look(world) == (before, set())

    world.run()
    task(world, 2).replace("echo 1", "echo again").set(status="ready")
    world.run()
    assert (task(world, 2)["status"], task(world, 2)["attempt"]) == ("review", "2")
    assert world.council("new", "Next").startswith("T-004")


def test_status_caches_the_tasks_whose_location_the_daemon_has_recorded(world):
    add_finished_tasks(world, 3)
    world.run()
    summaries_file(world.home.cache).unlink()
    task(world, 3).append("Edited since the daemon saw it.\n")
    world.council("status")
    assert look(world) == (fresh_look(world), {"T-001", "T-002"})


def test_a_writer_replaces_the_whole_table_if_another_has_written_meanwhile(tmp_path):
    ours, theirs = (SummaryTable(tmp_path / "summaries.sqlite") for _ in range(2))
    ours.save({"T-001": ("T-001",)}, ["T-001"], "our refs")
    theirs.load()
    theirs.save({"T-002": ("T-002",)}, ["T-001", "T-002"], "their refs")
    assert SummaryTable(tmp_path / "summaries.sqlite").load() == ([("T-002",)], "their refs")
    ours.save({"T-001": ("T-001",)}, [], "our later refs")
    assert theirs.load() == ([("T-001",)], "our later refs")


def test_an_upgrade_moves_the_old_caches_and_removes_the_old_summaries(world):
    world.note("Council/app/Pelicans.md").write("Pelicans fish in groups.")
    world.council("search", "pelicans")
    root, files = world.home.root, [index_file(world.home.cache), search_file(world.home.cache)]
    contents = [file.rename(root / file.name).read_bytes() for file in files]
    (root / "resting").mkdir()
    (root / "resting/0.tasks").write_bytes(b"old")
    with open_session(world.home) as session:
        assert "Council/app/Pelicans.md" in session.vault.index.entries
    assert [file.read_bytes() for file in files] == contents
    assert not [*root.glob("*.sqlite"), *root.glob("resting")]


@contextmanager
def recording_io():
    """Yields a list of the files, databases, sockets and processes that this thread opens."""
    events, thread = [], threading.get_ident()
    kinds = ("open", "os.", "sqlite3.", "socket.", "subprocess.")

    def hook(event, arguments):
        if threading.get_ident() == thread and event.startswith(kinds):
            events.append((event, arguments))

    sys.addaudithook(hook)
    try:
        yield events
    finally:
        thread = None  # a hook cannot be removed


def test_decide_does_no_io_even_for_cached_tasks_that_live_ones_refer_to(world, monkeypatch):
    add_finished_tasks(world, 5)
    plan = world.note("Council/app/Plans/Big.md").write("---\nid: P-001\n---\nAll of it.\n")
    task(world, 4).set(step="P-001/a")
    world.task("Far", status="draft")
    world.task("Near", status="draft", depends_on=["[[Far]]", "T-005"])
    with closing(Daemon(world.home, threads=AtOnce(), hold_seconds=0)) as daemon:
        settle(daemon)
    world.task("Depends", depends_on=["T-001", "[[Near]]"])
    world.task("Reverts", reverts="[[Finished 2]]")
    report(world, 3).set(stacked_on=[f"T-005 {report(world, 5)['commit']}"])
    plan.set(status="approved")
    with open_session(world.home) as session:
        facts = session.snapshot().facts
        assert set(facts.cached.tasks) == {"T-001", "T-002", "T-004", "T-005", "T-006", "T-007"}
        assert facts.live["T-003"].latest.report.stack
        # Part of a cached task can be read from the index, which the hook would not see.
        monkeypatch.setattr(facts.tasks, "_read", lambda task: pytest.fail(f"{task.id} was read"))
        with recording_io() as events:
            decision = decide(facts, time.time())
    assert events == []
    assert "waiting for T-007 (draft)" in decision.views["T-008"].why
    assert decision.plans["P-001"].status == "done"
