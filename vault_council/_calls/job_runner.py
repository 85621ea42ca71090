"""Runs jobs in workspaces, on this machine or on a worker."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial

from vault_council._calls.local_or_remote import Runners
from vault_council._calls.mask_secrets import known_secrets
from vault_council._calls.record import ProjectContext
from vault_council._calls.restricted_network import refused_in
from vault_council._calls.rules.caps import Budget
from vault_council._calls.sandbox_policy import SandboxPolicy
from vault_council._calls.wait_for_jobs import AwaitedJob, Waiting
from vault_council._core.secrets import without_secrets
from vault_council._executors.driver import Call
from vault_council._git.repository import repository
from vault_council._git.workspaces.note_copies import INDEX_NAME
from vault_council._git.workspaces.workspace import OurFiles, Workspaces
from vault_council._jobs.job import Job, Result
from vault_council._jobs.local_runner import LocalRunner
from vault_council._knowledge.brief import BriefSources
from vault_council._knowledge.lookup.covered_notes import CoveredNotes
from vault_council._knowledge.lookup.filtered_notes import FilteredNotes
from vault_council._notes.kinds import Executor
from vault_council._remote.messages import JobSpec, reach_of
from vault_council._remote.runner import RemoteRunner
from vault_council._resources import render
from vault_council._state.home import VaultHome, this_machine
from vault_kit.note import digest

OUTPUT_BYTES = 8000


class JobRunner:
    """Holds what any job needs: runners, workspaces, the sandbox policy and secrets to mask."""

    def __init__(
        self, home: VaultHome, runner: Runners | None = None, workspaces: Workspaces | None = None
    ) -> None:
        self.home = home
        self.sandbox_policy = SandboxPolicy(home)
        self.secrets = partial(known_secrets, home)
        local = LocalRunner(home.jobs, home.workspaces, self.sandbox_policy.sandbox, self.secrets)
        self.runner = runner or Runners(local, RemoteRunner(home))
        self.workspaces = workspaces or Workspaces(home)
        self.budget = Budget()
        self.notes: CoveredNotes | None = None

    def within(self, budget: Budget) -> "JobRunner":
        """Returns this runner for one step of one piece of work, with the caps on that work."""
        limited = copy(self)
        limited.budget = budget
        return limited

    def with_notes(self, notes: CoveredNotes) -> "JobRunner":
        """Returns this runner for one step of a project's work, whose models may look things up."""
        informed = copy(self)
        informed.notes = notes
        return informed

    def result_of(self, job: AwaitedJob) -> Result:
        """Returns the result of a job that has been started. Raises Waiting until it has ended."""
        result = self.runner.poll(job.key)
        if isinstance(result, str):
            raise Waiting(job)
        return result

    def on_queue(
        self,
        job: Job,
        context: ProjectContext,
        hide: Sequence[str],
        *,
        commands: Sequence[str] = (),
        name: str = "",
        executor: Executor | None = None,
        call: Call | None = None,
        lease: str = "",
    ) -> Job:
        """Returns the job as a worker needs it, if the executor or the gates have a queue."""
        project, queue = (
            context.project,
            executor.queue if executor else context.project.gates_queue,
        )
        if not queue or self.has_started(job.key):
            return replace(job, queue=queue)
        from vault_council._remote import transfer

        origin, reads = (
            f"{this_machine().name} {context.repo} {context.privacy}",
            call and call.read_only,
        )
        files = transfer.exported(
            context.repo, job.tree, self.home.workspaces / job.workspace, hide
        )
        stand_in = self.workspaces.stand_in(job.workspace, repository(context.repo))
        order = JobSpec(
            lease=digest(f"{origin} {self.home.vault} {lease or job.key}"),
            cache=digest(origin),
            private=context.privacy == "local-only",
            **reach_of(project),
            setup=() if reads else project.setup,
            teardown=() if reads else project.teardown,
            env=() if reads else project.env,
            commands=tuple(commands),
            name=name,
            executor=executor,
            call=call,
            git=stand_in.refs(),
        )
        objects = stand_in.objects.files_without(set(files.values()))
        job = replace(job, files=list(files), git_objects=objects)
        return replace(job, queue=queue, order=order.model_dump_json())

    def knowledge_files(self, given: BriefSources) -> OurFiles:
        """Returns the notes and attachments of a brief, by their paths under `.council`."""
        attached = {name: self.home.vault / path for name, path in given.attachments.items()}
        files = {f"knowledge/{name}": each for name, each in (given.files | attached).items()}
        if not (self.notes and given.lookup and given.lookup.has_notes):
            return {**files, f"knowledge/{INDEX_NAME}": render("prompts/index.md", count=0)}
        notes = FilteredNotes(self.notes, given.lookup.privacy, given.lookup.best)
        return {**files, "knowledge/notes": notes}

    def refused_under(self, stem: str) -> tuple[str, ...]:
        """Returns the hosts refused to the job with this key, and to those whose keys extend it."""
        keys = [stem, *sorted(folder.name for folder in self.home.jobs.glob(f"{stem}-*"))]
        results = (each for each in map(self.runner.poll, keys) if isinstance(each, Result))
        secrets = [each.lower() for each in self.secrets()]  # as a host's name is
        return tuple(without_secrets(host, secrets) for host in refused_in(results))

    def has_started(self, key: str) -> bool:
        return self.runner.poll(key) != "unknown"
