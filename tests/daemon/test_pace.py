"""The short cuts that keep the daemon quick give the same answers as the long way."""

import time
from contextlib import closing

from tests.support.history import add_finished_tasks
from tests.support.world import commit, mtimes
from vault_council._daemon import idle_work
from vault_council._daemon.loop import Daemon
from vault_council._git.repository import repository
from vault_kit import search


def test_a_tip_is_what_git_says_however_the_ref_is_kept(world):
    repo, first = repository(world.repo), world.git("rev-parse", "main")
    world.git("branch", "packed")
    world.git("pack-refs", "--all")
    second = commit(world.repo, {"a.txt": "new\n"})
    world.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    world.git("branch", "folder/inner")
    world.git("update-ref", "ORIG_HEAD", first)
    tips = {"main": second, "packed": first, "alias": second}
    tips |= dict.fromkeys(["folder", "missing", "../../ORIG_HEAD"])
    assert {name: repo.tip(name) for name in tips} == tips


def test_many_finished_tasks_rest_in_the_first_round_though_it_has_work(world, monkeypatch):
    monkeypatch.setattr(idle_work, "_MANY_INVALIDATED", 3)
    add_finished_tasks(world, 6)
    world.task("Needs an id", status="draft")
    with closing(Daemon(world.home)) as daemon:
        assert daemon.step(time.time(), daemon.vault.index.rescan()).decision.actions
        assert len(daemon.vault.summary_cache.summaries.tasks) == 6


def test_a_waiting_task_follows_a_link_that_resolves_only_later(world):
    world.task("Second", status="draft", depends_on=["[[First]]"])
    world.run()
    with closing(Daemon(world.home)) as daemon:

        def needs():
            done = daemon.step(time.time(), daemon.vault.index.rescan())
            return [each.task_id for each in done.snapshot.facts.tasks["T-001"].dependencies]

        assert needs() == needs() == [None]
        world.task("First", status="draft")
        assert needs() == ["T-002"]


def test_an_idle_round_writes_nothing(world):
    world.run()
    with closing(Daemon(world.home)) as daemon:
        daemon.step(time.time(), daemon.vault.index.rescan())
        before = mtimes(world.vault) | mtimes(world.home.root)
        time.sleep(0.02)  # longer than a tick of the file system's clock
        daemon.step(time.time() + 60, set())
        assert mtimes(world.vault) | mtimes(world.home.root) == before


def test_run_briefs_from_every_note_however_many_are_not_indexed(world, monkeypatch):
    monkeypatch.setattr(search, "PATIENCE", 0)
    world.note("Notes/Pelicans.md").write("Pelicans dive for anchovies at dawn.")
    world.configure(knowledge=["Notes"])
    world.executor()
    task = world.task("Pelicans dive", "grep -q 'at daw[n]' .council/TASK.md && touch told.txt")
    world.run()
    assert "told.txt" in world.files_on(task["branch"])
