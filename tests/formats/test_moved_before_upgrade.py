"""The release kept no record of where its folder was, and it may have been moved since."""

from pathlib import Path

from tests.folders.moving import dead_links, move
from tests.formats.archive import Unpacked
from vault_council._folders import follow
from vault_council._notes.catalog import pending
from vault_council._snapshot.command_session import open_session


def test_it_keeps_its_permissions_and_its_links_follow(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(follow, "OBSIDIAN_SECONDS", 0)
    old = Unpacked(Path(__file__).with_name("1.yaml"), tmp_path)
    executor = min(old.vault.glob("Council/Executors/*.md")).stem
    day = old.note("Day.md").write(f"[[Council/Executors/{executor}]]")
    jobs = set(old.home.jobs.iterdir())
    move(old, "Council", "Work/Agents")
    try:
        old.run()
    finally:
        old.stop_jobs()
    with open_session(old.home) as session:
        snapshot = session.snapshot()
    assert not [*snapshot.facts.problems, *pending(snapshot.catalog, snapshot.allowed)]
    # So that an edit to the check leaves the allowed one in effect.
    assert list(snapshot.allowed.checks) == ["Work/Agents/app/Decisions/Keep b.md"]
    assert (day.text, dead_links(old)) == (f"[[Work/Agents/Executors/{executor}]]", [])
    assert all("T-012" in job.name for job in set(old.home.jobs.iterdir()) - jobs)  # it was running
    assert not (old.vault / "Council").exists()
