"""The writer, the index and the watcher, on real files."""

import errno
import os
import shutil

import pytest

from tests.support.world import wait_for
from vault_kit.edit import set_properties
from vault_kit.index import Index
from vault_kit.watcher import Watcher
from vault_kit.writer import Writer

NOTE = "---\nn: 0\n---\n"


@pytest.fixture
def vault(tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault/Note.md").write_text(NOTE)
    return tmp_path / "vault"


def index_of(vault):
    index = Index(vault, vault.parent / "index.sqlite")
    index.rescan()
    return index


def set_n(number):
    return lambda text: set_properties(text, {"n": number})


def test_an_editor_that_had_the_file_open_loses_nothing(vault):
    writer = Writer(vault)
    with (vault / "Note.md").open("r+") as editor:
        writer.update("Note.md", set_n(1))
        editor.write("Wholly rewritten by the person\n")
    writer.close()
    assert (vault / "Note.md").read_text() == "Wholly rewritten by the person\n"


def test_a_write_that_changes_nothing_is_not_made_and_one_that_does_keeps_link_and_mode(vault):
    (vault / "Note.md").chmod(0o600)
    (vault / "Link.md").symlink_to("Note.md")
    writer, before = Writer(vault, 0), (vault / "Note.md").stat()
    writer.update("Link.md", set_n(0))
    assert (vault / "Note.md").stat().st_ino == before.st_ino
    writer.update("Link.md", set_n(1))
    assert (vault / "Link.md").is_symlink()
    assert (vault / "Note.md").stat().st_mode == before.st_mode
    assert sorted(os.listdir(vault)) == ["Link.md", "Note.md"]


def test_creating_overwrites_nothing_whatever_its_case(vault):
    writer = Writer(vault)
    (vault / "In/.Plan.md.icloud").parent.mkdir()
    (vault / "In/.Plan.md.icloud").touch()
    assert not writer.create("Note.md", "new")
    assert writer.create_unique("In", "Plan", "") == "In/Plan 2.md"
    assert writer.create_unique("In", "plan 2", "") == "In/plan 2 2.md"


def test_the_index_reads_only_what_changed_even_if_the_time_is_restored(vault):
    (vault / ".trash").mkdir()
    (vault / ".trash/Old.md").touch()
    assert list(index_of(vault).entries) == ["Note.md"]
    again, stat = Index(vault, vault.parent / "index.sqlite"), (vault / "Note.md").stat()
    assert again.rescan() == set()
    wait_for(
        lambda: (
            (vault / "tick").write_text("x") and os.path.getctime(vault / "tick") > stat.st_ctime
        )
    )
    (vault / "Note.md").write_text(NOTE.replace("0", "1"))
    os.utime(vault / "Note.md", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert again.rescan() == {"Note.md"}
    assert again.entries["Note.md"].properties == {"n": "1"}


def test_a_note_that_cannot_be_read_keeps_its_entry_and_is_tried_again(vault, monkeypatch):
    def stall(*_):  # what macOS does for a file that iCloud has evicted
        raise OSError(errno.EDEADLK, "Resource deadlock avoided")

    index = index_of(vault)
    with monkeypatch.context() as patch:
        patch.setattr(os, "read", stall)
        index.refresh(["Note.md"])
    assert "deadlock" in index.entries["Note.md"].error
    assert index.entries["Note.md"].properties == {"n": "0"}
    index.rescan()
    assert index.entries["Note.md"].error is None


def test_the_watcher_follows_saves_moved_folders_and_a_vault_made_anew(vault):
    index = index_of(vault)
    watcher = Watcher(index, lambda: None)

    def sees(*paths):
        wait_for(lambda: watcher.catch_up() is not None and set(index.entries) == set(paths))

    try:
        sees("Note.md")
        (vault / "A").mkdir()
        (vault / "A/.draft").write_text("x")
        (vault / "A/.draft").rename(vault / "A/New.md")
        sees("Note.md", "A/New.md")
        (vault / "A").rename(vault.parent / "outside")
        sees("Note.md")
        shutil.rmtree(vault)
        (vault.parent / "outside").rename(vault)
        sees("New.md")
        (vault / "Later.md").touch()
        sees("New.md", "Later.md")
    finally:
        watcher.close()
