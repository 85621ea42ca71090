"""Reads usage for a command, which cannot count on a daemon having done so."""

from concurrent.futures import ThreadPoolExecutor

from vault_council._core.facts import ExecutorFacts
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_council._usage.readings import UsageReadings
from vault_council._usage.rules.when_to_read import out_of_date
from vault_kit import clock


def with_current_usage(session: Session, snapshot: Snapshot, *, anew: bool = False) -> Snapshot:
    """Returns the snapshot, or a later one if any usage had to be read. `anew` reads all of it."""
    due = out_of_date(snapshot.facts, clock.now(), anew=anew)
    if not due:
        return snapshot

    def read(account: str, executor: ExecutorFacts) -> None:
        UsageReadings().read(account, executor.settings, is_needed=True)

    with ThreadPoolExecutor() as threads:
        list(threads.map(read, due, due.values()))
    return session.snapshot()
