"""Opens a vault for one command. This works the same with or without a daemon."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from vault_council._calls.job_runner import JobRunner
from vault_council._core.actions import RoundPlan
from vault_council._core.facts import Facts, MeetingFacts, PlanFacts, TaskFacts
from vault_council._errors import CouncilError
from vault_council._notes.allowed_settings import load_allowed
from vault_council._notes.catalog import Catalog, is_inside
from vault_council._notes.kinds import FORMAT
from vault_council._notes.other_tools.dependencies import is_same_id
from vault_council._notes.other_tools.ownership import their_id
from vault_council._snapshot.build import Snapshot, SnapshotBuilder
from vault_council._snapshot.records import Records, last_changes
from vault_council._snapshot.summaries.summarize import summarize
from vault_council._snapshot.vault import Vault
from vault_council._state.home import VaultHome
from vault_kit import clock
from vault_kit.links import fold, link_targets

_HOLD_SECONDS = 0.2  # the daemon guards a replaced file for longer; here someone is waiting
_MAX_REREADS = 3  # a busy daemon may never pause, and a command must still answer


def refuse_newer(catalog: Catalog, project: str) -> None:
    if (format_ := catalog.settings_of(project).format) > FORMAT:
        raise CouncilError(
            f"{project} has format {format_}, from a newer vault-council. Upgrade first."
        )


class _GuardedVault(Vault):
    """Refuses to edit a project of a newer format, in which the edit may mean something else."""

    def create(self, folder: str, name: str, text: str) -> str:
        self._guard(f"{folder}/{name}")
        return super().create(folder, name, text)

    def update(self, path: str, change: Callable[[str], str]) -> bool:
        self._guard(path)
        return super().update(path, change)

    def _guard(self, path: str) -> None:
        catalog = self.catalog(load_allowed(self.home))
        for key in catalog.project_notes:
            if catalog.owners.get(path) == key or is_inside(path, catalog.folder_of(key)):
                refuse_newer(catalog, key)


class Session:
    """One command's access to a vault."""

    def __init__(self, home: VaultHome) -> None:
        self.home = home
        self.vault: Vault = _GuardedVault(home, _HOLD_SECONDS)
        self.job_runner = JobRunner(home)
        self.builder: SnapshotBuilder | None = None  # that of the latest snapshot

    def snapshot(self) -> Snapshot:
        """Returns a snapshot, after looking at every note in the vault."""
        return self._snapshot(self.vault.index.rescan)

    def glance(self) -> Snapshot:
        """Returns a snapshot with every task's status, without walking the person's own notes."""
        snapshot = self._snapshot(self.vault.index.rescan_kept)
        live = snapshot.facts.live.values()
        return self.snapshot() if any(task.missing_since for task in live) else snapshot

    def refresh_summaries(self, snapshot: Snapshot, plan: RoundPlan) -> None:
        """Caches the inactive tasks of the latest snapshot, unless a daemon is there to do it."""
        assert self.builder
        if self.home.daemon_is_running():
            return
        # The daemon does not look at cached tasks, so it would never record another location.
        views = {id_: plan.views[id_] for id_ in self.builder.ids_at_recorded_location()}
        if summaries := list(summarize(self.vault, snapshot.catalog, snapshot.facts, views)):
            self.vault.cache_tasks(summaries, clock.now())
            self.vault.summary_cache.save()

    def _read_notes_and_records(self, rescan: Callable[[], set[str]]) -> Records:
        """Reads the notes, and returns the records as they were at the same moment.

        A daemon may finish some work between the two reads. Its result would then be in neither
        the notes nor the records, and the work would seem to have failed.
        """
        changes = last_changes(self.home)
        self.vault.take_in(rescan())
        for _ in range(_MAX_REREADS):
            records = Records(self.home)
            earlier, changes = changes, last_changes(self.home)
            if changes == earlier or not (changed_notes := self.vault.index.rescan_kept()):
                break
            self.vault.take_in(changed_notes)
        return records

    def _snapshot(self, rescan: Callable[[], set[str]]) -> Snapshot:
        records, folders = self._read_notes_and_records(rescan), self.vault.folders
        if folders.needs_search():
            self.vault.search_for_folders()
        held = dict.fromkeys(records.holds.all(), float("inf"))
        self.builder = SnapshotBuilder(self.vault, records, self.job_runner, remember=False)
        snapshot = self.builder.gather(clock.now(), retry_at=held)
        if not self.home.daemon_is_running():
            self.vault.summary_cache.save()  # so that the next command need not list every ref
            if folders.moves and all(map(folders.came_whole, folders.moves)):
                with suppress(OSError):  # the next command finds them again
                    folders.remember(clock.now())
        return snapshot


@contextmanager
def open_session(home: VaultHome) -> Iterator[Session]:
    home.create()
    session = Session(home)
    try:
        yield session
    finally:
        session.vault.writer.close()


def find_work_or_meeting(facts: Facts, name: str) -> TaskFacts | PlanFacts | MeetingFacts:
    return facts.meetings.get(name.strip().upper()) or find_work(facts, name)


def find_work(facts: Facts, name: str) -> TaskFacts | PlanFacts:
    return facts.plans.get(name.strip().upper()) or find_task(facts, name)


def find_task(facts: Facts, name: str) -> TaskFacts:
    """Returns the task that has this id, or else this note's name or path, or another tool's id."""
    wanted = fold(next(iter(link_targets(name)), "")).removesuffix(".md")
    paths = {id_: task.path for id_, task in facts.cached.tasks.items()}
    paths |= {id_: t.page.path for id_, t in facts.live.items() if t.missing_since is None}
    named = [id_ for id_ in facts.tasks if fold(id_) == wanted] or [
        id_ for id_, path in paths.items() if f"/{fold(path)}".endswith(f"/{wanted}.md")
    ]
    found = [facts.tasks[id_] for id_ in named or _with_their_id(facts, wanted)]
    if len(found) > 1:
        ids = ", ".join(task.id for task in found)
        raise CouncilError(f"Several tasks are called {name}. Use one of the ids {ids}.")
    if not found:
        raise CouncilError(f"There is no task {name}. `council status` lists them.")
    if found[0].note is None:
        why = found[0].problem or "it is gone"
        raise CouncilError(f"The note of {found[0].id} cannot be read: {why}.")
    return found[0]


def _with_their_id(facts: Facts, name: str) -> list[str]:
    """Returns our ids of the tasks to which another tool has given this id."""
    if name.isdigit():  # a bare number might be meant as one of our ids
        return []
    theirs = {id_: task.their_id for id_, task in facts.cached.tasks.items()}
    theirs |= {id_: their_id(task.page.properties) for id_, task in facts.live.items()}
    return sorted(id_ for id_, each in theirs.items() if each and is_same_id(name, each))
