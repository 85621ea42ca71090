"""Remembers the actions that failed, so that each is explained and tried again without spinning."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

from vault_council._core.actions import Action, Work, subject_of
from vault_council._core.facts import Facts, Problem
from vault_council._errors import CouncilError
from vault_council._git.branches import BranchBlocked
from vault_council._git.merge_commits import CannotSign
from vault_council._jobs.job import NotStarted
from vault_council._snapshot.records import HoldRecord, Table
from vault_kit.inert import printable
from vault_kit.properties import NoteError

_RETRY_SECONDS: dict[type, float] = {BranchBlocked: 2, NotStarted: 2, CannotSign: 600}
_DEFAULT_RETRY_SECONDS = 30

log = logging.getLogger(__name__)


class Retries:
    """Tracks failed actions. Each puts a hold on its task, with a reason and a time to retry."""

    def __init__(self, holds: Table[HoldRecord]) -> None:
        self.retry_at: dict[str, float] = {}
        self._holds = holds
        self._last_round = 0.0
        self._merging: set[str] = set()  # these may only be waiting for their turn
        self._unwritable: dict[str, tuple[float, str]] = {}

    def record(self, task_id: str, error: BaseException | None, now: float) -> None:
        """Records how an action ended: an error puts a hold on the task, and success lifts it."""
        if error is None:
            self._holds.remove(task_id)
            return
        if isinstance(error, CouncilError):
            reason = str(error)
        elif isinstance(error, NotStarted):
            reason = f"A job could not be started ({error}). It is tried again."
        elif isinstance(error, OSError | NoteError):
            reason = f"A file could not be read or written ({error})."
        else:
            log.error("%s met a fault in vault-council", task_id, exc_info=error)
            reason = f"It met a fault in vault-council ({error!r}); daemon.log has the details."
        self.retry_at[task_id] = now + _RETRY_SECONDS.get(type(error), _DEFAULT_RETRY_SECONDS)
        self._holds.put(task_id, HoldRecord(reason=printable(reason)))

    def cannot_write(self, name: str, error: Exception, now: float) -> None:
        """Records that a note could not be written, so that it is left alone for a while."""
        reason = getattr(error, "strerror", None) or str(error)
        self._unwritable[name] = now + _DEFAULT_RETRY_SECONDS, reason

    def retry_now(self) -> None:
        """Makes every held task due for a retry."""
        self.retry_at.clear()

    def added_to(self, facts: Facts, now: float) -> Facts:
        """Returns the facts with the unwritable notes added, and a problem for each task's note."""
        self._merging = {task.id for task in facts.live.values() if task.landing}
        self._unwritable = {name: each for name, each in self._unwritable.items() if each[0] > now}
        if not self._unwritable:
            return facts
        unwritable = [
            Problem(task.project, "Cannot be written", f"It cannot be updated: {why}.", path)
            for path, (_, why) in self._unwritable.items()
            for task in facts.live.values()
            if task.page.path == path
        ]
        problems = (*facts.problems, *unwritable)
        return replace(facts, problems=problems, unwritable=frozenset(self._unwritable))

    def drop_outdated(self, actions: Sequence[Action], busy: Collection[str], now: float) -> bool:
        """Lifts the holds on actions that are no longer wanted. Returns whether any changed."""
        clock_went_back, self._last_round = now < self._last_round, now
        if clock_went_back:  # every retry would be late by as much as the clock was moved
            self.retry_at.clear()
            self._unwritable.clear()
            return True
        wanted = {subject_of(action) for action in actions if isinstance(action, Work)}
        wanted |= {*busy, *self._merging}
        due = [id_ for id_ in self._holds.all() if self.retry_at.get(id_, 0) <= now]
        outdated = [id_ for id_ in due if id_ not in wanted]
        for task_id in outdated:
            self._holds.remove(task_id)
        return bool(outdated)
