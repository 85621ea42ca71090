"""Works out whether each executor can work here, from its settings and its last probe."""

from collections.abc import Collection
from dataclasses import replace

from vault_council._core.facts import ExecutorFacts
from vault_council._executors.cooldown_records import with_cooldown
from vault_council._executors.driver import unavailable
from vault_council._executors.manifest import manifests
from vault_council._executors.probe import Probe, probe
from vault_council._notes.catalog import Catalog
from vault_council._notes.kinds import Executor
from vault_council._remote.job_records import delay_on
from vault_council._snapshot.vault import Vault
from vault_council._state.home import PROBES, VaultHome
from vault_council._state.record import Record
from vault_council._state.store import Cache
from vault_kit import clock, inert
from vault_kit.edit import Changes
from vault_kit.note import digest

PROBE_SECONDS = 24 * 3600
_MODELS_SHOWN = 30


class Probed(Record):
    """The result of a probe, and when it was made."""

    at: float
    found: Probe
    delay: str = ""  # on its queue, which is all that can be known of a worker's executor

    @property
    def gap(self) -> str | None:
        """Returns why the executor cannot work, in words that follow its name, or None."""
        if self.delay:
            return f"cannot work, since {self.delay}"
        if self.found.installed and self.found.signed_in is not False:
            return None
        problem = "is not signed in" if self.found.installed else "was not found"
        return f"{problem} (fix: {self.found.fix})" if self.found.fix else problem

    @property
    def properties(self) -> Changes:
        """Returns the properties that show this result in the executor's note."""
        found = self.found
        return {
            "ready": self.gap is None,
            "version": inert.line(found.version or "") or None,
            "models": [inert.line(model) for model in found.models[:_MODELS_SHOWN]] or None,
            "efforts": [inert.line(effort) for effort in found.efforts] or None,
        }


def busy_name(executor: str) -> str:
    """Returns the name under which the daemon tracks a running probe of that executor."""
    return f"executor {digest(executor)}"


def last_probe(home: VaultHome, name: str, settings: Executor) -> Probed | None:
    """Returns the cached probe for these settings, if there is one."""
    if settings.queue:
        return None  # workers come and go
    return Cache(home.root / PROBES, Probed).get(_key(name, settings))


def probe_anew(home: VaultHome, name: str, settings: Executor) -> Probed:
    """Probes the executor now, and caches the result unless a worker runs the executor."""
    if settings.queue:
        from vault_council._remote.connection import queue_unavailable_reason

        return _probe_of_queue(queue_unavailable_reason(settings.queue) or "", clock.now())
    probed = Probed(found=probe(settings), at=clock.now())
    Cache(home.root / PROBES, Probed).put(_key(name, settings), probed)
    return probed


def executor_facts(
    vault: Vault, catalog: Catalog, busy: Collection[str], now: float, *, editable: bool
) -> dict[str, ExecutorFacts]:
    """Returns the facts about each executor. With `editable`, they include its note."""
    executors = {}
    for name, found in catalog.executor_notes.items():
        if settings := catalog.executors.get(name):
            probed = last_probe(vault.home, name, settings)
            is_remote = settings.queue and settings.adapter in manifests()
            facts = ExecutorFacts(
                name,
                settings,
                None if is_remote else unavailable(settings),
                vault.page(found.entry, now) if editable and not found.problem else None,
                probed.gap if probed else None,
                probed.at if probed else 0,
                probed.properties if probed else {},
                busy_name(name) in busy,
                models=probed.found.models if probed else (),
            )
            facts = with_cooldown(facts, vault.home, now)
            executors[name] = _with_queue(facts, vault.home, now) if is_remote else facts
        elif found.note:
            executors[name] = ExecutorFacts(name, found.note, "is waiting for `council allow`")
    return executors


def _with_queue(executor: ExecutorFacts, home: VaultHome, now: float) -> ExecutorFacts:
    """Adds the state of a remote executor's queue. The poller checks that, so no probe is due."""
    if delay := delay_on(home, executor.settings.queue):
        gap, shown = _probe_of_queue(delay.why, now).gap, {"ready": False}
        # Any executor may replace one in cooldown, but a task may need this very machine.
        executor = replace(executor, problem=None if executor.settings.fallback else gap)
        return replace(executor, unready=gap, probed_at=now, shown=shown, busy=not delay.stalled)
    was_unready = executor.page and executor.page.properties.get("ready") in (False, "false")
    return replace(executor, shown={"ready": None} if was_unready else {})


def _probe_of_queue(delay: str, now: float) -> Probed:
    return Probed(at=now, found=Probe(installed=True), delay=delay)


def _key(name: str, settings: Executor) -> str:
    """Returns the cache key, which changes with the settings that the probe was made with."""
    return digest(name + settings.model_dump_json(include=set(settings.guarded_fields())))
