"""How each executor stands on this machine: its settings, and what its last probe found."""

import time
from collections.abc import Collection
from contextlib import suppress

from vault_council._daemon.records import Record
from vault_council._daemon.vault import Vault
from vault_council._errors import CouncilError
from vault_council._executors.driver import unavailable
from vault_council._executors.probe import Probe, probe
from vault_council._home import Store, VaultHome
from vault_council._notes.catalog import Catalog
from vault_council._notes.kinds import Executor
from vault_council._rules.facts import ExecutorFacts
from vault_kit import _inert as inert
from vault_kit._edit import Changes
from vault_kit._note import digest

PROBE_SECONDS = 24 * 3600
_MODELS_SHOWN = 30


class Probed(Record):
    at: float
    found: Probe

    @property
    def gap(self) -> str | None:
        """To follow the executor's name."""
        if self.found.installed and self.found.signed_in is not False:
            return None
        lacking = "is not signed in" if self.found.installed else "was not found"
        return f"{lacking} (run: {self.found.mend})" if self.found.mend else lacking

    @property
    def properties(self) -> Changes:
        found = self.found
        return {
            "ready": self.gap is None,
            "version": inert.line(found.version or "") or None,
            "models": [inert.line(model) for model in found.models[:_MODELS_SHOWN]] or None,
            "efforts": [inert.line(effort) for effort in found.efforts] or None,
        }


def busy_name(executor: str) -> str:
    return f"executor {digest(executor)}"


def last_probe(home: VaultHome, name: str, settings: Executor) -> Probed | None:
    with suppress(CouncilError):  # it is only a cache
        return Store(home.root / "probes", Probed).get(_key(name, settings))
    return None


def probe_anew(home: VaultHome, name: str, settings: Executor) -> Probed:
    probed = Probed(found=probe(settings), at=time.time())
    Store(home.root / "probes", Probed).put(_key(name, settings), probed)
    return probed


def executor_facts(
    vault: Vault, catalog: Catalog, busy: Collection[str], now: float, *, editable: bool
) -> dict[str, ExecutorFacts]:
    executors = {}
    for name, found in catalog.executor_notes.items():
        if settings := catalog.executors.get(name):
            probed = last_probe(vault.home, name, settings)
            executors[name] = ExecutorFacts(
                name,
                settings,
                unavailable(settings),
                vault.page(found.entry, now) if editable and not found.problem else None,
                probed.gap if probed else None,
                probed.at if probed else 0,
                probed.properties if probed else {},
                busy_name(name) in busy,
            )
        elif found.note:
            executors[name] = ExecutorFacts(name, found.note, "is waiting for `council allow`")
    return executors


def _key(name: str, settings: Executor) -> str:
    """A probe holds only for the settings with which it was made."""
    return digest(name + settings.model_dump_json(include=set(settings.guarded_fields())))
