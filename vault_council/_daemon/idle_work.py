"""Does the daemon's low-priority work: generated notes, summaries, history and checks of refs."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from math import inf

from vault_council._core.actions import RoundPlan
from vault_council._knowledge.lookup.spare_copies import SpareCopies
from vault_council._reporting.generated_notes import Views
from vault_council._snapshot.build import Snapshot, repos_of
from vault_council._snapshot.git_facts import RepoFacts, ask
from vault_council._snapshot.summaries.compare_git_refs import RefCheck
from vault_council._snapshot.summaries.summarize import summarize
from vault_council._snapshot.vault import Vault

_DELAY_SECONDS = 1.0  # while work is under way
_CHECKED_PER_SECOND = 300  # cached tasks, whose refs may have been changed by hand
_MANY_INVALIDATED = 1000  # as when the cache is new; each round is slow until they are cached


class IdleWork:
    """`on_done` is called, on another thread, when `collect` has a result to take."""

    def __init__(
        self, vault: Vault, ref_check: RefCheck, threads: Executor, on_done: Callable[[], None]
    ) -> None:
        self.views = Views(vault)
        # True once one round has summarised many tasks, which leaves much unused memory behind.
        self.has_cached_many = False
        self._vault, self._ref_check, self._threads = vault, ref_check, threads
        self._on_done = on_done
        self._spare_copies = SpareCopies(vault.home, vault.index, threads)
        self._due_at = inf
        self._listings: dict[str, Future[RepoFacts]] = {}
        self._listed_at = 0.0
        self._live_tasks = 0  # in the last round
        self._has_just_cached = False

    def do(self, snapshot: Snapshot, decision: RoundPlan, now: float, *, at_once: bool) -> None:
        """Does the work if `at_once` is set or it has waited long enough, else schedules it."""
        vault, projects = self._vault, snapshot.catalog.projects.values()
        vault.search.prepare(folder for each in projects for folder in each.settings.knowledge)
        at_once |= len(snapshot.facts.live) > self._live_tasks + _MANY_INVALIDATED
        self._live_tasks = len(snapshot.facts.live)
        self._due_at = min(self._due_at, now + _DELAY_SECONDS)
        if now < self._due_at and not at_once:
            decision.wake(self._due_at, unsettled=False)
            return
        self._due_at = inf
        self.views.refresh(snapshot, decision, now)
        self._cache_inactive_tasks(snapshot, decision, now)
        snapshot.facts.cached.answered()  # computed now, so that the next brief need not
        vault.history.step(snapshot.facts)
        self._start_ref_checks(snapshot, decision, now)
        self._spare_copies.make_due(snapshot.catalog, snapshot.facts)

    def collect(self) -> None:
        """Compares the summaries with the refs that other threads have finished listing."""
        for key in [key for key, future in self._listings.items() if future.done()]:
            self._ref_check.compare(key, self._listings.pop(key).result())

    def _cache_inactive_tasks(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> None:
        vault = self._vault
        if summaries := list(summarize(vault, snapshot.catalog, snapshot.facts, decision.views)):
            vault.cache_tasks(summaries, now)
            self.has_cached_many |= len(summaries) > _MANY_INVALIDATED
            # The next round adds up all summaries again, and should not be one that starts a task.
            # A summary that never holds must not keep the daemon awake, so this is not repeated.
            if not self._has_just_cached:
                decision.wake(now, unsettled=False)
        self._has_just_cached = bool(summaries)
        vault.summary_cache.save()

    def _start_ref_checks(self, snapshot: Snapshot, decision: RoundPlan, now: float) -> None:
        places = repos_of(snapshot.catalog, snapshot.allowed)
        due = [key for key in self._ref_check.due(places) if key not in self._listings]
        pause = len(self._vault.summary_cache.summaries.tasks) / _CHECKED_PER_SECOND
        if due and self._listed_at <= now < self._listed_at + pause:
            decision.wake(self._listed_at + pause, unsettled=False)
            return
        for key in due:
            self._listed_at = now
            self._listings[key] = self._threads.submit(ask, places[key])
            self._listings[key].add_done_callback(lambda _: self._on_done())
