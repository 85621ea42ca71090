"""What each version wrote, every later one opens. If that takes a migration, write it.

A fixture is never changed. When a format changes, make.py adds the next.
"""

import re
from pathlib import Path

import pytest

from tests.formats.archive import Unpacked
from tests.support.world import NoteFile, mtimes
from vault_council._errors import CouncilError
from vault_council._notes.catalog import pending
from vault_council._snapshot.command_session import open_session

FIXTURES = sorted(Path(__file__).parent.glob("*.yaml"))
KEPT = ("id", "status", "attempt", "commit", "outcome", "verdict", "progress")


@pytest.fixture(params=FIXTURES or ["there is no fixture"], ids=lambda file: file.stem)
def old(request, tmp_path, monkeypatch):
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path / "state"))
    yield (world := Unpacked(request.param, tmp_path))
    world.stop_jobs()


def record(world):
    """The wording of a note may change with the version, but not what it stands for."""
    notes = {file: NoteFile(file) for file in world.vault.glob("Council/app/*/*.md")}
    return {file: [note[name] for name in KEPT] for file, note in notes.items()}


def others_than_unseen(names):
    return {name for name in map(str, names) if not re.search("Unseen|T-012", name)}


def test_it_opens_whole_runs_nothing_again_and_all_that_waits_can_go_on(old):
    task = {file.stem: NoteFile(file) for file in old.vault.glob("Council/app/Tasks/*")}
    before, jobs, refs = record(old), set(old.home.jobs.iterdir()), old.git("show-ref")
    old.run()
    after = record(old)
    assert not others_than_unseen(
        file for file in before | after if before.get(file) != after.get(file)
    )
    assert not others_than_unseen(set(old.home.jobs.iterdir()) - jobs)
    assert not others_than_unseen({*old.git("show-ref").split("\n")} ^ {*refs.split("\n")})
    assert (task["Unseen"]["status"], task["Unseen"]["attempt"]) == ("review", "1")
    with open_session(old.home) as session:
        snapshot = session.snapshot()
    assert not [*snapshot.facts.problems, *pending(snapshot.catalog, snapshot.allowed)]
    brief = old.council("context", "Draft")
    assert all(words in brief for words in ("Keep b.txt.", "Name things well.", "test -e b.txt"))

    old.git("checkout", "b.txt")
    old.inbox("question")[0].tick("blue")
    task["Rejected"].set(feedback="Once more.")
    task["Failed"].replace("[ -e mended ]", "touch mended").set(status="ready")
    (plan := old.note("Council/app/Plans/Launch.md")).set(status="approved")
    (held := old.note("Council/app/Meetings/Store.md")).set(follow_up="Why?", status="ready")
    old.merge(task["Review"], task["Unseen"])
    old.merge(*(task[name] for name in ("Blocked", "Rejected", "Failed", "Queued", "one", "two")))
    unmerged = {name for name, note in task.items() if note["status"] != "merged"}
    assert unmerged == {"Cancelled", "Draft"}
    assert (plan["status"], held["status"], held["attempt"]) == ("done", "done", "2")
    runs = {"unseen": 1, "reviewed": 2, "rejected": 2}
    assert {name: (old.repo / name).read_text().count("work") for name in runs} == runs
    assert (old.repo / "b.txt").read_text() == "new\n"
    # Only the folder that it had leased holds its ignored file.
    assert re.fullmatch(r"committed\nignored\n.*blue\n", (old.repo / "colour").read_text(), re.S)
    assert old.task("New", status="draft")["id"] is None
    old.run()
    assert old.note("Council/app/Tasks/New.md")["id"] == "T-013"


@pytest.mark.parametrize(
    "name", ["store/allowed", "store/runs/T-002", "store/meetings/M-001", "store/seen/*"]
)
def test_a_record_with_a_field_that_we_do_not_know_is_refused_and_kept(old, name):
    with old.home.daemon_lock():  # which moves the records into the store, byte for byte
        (file,) = old.home.root.glob(f"{name}.json")
    sound = file.read_text()
    for at in [found.end() for found in re.finditer(r'\{(?=\s*"\w+": [^{])', sound)]:
        file.write_text(newer := f'{sound[:at]}"from_later": 1,{sound[at:]}')
        before = mtimes(old.vault)
        with pytest.raises(CouncilError, match=f"{file.name} .* newer version"):
            old.run()
        assert (file.read_text(), mtimes(old.vault)) == (newer, before)
    assert file.read_text() != sound
    file.write_text(sound)


def test_a_project_in_a_newer_format_is_refused_and_nothing_writes_to_it(old):
    old.project.replace("format: 1", "format: 2")
    before, refs = mtimes(old.vault), old.git("show-ref")
    assert "newer vault-council" in old.council("run")
    init = ("init", "--repo", old.repo, "--name", "app")
    for command in (("new", "Any"), ("approve", "Review"), ("takeover",), init):
        assert "newer vault-council" in old.council(*command, ok=False)
    assert (mtimes(old.vault), old.git("show-ref")) == (before, refs)
