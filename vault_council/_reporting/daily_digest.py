"""Gathers the daily digest when it is due, in words that are safe to send off this machine."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from vault_council._core.actions import RoundPlan
from vault_council._reporting.needs_attention import Need, names_of_tasks, needs
from vault_council._reporting.rules.digest_schedule import (
    DigestLog,
    DigestSchedule,
    Period,
    advance,
)
from vault_council._reporting.rules.digest_text import MOST_NAMED, DigestList, calls_in, digest_text
from vault_council._reporting.rules.morning import Morning, merges_since
from vault_council._reporting.rules.morning_row import MorningRow
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._usage.rules.wording import quota_left
from vault_kit.inert import printable

_RECORD = "daily-digest"


class DailyDigest:
    """Makes one vault's digest, and remembers that it has."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._store = vault.home.store(DigestLog)

    def take_due_period(self, schedule: DigestSchedule, now: float) -> Period | None:
        """Returns the period of a digest that is due. It is recorded first, so it is given once."""
        before = self._store.get(_RECORD) or DigestLog()
        log, period = advance(schedule, before, now)
        if log != before:
            self._store.put(_RECORD, log)
        return period

    def text(
        self,
        period: Period,
        snapshot: Snapshot,
        decision: RoundPlan,
        view: Morning,
        projects: Collection[str],
    ) -> str:
        facts = snapshot.facts
        merges = sorted(
            each
            for each in merges_since(period.start, facts, decision)
            if each.project in projects and period.holds(each.moment)
        )
        latest = [each.task_id for each in reversed(merges[-MOST_NAMED:])]
        waiting = self._waiting(snapshot, view.needs_you, projects)
        drafts = [each.task_id for each in view.drafts if each.project in projects]
        quota = quota_left(facts, period.end)
        return digest_text(
            period,
            DigestList(len(merges), names_of_tasks(self._vault, snapshot, latest)),
            DigestList(len(waiting), [need.text for need in waiting]),
            DigestList(len(drafts), names_of_tasks(self._vault, snapshot, drafts[:MOST_NAMED])),
            calls_in(period, facts, projects),
            {printable(name): printable(left) for name, left in quota.items()},
        )

    def _waiting(
        self, snapshot: Snapshot, rows: Sequence[MorningRow], projects: Collection[str]
    ) -> list[Need]:
        """Returns these projects' needs, with the problems that concern every project."""
        ours = (
            row if row.project else replace(row, project=min(projects))
            for row in rows
            if not row.project or row.project in projects
        )
        return list({each.key: each for each in needs(self._vault, snapshot, ours)}.values())
