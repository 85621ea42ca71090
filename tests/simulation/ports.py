"""Puts the fakes in the place of the real clock, threads, git, workspaces and runner."""

import errno
import logging
import os
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import PurePath
from types import SimpleNamespace
from unittest.mock import patch

from tests.simulation import fake_github
from tests.simulation.invariants import Violation
from tests.simulation.scheduler import Event
from vault_council._calls.local_or_remote import Runners
from vault_council._daemon import loop  # noqa: F401  (so that all it uses is loaded)
from vault_council._executors.manifest import broken_manifests, manifests
from vault_council._executors.report_file import read_report
from vault_council._git.command import Git, GitError
from vault_council._git.rules.scope import matcher
from vault_council._git.workspaces import workspace
from vault_council._merging.github import GitHub
from vault_council._notes.allowed import load_allowed
from vault_council._reporting.generated_notes import Views
from vault_council._snapshot import build
from vault_council._state.home import council_home
from vault_kit import body, inert
from vault_kit import watcher as vault_watcher
from vault_kit.note import digest
from vault_kit.properties import plain_properties
from vault_kit.watcher import Watcher

_LEASING = workspace.leases, workspace.park, workspace.release, workspace.release_all
_MEMORY = 4096
_joined = lru_cache(_MEMORY)(PurePath.__truediv__)

now = SimpleNamespace(world=None)


@contextmanager
def installed():
    with ExitStack() as stack:
        for real, fake in (*_fakes(), *_shortcuts()):
            stack.enter_context(replaced(real, fake))
        for name in ("replace", "rename", "link", "unlink"):
            stack.enter_context(patch.object(os, name, _as_effect(getattr(os, name))))
        stack.enter_context(patch.object(os, "fsync", _fsync))
        stack.enter_context(patch.object(Git, "__call__", _git))
        for name in fake_github.WRAPPED:
            stack.enter_context(patch.object(GitHub, name, _of_github(name)))
        stack.enter_context(patch.object(Watcher, "_observe", _observe))
        stack.enter_context(patch.object(logging.Logger, "handle", _fault))
        stack.enter_context(patch.object(Views, "refresh", _in_some_seeds(Views.refresh)))
        stack.enter_context(patch.object(build, "FEW_CACHED", build.FEW_CACHED))
        stack.enter_context(patch.object(PurePath, "__truediv__", _joined))
        stack.enter_context(patch.dict(os.environ))
        yield


@contextmanager
def replaced(real, fake):
    """Under every name by which the product has imported it."""
    modules = [each for name, each in sys.modules.items() if name.startswith("vault_")]
    places = [(m, name) for m in modules for name, value in vars(m).items() if value is real]
    assert places, f"the product no longer uses {real}"
    with ExitStack() as stack:
        for module, name in places:
            stack.enter_context(patch.object(module, name, fake))
        yield


def _fakes():
    def of_workspaces(name):
        return lambda *args, **options: getattr(now.world.workspaces, name)(*args, **options)

    virtual = {
        "time": lambda: now.world.clock.time(),
        "monotonic": lambda: now.world.clock.elapsed,
        "thread_time": lambda: 0.0,
        "sleep": lambda seconds: now.world.clock.sleep(seconds),
    }
    yield time, SimpleNamespace(**vars(time) | virtual)
    greenlets = {
        "Event": lambda: Event(now.world.clock),
        "Thread": lambda target, args=(), daemon=False: SimpleNamespace(
            start=lambda: now.world.clock.spawn(lambda: target(*args))
        ),
        # No save is made in place during a write, so a replaced note never needs a second look.
        "Timer": lambda *args: SimpleNamespace(start=lambda: None, cancel=lambda: None),
    }
    yield threading, SimpleNamespace(**vars(threading) | greenlets)
    yield vault_watcher._is_remote, lambda root: False
    yield Runners, lambda *args, **options: now.world.runner
    yield workspace.Workspace, of_workspaces("open")
    for real in (*_LEASING, read_report):
        yield real, of_workspaces(real.__name__)


def _shortcuts():
    """Only for speed: these give the same answer throughout a seed."""
    matchers, homes = lru_cache(matcher), lru_cache(_home_of)
    yield matcher, lambda globs: matchers(tuple(globs))
    yield council_home, lambda: homes(os.environ["COUNCIL_HOME"])
    yield load_allowed, lambda home: now.world.allowed
    parser = SimpleNamespace(parse=lru_cache(_MEMORY)(body._parser().parse))
    yield body._parser, lambda: parser
    pure = plain_properties, inert.line, inert.block, digest
    for real in (manifests, broken_manifests, *pure):
        yield real, lru_cache(_MEMORY)(real)


def _home_of(chosen):
    return council_home()


def _as_effect(real):
    def change(*paths, **options):
        world = now.world
        if not (world and world.clock.in_daemon):
            return real(*paths, **options)
        world.clock.effect()
        real(*paths, **options)
        for path in reversed(paths):
            world.disk.touched_by_daemon(path)
        return None

    return change


def _in_some_seeds(refresh):
    """Views are slow to draw."""
    return lambda *args: refresh(*args) if now.world.has("views", 0.1) else None


def _fsync(descriptor):
    os.utime(descriptor, (now.world.clock.tick(),) * 2)
    if now.world.clock.in_daemon:
        now.world.clock.pause()
        if now.world.disk.is_full():
            raise OSError(errno.ENOSPC, "No space left on device")


def _git(self, *args, stdin=b"", ok=(0,), seconds=None):
    if args[0] != "fetch":  # it runs under a real lock, which would block every greenlet
        now.world.clock.pause()
    if now.world.chance("git fails", 0.005):
        now.world.log("git fails", " ".join(args))
        raise GitError("git says: fatal: Out of memory.")
    output = now.world.git.run(args, stdin, self._env)
    if output.status not in ok:
        raise GitError(f"git says: {args[0]} failed.")
    return output


def _of_github(name):
    return lambda self, *args: getattr(now.world.github, name)(*args)


def _observe(watcher):
    now.world.disk.hint = watcher.hint
    return SimpleNamespace(emitters=(), stop=lambda: None, join=lambda: None)


def _fault(logger, record):
    if record.levelno >= logging.ERROR:
        cause = record.exc_info and record.exc_info[1]
        raise Violation(6, f"{record.getMessage()}: {cause!r}") from cause
