"""A machine's troubles, made real for one test's processes alone."""

import ctypes
import errno
import functools
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.npm import needs
from tests.support.world import wait_for

_NEW_USER, _NEW_MOUNTS = 0x10000000, 0x20000
_NO_NAMESPACES = 77
_CLOCK = """import os, time
real = time.time
time.time = lambda: real() + os.stat({file!r}).st_mtime
"""


def in_namespace(test):
    """Runs the test in a child that has mounts and limits of its own, which end with it."""

    def child(arguments):
        user, group = os.getuid(), os.getgid()
        if ctypes.CDLL(None).unshare(_NEW_USER | _NEW_MOUNTS):
            sys.exit(_NO_NAMESPACES)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
        run("mount", "--make-rprivate", "/")
        test(**arguments)

    @functools.wraps(test)
    def parent(**arguments):
        process = multiprocessing.get_context("fork").Process(target=child, args=[arguments])
        process.start()
        process.join()
        if process.exitcode == _NO_NAMESPACES:
            needs("user namespaces")
        assert process.exitcode == 0, "see the captured stderr"

    return parent


def run(*argv):
    subprocess.run(argv, check=True)


@contextmanager
def started(world, env=None):
    """`council watch`, from the moment that it has its lock until it is killed."""
    argv, log = [sys.executable, "-m", "vault_council", "watch"], world.folder / "errors.log"
    with log.open("a") as errors:
        daemon = subprocess.Popen(
            [*argv, "--vault", world.vault],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | (env or {}),
        )
    try:
        wait_for(lambda: daemon.poll() is not None or world.home.daemon_is_running())
        yield
        assert daemon.poll() is None, log.read_text()
    finally:
        daemon.kill()
        daemon.wait()


def put_on_small_disk(folder):
    folder.rename(before := folder.with_name("before"))
    folder.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=8m", "small", folder)
    shutil.copytree(before, folder, symlinks=True, dirs_exist_ok=True)
    shutil.rmtree(before)


@contextmanager
def full(folder):
    """The daemon gives room back for a while: it holds on to the notes that it has replaced."""
    filler = os.open(folder, os.O_TMPFILE | os.O_WRONLY)
    try:
        while _fill(filler):
            time.sleep(2)
        yield
    finally:
        os.close(filler)


def _fill(file):
    """Tells whether there was any room."""
    before = os.fstat(file).st_size
    try:
        while os.write(file, bytes(4096)):
            pass
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    return os.fstat(file).st_size > before


class Clock:
    """The wall clock of a daemon that is started with `env`."""

    def __init__(self, folder):
        (folder := folder / "clock").mkdir()
        self._file, self._ahead = folder / "sitecustomize.py", 0
        self._file.write_text(_CLOCK.format(file=str(self._file)))
        self.env = {"PYTHONPATH": str(folder)}
        self.jump(0)

    def jump(self, seconds):
        self._ahead += seconds
        os.utime(self._file, (self._ahead,) * 2)
