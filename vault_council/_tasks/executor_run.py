"""An executor's one sitting at an attempt: what it is handed, its job, and how that ended."""

from dataclasses import replace

from vault_council._calls.call import (
    CallResult,
    call_executor,
    hidden_from,
    step_for,
)
from vault_council._calls.job_runner import JobRunner
from vault_council._core.call_outcome import Usage
from vault_council._executors import driver
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.workspaces.workspace import Workspace
from vault_council._jobs.job import Job
from vault_council._remote.job_records import leaked_in
from vault_council._resources import render
from vault_council._tasks.record import AttemptRecord


class ExecutorRun:
    def __init__(self, job_runner: JobRunner, run: AttemptRecord, workspace: Workspace) -> None:
        assert run.settings
        self._job_runner = job_runner
        self._run = run
        self._settings = run.settings
        self._workspace = workspace
        self._resumed, self._fresh = (f"{run.key}-{run.lane}{k}" for k in ("resume", "work"))
        self.hidden_globs = hidden_from(run.settings, run.site.project)

    def lay_out_brief(self) -> None:
        brief = self._run.brief
        answer = {"ANSWER.md": brief.answer} if brief.answer else {}
        knowledge = self._job_runner.knowledge_files(brief.given)
        self._workspace.put({"TASK.md": self._with_conflicts(brief.task), **answer, **knowledge})

    def has_started(self) -> bool:
        return self._job_runner.has_started(self._resumed) or self._job_runner.has_started(
            self._fresh
        )

    def until_it_ends(self) -> CallResult:
        """In the same conversation if the CLI still has it, else in one told the history."""
        brief, earlier = self._run.brief, self._run.conversation
        if earlier and earlier.workspace == self._place():  # it speaks of that path
            ended = self._call(self._resumed, brief.resume, earlier.session)
            seen = ended.transcript
            if seen.began or seen.outage or ended.result.ending != "exited":
                return self._after(ended, earlier)
        return self._after(self._call(self._fresh, brief.task, ""), None)

    def _call(self, key: str, prompt: str, session: str) -> CallResult:
        run = self._run
        assert run.limits
        call = driver.Call(
            self._with_conflicts(prompt),
            run.limits,
            session,
            run.route.effort,
            web=run.site.privacy != "local-only",
            local_only=run.site.privacy == "local-only",
            instructions={} if session else self._workspace.instructions(),
        )
        ended = call_executor(self._job_runner, key, self._settings, call, self._job_for)
        leaked = leaked_in(self._job_runner.home, run.task_id) if self._settings.queue else ()
        return replace(ended, secrets={*ended.secrets, *leaked})

    def _job_for(self, key: str, call: driver.Call) -> Job:
        run, workspace = self._run, self._workspace
        steps = [step_for(self._settings, call, run.access)]
        tree = run.tree
        if (
            call.token_was_rejected
            and self._settings.queue
            and not self._job_runner.has_started(key)
        ):
            # A worker is sent the files of a tree, which must now hold the first run's new ones.
            so_far = workspace.collect(Bounds((), self.hidden_globs))
            tree = so_far.all_edits if so_far else tree
        return self._job_runner.on_queue(
            Job(key, workspace.name, tree, steps, run.access, workspace.slot),
            run.site,
            self.hidden_globs,
            name=run.executor,
            executor=self._settings,
            call=call,
            lease=run.lease,
        )

    def _after(self, ended: CallResult, earlier: driver.Conversation | None) -> CallResult:
        seen, before = ended.transcript, earlier.reported if earlier else Usage()
        conversation = earlier
        has_answered = seen.usage.tokens_out or seen.used_tools
        if seen.session and ended.outage(has_worked=False) and not (earlier or has_answered):
            conversation = None  # the model may never have seen the task
        elif seen.session:
            reported = seen.usage if seen.usage.tokens_in else before
            conversation = driver.Conversation(
                self._run.executor, self._settings.adapter, seen.session, reported, self._place()
            )
        own = replace(seen, usage=driver.own_share(self._settings, seen.usage, before))
        return replace(ended, transcript=own, conversation=conversation)

    def _place(self) -> str:
        """A worker gives a task the same path each time, whichever folder it has here."""
        queue = self._settings.queue
        return f"queue {queue}" if queue else self._workspace.name

    def _with_conflicts(self, text: str) -> str:
        return text + render("prompts/conflicts.md", conflicts=self._run.conflicts)
