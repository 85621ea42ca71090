"""Connects the daemon to a simulated world, through the interfaces that the product offers."""

import errno
import logging
import os
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from tests.simulation.invariants import Violation
from tests.simulation.scheduler import Event, Pool
from vault_council._calls.job_runner import JobRunner
from vault_council._daemon.loop import Daemon
from vault_council._git import command
from vault_kit import clock
from vault_kit.watcher import Watcher


def daemon_of(world):
    """Returns a daemon whose jobs, workspaces, threads, file events and GitHub are simulated."""

    class SimulatedWatcher(Watcher):
        def _observe(self):
            world.disk.hint = self.hint
            return SimpleNamespace(emitters=(), stop=lambda: None, join=lambda: None)

        def _is_remote(self):
            return False

    return Daemon(
        world.home,
        JobRunner(world.home, world.runner, world.workspaces),
        threads=Pool(world.clock),
        hold_seconds=0,
        watcher=SimulatedWatcher,
        github=lambda repo, remote: world.github,
    )


@contextmanager
def connected_to(world):
    """Simulates what the whole process shares: the clock, git, and the faults of the disk."""
    with ExitStack() as stack:
        stack.enter_context(clock.using(VirtualClock(world.clock)))
        stack.enter_context(command.using(SimulatedGit(world)))
        for name in ("replace", "rename", "link", "unlink"):
            stack.enter_context(patch.object(os, name, _as_effect(world, getattr(os, name))))
        stack.enter_context(patch.object(os, "fsync", lambda file: _fsync(world, file)))
        logging.root.addHandler(handler := _ErrorsAreViolations(logging.ERROR))
        stack.callback(logging.root.removeHandler, handler)
        stack.callback(world.clock.kill)
        yield


class VirtualClock(clock.Clock):
    def __init__(self, scheduler):
        self._scheduler = scheduler

    def now(self):
        return self._scheduler.time()

    def monotonic(self):
        return self._scheduler.elapsed

    def thread_time(self):
        return 0.0

    def sleep(self, seconds):
        self._scheduler.sleep(seconds)

    def new_event(self):
        return Event(self._scheduler)

    def start_thread(self, work):
        self._scheduler.spawn(work)

    def call_later(self, seconds, work):
        # No save is made in place during a write, so a replaced note never needs a second look.
        return SimpleNamespace(cancel=lambda: None)


class SimulatedGit(command.GitProgram):
    def __init__(self, world):
        self._world = world

    def run(self, folder, args, env, stdin, seconds):
        world = self._world
        if args[0] != "fetch":  # it runs under a real lock, which would block every greenlet
            world.clock.pause()
        if world.chance("git fails", 0.005):
            world.log("git fails", " ".join(args))
            return command.Output(128, b"", "fatal: Out of memory")
        return world.git.run(args, stdin, env)


class _ErrorsAreViolations(logging.Handler):
    def emit(self, record):
        cause = record.exc_info and record.exc_info[1]
        raise Violation(6, f"{record.getMessage()}: {cause!r}") from cause


def _as_effect(world, real):
    """Returns a file operation before which the daemon may crash, and which the disk sees."""

    def change(*paths, **options):
        if not world.clock.in_daemon:
            return real(*paths, **options)
        world.clock.effect()
        real(*paths, **options)
        for path in reversed(paths):
            world.disk.touched_by_daemon(path)
        return None

    return change


def _fsync(world, descriptor):
    os.utime(descriptor, (world.clock.tick(),) * 2)
    if world.clock.in_daemon:
        world.clock.pause()
        if world.disk.is_full():
            raise OSError(errno.ENOSPC, "No space left on device")
