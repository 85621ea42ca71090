"""Tests that briefs and `council search --scope` learn from earlier tasks, but no hidden one."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.world import commit
from vault_council._daemon.loop import Daemon
from vault_council._errors import CouncilError
from vault_council._knowledge.commands import search_for_scope
from vault_council._mcp import notes as mcp_notes
from vault_council._ranking import history
from vault_council._ranking.history_table import HistoryTable, TaskPool, Visible
from vault_council._snapshot import cache_folder
from vault_council._snapshot.command_session import open_session
from vault_council._tasks import commands as task_commands
from vault_council._tasks.archive import archive


@pytest.fixture
def world(world):
    world.configure(knowledge=["Notes"])
    world.note("Notes/Rounding.md").write("Halves go to the even cent.")
    world.note("Notes/Sessions.md").write("A cookie lasts for one day.")
    return world


def earlier(world, title, body, scope, status="draft", **properties):
    return world.task(title, body=body, scope=scope, status=status, **properties)


def hits(session, *scope, clearance="local-only"):
    return search_for_scope(session, "Repair it", scope, None, 5, clearance)


def found(session, *scope):
    return [hit.path.removeprefix("Notes/").removesuffix(".md") for hit in hits(session, *scope)]


@pytest.fixture
def session(world):
    with open_session(world.home) as session:
        yield session


def test_a_scope_finds_what_tasks_on_those_files_linked(world, session):
    earlier(world, "Tax", "[[Rounding]] %% [[Sessions]] %%", "src/billing/tax.py", "cancelled")
    earlier(world, "Expiry", "", "src/auth/**", related="[[Sessions]]")
    for scope in ("src/billing/tax.py", "src/billing", "src/billing/new.py", "**/tax.py"):
        assert found(session, scope) == ["Rounding"]
    assert found(session, str(world.repo.resolve() / "src/billing")) == ["Rounding"]
    assert found(session, "src/auth/new/file.py") == ["Sessions"]
    assert found(session, "src/**") == ["Sessions", "Rounding"]
    assert found(session, "src/**", "!src/auth/**") == ["Rounding"]
    assert found(session, "docs/**") == found(session, "**") == []
    with pytest.raises(CouncilError, match="leaves the repo"):
        found(session, "../other")


def test_history_follows_edits_and_survives_the_loss_of_its_cache(world, session):
    task = earlier(world, "Tax", "[[Rounding]]", "tax.py", id="T-001")
    assert found(session, "tax.py") == ["Rounding"]
    task.replace("Rounding", "Sessions")
    assert found(session, "tax.py") == ["Sessions"]
    file = cache_folder.history_file(world.home.cache)
    file.unlink()
    assert found(session, "tax.py") == ["Sessions"]
    file.write_bytes(b"damaged" * 1000)
    assert found(session, "tax.py") == ["Sessions"]
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert found(session, "tax.py") == ["Sessions"]
    task.path.unlink()
    assert found(session, "tax.py") == []


def test_a_hidden_task_or_note_changes_no_score(world, session):
    earlier(world, "Repair tax", "[[Rounding]] [[Secret]]", "src/tax.py", id="T-001")
    before = hits(session, "src/tax.py", clearance="internal")
    world.note("Notes/Secret.md").write("---\nprivacy: local-only\n---\nRepair `src/tax.py`.")
    other = earlier(world, "Repair more", "[[Sessions]]", "src/tax.py", id="T-002")
    assert hits(session, "src/tax.py", clearance="internal") != before
    other.set(privacy="local-only")
    assert hits(session, "src/tax.py", clearance="internal") == before
    assert set(found(session, "src/tax.py")) == {"Rounding", "Secret", "Sessions"}


def test_a_chair_searches_by_scope_within_its_clearance(world, session):
    earlier(world, "Tax", "[[Rounding]]", "tax.py")
    earlier(world, "Secret", "[[Sessions]]", "tax.py", privacy="local-only")
    (hit,) = mcp_notes.search(session, "Repair it", scope=["tax.py"])
    assert hit["path"] == "Notes/Rounding.md"


def test_a_long_backlog_is_read_in_steps_with_the_latest_tasks_first(world, session, monkeypatch):
    monkeypatch.setattr(history, "PATIENCE", 2)
    for number in range(1, 6):
        earlier(world, f"Task {number}", "[[Rounding]]", "tax.py", id=f"T-00{number}")
    facts, tasks = session.snapshot().facts, session.vault.history

    def latest(table):
        return table.latest(TaskPool.LINKING, Visible("app", "internal"), 9)

    assert tasks.query(facts, latest, waits=False) == ["T-005", "T-004"]
    tasks.step(facts)
    assert tasks.backlog == 0
    assert len(tasks.query(facts, latest, waits=False)) == 5


def test_an_idle_daemon_reads_the_backlog_without_a_round_for_each_step(world, monkeypatch):
    monkeypatch.setattr(history, "_IN_A_STEP", 1)
    for number in range(1, 31):
        earlier(world, f"Task {number}", "[[Rounding]]", "tax.py", id=f"T-{number:03}")
    rounds = []
    with closing(Daemon(world.home)) as daemon:

        def stop_once_read(_progress):
            if not daemon.vault.history.backlog:
                daemon.interrupt()

        with world.home.daemon_lock(), pytest.raises(KeyboardInterrupt):
            daemon.run(lambda *seen: rounds.append(seen), False, stop_once_read)
    with closing(HistoryTable(cache_folder.history_file(world.home.cache))) as table:
        assert len(table.versions()) == 30
    assert len(rounds) < 15


def test_a_scope_finds_the_notes_that_name_its_files_or_symbols(world, session):
    commit(world.repo, {"lib/a/x.py": "def split_evenly(total):\n    pass\n", "lib/b/y.py": ""})
    world.note("Notes/Shares.md").write("Background.\n\n" * 200 + "Use `split_evenly` for bills.")
    world.note("Notes/Prose.md").write("Bills are split evenly. %% split_evenly %%")
    world.note("Notes/Layout.md").write("The entry point is b/y.py.")
    assert found(session, "lib/a/**")[0] == "Shares"
    assert "Prose" not in found(session, "lib/a/x.py")
    assert found(session, "lib/b")[0] == "Layout"
    earlier(world, "Repair it", "", "lib/a/x.py")
    assert "Use `split_evenly` for bills." in task_commands.context(session, "Repair it")


def test_a_brief_learns_from_merged_tasks_even_once_they_are_archived(world):
    world.executor("local", privacy="local-only")

    def work(title, file, body="", **properties):
        script = f"echo '{title}' >> {file}; report done 'SUMMARY OF {title}'"
        return world.task(title, script, body, scope=file, **properties)

    tasks = [work("Tax", "a.txt", "[[Rounding]]", id="T-001")]
    tasks.append(work("Expiry", "b.txt", "[[Sessions]]"))
    tasks.append(work("Secret", "c.txt", privacy="local-only", assigned_to="local"))
    world.run()
    world.merge(*tasks)
    with open_session(world.home) as session:
        task = session.snapshot().facts.tasks["T-001"]
        archive(session.vault, "Council/app", [task], now=time.time() + 60)
    world.run()
    assert not tasks[0].path.exists()
    earlier(world, "Repair it", "", ["a.txt", "c.txt"])
    with open_session(world.home) as session:
        brief = task_commands.context(session, "Repair it", "internal")
    assert "Halves go to the even cent." in brief
    assert "SUMMARY OF Tax" in brief
    assert not any(word in brief for word in ("cookie", "Expiry", "Secret"))
    world.note("Council/app/Archive/Reports/T-001 attempt 1.md").set(verdict="reverted")
    with open_session(world.home) as session:
        assert "SUMMARY OF Tax" not in task_commands.context(session, "Repair it")
    said = world.council("search", "Repair it", "--scope", "a.txt", "--scope", "c.txt", "--json")
    assert [hit["path"] for hit in json.loads(said)] == ["Notes/Rounding.md"]
