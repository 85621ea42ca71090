"""The move of the first release's records into `store/` loses none, whatever interrupts it."""

import errno
import os
import shutil
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

from tests.formats.archive import Unpacked
from tests.support.world import wait_for
from vault_council._notes.allowed_settings import load_allowed, save_allowed
from vault_council._snapshot.records import Records
from vault_council._state import locks, migration

pytestmark = pytest.mark.long

FIRST_RELEASE = Path(__file__).with_name("1.yaml")
FILE_OPERATIONS = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.utime")
KILLED = 9


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The first release's records. The folders of its jobs play no part, and are left out."""
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path / "state"))
    home = Unpacked(FIRST_RELEASE, tmp_path).home
    for folder in (home.jobs, home.workspaces, home.private_git_dirs, home.homes):
        shutil.rmtree(folder)
    return home


def contents(home):
    """Returns the records as a command would read them."""
    records = Records(home)
    tables = records.runs, records.plans, records.meetings, records.merges, records.holds
    with home.id_counter() as counter:
        return load_allowed(home), counter.read_text(), [table.all() for table in tables]


def start_daemon(home):
    with home.daemon_lock():
        pass


def is_killed_at(operation, home):
    """Migrates in a child that dies just before that file operation, if there are so many."""
    if (child := os.fork()) == 0:
        operations = count()

        def die(event, _):
            if event in FILE_OPERATIONS and next(operations) == operation:
                os._exit(KILLED)

        try:
            sys.addaudithook(die)
            start_daemon(home)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, KILLED)
    return status == KILLED


def test_a_daemon_moves_every_record_with_its_mode_and_time_and_a_command_moves_none(home):
    (home.root / "allowed.json").chmod(0o600)
    original, before = (home.root / "allowed.json").stat(), contents(home)
    assert all(before[:2])
    assert before[2][0], "the fixture has attempts"
    assert not (home.root / "store").exists()

    start_daemon(home)
    assert contents(home) == before
    moved = (home.root / "store/allowed.json").stat()
    assert (moved.st_mode, moved.st_mtime_ns) == (original.st_mode, original.st_mtime_ns)
    left = {"allowed.json", "kit.json", "last-id", "runs", "probes"} & set(os.listdir(home.root))
    assert not left


def test_a_kill_before_any_file_operation_loses_nothing(home, tmp_path):
    before = contents(home)
    shutil.copytree(home.root, original := tmp_path / "original")
    had_store = set()
    for operation in count():
        if not is_killed_at(operation, home):
            break
        had_store.add((home.root / "store").exists())
        assert contents(home) == before, operation
        # What a command writes after the kill must not give way to a copy from before it.
        changed = before[0].model_copy(update={"own_setup": ["later"]})
        save_allowed(home, changed)
        start_daemon(home)
        assert contents(home) == (changed, *before[1:]), operation
        assert not {"store.new", "allowed.json", "runs"} & set(os.listdir(home.root))
        shutil.rmtree(home.root)
        shutil.copytree(original, home.root)
    assert had_store == {False, True}


def test_on_a_full_disk_the_daemon_uses_the_old_layout_and_the_next_one_migrates(home, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(home)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_space)
        with home.daemon_lock():
            assert contents(home) == before
    assert not list(home.root.glob("store*"))
    start_daemon(home)
    assert (contents(home), (home.root / "store").exists()) == (before, True)


def test_what_a_command_writes_during_the_migration_reaches_the_store(home, monkeypatch):
    changed = load_allowed(home).model_copy(update={"own_setup": ["meanwhile"]})
    command = threading.Thread(target=save_allowed, args=(home, changed))
    lock, sync, asked_for_a_lock = locks.lock, migration._sync, threading.Event()

    def noting_lock(path):
        if threading.current_thread() is command:
            asked_for_a_lock.set()
        return lock(path)

    def sync_and_start_the_command(path):
        sync(path)
        if path.name == "store.new":  # all is copied, and the rename comes next
            command.start()
            wait_for(lambda: asked_for_a_lock.is_set() or not command.is_alive())

    monkeypatch.setattr(locks, "lock", noting_lock)
    monkeypatch.setattr(migration, "_sync", sync_and_start_the_command)
    start_daemon(home)
    command.join()
    assert load_allowed(home) == changed
