"""The daemon's part: checks the notes whenever a base branch moves, and follows up the doubts.

While no base moves and no doubt or doubted note changes, it starts no process and reads no file.
"""

import logging
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass

from vault_council._core.actions import RoundPlan, Start
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._git.command import GitError
from vault_council._git.repository import repository
from vault_council._git.rules.scope import hidden_globs
from vault_council._outdated import follow_up
from vault_council._outdated.base_check import BaseCheck, BaseFindings
from vault_council._outdated.checked_notes import checked_notes
from vault_council._outdated.read import Doubt, read_doubts
from vault_council._outdated.rules.doubts import DoubtStep
from vault_council._snapshot.build import Snapshot, repos_of
from vault_council._snapshot.git_facts import Repos
from vault_council._snapshot.vault import Vault
from vault_council._state.record import Record
from vault_council._state.store import Cache
from vault_kit.note import digest

MAX_NEW_DOUBTS = 100  # from one check
_PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 1.0
_RETRY_SECONDS = 60.0

log = logging.getLogger(__name__)


class CheckedCommit(Record):
    """The commit that a project's notes were last checked against, and where the notes were."""

    commit: str
    folders: tuple[str, ...]


@dataclass(frozen=True)
class _RunningCheck:
    target: CheckedCommit
    began: float
    findings: Future[BaseFindings]


class NoteMonitor:
    """`on_done` is called, on another thread, when a check has ended and a round is due."""

    def __init__(
        self, vault: Vault, repos: Repos, threads: Executor, on_done: Callable[[], None]
    ) -> None:
        self._vault, self._repos, self._threads, self._on_done = vault, repos, threads, on_done
        self._stored = Cache(vault.home.cache / "checked-commits", CheckedCommit)
        self._checked: dict[str, CheckedCommit | None] = {}  # by project, as are the next two
        self._running: dict[str, _RunningCheck] = {}
        self._retry_at: dict[str, float] = {}
        self._settled: dict[str, tuple[str, int | None]] = {}  # each doubt as it was last seen

    def do(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> bool:
        """Starts and finishes checks, and acts on what has changed about the doubts.

        Returns whether the round's actions may be performed. They may not if a task would start
        without a warning that is on its way, as when it depends on the task that has just merged.
        """
        catalog, facts = snapshot.catalog, snapshot.facts
        doubts = read_doubts(self._vault.index, catalog)
        ours = [key for key in catalog.projects if not facts.projects[key].foreign]
        self._running = {key: check for key, check in self._running.items() if key in ours}
        behind = set()
        for project in ours:
            own = [each for each in doubts if each.project == project]
            if project not in self._running and not self._is_resting(project, now):
                self._start(snapshot, project, own, now)
            check = self._running.get(project)
            if check and check.findings.done():
                decision.wake(now)  # the doubts may have changed, or the base moved again
                if self._finish(snapshot, project, now):
                    behind.add(project)
                continue
            if check:
                decision.wake(now + _POLL_SECONDS)
                if 0 <= now - check.began < _PATIENCE_SECONDS:
                    behind.add(project)
            if [each for each in own if self._settle(snapshot, each, decision, now)]:
                behind.add(project)
        starts = (each for each in decision.actions if isinstance(each, Start))
        return all(facts.tasks[each.task_id].project not in behind for each in starts)

    def _is_resting(self, project: str, now: float) -> bool:
        return 0 < self._retry_at.get(project, 0) - now <= _RETRY_SECONDS

    def _finish(self, snapshot: Snapshot, project: str, now: float) -> bool:
        """Records what an ended check found, and returns whether it found anything."""
        check = self._running.pop(project)
        try:
            findings = check.findings.result()
            self._record(snapshot, project, findings)
            self._stored.put(digest(project), check.target)
        except (GitError, OSError):  # the daemon reports a broken repo or a full disk elsewhere
            self._retry_at[project] = now + _RETRY_SECONDS
            return False
        except Exception:  # a fault of ours here must not stop the tasks
            log.exception("The notes of %s could not be checked", project)
            self._retry_at[project] = now + _RETRY_SECONDS
            return False
        self._checked[project] = check.target
        return bool(findings.outdated or findings.restored)

    def _start(self, snapshot: Snapshot, project: str, doubts: list[Doubt], now: float) -> None:
        """Starts a check, unless the base is where it was at the last one."""
        place = repos_of(snapshot.catalog, snapshot.allowed)[project]
        settings = snapshot.catalog.settings_of(project)
        if (tip := self._repos.last_base_tip(place)) is None:
            return
        if project not in self._checked:
            self._checked[project] = self._stored.get(digest(project))
        last, target = self._checked[project], CheckedCommit(commit=tip, folders=settings.knowledge)
        if last == target:
            return
        notes = checked_notes(self._vault.index, snapshot.catalog, project)
        if not notes:
            self._checked[project] = target
            return
        check = BaseCheck(
            repository(place.path),
            tip,
            last.commit if last and last.folders == target.folders else None,
            notes,
            {removal for each in doubts for removal in each.removals},
            hidden_globs(settings.never_share),
        )
        findings = self._threads.submit(check.run, self._vault.index)
        self._running[project] = _RunningCheck(target, now, findings)
        findings.add_done_callback(lambda _: self._on_done())

    def _record(self, snapshot: Snapshot, project: str, findings: BaseFindings) -> None:
        def doubts() -> list[Doubt]:
            found = read_doubts(self._vault.index, self._vault.catalog(snapshot.allowed))
            return [each for each in found if each.project == project]

        # A note that was deleted or broken meanwhile must not keep the others from being recorded.
        for doubt in doubts() if findings.restored else ():
            with suppress(FileNotFoundError, ValueError):
                follow_up.drop_restored(self._vault, doubt, findings.restored)
        folder, left = snapshot.catalog.folder_of(project), doubts()
        for found in findings.outdated[:MAX_NEW_DOUBTS]:
            with suppress(FileNotFoundError, ValueError):
                follow_up.add_finding(self._vault, folder, left, found)

    def _settle(self, snapshot: Snapshot, doubt: Doubt, decision: RoundPlan, now: float) -> bool:
        """Follows up a doubt if it or its note has changed. Returns whether that wrote anything."""
        vault, path = self._vault, doubt.entry.path
        version = doubt.entry.digest, vault.index.stamp(doubt.note) if doubt.note else None
        if self._settled.get(path) == version:
            return False
        quiet_at = vault.page(doubt.entry, now).typed_at + QUIET_SECONDS
        # When a note is renamed, Obsidian corrects the link to it a moment later.
        link_changed_at = vault.since(doubt.entry, "note", doubt.note, now, body=False)
        if doubt.note is None:
            quiet_at = max(quiet_at, link_changed_at + QUIET_SECONDS)
        if (step := follow_up.step_for(vault, doubt)) is DoubtStep.NOTHING:
            self._settled[path] = version
        elif now < quiet_at:
            decision.wake(quiet_at)
        else:
            with suppress(OSError, ValueError):  # it is tried again in the next round
                follow_up.take_step(vault, snapshot, doubt, step)
                decision.wake(now)
                return True
        return False
