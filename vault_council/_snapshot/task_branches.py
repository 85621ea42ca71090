"""Works out which branch is each live task's, and notices one that is someone else's."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from vault_council._core.facts import Branch, Problem, TaskFacts
from vault_council._core.task_identity import TaskLocation
from vault_council._git.branch_claims import Owner
from vault_council._git.branch_prefixes import another_prefix
from vault_council._git.lost_work import MergedWork
from vault_council._git.repository import repository
from vault_council._notes.catalog import Catalog, ParsedNote
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX, Report
from vault_council._snapshot.git_facts import ProjectRepo, RepoFacts, Repos
from vault_council._tasks.record import AttemptRecord

_NO_REFS = Branch()


class TaskBranches:
    """The branches of one snapshot's live tasks.

    A task that has begun keeps the prefix with which it began, whatever the project's is now.
    """

    def __init__(
        self,
        vault: Path,
        catalog: Catalog,
        locations: Mapping[str, TaskLocation],
        reports: Mapping[str, Sequence[ParsedNote[Report]]],
        runs: Mapping[str, AttemptRecord],
    ) -> None:
        self.repos: dict[str, RepoFacts] = {}  # by project
        self._vault, self._locations, self._runs = vault, locations, runs
        self._latest = {id_: note for id_, found in reports.items() if (note := found[-1].note)}
        self._notes = {found.path: found for found in catalog.tasks}
        self._defaults = {
            key: each.settings.branch_prefix for key, each in catalog.projects.items()
        }
        self._prefixes = {id_: self._prefix_of(id_) for id_ in locations}
        self._places: Mapping[str, ProjectRepo] = {}
        self._claimed: dict[tuple[str, str], frozenset[str]] = {}

    def ask_git(self, repos: Repos, places: Mapping[str, ProjectRepo]) -> None:
        """Fills in `repos`, with the refs of each project's live tasks."""
        self._places = places
        for key, place in places.items():
            ids = [id_ for id_, seen in self._locations.items() if seen.project == key]
            merged = [
                MergedWork(self._name(id_), report.attempt)
                for id_ in ids
                if (report := self._latest.get(id_)) and report.verdict == "merged"
            ]
            found = repos.facts(place, list(map(self._name, ids)))
            self.repos[key] = repos.with_lost_work(place, found, merged)

    def added_to(self, task: TaskFacts, is_foreign: bool) -> TaskFacts:
        """Adds what is known of the task's branch, besides its refs.

        On a machine that does not host the project, the base may only be behind.
        """
        return task.replace(
            branch_prefix=self._prefixes[task.id],
            branch_is_taken=self._is_taken(task.id),
            work_is_lost=self._is_lost(task.id) and not is_foreign,
        )

    def refs(self, task_id: str) -> Branch:
        """Returns what git records of the task. Someone else's refs are none of its own."""
        found = self._listed(task_id)
        return _NO_REFS if found is None or self._is_taken(task_id) else found

    def base_tip(self, task: TaskFacts) -> str | None:
        return self.repos[task.project].base_tip if task.project in self.repos else None

    def has_refs(self, task_id: str) -> bool:
        return self.refs(task_id) is not _NO_REFS

    def _is_lost(self, task_id: str) -> bool:
        """Returns whether the task's latest attempt was merged, and the base has lost its work."""
        repo, report = self.repos.get(self._locations[task_id].project), self._latest.get(task_id)
        return bool(repo and report and (self._name(task_id), report.attempt) in repo.lost)

    def _is_taken(self, task_id: str) -> bool:
        """Returns whether the task has not begun, and its branch is someone else's."""
        if task_id in self._latest or task_id in self._runs:
            return False
        if (owner := self._owner(task_id)) is not Owner.NOBODY:
            return owner is Owner.ANOTHER_VAULT
        refs, found = self._listed(task_id), self._notes.get(self._locations[task_id].path)
        if not (refs and found and found.note):
            return False
        # Its reports may have been deleted, and earlier versions made no claims.
        return found.note.commit not in (refs.tip, *refs.offered.values())

    def _name(self, task_id: str) -> str:
        return self._prefixes[task_id] + task_id

    def _listed(self, task_id: str) -> Branch | None:
        repo = self.repos.get(self._locations[task_id].project)
        return repo.branches.get(self._name(task_id)) if repo else None

    def _owner(self, task_id: str) -> Owner:
        project, prefix = key = self._locations[task_id].project, self._prefixes[task_id]
        if project not in self.repos or self.repos[project].error:
            return Owner.NOBODY
        claims = repository(self._places[project].path).claims
        if key not in self._claimed:
            self._claimed[key] = claims.ids(prefix)
        if task_id not in self._claimed[key]:
            return Owner.NOBODY
        return claims.owner(prefix, task_id, self._vault)

    def _prefix_of(self, task_id: str) -> str:
        if run := self._runs.get(task_id):
            return run.context.project.branch_prefix
        if report := self._latest.get(task_id):
            return report.branch_prefix
        seen = self._locations[task_id]
        return self._defaults.get(seen.project, DEFAULT_BRANCH_PREFIX)


def notices_of_taken_branches(
    tasks: Iterable[TaskFacts], catalog: Catalog, vault: Path
) -> tuple[Problem, ...]:
    """Returns a notice for each project in which a task waits because its branch is taken."""
    waiting = {task.project for task in tasks if _waits_for_a_prefix(task, catalog)}
    notices = []
    for key in sorted(waiting):
        prefix = catalog.settings_of(key).branch_prefix
        text = (
            f"A task cannot go on, since its branch under `{prefix}` belongs to another vault, to a"
            " teammate or to you. That branch is left alone. Add"
            f" `branch_prefix: {another_prefix(vault, prefix)}` to the properties of the project's"
            " note. Work that is under way is kept."
        )
        notices.append(Problem(key, "A branch name is taken", text))
    return tuple(notices)


def _waits_for_a_prefix(task: TaskFacts, catalog: Catalog) -> bool:
    if task.remote_branch_taken and task.hold:
        return task.remote_branch_taken == catalog.settings_of(task.project).branch_prefix + task.id
    return bool(task.branch_is_taken and task.note and task.note.status in ("ready", "queued"))
