"""The executor's part of an attempt: the files that it is given, and the call itself."""

from dataclasses import replace

from vault_council._calls.call import CallResult, ModelCall, call_executor, hidden_from
from vault_council._calls.job_runner import JobRunner
from vault_council._executors import driver
from vault_council._git.workspaces.workspace import Workspace
from vault_council._remote.job_records import leaked_secrets
from vault_council._resources import render
from vault_council._tasks.record import AttemptRecord


class ExecutorRun:
    """Has the executor work on the task, in the attempt's workspace."""

    def __init__(self, job_runner: JobRunner, run: AttemptRecord, workspace: Workspace) -> None:
        assert run.settings
        self._job_runner = job_runner
        self._run = run
        self._settings = run.settings
        self._workspace = workspace
        self._resume_key = f"{run.key}-{run.lane}resume"
        self._fresh_key = f"{run.key}-{run.lane}work"
        self.hidden_globs = hidden_from(run.settings, run.site.project)

    def write_brief(self) -> None:
        """Puts the task, any answer and the linked notes in the workspace."""
        brief = self._run.brief
        answer = {"ANSWER.md": brief.answer} if brief.answer else {}
        knowledge = self._job_runner.knowledge_files(brief.given)
        self._workspace.put({"TASK.md": self._with_conflicts(brief.task), **answer, **knowledge})

    def has_started(self) -> bool:
        return any(map(self._job_runner.has_started, (self._resume_key, self._fresh_key)))

    def result(self) -> CallResult:
        """Calls the executor, and raises Waiting until it has ended.

        It resumes the last conversation if the CLI still has it. Otherwise it starts a new one,
        whose brief tells the history of the task.
        """
        brief, earlier = self._run.brief, self._run.conversation
        resume = self._model_call(self._resume_key, brief.resume, earlier)
        if earlier and earlier.workspace == resume.place:  # a conversation refers to its paths
            ended = self._make(resume)
            if not ended.never_began:
                return ended
        return self._make(self._model_call(self._fresh_key, brief.task, None))

    def _make(self, call: ModelCall) -> CallResult:
        ended = call_executor(self._job_runner, call)
        if not self._settings.queue:
            return ended
        leaked = leaked_secrets(self._job_runner.home, self._run.task_id)
        return replace(ended, secrets={*ended.secrets, *leaked})

    def _model_call(self, key: str, prompt: str, earlier: driver.Conversation | None) -> ModelCall:
        run = self._run
        assert run.limits
        return ModelCall(
            key=key,
            executor=run.executor,
            settings=self._settings,
            site=run.site,
            request=driver.Call(self._with_conflicts(prompt), run.limits, effort=run.route.effort),
            lease=run.lease,
            workspace=self._workspace,
            tree=run.tree,
            hidden=self.hidden_globs,
            access=run.access,
            resumes=earlier,
            stop=run.stop is not None,
        )

    def _with_conflicts(self, text: str) -> str:
        return text + render("prompts/conflicts.md", conflicts=self._run.conflicts)
