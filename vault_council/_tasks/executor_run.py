"""The executor's part of an attempt: the files that it is given, and the call itself."""

from dataclasses import dataclass, replace

from vault_council._calls.call import CallResult, ModelCall, call_executor, followed_by, hidden_from
from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import Reply
from vault_council._calls.rules.caps import CapReached
from vault_council._core.call_outcome import ExecutorReport, outcome_of, total
from vault_council._executors import driver
from vault_council._executors.report_file import read_report
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.workspaces.collect_changes import Collected
from vault_council._git.workspaces.workspace import Workspace
from vault_council._outputs.workspace import has_written, output_files
from vault_council._remote.job_records import leaked_secrets
from vault_council._replies.report import report_in_message
from vault_council._resources import render
from vault_council._tasks.record import AttemptRecord


@dataclass(frozen=True)
class ExecutorWork:
    """How an executor's call ended, and what it left in the workspace."""

    ended: CallResult
    report: ExecutorReport | None
    collected: Collected | None  # None if the workspace has vanished
    wrote_note: bool = False

    @property
    def changed(self) -> bool:
        return self.wrote_note or (self.collected is not None and self.collected.changed)

    @property
    def lacks_account(self) -> bool:
        """True if nothing that it left says how the task went."""
        if self.collected is None or not _stopped_by_itself(self.ended):
            return False
        return bool(self.report.fault) if self.report else not self.changed


class ExecutorRun:
    """Has the executor work on the task, in the attempt's workspace."""

    def __init__(self, job_runner: JobRunner, run: AttemptRecord, workspace: Workspace) -> None:
        assert run.settings
        self._job_runner = job_runner
        self._run = run
        self._settings = run.settings
        self._workspace = workspace
        self._resume_key = f"{run.key}-{run.race_letter}resume"
        self._fresh_key = f"{run.key}-{run.race_letter}work"
        self._report_key = f"{run.key}-{run.race_letter}report"
        self.hidden_globs = hidden_from(run.settings, run.context.project)

    def write_brief(self) -> None:
        """Puts the task, any answer and the linked notes in the workspace."""
        brief = self._run.brief
        answer = {"ANSWER.md": brief.answer} if brief.answer else {}
        note = output_files(self._run.output)
        knowledge = self._job_runner.knowledge_files(brief.given)
        self._workspace.put(
            {"TASK.md": self._with_conflicts(brief.task), **answer, **note, **knowledge}
        )

    def has_started(self) -> bool:
        return any(map(self._job_runner.has_started, (self._resume_key, self._fresh_key)))

    def work(self, bounds: Bounds) -> ExecutorWork:
        """Has the executor do the task, and raises Waiting until it has ended.

        If its report is unreadable, or it left neither a report nor changes, it is asked once
        more in the same conversation.
        """
        work = self._work_and_report(bounds)
        self._workspace.take_back_notes()
        return work

    def _work_and_report(self, bounds: Bounds) -> ExecutorWork:
        first = self._first_call()
        if self._job_runner.has_started(self._report_key):  # it may be changing the files just now
            second = self._ask_for_report(first, self._run.tree)
        else:
            work = self._left_by(first, bounds)
            if not (work.lacks_account and first.transcript.session) or self._run.stop:
                return work
            assert work.collected
            try:
                second = self._ask_for_report(first, work.collected.all_edits)
            except CapReached:
                return work
        if second.never_began:  # the CLI could not resume the conversation
            return self._left_by(first, bounds)
        work = self._left_by(followed_by(first, second), bounds)
        if work.report and work.report.fault:
            return replace(work, report=replace(work.report, status="failed"))
        return work

    def _left_by(self, ended: CallResult, bounds: Bounds) -> ExecutorWork:
        """Reads the workspace. The final message stands in for a report that cannot be read."""
        work = ExecutorWork(ended, read_report(self._workspace), self._workspace.collect(bounds))
        work = replace(work, wrote_note=has_written(self._run.output, self._workspace))
        if (work.report and not work.report.fault) or not _stopped_by_itself(ended):
            return work
        transcript = ended.transcript
        # With no conversation, the message is the end of a program's log.
        if transcript.truncated or (work.changed and not transcript.session):
            return work
        said = report_in_message(transcript.message, work.changed)
        if said is None or work.report is None:
            return replace(work, report=said or work.report)
        if said.status == "done":  # the file may say otherwise
            return work
        summary = f"{work.report.summary}\n\n{said.summary}".strip()
        return replace(work, report=replace(said, summary=summary))

    def _ask_for_report(self, first: CallResult, tree: str) -> CallResult:
        """Resumes the conversation. A worker is sent `tree`, which has the edits so far."""
        run, report = self._run, read_report(self._workspace)
        prompt = render("prompts/ask-for-report.md", fault=report and report.fault)
        usage = total([run.findings.usage, first.priced(first.transcript.usage)])
        spent = Reply(executor=run.executor, outcome="done", usage=usage)
        call = self._model_call(self._report_key, prompt, first.conversation)
        return self._make(replace(call, tree=tree, budget=self._job_runner.budget.after([spent])))

    def _first_call(self) -> CallResult:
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
            context=run.context,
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


def _stopped_by_itself(ended: CallResult) -> bool:
    """True if the executor ended its turn, and no error, outage or limit ended it."""
    outage, done = ended.outage(has_worked=True), ExecutorReport("done")
    return outcome_of("", ended.result, ended.transcript, outage, done, changed=True)[0] == "done"
