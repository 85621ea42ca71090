"""`status` and `new` may reuse a saved status, but only if it is what they would compute."""

import json
import os
import subprocess
import sys
import time

import pytest

from tests.snapshot.test_summaries import report, task, without_summaries
from tests.support.history import add_finished_tasks
from tests.support.world import commit
from vault_council._cli import status_and_new
from vault_council._cli.app import app_for
from vault_council._snapshot import build
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.find_vault import find_vault
from vault_council._snapshot.quick_home import QuickHome, find_quickly
from vault_council._snapshot.records import HoldRecord, Records
from vault_council._snapshot.summaries import saved_status, table
from vault_council._snapshot.summaries.compute_status import compute_status
from vault_council._state.home import remember_vault
from vault_council._tasks.commands import new_task
from vault_council._tasks.new_note import NewTask, create_from_saved_status


def computed(world):
    with open_session(world.home) as session:
        return compute_status(session).board


def saved(world):
    status = saved_status.load(QuickHome(world.vault))
    return status and status.board


def from_scratch(world):
    with without_summaries(world):
        return computed(world)


def changes(world):
    """Each alters the status."""
    draft = world.note("Council/app/Tasks/Draft.md")
    yield draft.write("---\nstatus: draft\n---\nChange `notes.txt`.\n")
    yield (world.repo / "notes.txt").write_text("Not committed.\n")
    yield commit(world.repo, {"notes.txt": "Committed.\n"})
    yield draft.path.rename(draft.path.with_name("Renamed.md"))
    yield task(world, 2).set(status="draft")
    yield task(world, 3).append("<<<<<<< ours\n=======\n>>>>>>> theirs\n")
    yield report(world, 4).set(executor="another")
    yield world.git("update-ref", "refs/council/snapshots/T-004/2", "main")
    yield world.git("update-ref", "-d", "refs/council/snapshots/T-004/2")
    yield world.note("Council/app/Plans/Big.md").write("---\nid: P-001\n---\nAll of it.\n")
    yield world.project.set(gates=["true"])
    yield world.allow()
    yield world.note("Council/app/Tasks/Renamed.md").set(status="cancelled")
    yield world.note("Council/app/Tasks/Twin.md").write(task(world, 1).text)
    yield world.note("Council/app/Tasks/Twin.md").path.unlink()
    yield Records(world.home).holds.put("T-001", HoldRecord(reason="The disk is full."))


def test_the_saved_status_is_reused_until_a_note_ref_setting_or_record_changes(world):
    add_finished_tasks(world, 4)
    world.run()
    before = computed(world)
    assert saved(world) == before
    for step, _ in enumerate(changes(world)):
        assert saved(world) is None, step
        after = computed(world)
        assert before != after == from_scratch(world), step
        is_held = bool(Records(world.home).holds.all())
        assert saved(world) == (None if is_held else after), step
        before = after


@pytest.mark.parametrize("few", [0, 100])
def test_only_the_body_of_a_merged_task_may_change_under_a_saved_status(world, monkeypatch, few):
    monkeypatch.setattr(build, "FEW_CACHED", few)
    add_finished_tasks(world, 2)
    draft = world.task("Draft", status="draft")
    world.run()
    before = computed(world)
    task(world, 2).append("A remark.\n")
    assert saved(world) == before == from_scratch(world)
    computed(world)
    draft.append("A remark.\n")
    assert saved(world) is None


def test_a_note_that_another_command_finds_outside_our_folder_counts(world):
    computed(world)
    world.note("Elsewhere.md").write("---\ncouncil: task\nstatus: ready\n---\nDo it.\n")
    with open_session(world.home) as session:
        session.snapshot()
    assert saved(world) is None
    assert "in no project" in computed(world)
    assert saved(world)


def test_a_link_that_resolves_anew_ends_the_saved_status(world):
    world.task("Draft", status="draft", depends_on=["[[Idea]]"])
    assert computed(world) == saved(world)
    world.note("Idea.md").write("Not a task.\n")
    assert saved(world) is None


def test_a_status_that_depends_on_the_time_or_on_an_executor_is_not_saved(world):
    world.task("Waits for an executor")
    assert "queued" in computed(world)
    assert saved(world) is None


def test_a_clock_that_is_set_back_ends_the_saved_status(world, monkeypatch):
    assert computed(world) == saved(world)
    earlier = time.time() - 60
    monkeypatch.setattr(time, "time", lambda: earlier)
    assert saved(world) is None


def test_another_version_uses_nothing_that_this_one_saved(world, monkeypatch):
    add_finished_tasks(world, 2)
    world.run()
    assert computed(world) == saved(world)
    monkeypatch.setattr(table, "code_version", lambda: "another")
    assert saved(world) is None
    with open_session(world.home) as session:
        assert not session.vault.summary_cache.summaries.tasks


def test_the_code_version_changes_with_the_number_and_with_any_source_file(tmp_path, monkeypatch):
    (tmp_path / "rules").mkdir()
    (source := tmp_path / "rules/lifecycle.py").write_text("a = 1\n")
    monkeypatch.setattr(table.vault_council, "__path__", [str(tmp_path)])
    versions = [table.code_version.__wrapped__()]
    source.write_text("a = 22\n")
    versions.append(table.code_version.__wrapped__())
    monkeypatch.setattr(table.vault_council, "__version__", "9.9")
    versions.append(table.code_version.__wrapped__())
    assert len(set(versions)) == 3


def test_new_makes_the_same_notes_with_and_without_a_saved_status(make_world):
    cards = [NewTask("One", "See [[Two]].", ["Works"]), NewTask("One", scope=["a/*"], ready=True)]
    world = make_world()
    world.task("Old", status="draft", id="T-007")
    computed(world)
    quick = [create_from_saved_status(QuickHome(world.vault), card, None) for card in cards]
    assert [id_ for id_, _ in quick] == ["T-008", "T-009"]
    assert saved(world) is None
    texts = [world.note(path).text for _, path in quick]
    for _, path in quick:
        world.note(path).path.unlink()
    with world.home.id_counter() as counter:
        counter.write_text("")
    with open_session(world.home) as session:
        assert [new_task(session, card) for card in cards] == quick
    assert [world.note(path).text for _, path in quick] == texts


def test_new_takes_no_id_that_a_note_has_or_is_about_to_get(world):
    home, card = QuickHome(world.vault), NewTask("Next")
    computed(world)
    world.task("Synced", status="draft", id="T-050")
    assert create_from_saved_status(home, card, None) is None
    world.task("Not yet numbered", status="draft")
    computed(world)
    assert create_from_saved_status(home, card, None)[0] == "T-052"
    assert create_from_saved_status(home, card, None) is None


def test_the_quick_home_is_the_ordinary_one(world, tmp_path, monkeypatch):
    (tmp_path / "later").mkdir()
    remember_vault(world.vault)
    monkeypatch.chdir(world.repo)
    for given in (None, tmp_path / "later"):
        quick, home = find_quickly(given), find_vault(given)
        assert (quick.vault, quick.root, quick.cache) == (home.vault, home.root, home.cache)
    quick = QuickHome(world.vault)
    with world.home.daemon_lock():
        assert quick.daemon_is_running()
    with quick.lock_ids() as lock, pytest.MonkeyPatch.context() as patch:
        locked = []
        patch.setattr("vault_council._state.locks.lock", lambda path: locked.append(path) or lock)
        status = os.fstat(lock.fileno())
        with world.home.id_counter():
            assert os.path.samestat(status, locked[0].stat())


def test_with_no_daemon_the_second_status_and_new_import_no_slow_library(world):
    world.task("Draft", status="draft")
    first = world.council("status", "--json", cwd=world.repo)
    for arguments in (["status", "--json"], ["new", "Next"]):
        argv = [sys.executable, "-X", "importtime", "-m", "vault_council", *arguments]
        done = subprocess.run(argv, capture_output=True, text=True, cwd=world.repo, check=True)
        assert done.stdout in (first, "T-002 Council/app/Tasks/Next.md\n")
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "sqlite3" in imported
        assert imported.isdisjoint({"pydantic", "typer", "git", "vault_council._daemon.decide"})
    assert json.loads(first)["daemon"] is False


@pytest.mark.parametrize(
    ("arguments", "is_plain"),
    [
        ("status", True),
        ("status --vault a --json --vault b", True),
        ("new --ready T --body --ready --criterion a --criterion b --project p", True),
        ("new T --role review", False),
        ("new T --body", False),
        ("new T --body=x", False),
        ("new T U", False),
        ("status --help", False),
        ("status extra", False),
    ],
)
def test_plain_arguments_mean_what_they_mean_to_typer(monkeypatch, arguments, is_plain):
    calls, arguments = [], arguments.split()
    for name in ("print_status", "create_task"):
        monkeypatch.setattr(status_and_new, name, lambda *a, **k: calls.append((a, k)))
    assert status_and_new.run_if_plain(arguments[0], arguments[1:]) == is_plain == bool(calls)
    if is_plain:
        app_for(arguments)(arguments, standalone_mode=False)
        assert calls[0] == calls[1]
