"""Loads what this machine remembers of work under way, so that a new daemon can continue it."""

from typing import Generic

from vault_council._meetings.record import MeetingRecord
from vault_council._merging.record import FlakyGatesRecord, MergeRecord, PullRecord
from vault_council._plans.record import PlanRecord
from vault_council._repeats.record import ConditionRecord, ProgressRecord
from vault_council._state.home import VaultHome
from vault_council._state.record import Record
from vault_council._state.store import Model, Store
from vault_council._tasks.proof.record import ProofRecord
from vault_council._tasks.record import AttemptRecord


class HoldRecord(Record):
    """The reason why the last action on a task failed, kept until a retry succeeds."""

    reason: str


class Table(Generic[Model]):
    """A store that is read once and then served from memory.

    Only the daemon writes to it, and only one thread at a time writes each record.
    """

    def __init__(self, store: Store[Model]) -> None:
        self._store = store
        self._records = self._store.all()

    def get(self, name: str) -> Model | None:
        return self._records.get(name)

    def all(self) -> dict[str, Model]:
        return self._records.copy()

    def put(self, name: str, record: Model) -> None:
        if self._records.get(name) != record:
            self._store.put(name, record)
            self._records[name] = record

    def remove(self, name: str) -> None:
        if name in self._records:
            self._store.remove(name)
            del self._records[name]


class Records:
    """The tables of attempts, plans, meetings, merges and all other work under way."""

    def __init__(self, home: VaultHome) -> None:
        self.home = home
        self.runs = Table(home.store(AttemptRecord, "runs"))
        self.proofs = Table(home.store(ProofRecord, "proofs"))
        self.plans = Table(home.store(PlanRecord, "plans"))
        self.meetings = Table(home.store(MeetingRecord, "meetings"))
        self.merges = Table(home.store(MergeRecord, "merges"))
        self.flaky_gates = Table(home.store(FlakyGatesRecord, "flaky-gates"))
        self.pulls = Table(home.store(PullRecord, "pulls"))
        self.repeats = Table(home.store(ProgressRecord, "repeats"))
        self.conditions = Table(home.store(ConditionRecord, "conditions"))
        self.holds = Table(home.store(HoldRecord, "holds"))
        # When each pull request was last checked. It is not stored, so a new daemon checks at once.
        self.looked_at: dict[str, float] = {}


def last_changes(home: VaultHome) -> list[int | None]:
    """Returns a value that changes whenever a record of an attempt, plan or meeting does."""
    return [home.store(Record, name).last_change_ns() for name in ("runs", "plans", "meetings")]
