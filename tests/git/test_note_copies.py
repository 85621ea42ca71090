"""Copies of notes are reused between jobs, and nothing that a job does to one reaches the next."""

import os
import shutil
import time

import pytest

from vault_council._daemon import gc
from vault_council._git.workspaces.note_copies import NoteCopies
from vault_council._git.workspaces.pool import pool_of
from vault_council._git.workspaces.pool_maintenance import drain
from vault_council._state.home import VaultHome

NOTES = {"Wiki/A.md": "a", "Wiki/Deep/B.md": "b", "C.md": "c"}


class Notes:
    def __init__(self, texts, key="internal"):
        self.texts, self.key, self.read = texts, key, []

    def versions(self):
        return {name: repr(text) for name, text in self.texts.items()}

    def text(self, name):
        self.read.append(name)
        return self.texts[name]

    def index(self, folder, names):
        return " ".join(sorted(names))


@pytest.fixture
def home(tmp_path):
    return VaultHome(tmp_path / "vault")


@pytest.fixture
def copies(home):
    return NoteCopies(pool_of(home))


def lend(copies, workspace, texts=NOTES, key="internal"):
    """Returns the folder, and the notes that had to be read for it."""
    copies.lend(notes := Notes(texts, key), workspace)
    return workspace / ".council/knowledge/notes", sorted(notes.read)


def content(folder):
    """Returns each file's text, and None for each empty folder."""
    leaves = (each for each in folder.rglob("*") if each.is_file() or not any(each.iterdir()))
    return {str(f.relative_to(folder)): f.read_text() if f.is_file() else None for f in leaves}


def test_only_changed_notes_are_written_again_even_after_a_restart(copies, home, tmp_path):
    lend(copies, tmp_path / "1", NOTES | {"Withheld.md": None})
    copies.take_back(tmp_path / "1")
    assert not (tmp_path / "1/.council/knowledge/notes").exists()
    changed = {"Wiki/A.md": "new", "Wiki/Deep/B.md": None, "C.md": "c", "Withheld.md": None}
    folder, read = lend(NoteCopies(pool_of(home)), tmp_path / "2", changed)
    assert read == ["Wiki/A.md", "Wiki/Deep/B.md"]
    assert content(folder) == {"Wiki/A.md": "new", "C.md": "c"}
    assert (folder.parent / "INDEX.md").read_text() == "C.md Wiki/A.md"
    NoteCopies(pool_of(home)).take_back(tmp_path / "2")
    assert content(lend(copies, tmp_path / "3")[0]) == NOTES


def test_jobs_at_the_same_time_and_other_classes_share_no_file(copies, tmp_path):
    first, second = lend(copies, tmp_path / "1")[0], lend(copies, tmp_path / "2")[0]
    assert not (first / "C.md").samefile(second / "C.md")
    assert (first / "C.md").stat().st_mode & 0o222 == 0
    copies.take_back(tmp_path / "1")
    assert lend(copies, tmp_path / "3", key="public")[1] == sorted(NOTES)


@pytest.mark.parametrize(
    "script",
    [
        "chmod u+w C.md; cp -p C.md ../was; printf x > C.md; touch -r ../was C.md; chmod a-w C.md",
        "rm -f C.md; mkdir -p C.md/inside Wiki/Empty; touch Wiki/New.md",
        "mv Wiki ../Moved; ln -s ../Moved Wiki",
        "ln C.md ../linked; chmod 0 Wiki/Deep",
        "cd ..; mv notes moved; ln -s moved notes",
        "cd ../../..; rm -rf .council",
    ],
)
def test_what_a_job_does_to_its_copy_is_undone(copies, tmp_path, script):
    folder, _ = lend(copies, tmp_path / "1")
    time.sleep(0.02)  # a file's times are coarse, and no job starts sooner
    assert os.system(f"cd '{folder}' && {script}") == 0
    copies.take_back(tmp_path / "1")
    folder, _ = lend(copies, tmp_path / "2")
    assert content(folder) == NOTES
    assert not [each for each in folder.rglob("*") if each.is_symlink()]
    assert (folder / "C.md").stat().st_nlink == 1


def test_a_spare_is_made_once_and_spares_the_job_all_reading(copies, tmp_path):
    copies.make_spare(Notes(NOTES))
    copies.make_spare(Notes(NOTES))
    assert len(copies.free()) == 1
    assert lend(copies, tmp_path / "1")[1] == []


def test_gc_removes_copies_but_not_from_a_running_job(copies, home, tmp_path):
    home.vault.mkdir()
    running, _ = lend(copies, tmp_path / "1")
    copies.make_spare(Notes(NOTES))
    drain(home)
    assert (copies.free(), content(running)) == ([], NOTES)
    shutil.rmtree(tmp_path / "1")  # and nothing takes it back
    copies.make_spare(Notes(NOTES))
    assert gc.collect(home, time.time() + 6 * gc.DAY)["copies of notes"] == 0
    assert gc.collect(home, time.time() + 8 * gc.DAY)["copies of notes"] == 2
