"""Invariant 7, in the middle of a storm: the daemon's snapshot against one made with no cache."""

import copy
import shutil
import tempfile
from pathlib import Path

from tests.simulation.invariants import require
from vault_council._calls.job_runner import JobRunner
from vault_council._snapshot import build
from vault_council._snapshot.build import SnapshotBuilder
from vault_council._snapshot.records import Records
from vault_council._snapshot.vault import Vault


def compare_with_a_fresh_survey(world, snapshot):
    # In these seeds the world moves during a round, or without the daemon's being told.
    if world.has("stall") or world.has("missed event") or not world.home.vault.exists():
        return
    if any(task.busy or task.frozen for task in snapshot.facts.live.values()):
        return
    world.stormy = False
    with tempfile.TemporaryDirectory(dir=world.home.vault.parent) as folder:
        home = copy.copy(world.home)
        home.root, home.cache = Path(folder), Path(folder, "cache")
        # This is no cache: it alone knows an id that is not yet in its note.
        shutil.copytree(world.home.root / "store", home.root / "store")
        vault = Vault(home, 0)
        vault.take_in(vault.index.rescan())
        gatherer = SnapshotBuilder(
            vault,
            Records(world.home),
            JobRunner(home, world.runner, world.workspaces),
            remember=False,
        )
        cached, fresh = map(_timeless, (snapshot, gatherer.gather(world.clock.time())))
    world.stormy = True
    world.log("a fresh survey is compared")
    for task_id in sorted({*cached, *fresh}):
        ours, theirs = cached.get(task_id, {}), fresh.get(task_id, {})
        differ = {
            n: (ours.get(n), theirs.get(n)) for n in ours | theirs if ours.get(n) != theirs.get(n)
        }
        if not build.FEW_CACHED and task_id in snapshot.facts.cached.tasks:
            differ.pop("branch", None)  # its refs are audited a moment later, in spare time
        require(not differ, 7, f"{task_id}, cached and fresh: {differ}")


def _timeless(snapshot):
    """Only a daemon that was there knows when each thing was typed, and what a broken note was."""
    return {
        task.id: {
            "page": (task.page.path, task.note and task.page.digest),
            "filed": [(e.page.path, e.page.digest) for e in (*task.attempts, *task.questions)],
            "reports": [each.report for each in task.attempts],
            **{name: getattr(task, name) for name in ("note", "branch", "dependencies", "started")},
        }
        for task in snapshot.facts.tasks.values()
    }
