"""`council gc`, asked what it would do months from now."""

import os
import time

from tests.support.world import commit, mtimes
from vault_council._daemon import gc
from vault_council._daemon.gc import DAY, collect

LATER = 100 * DAY


def refs(world):
    return set(world.git("for-each-ref", "--format=%(refname)").split())


def test_it_removes_what_is_merged_and_old_and_keeps_all_other_work(world):
    merged = world.task("A merged", "touch c")
    stray = world.task("B merged, with an edit outside its scope", "touch d stray", scope="d")
    waiting = world.task("C in review", "touch e")
    cancelled = world.task("D cancelled", "touch f")
    continued = world.task("E merged, then continued by hand", "touch g")
    opened = world.task("F merged, and checked out", "touch h")
    world.run()
    cancelled.set(status="cancelled")
    world.merge(merged, stray, continued, opened)
    world.git("worktree", "add", "--quiet", world.folder / "mine", opened["branch"])
    world.git("switch", "--quiet", continued["branch"])
    commit(world.repo, {"more": "x"})
    world.git("switch", "--quiet", "main")
    world.run()
    before, statuses, commits = refs(world), world.statuses(), world.git("rev-list", "--all")

    untouched = mtimes(world.home.root), mtimes(world.vault), mtimes(world.repo)
    assert not collect(world.home, time.time())
    assert (mtimes(world.home.root), mtimes(world.vault), mtimes(world.repo)) == untouched

    assert collect(world.home, time.time() + LATER)["job logs"] >= 6
    gone = {ref for ref in before - refs(world) if ref.startswith("refs/heads")}
    assert gone == {f"refs/heads/council/{task['id']}" for task in (merged, stray)}
    assert set(world.git("rev-list", "--all").split()) == set(commits.split())
    assert not [*world.home.jobs.iterdir(), *world.home.caches.glob("*/*")]
    world.run()
    assert world.statuses() == statuses

    world.merge(waiting)
    merged.set(status="ready")
    new = world.task("G new", "touch i")
    world.run()
    assert (waiting["status"], new["id"], new["status"]) == ("merged", "T-007", "review")
    assert (merged["status"], merged["attempt"]) == ("review", "2")


def test_work_under_way_keeps_its_logs_and_its_cache(world):
    world.configure(setup="echo once")
    task = world.task("Long", "echo kept > ~/.cache/x; hold; cp ~/.cache/x c")
    with world.watching() as daemon:
        world.wait_until_holding("T-001")
        daemon.kill()
    jobs = set(world.home.jobs.iterdir())
    collect(world.home, time.time() + LATER)
    world.council("gc")
    assert set(world.home.jobs.iterdir()) == jobs
    world.let_go("T-001")
    world.run()
    assert (task["attempt"], world.git("show", "council/T-001:c")) == ("1", "kept")


def test_beyond_the_budget_the_least_lately_used_go_first(world, monkeypatch):
    monkeypatch.setattr(gc, "LOG_BYTES", 25_000)
    for hours in (0, 2, 3, 4):
        (folder := world.home.jobs / f"T-00{hours}-1-work").mkdir(parents=True)
        (folder / "0.out").write_bytes(bytes(10_000))
        os.utime(folder, (time.time() - hours * 3600,) * 2)
    collect(world.home, time.time())
    assert {job.name for job in world.home.jobs.iterdir()} == {"T-000-1-work", "T-002-1-work"}


def test_the_run_after_a_crash_removes_the_files_that_it_left(world):
    world.run()
    with world.watching() as daemon:
        daemon.kill()
    precious = world.note("Mine/draft.tmp").write("mine").path
    left = [world.note("Mine/.council-1.tmp").write("").path, world.home.root / "2.tmp"]
    left[1].touch()
    assert not collect(world.home, time.time())  # someone may be writing them
    world.run()
    assert [path for path in (*left, precious) if path.exists()] == [precious]


def test_the_command_frees_the_disk_and_follows_no_link(world):
    precious = world.note("Mine/Diary.md").write("mine").path
    (cache := world.home.caches / "old/shell").mkdir(parents=True)
    (cache / "link").symlink_to(precious.parent)
    os.utime(cache, (1, 1))
    (log := world.home.root / "watch.log").write_bytes(bytes(gc.OWN_LOG_BYTES) + b"end")
    assert "package caches: 1" in world.council("gc")
    assert precious.exists()
    assert not [*world.home.root.glob("trash/*"), *world.home.caches.glob("*/*")]
    assert log.stat().st_size < gc.OWN_LOG_BYTES / 2
    assert log.read_bytes().endswith(b"end")
    assert "Nothing to remove" in world.council("gc")
