"""Runs the daemon's loop: gather the facts, decide, act, and sleep until something changes."""

import errno
import logging
import signal
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from vault_council._calls.job_runner import JobRunner
from vault_council._capture.monitor import CaptureMonitor
from vault_council._core import actions as do
from vault_council._daemon import gc
from vault_council._daemon.action_retries import Retries
from vault_council._daemon.adopt_calls import adopt_calls
from vault_council._daemon.decide import decide
from vault_council._daemon.idle_work import IdleWork
from vault_council._daemon.job_watcher import JobWatcher
from vault_council._daemon.perform_action import Dispatcher
from vault_council._daemon.restart import RestartWanted
from vault_council._daemon.trim_heap import trim_heap
from vault_council._daemon.vault_presence import VaultPresence
from vault_council._executors import health
from vault_council._folders.follow import MoveFollower
from vault_council._git.workspaces.pool_maintenance import maintaining_pool
from vault_council._issues.importer import IssueImporter
from vault_council._merging.github import GitHub, GitHubOfRepo
from vault_council._notes.spent_boxes import close_boxes
from vault_council._outdated.monitor import NoteMonitor
from vault_council._reporting import inbox_notices
from vault_council._reporting.rules.notice_keys import notice_key
from vault_council._resources import compile_templates
from vault_council._snapshot.build import Snapshot, SnapshotBuilder
from vault_council._snapshot.record_facts import awaited_jobs
from vault_council._snapshot.records import Records
from vault_council._snapshot.vault import Vault
from vault_council._state.home import VaultHome
from vault_council._state.record import Record
from vault_council._usage import readings
from vault_kit import clock
from vault_kit.edit import set_properties
from vault_kit.note import digest
from vault_kit.watcher import Watcher

HOLD_SECONDS = 1.0  # how long a replaced note is watched for an editor's late write
_POLL_SECONDS = 1.0  # refs and allowed settings give no events
_LONGEST_SLEEP_SECONDS = 60.0  # nor does a new day, or a program that has been installed
_OVERSLEPT_SECONDS = 10
_THREADS = 8
_GIVE_WAY_ROUNDS, _GIVE_WAY_SECONDS = 5, 0.1

Observer = Callable[[Snapshot, do.RoundPlan], None]
Indexing = Callable[[tuple[int, int] | None], None]  # told the notes read, and how many there are


def serve(
    home: VaultHome,
    observe: Observer,
    *,
    until_settled: bool,
    indexing: Indexing | None = None,
    restart_after: float = inf,
) -> None:
    """Takes the vault's lock and runs a daemon. `Daemon.run` says when it ends."""
    with home.daemon_lock():
        logging.basicConfig(handlers=[_FaultLog(home.root / "daemon.log", delay=True)])
        daemon = Daemon(home)
        try:
            with _interrupts(daemon.interrupt), maintaining_pool(home), gc.collecting(home):
                daemon.run(observe, until_settled, indexing, restart_after)
        finally:
            daemon.close()


class _FaultLog(logging.FileHandler):
    """Drops a record when the log cannot be opened, as after the local state is deleted."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            super().emit(record)


@contextmanager
def _interrupts(note: Callable[[], None]) -> Iterator[None]:
    """Turns the first Ctrl-C or SIGTERM into a call of `note`. Only a second one raises.

    An exception raised inside an action could be mistaken for that action's own error.
    """
    on_main = threading.current_thread() is threading.main_thread()

    def first(*_: object) -> None:
        for number in before:
            signal.signal(number, signal.default_int_handler)
        note()

    before = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM) if on_main}
    for number in before:
        signal.signal(number, first)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@dataclass(frozen=True)
class Round:
    """What one pass of the loop saw and decided."""

    snapshot: Snapshot
    decision: do.RoundPlan
    acted: bool  # so the next round is due at once


class Daemon:
    """Runs rounds on one vault.

    A simulation passes its own `job_runner`, `threads`, `watcher` and `github` in place of the
    real ones. `threads` does the slow part of each action.
    """

    def __init__(
        self,
        home: VaultHome,
        job_runner: JobRunner | None = None,
        threads: Executor | None = None,
        hold_seconds: float = HOLD_SECONDS,
        watcher: type[Watcher] = Watcher,
        github: GitHubOfRepo = GitHub,
    ) -> None:
        self._home = home
        self._interrupted = False
        self._round_due = clock.new_event()
        self.vault = Vault(home, hold_seconds)
        self._presence = VaultPresence(self.vault)
        self._mounted = self._presence.mount()
        self._move_follower = MoveFollower(self.vault)
        self._watcher = watcher(self.vault.index, self._round_due.set, self.vault.search)
        self._records = Records(home)
        self._job_runner = job_runner or JobRunner(home)
        adopt_calls(self._job_runner, self._records)
        self._snapshot_builder = SnapshotBuilder(
            self.vault, self._records, self._job_runner, remember=True
        )
        self._dispatcher = Dispatcher(self.vault, self._records, self._job_runner, github)
        self._retries = Retries(self._records.holds)
        self._threads = threads or ThreadPoolExecutor(_THREADS)
        self._busy: dict[str, Future[object]] = {}
        self._idle_work = IdleWork(
            self.vault, self._snapshot_builder.ref_check, self._threads, self._round_due.set
        )
        self._note_monitor = NoteMonitor(
            self.vault, self._snapshot_builder.repos, self._threads, self._round_due.set
        )
        self._capture = CaptureMonitor(self.vault)
        self._importer = IssueImporter(self.vault, self._threads, self._round_due.set)
        self._job_watcher = JobWatcher(self._job_runner.runner.wait, self._round_due.set)
        for record in Record.__subclasses__():  # a command builds only those that it needs
            record.model_rebuild()
        compile_templates(
            "prompts/task.md",
            "prompts/resume.md",
            "prompts/review.md",
            "prompts/about.md",
            "prompts/knowledge.md",
            "prompts/lookup.md",
            "prompts/untrusted.md",
            "prompts/lesson.md",
            "prompts/index.md",
            "prompts/conflicts.md",
            "prompts/left-out.md",
            "notes/given.md",
            "notes/running.md",
        )

    def run(
        self,
        observe: Observer,
        until_settled: bool,
        indexing: Indexing | None = None,
        restart_after: float = inf,
    ) -> None:
        """Runs rounds until it is interrupted or, with `until_settled`, has nothing left to do.

        After `restart_after`, it raises RestartWanted when it is idle and a new process would need
        much less memory.
        """
        self.vault.search.waits = until_settled  # it may end before the backlog does
        self._job_runner.runner.remote.resume(self._round_due.set)
        while True:
            self._round_due.clear()
            if self._interrupted:
                raise KeyboardInterrupt
            self._home.check_daemon_lock()
            if (changed := self._catch_up(until_settled)) is None:
                clock.sleep(_POLL_SECONDS)
                continue
            allowed, began = self._presence.allowed_stamp(), clock.thread_time()
            try:
                done = self.step(clock.now(), changed)
            except OSError as error:
                if until_settled or error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                clock.sleep(_POLL_SECONDS)  # until there is room for our own records
                continue
            if done is None:
                self._wait_for_folders(until_settled)
                continue
            observe(done.snapshot, done.decision)
            self._give_way(clock.thread_time() - began)
            if done.acted:
                continue
            over = done.decision.settled and not (self._busy or self.vault.index.unread)
            if until_settled and over:
                self._home.check_daemon_lock()
                return
            latest = min(clock.now() + _LONGEST_SLEEP_SECONDS, done.decision.wake_at or inf)
            is_too_large = over and self._idle_work.has_cached_many and restart_after < clock.now()
            self._sleep(done, allowed, indexing or (lambda _: None), until_indexed=is_too_large)
            if is_too_large and not (self._is_indexing or self._interrupted):
                raise RestartWanted
            if clock.now() > latest + _OVERSLEPT_SECONDS:
                with suppress(OSError):  # the machine slept, and sync has yet to catch up
                    self.vault_was_unreadable(clock.now())

    def step(self, now: float, changed: set[str]) -> Round | None:
        """Runs one round, without sleeping. `changed` holds the notes that were read again.

        There is no round while a folder is being moved, or none of ours can be found.
        """
        ours = self.vault.take_in(changed)  # first: a full disk may end the round at any write
        self._collect_finished(now)
        if ours:
            self._retries.retry_now()  # the person may have fixed what was wrong
        if self._move_follower.must_wait(changed, now) or self._presence.has_no_folder():
            self.vault_was_unreadable(now)
            return None
        relink_at = self._move_follower.update_notes(now)
        if self.vault.index.unread:  # a note that is missed may be among them
            self.vault_was_unreadable(now)
        snapshot = self._snapshot_builder.gather(now, self._busy, self._retries.retry_at)
        self._home.check_daemon_lock()  # facts read from deleted records must not reach the notes
        snapshot = replace(snapshot, facts=self._retries.added_to(snapshot.facts, now))
        snapshot = self._capture.added_to(snapshot, now)
        decision = decide(snapshot.facts, now)
        self._move_follower.forget_arrived(snapshot.allowed)
        if relink_at is not None:
            decision.wake(relink_at)
        for monitor in (self._capture, self._note_monitor, self._importer):
            if not monitor.do(snapshot, decision, now):  # it has asked for the next round
                return Round(snapshot, decision, acted=False)
        self._idle_work.do(snapshot, decision, now, at_once=decision.settled and not self._busy)
        self._act(decision.actions, snapshot, now)
        dropped = self._retries.drop_outdated(decision.actions, self._busy, now)
        return Round(snapshot, decision, dropped or bool(decision.actions))

    def vault_was_unreadable(self, now: float) -> None:
        self._snapshot_builder.vault_was_unreadable(now)

    def interrupt(self) -> None:
        self._interrupted = True
        clock.start_thread(self._round_due.set)  # this thread may hold the event's lock

    def close(self) -> None:
        self._watcher.close()
        self._threads.shutdown(cancel_futures=True)
        self._job_runner.runner.remote.close()
        self.vault.writer.close()

    def _catch_up(self, must_succeed: bool) -> set[str] | None:
        """Returns the paths of the notes that have changed, or None if the vault is unreadable."""
        cause = None
        try:
            if (mount := self._presence.mount()) != self._mounted:  # our watches are on the old one
                self._mounted = mount
                self._watcher.hint(None)
            if mount is not None:
                return self._watcher.catch_up()
        except OSError as error:
            cause = error
        if must_succeed:
            raise self._presence.error(cause)
        with suppress(OSError):
            self.vault_was_unreadable(clock.now())
        self._watcher.hint(None)
        return None

    def _wait_for_folders(self, must_succeed: bool) -> None:
        if must_succeed and self._presence.has_no_folder():
            raise self._presence.error()
        clock.sleep(_POLL_SECONDS)

    def _give_way(self, round_seconds: float) -> None:
        """Pauses briefly, since long rounds in a row would keep the GIL from the other threads."""
        wait(self._busy.values(), min(_GIVE_WAY_ROUNDS * round_seconds, _GIVE_WAY_SECONDS))

    def _collect_finished(self, now: float) -> None:
        for task_id in [task_id for task_id, future in self._busy.items() if future.done()]:
            self._snapshot_builder.repos.forget()
            self._retries.record(task_id, self._busy.pop(task_id).exception(), now)
        self._idle_work.collect()

    def _act(self, actions: list[do.Action], snapshot: Snapshot, now: float) -> None:
        failed: set[str] = set()
        for action in actions:
            if not self.vault.folders.is_in_place():  # the snapshot's paths have just gone
                return
            if isinstance(action, do.Edit | do.WriteNotice | do.RemoveNotice):
                self._write(action, snapshot, now)
            elif isinstance(action, do.ProbeExecutor):
                settings = snapshot.facts.executors[action.executor].settings
                slow = partial(health.probe_anew, self._home, action.executor, settings)
                self._off_thread(health.busy_name(action.executor), slow)
            elif isinstance(action, do.ReadUsage):
                self._read_usage(action, snapshot)
            elif (subject := do.subject_of(action)) not in failed:
                try:
                    slow_part = self._dispatcher.perform(action, snapshot, now)
                except Exception as error:  # one task's trouble must not stop the others
                    failed.add(subject)
                    self._retries.record(subject, error, now)
                    continue
                if slow_part:
                    self._off_thread(subject, slow_part)
                else:
                    self._retries.record(subject, None, now)

    def _read_usage(self, action: do.ReadUsage, snapshot: Snapshot) -> None:
        executor = snapshot.facts.executors[action.executor]
        assert executor.usage
        account, read = executor.usage.account, self._snapshot_builder.usage.read
        slow = partial(read, account, executor.settings, is_needed=action.is_needed)
        self._off_thread(readings.busy_name(account), slow)

    def _off_thread(self, name: str, work: Callable[[], object]) -> None:
        self._busy[name] = self._threads.submit(work)
        self._busy[name].add_done_callback(lambda _: self._round_due.set())

    def _write(
        self, action: do.Edit | do.WriteNotice | do.RemoveNotice, snapshot: Snapshot, now: float
    ) -> None:
        name = (
            notice_key(action.problem) if isinstance(action, do.WriteNotice) else action.page.path
        )
        try:
            match action:
                case do.WriteNotice(problem):
                    inbox_notices.notify(
                        self.vault, snapshot.catalog.folder_of(problem.project), problem
                    )
                case do.RemoveNotice(page):
                    inbox_notices.withdraw(self.vault, page)
                case do.Edit():
                    self._edit(action)
        except (OSError, ValueError) as error:
            self._retries.cannot_write(name, error, now)

    def _edit(self, edit: do.Edit) -> None:
        def change(text: str) -> str:
            if digest(text) != edit.page.digest:
                return text
            return set_properties(close_boxes(text) if edit.closes_boxes else text, edit.changes)

        with suppress(FileNotFoundError):
            self.vault.update(edit.page.path, change)
        entry = self.vault.index.entries.get(edit.page.path)
        # Trying again at once would never end. A note that has just become unreadable also keeps
        # its last digest, but is not edited again until it has been fixed.
        if entry and entry.digest == edit.page.digest and not entry.error:
            raise ValueError("the edit changed nothing")

    def _sleep(
        self, last: Round, allowed: object, indexing: Indexing, *, until_indexed: bool
    ) -> None:
        """Sleeps until something may have changed. Meanwhile notes and tasks are indexed.

        With `until_indexed`, it also returns as soon as all of them have been.
        """
        watcher, history, wake_at = self._watcher, self.vault.history, last.decision.wake_at
        jobs = awaited_jobs(last.snapshot.facts, self._records)
        self._job_watcher.watch(jobs)
        seconds = min(_LONGEST_SLEEP_SECONDS, wake_at - clock.now() if wake_at else inf)
        # The wall clock can be set back, and the steady one stands still while a laptop sleeps.
        wall, steady = clock.now() + seconds, clock.monotonic() + seconds
        poll_at, is_trimmed = clock.monotonic() + _POLL_SECONDS, False
        while (left := min(wall - clock.now(), steady - clock.monotonic())) > 0:
            if until_indexed and not self._is_indexing:
                return
            pause = 0 if history.backlog else watcher.seconds_to_rescan()
            if self._busy:  # indexing would take turns with the threads, and so slow a start
                pause = _POLL_SECONDS
            if self._round_due.wait(max(0, min(left, pause, poll_at - clock.monotonic()))):
                return
            watcher.step()
            if history.backlog:
                history.read_on()
            indexing(watcher.progress)
            if clock.monotonic() >= poll_at:
                poll_at = clock.monotonic() + _POLL_SECONDS
                self._home.check_daemon_lock()
                if self._has_changed(allowed, jobs):
                    return
                if not (is_trimmed or self._busy or self._is_indexing):
                    trim_heap()
                    is_trimmed = True

    @property
    def _is_indexing(self) -> bool:
        return bool(self._watcher.progress or self.vault.history.backlog)

    def _has_changed(self, allowed: object, jobs: Collection[str]) -> bool:
        """Polls the things that give no event when they change."""
        return (
            self._snapshot_builder.repos.have_moved()
            or self._presence.allowed_stamp() != allowed
            or self._presence.mount() != self._mounted
            or not self.vault.folders.is_in_place()
            or not all(map(self._job_runner.runner.is_running, jobs))
        )
