"""What the daemon does when it has nothing to act on, or has put it off for long enough."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from math import inf

from vault_council._core.actions import RoundPlan
from vault_council._reporting.generated_notes import Views
from vault_council._snapshot.build import Snapshot, repos_of
from vault_council._snapshot.git_facts import RepoFacts, ask
from vault_council._snapshot.summaries.cacheable import ready_to_rest
from vault_council._snapshot.summaries.check_refs import RefCheck
from vault_council._snapshot.vault import Vault

_PUT_OFF_SECONDS = 1.0  # while work is under way
_AUDITED_A_SECOND = 300  # resting tasks, whose refs may have been changed by hand
_MANY_WOKEN = 1000  # as when the cache is new; each round is slow until they rest


class IdleWork:
    def __init__(
        self, vault: Vault, audit: RefCheck, threads: Executor, wake: Callable[[], None]
    ) -> None:
        self.views = Views(vault)
        self._vault, self._audit, self._threads, self._wake = vault, audit, threads, wake
        self._due_at = inf
        self._audits: dict[str, Future[RepoFacts]] = {}
        self._audited_at = 0.0
        self._awake = 0  # tasks, in the last round

    def do(self, snapshot: Snapshot, decision: RoundPlan, now: float, *, at_once: bool) -> None:
        vault, projects = self._vault, snapshot.catalog.projects.values()
        vault.search.prepare(folder for each in projects for folder in each.settings.knowledge)
        at_once |= len(snapshot.facts.live) > self._awake + _MANY_WOKEN
        self._awake = len(snapshot.facts.live)
        self._due_at = min(self._due_at, now + _PUT_OFF_SECONDS)
        if now < self._due_at and not at_once:
            decision.wake(self._due_at, unsettled=False)
            return
        self._due_at = inf
        self.views.refresh(snapshot, decision, now)
        if tired := list(ready_to_rest(vault, snapshot.catalog, snapshot.facts, decision)):
            vault.put_to_rest(tired, now)
        vault.summary_cache.save()
        self._audit.save()
        self._begin_audits(snapshot, decision, now)

    def collect(self) -> None:
        for key in [key for key, future in self._audits.items() if future.done()]:
            self._audit.compare(key, self._audits.pop(key).result())

    def _begin_audits(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> None:
        places = repos_of(snapshot.catalog, snapshot.allowed)
        due = [key for key in self._audit.due(places) if key not in self._audits]
        pause = len(self._vault.summary_cache.resting.tasks) / _AUDITED_A_SECOND
        if due and self._audited_at <= now < self._audited_at + pause:
            decision.wake(self._audited_at + pause, unsettled=False)
            return
        for key in due:
            self._audited_at = now
            self._audits[key] = self._threads.submit(ask, *places[key])
            self._audits[key].add_done_callback(lambda _: self._wake())
