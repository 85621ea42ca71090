"""Notifies the user, once, of each new thing that waits for them, and sends the daily digest."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from vault_council._core.actions import RoundPlan
from vault_council._errors import CouncilError
from vault_council._jobs.start_process import DETACHED
from vault_council._reporting import send_notification
from vault_council._reporting.daily_digest import DailyDigest
from vault_council._reporting.needs_attention import Need, board_of, needs
from vault_council._reporting.obsidian_links import link_for_any_device
from vault_council._reporting.rules.morning import Morning
from vault_council._reporting.rules.morning_row import MorningRow, RowKind
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault

_MAX_SEPARATE_MESSAGES = 3
# Work is stuck for a moment whenever a property is half typed, and the others hold up no work.
_SILENT_KINDS = (RowKind.STUCK, RowKind.DECISION, RowKind.OUTDATED)


class _Notified(BaseModel):
    """The keys of the needs that the user has been notified of."""

    keys: set[str] = set()


class Notifier:
    """Compares what waits for the user after each round with what they were already told."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._store = vault.home.store(_Notified)
        self._digest = DailyDigest(vault)
        self._senders: list[subprocess.Popen[bytes]] = []

    def tell(self, snapshot: Snapshot, decision: RoundPlan, view: Morning, now: float) -> None:
        """Sends a notification for each new need and a digest that is due, if a channel is on."""
        self._senders = [each for each in self._senders if each.poll() is None]
        with suppress(OSError, CouncilError):  # a notification is not worth stopping work for
            channels, projects = send_notification.channels(), snapshot.facts.projects
            ours = [key for key in snapshot.catalog.projects if not projects[key].foreign]
            if not (channels.any and ours):
                return
            schedule = channels.digest
            if not (schedule and schedule.only):
                self._tell_new_needs(snapshot, view.needs_you, ours)
            if not schedule or _is_reading_usage(snapshot):  # as just after a start or a sleep
                return
            if period := self._digest.take_due_period(schedule, now):
                text = self._digest.text(period, snapshot, decision, view, ours)
                self._send([Need("", text, _board_of_all(snapshot, ours))])

    def _tell_new_needs(
        self, snapshot: Snapshot, rows: Sequence[MorningRow], ours: Sequence[str]
    ) -> None:
        notices = {page.path for page in snapshot.facts.notices}
        worth_telling = (
            row
            for row in rows
            if row.project in ours and row.kind not in _SILENT_KINDS
            if row.kind is not RowKind.NOTICE or row.path in notices
        )
        # A plan with three questions has three rows, and is one need.
        waiting = list({n.key: n for n in needs(self._vault, snapshot, worth_telling)}.values())
        told = (self._store.get("told") or _Notified()).keys
        notified = set(map(self._vault.folders.layout.current_path, told))  # some keys are paths
        # A task may leave a status and come back to it, as when sync removes its note for a moment.
        work = {*snapshot.facts.live, *snapshot.facts.plans}
        keys = {need.key for need in waiting} | {k for k in notified if k.partition(" ")[0] in work}
        if keys != told:
            self._store.put("told", _Notified(keys=keys))
        new = [need for need in waiting if need.key not in notified]
        if len(new) > _MAX_SEPARATE_MESSAGES:
            new = [Need("", f"{len(new)} things need you", _board_of_all(snapshot, ours))]
        if new:
            self._send(new)

    def _send(self, new: list[Need]) -> None:
        """Sends from a separate process, which may be slow and may outlive `council run`."""
        messages = [(need.text, link_for_any_device(self._vault.home, need.path)) for need in new]
        sender = subprocess.Popen(
            [sys.executable, "-P", "-m", send_notification.__name__, json.dumps(messages)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **DETACHED,
        )
        self._senders.append(sender)


def _is_reading_usage(snapshot: Snapshot) -> bool:
    return any(each.usage and each.usage.busy for each in snapshot.facts.executors.values())


def _board_of_all(snapshot: Snapshot, projects: Sequence[str]) -> str:
    if len(projects) == 1:
        return board_of(snapshot, projects[0])
    return f"{snapshot.catalog.council_folder}/Board.md"
