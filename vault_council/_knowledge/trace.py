"""Goes from a file or a line to the task that made it, and to the notes behind that task."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vault_council._core.facts import AttemptFacts, TaskFacts
from vault_council._errors import CouncilError
from vault_council._git import history
from vault_council._git.history import Commit
from vault_council._git.repository import Repository, repository
from vault_council._git.rules.branch_names import TaskRef
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.find_vault import find_project
from vault_kit.index import Index
from vault_kit.links import link_targets_in

# A squash may quote our trailers in the middle of its message, where git does not see them.
_QUOTED_TRAILER = re.compile(r"^[ \t]*Council-Task: (\S+)", re.MULTILINE)
_PULL_REQUEST = re.compile(r"\(#(\d+)\)$")
_COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")
_HAS_MERGED = ("merged", "reverted")
_LATEST_MERGES = 500  # so many are compared by their files; the ids must fit in a command line


@dataclass(frozen=True)
class Origin:
    """A commit, with the notes of the task that made it."""

    commit: str
    subject: str
    task_id: str = ""
    task: str | None = None  # this field and those below are paths in the vault
    report: str | None = None
    plan: str | None = None
    decisions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # the others that its brief held


def trace(session: Session, place: str, project: str | None) -> list[Origin]:
    """Returns where `FILE` or `FILE:LINE` came from.

    For a line, that is the commit that last changed it. For a file, it is each task that changed
    it, latest first.
    """
    name, colon, line = place.rpartition(":")
    name, number = (name, int(line)) if colon and line.isdigit() else (place, None)
    snapshot, file = session.snapshot(), Path(name).resolve()
    holding = [key for key, repo in snapshot.allowed.repos.items() if file.is_relative_to(repo)]
    if holding and file.exists():
        key = holding[0]
        repo = snapshot.allowed.repos[key]
        name = file.relative_to(repo).as_posix()
    else:
        key = find_project(snapshot.catalog, snapshot.allowed, project)
        repo = snapshot.allowed.repo_of(key)
    commits = history.commits_that_changed(repository(repo), name, number)
    if not commits:
        raise CouncilError(f"No commit has changed {place}. Check the path.")
    tracer = _Tracer(session.vault.index, snapshot, key, repository(repo))
    origins = [tracer.origin(each) for each in commits]
    by_merge: dict[tuple[str, str | None], Origin] = {}
    for each in origins:
        if each.task_id:
            by_merge.setdefault((each.task_id, each.report), each)
    return list(by_merge.values()) or origins[:1]


class _Tracer:
    """Finds the origins of one project's commits."""

    def __init__(self, index: Index, snapshot: Snapshot, project: str, repo: Repository) -> None:
        self._index, self._facts, self._project, self._repo = index, snapshot.facts, project, repo

    def origin(self, commit: Commit) -> Origin:
        """Looks up the task, report, plan and notes behind a commit."""
        task_id = self._task_of(commit) if commit.id else ""
        task = self._facts.tasks.get(task_id)
        if task is None or not task.attempts:
            return Origin(commit.id, commit.subject, task_id)
        attempt = _attempt_behind(commit, task)
        note = task.page.path if task.missing_since is None else None
        report, decisions = attempt.page.path, attempt.decisions
        shown = note, report, task.plan, *decisions
        others = tuple(path for path in self._briefed(attempt) if path not in shown)
        return Origin(
            commit.id, commit.subject, task.id, note, report, task.plan, decisions, others
        )

    def _task_of(self, commit: Commit) -> str:
        """Returns the id of the commit's task, or "". A squash may have lost the trailer."""
        if named := commit.task_id.split() or _QUOTED_TRAILER.findall(commit.body):
            return str(named[0])
        if (landing := self._landings.get(commit.id)) and (id_ := self._on_branch(landing.branch)):
            return id_
        number = _PULL_REQUEST.search(commit.subject)
        if number and number[1] in self._by_pull_request:
            return self._by_pull_request[number[1]]
        if (id_ := commit.subject.partition(": ")[0]) in self._merged_reports.values():
            return id_
        id_ = self._by_tree.get(commit.tree, "")
        # A revert of later work also has the files of a task, but that task is in its history.
        return id_ if id_ and not history.has_work_of(self._repo, commit.id, id_) else ""

    def _on_branch(self, branch: str) -> str:
        return max((id_ for id_ in self._facts.tasks if branch.endswith(id_)), key=len, default="")

    def _briefed(self, attempt: AttemptFacts) -> list[str]:
        """Returns the notes that a report lists as given to the executor."""
        reader = PrivacyFilter(self._index, self._facts, "local-only")
        lines = reader.section(attempt.page.path, "Knowledge").splitlines()
        given = "\n".join(line for line in lines if "Withheld" not in line.partition(":")[0])
        paths = (self._index.links.resolve(to, attempt.page.path) for to in link_targets_in(given))
        return list(dict.fromkeys(filter(None, paths)))

    @cached_property
    def _landings(self) -> dict[str, TaskRef]:
        return history.landings(self._repo)

    @cached_property
    def _merged_reports(self) -> dict[str, str]:
        """The id of the task, by the path of each report of the project that has merged."""
        facts = self._facts
        reports = {
            path: task.id
            for task in map(facts.cached.tasks.__getitem__, facts.cached.in_order)
            if task.project == self._project
            for path in task.reports
        }
        for live in facts.live.values():
            if live.project == self._project:
                reports |= {attempt.page.path: live.id for attempt in live.attempts}
        return {p: id_ for p, id_ in reports.items() if self._property(p, "verdict") in _HAS_MERGED}

    @cached_property
    def _by_pull_request(self) -> dict[str, str]:
        """The ids of the merged tasks, by the numbers of their pull requests."""
        return {
            self._property(path, "pull_request").rpartition("/")[2]: id_
            for path, id_ in self._merged_reports.items()
        }

    @cached_property
    def _by_tree(self) -> dict[str, str]:
        """The ids of the latest merged tasks, by the files that their commits have."""
        latest = list(self._merged_reports.items())[-_LATEST_MERGES:]
        tasks = {self._property(path, "commit"): id_ for path, id_ in latest}
        commits = history.by_tree(self._repo, list(filter(_COMMIT_ID.fullmatch, tasks)))
        return {tree: tasks.get(commit, "") for tree, commit in commits.items()}

    def _property(self, report: str, name: str) -> str:
        """Reads one property from the index, since loading every finished task would be slow."""
        entry = self._index.entries.get(report)
        return str(entry.properties.get(name) or "") if entry else ""


def _attempt_behind(commit: Commit, task: TaskFacts) -> AttemptFacts:
    """Returns the attempt whose merge brought a commit in. A task can merge more than once.

    A rejected attempt's commit merges with the attempt that built on it. If nothing has merged
    since, as on a task's own branch, it is the attempt that made the commit.
    """
    attempts = task.attempts
    own = next((each for each in attempts if each.report.commit == commit.id), None)
    merged = [each for each in attempts if each.report.verdict in _HAS_MERGED]
    if own:
        return next((each for each in merged if each.report.attempt >= own.report.attempt), own)
    # A commit made by a squash or a rebase belongs to the last attempt that began before it.
    begun = [each for each in attempts if int(each.report.started or 0) <= commit.time]
    first = begun[-1].report.attempt if begun else 0
    later = (each for each in merged if each.report.attempt >= first)
    return next(later, attempts[-1])
