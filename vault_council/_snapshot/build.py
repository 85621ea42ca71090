"""Builds a snapshot of the facts from the notes, from git and from this machine's records."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.restriction_facts import with_restriction
from vault_council._core import facts as f
from vault_council._core.actions import proof_name
from vault_council._core.summaries import Tasks
from vault_council._core.task_identity import (
    Candidate,
    Identities,
    TaskLocation,
    highest_id,
    identify,
)
from vault_council._executors.health import executor_facts
from vault_council._executors.rules.routing import privacy_of
from vault_council._executors.rules.trust import with_trust
from vault_council._folders.problems import why_privacy_is_unknown
from vault_council._issues.read import IssueReader
from vault_council._knowledge.read import (
    read_decisions,
    read_lessons,
    read_plans,
    with_plan_and_decisions,
)
from vault_council._meetings.read import read_meetings, read_minutes, run_of
from vault_council._notes.allowed_settings import Allowed, load_allowed
from vault_council._notes.catalog import Catalog, ParsedNote
from vault_council._notes.fields import strictest
from vault_council._notes.kinds import Question, Report, Task
from vault_council._notes.other_tools.ownership import their_id
from vault_council._outputs.read import with_output
from vault_council._remote.job_records import sent_jobs
from vault_council._repeats.read import read_repeats
from vault_council._snapshot.git_facts import ProjectRepo, Repos
from vault_council._snapshot.problems import ProjectProblem, problems, project_trouble
from vault_council._snapshot.record_facts import (
    with_delay,
    with_records,
    with_scope_checked,
    with_untracked,
)
from vault_council._snapshot.records import Records
from vault_council._snapshot.summaries.compare_git_refs import RefCheck
from vault_council._snapshot.summaries.preload import preload
from vault_council._snapshot.summaries.summarize import CacheDependencies, claims
from vault_council._snapshot.task_branches import TaskBranches, notices_of_taken_branches
from vault_council._snapshot.task_locations import LastSeen, after_moves
from vault_council._snapshot.vault import Vault
from vault_council._state.home import this_machine
from vault_council._tasks.drafts.inherited_privacy import FollowedTasks, followed_link
from vault_council._tasks.read import TaskReader, Unstarted
from vault_council._usage.readings import UsageReadings

FEW_CACHED = 100  # up to this many cached tasks, every round checks their refs too

Filed = TypeVar("Filed", Report, Question)


@dataclass(frozen=True)
class Snapshot:
    """Everything that is known about a vault at one moment."""

    facts: f.Facts
    catalog: Catalog
    allowed: Allowed


class SnapshotBuilder:
    """Builds snapshots. With `remember` off it writes nothing, and so can run beside a daemon."""

    def __init__(
        self, vault: Vault, records: Records, job_runner: JobRunner, *, remember: bool
    ) -> None:
        self.repos = Repos()
        self.usage = UsageReadings()
        self._vault = vault
        self._records = records
        self._job_runner = job_runner
        self._remember = remember
        self._machine = this_machine().name
        self._last_seen = LastSeen(vault.home)
        self._issues = IssueReader(vault)
        self._has_gathered = False
        self._unstarted: Unstarted = {}
        self.named_files: dict[str, bool] = {}  # whether each file that a task names exists
        self.locations: Mapping[str, TaskLocation] = {}  # of the last snapshot's live tasks
        self._last_round = 0.0
        self.ref_check = RefCheck(vault.summary_cache)

    def gather(
        self, now: float, busy: Collection[str] = (), retry_at: Mapping[str, float] | None = None
    ) -> Snapshot:
        """Returns a snapshot on which `decide` can run without any I/O."""
        if now < self._last_round:  # the clock was set back, and they hold times
            self._unstarted = {}
        if int(now) != int(self._last_round):
            self.named_files.clear()
        self._last_round = now
        allowed, leased = load_allowed(self._vault.home), self._job_runner.workspaces.leases()
        self._invalidate_mentioned(allowed, {*busy, *leased})
        while True:
            snapshot = self._snapshot(allowed, leased, busy, retry_at or {}, now)
            dependencies = CacheDependencies(self._vault, snapshot.catalog, snapshot.facts)
            if not self._vault.summary_cache.invalidate_outdated(dependencies.is_current):
                self._vault.has_snapshot = True
                preload(snapshot.facts)
                return snapshot

    def ids_at_recorded_location(self) -> set[str]:
        """Returns the ids of the live tasks that are exactly where the daemon last saw them."""
        recorded = self._last_seen.but_for(self._vault.summary_cache.summaries)
        return {id_ for id_, location in self.locations.items() if recorded.get(id_) == location}

    def _invalidate_mentioned(self, allowed: Allowed, at_work: set[str]) -> None:
        """Drops the summary of each task about which a note, a record or a ref has news."""
        summary_cache, records = self._vault.summary_cache, self._records
        catalog = self._vault.catalog(allowed)
        cached = summary_cache.summaries
        named = claims(catalog, lambda path: getattr(cached.by_path.get(path), "id", None))
        runs = (
            id_
            for id_, run in records.runs.all().items()
            if id_ in cached.tasks and not (run.closed and run.number == cached.tasks[id_].last_run)
        )
        summary_cache.invalidate(
            [*named, *runs, *at_work, *records.merges.all(), *records.holds.all()]
        )
        summary_cache.invalidate(list(records.proofs.all()))
        places = repos_of(catalog, allowed)
        # Listing the refs of many cached tasks is slow, so the daemon leaves that to idle time.
        if len(summary_cache.summaries.tasks) <= FEW_CACHED:
            urgent = list(places)
        else:
            urgent = self.ref_check.rewound(places, self.repos)
            urgent += [] if self._has_gathered else self.ref_check.due(places)
        for key in urgent:
            self.ref_check.compare(key, self.repos.facts(places[key]))
        self._has_gathered = True

    def _snapshot(
        self,
        allowed: Allowed,
        leased: Collection[str],
        busy: Collection[str],
        retry_at: Mapping[str, float],
        now: float,
    ) -> Snapshot:
        vault, cached = self._vault, self._vault.summary_cache.summaries
        catalog = vault.catalog(allowed)
        reports, questions = _by_attempt(catalog.reports), _by_attempt(catalog.questions)
        identities, branches = self._identify(catalog, allowed, reports, now)
        troubles = {
            key: project_trouble(
                key,
                catalog,
                branches.repos.get(key),
                self._machine,
                self._job_runner.sandbox_policy,
            )
            for key in catalog.project_notes
        }
        if unknown := why_privacy_is_unknown(vault, allowed):
            troubles = {k: t if t.problem else ProjectProblem(unknown) for k, t in troubles.items()}
        reader = TaskReader(
            self._vault, catalog, identities.locations, now, self._unstarted, self._records.runs.get
        )
        self._unstarted, self.locations = reader.unstarted, reader.locations
        plans, plan_copies = read_plans(vault, catalog, reader, self._records.plans.all(), now)
        decisions = read_decisions(vault, catalog, allowed, now)
        superseded = {d.page.path: d.name for d in decisions if d.status == "superseded"}
        any_remote = bool(sent_jobs(vault.home).names())

        def completed(task: f.TaskFacts) -> f.TaskFacts:
            trunk = catalog.settings_of(task.project).trunk
            task = with_untracked(task, allowed.repos.get(task.project), trunk, self._is_file)
            task = with_scope_checked(
                task, allowed.repos.get(task.project), branches.base_tip(task)
            )
            task = with_plan_and_decisions(task, vault, plans, superseded)
            task = with_output(task, vault, catalog, decisions, now)
            task = with_records(task, self._records, self._is_running)
            return (with_delay(task, self._records) if any_remote else task).replace(
                frozen=troubles[task.project].freezes(task),
                leased=task.id in leased,
                hold=self._hold(task.id, retry_at),
                busy=task.id in busy,
                proof_hold=self._hold(proof_name(task.id), retry_at),
                proof_busy=proof_name(task.id) in busy,
            )

        live: dict[str, f.TaskFacts] = {}
        tasks = Tasks(live, cached, lambda summary: completed(reader.read_cached(summary)))
        for id_, seen in reader.locations.items():
            task = reader.read(
                id_, reports.get(id_, []), questions.get(id_, []), branches.refs(id_)
            )
            live[id_] = completed(branches.added_to(task, troubles[seen.project].foreign))
        followed = FollowedTasks(vault.index.links, live, cached)
        for id_, task in live.items():
            if link := followed_link(task):
                origin = followed.privacy_behind(link, task.page.path)
                task = live[id_] = task.replace(inherited=strictest(task.inherited, origin))
            if fixed := tasks.get(str(task.page.properties.get("fixes")).partition("/")[0]):
                source = privacy_of(fixed) if fixed.note else "public"
                live[id_] = task.replace(inherited=strictest(task.inherited, source))
        plans = {
            id_: replace(
                each, run=self._planning(id_), hold=self._hold(id_, retry_at), busy=id_ in busy
            )
            for id_, each in plans.items()
        }
        meeting_records = self._records.meetings.all()
        meetings, meeting_copies = read_meetings(
            vault, catalog, allowed, reader, meeting_records, now
        )
        for id_, each in meetings.items():
            run, hold = (
                run_of(meeting_records.get(id_), self._is_running),
                self._hold(id_, retry_at),
            )
            meetings[id_] = replace(each, run=run, hold=hold, busy=id_ in busy)
        decisions = tuple(replace(each, hold=self._hold(each.id, retry_at)) for each in decisions)
        projects = {
            key: f.ProjectFacts(
                key,
                catalog.settings_of(key),
                trouble.problem,
                self._memory_typed(catalog, key, now),
                trouble.foreign,
            )
            for key, trouble in troubles.items()
        }
        ours = [key for key, trouble in troubles.items() if not trouble.foreign]
        notices = tuple(
            self._vault.page(entry, now)
            for project, entry in catalog.notices
            if project in ours and entry.properties.get("status") == "open"
        )
        executors = executor_facts(self._vault, catalog, busy, now, editable=bool(ours))
        copies = (*plan_copies, *meeting_copies)
        found = problems(vault, catalog, allowed, identities, copies, troubles, now)
        found += notices_of_taken_branches(live.values(), catalog, vault.home.vault)
        lessons = read_lessons(vault, catalog, now)
        facts = f.Facts(projects, executors, tasks, found, notices, plans, decisions, lessons)
        facts = replace(facts, meetings=meetings, minutes=read_minutes(catalog))
        facts = self._issues.added_to(facts, catalog, now)
        repeats = read_repeats(live, allowed, self._records, self._is_running, busy, retry_at)
        facts = replace(facts, repeats=repeats, council_folder=catalog.council_folder)
        facts = with_restriction(facts, self._job_runner.sandbox_policy)
        facts = with_trust(facts)
        facts = self.usage.added_to(facts, busy, now)
        return Snapshot(facts, catalog, allowed)

    def vault_was_unreadable(self, now: float) -> None:
        """Restarts the time for which each missing note has been missing from a readable vault."""
        before = self._last_seen.but_for(self._vault.summary_cache.summaries)
        missing = {id_: seen for id_, seen in before.items() if seen.missing_since is not None}
        self._last_seen.update(
            missing, {id_: replace(seen, missing_since=now) for id_, seen in missing.items()}
        )

    def _identify(
        self,
        catalog: Catalog,
        allowed: Allowed,
        reports: Mapping[str, list[ParsedNote[Report]]],
        now: float,
    ) -> tuple[Identities, TaskBranches]:
        """Returns which note is which live task, and what git knows of those tasks."""
        cached = self._vault.summary_cache.summaries
        runs = self._records.runs.all()
        reported = {id_: self._linked_by(found[-1]) for id_, found in reports.items()}
        # The counter and the locations of new ids change under one lock. A command that saw only
        # the counter's change would give the same note the next id.
        with self._vault.home.id_counter() as counter:
            if not self._remember:  # the daemon may have written since
                self._last_seen.forget()
            last_seen = self._last_seen.but_for(cached)
            given = counter.read_text()
            used = [given, cached.highest, *self.ref_check.highest_ids, *runs]
            expected = after_moves(last_seen, self._vault.folders.layout, catalog.kinds)
            identities = identify(
                list(map(_candidate, catalog.tasks)), expected, reported, used, now
            )
            highest = highest_id([given, *identities.locations])
            if self._remember and highest != given:
                counter.write_text(highest)
                numbered = {
                    id_: seen
                    for id_, seen in identities.locations.items()
                    if id_ not in last_seen and seen.file_id  # its note has no id yet
                }
                self._last_seen.update({}, numbered)
                last_seen |= numbered
        vault = self._vault.home.vault
        branches = TaskBranches(vault, catalog, identities.locations, reports, runs)
        branches.ask_git(self.repos, repos_of(catalog, allowed))

        def has_run(id_: str) -> bool:
            return id_ in reported or id_ in runs or branches.has_refs(id_)

        # While a project's own note is away, as in an unmounted vault, nothing counts as deleted.
        identities.locations = {
            id_: seen if seen.project in catalog.project_notes else last_seen.get(id_, seen)
            for id_, seen in identities.locations.items()
            if seen.missing_since is None or has_run(id_)
        }
        if self._remember:
            self._last_seen.update(last_seen, identities.locations)
        return identities, branches

    def _linked_by(self, report: ParsedNote[Report]) -> TaskLocation:
        assert report.note
        assert report.project
        path = self._vault.index.links.resolve(report.note.task, report.path)
        return TaskLocation(report.project, path or f"{report.note.task}.md")

    def _planning(self, plan_id: str) -> f.Run | None:
        if (run := self._records.plans.get(plan_id)) is None:
            return None
        stage = f.AttemptStage.WORK if run.outcome == "running" else f.AttemptStage.FINISHED
        return f.Run(
            run.number, run.executor, (), stage, all(map(self._is_running, run.jobs)), run.stop
        )

    def _hold(self, id_: str, retry_at: Mapping[str, float]) -> f.Hold | None:
        hold = self._records.holds.get(id_)
        return f.Hold(hold.reason, retry_at.get(id_, 0)) if hold else None

    def _is_file(self, path: str) -> bool:
        if path not in self.named_files:
            self.named_files[path] = os.path.isfile(path)
        return self.named_files[path]

    def _is_running(self, job: str) -> bool:
        return bool(job) and self._job_runner.runner.is_running(job)

    def _memory_typed(self, catalog: Catalog, key: str, now: float) -> float:
        entry = self._vault.index.entries.get(f"{catalog.folder_of(key)}/Memory.md")
        return self._vault.page(entry, now).typed_at if entry else 0


def repos_of(catalog: Catalog, allowed: Allowed) -> dict[str, ProjectRepo]:
    return {
        key: ProjectRepo(allowed.repos[key], each.settings.trunk, each.settings.branch_prefix)
        for key, each in catalog.projects.items()
    }


def _candidate(found: ParsedNote[Task]) -> Candidate:
    entry, claimed = found.entry, found.note.id if found.note else None
    readable = found.note is not None
    return Candidate(
        entry.path,
        found.project,
        claimed,
        entry.body_digest,
        readable,
        entry.modified,
        entry.file_id,
        their_id(entry.properties),
    )


def _by_attempt(notes: Iterable[ParsedNote[Filed]]) -> dict[str, list[ParsedNote[Filed]]]:
    """Returns each task's notes, one for each attempt, oldest first.

    If a note has copies, the original counts, unless sync has restored it as still running.
    """
    chosen: dict[tuple[str, int], ParsedNote[Filed]] = {}
    for found in notes:
        if found.note:
            first = chosen.setdefault((found.note.task_id, found.note.attempt), found)
            if _is_running(first) and not _is_running(found):
                chosen[found.note.task_id, found.note.attempt] = found
    by_task = defaultdict(list)
    for (task_id, _), found in sorted(chosen.items(), key=lambda item: item[0]):
        by_task[task_id].append(found)
    return by_task


def _is_running(found: ParsedNote[Report] | ParsedNote[Question]) -> bool:
    return isinstance(found.note, Report) and found.note.outcome == "running"
