"""The daemon's part: asks GitHub on another thread, and writes the answer into the vault.

For a project with no `issues_label` and no task that is only an address, it does nothing.
"""

import logging
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace

from vault_council._core.actions import RoundPlan, Start
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._issues import github
from vault_council._issues.record import IssueLookRecord, IssueLooks
from vault_council._issues.rules import polling
from vault_council._issues.rules.importing import address_to_expand
from vault_council._issues.rules.issue import GitHubAnswer, IssueAddress
from vault_council._issues.rules.replies import LONGEST_LIMIT_SECONDS
from vault_council._issues.rules.untrusted import own_issue
from vault_council._issues.write_notes import IssueWriter, imported_tasks
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_kit.properties import NoteError

_PATIENCE_SECONDS = 10.0
_RECHECK_SECONDS = 1.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _RunningLook:
    began: float
    label: str
    addresses: frozenset[IssueAddress]
    answer: Future[GitHubAnswer]


class IssueImporter:
    """`on_done` is called, on another thread, when GitHub has answered and a round is due."""

    def __init__(self, vault: Vault, threads: Executor, on_done: Callable[[], None]) -> None:
        self._vault, self._threads, self._on_done = vault, threads, on_done
        self._records = IssueLooks(vault.home)
        self._running: dict[str, _RunningLook] = {}  # by project, as is the next
        self._last: dict[str, polling.LastLook] = {}

    def do(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> bool:
        """Starts and finishes looks. Returns whether the round's actions may be performed.

        They may not if notes have just been written, or if a task would start whose issue may just
        have been closed.
        """
        facts, may_act = snapshot.facts, True
        ours = [key for key in snapshot.catalog.projects if not facts.projects[key].foreign]
        self._running = {key: look for key, look in self._running.items() if key in ours}
        for project in ours:
            if project not in self._running:
                self._start_if_due(snapshot, project, decision, now)
            if (look := self._running.get(project)) is None:
                continue
            # The ledger may be among the notes that the index has yet to read.
            if look.answer.done() and not self._vault.index.unread:
                may_act &= not self._finish(snapshot, project, decision, now)
            if project in self._running:
                decision.wake(now + _RECHECK_SECONDS)
                is_recent = 0 <= now - look.began < _PATIENCE_SECONDS
                may_act &= not (is_recent and _starts_an_import(snapshot, project, decision))
        return may_act

    def _start_if_due(
        self, snapshot: Snapshot, project: str, decision: RoundPlan, now: float
    ) -> None:
        settings = snapshot.catalog.settings_of(project)
        label, addresses = settings.issues_label, _typed_addresses(snapshot, project, decision, now)
        if not (label or addresses):
            self._last.pop(project, None)
            return
        due = polling.next_look_at(self._last.get(project), label, addresses, now)
        limit = self._records.get(project).limited_until if due <= now else 0
        if limit <= now + LONGEST_LIMIT_SECONDS:  # or the clock has been set back
            due = max(due, limit)
        if now < due:
            decision.wake(due, unsettled=False)
            return
        tasks = imported_tasks(self._vault, snapshot) if label else []
        watched = [each.address for each in tasks if each.project == project and each.is_watched]
        asked = list(dict.fromkeys([*sorted(addresses, key=str), *watched]))
        repo = snapshot.allowed.repos[project]
        answer = self._threads.submit(github.ask, repo, settings.remote, label, asked)
        self._running[project] = _RunningLook(now, label, addresses, answer)
        answer.add_done_callback(lambda _: self._on_done())

    def _finish(self, snapshot: Snapshot, project: str, decision: RoundPlan, now: float) -> bool:
        """Writes an answer, and keeps it if a note has to wait. Returns whether a note changed."""
        look, writer = self._running[project], IssueWriter(self._vault, snapshot, project, now)
        try:
            answer = look.answer.result()
            if look.label in ("", snapshot.catalog.settings_of(project).issues_label):
                writer.write(answer)
            answer = replace(answer, error=answer.error or writer.error)
        except (OSError, NoteError) as error:
            answer = GitHubAnswer(error=f"A file could not be read or written ({error}).")
        except Exception as error:  # a fault of ours here must not stop the tasks
            log.exception("The issues of %s could not be imported", project)
            answer = GitHubAnswer(error=f"It met a fault ({error!r}); daemon.log has the details.")
        if writer.waits_until:
            decision.wake(now if writer.wrote else writer.waits_until)
            return writer.wrote
        del self._running[project]
        last = polling.after_answer(
            self._last.get(project), look.label, look.addresses, answer, now
        )
        self._last[project] = last
        shown = polling.error_to_show(last, answer.error, self._records.get(project).error)
        record = IssueLookRecord(
            label=look.label, error=shown, limited_until=last.limited_until, refused=writer.refused
        )
        self._records.put(project, record)
        decision.wake(now)  # for `why` and the inbox
        return writer.wrote


def _typed_addresses(
    snapshot: Snapshot, project: str, decision: RoundPlan, now: float
) -> frozenset[IssueAddress]:
    """Returns the addresses that are alone in tasks, but for any that is still being typed."""
    found = set()
    for task in snapshot.facts.live.values():
        if task.project == project and (address := address_to_expand(task, snapshot.facts)):
            if now < (quiet_at := task.page.typed_at + QUIET_SECONDS):
                decision.wake(quiet_at)
            else:
                found.add(address)
    return frozenset(found)


def _starts_an_import(snapshot: Snapshot, project: str, decision: RoundPlan) -> bool:
    starts = (each for each in decision.actions if isinstance(each, Start))
    tasks = (snapshot.facts.tasks[each.task_id] for each in starts)
    return any(task.project == project and own_issue(task) for task in tasks)
