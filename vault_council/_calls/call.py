"""The one way to call a model. Attempts, plans, reviews, judges and seats all go through here."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from vault_council._calls.job_runner import OUTPUT_BYTES, JobRunner
from vault_council._calls.max_parallel import adopt, take_slot
from vault_council._calls.record import ProjectContext
from vault_council._calls.rules.caps import Budget
from vault_council._calls.wait_for_jobs import AwaitedJob
from vault_council._core.call_outcome import Outage, Transcript, Usage, outage_of, total
from vault_council._core.secrets import without_secrets
from vault_council._executors import driver
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.manifest import manifest_of
from vault_council._executors.prices import listed_price
from vault_council._git.rules.change_filter import Bounds
from vault_council._git.rules.scope import hidden_globs
from vault_council._git.workspaces.workspace import OurFiles, Workspace
from vault_council._jobs.environment import secrets_in
from vault_council._jobs.job import Access, Job, Payer, Result, Step
from vault_council._jobs.sandbox.mise_trust import mise_trust
from vault_council._notes.kinds import Executor, Project
from vault_council._resources import render
from vault_council._usage import from_calls
from vault_kit import clock
from vault_kit.inert import printable

SILENCE_MINUTES = 10


@dataclass(frozen=True)
class ModelCall:
    """Everything that is needed to make one call to an executor."""

    key: str  # of its job; a key that has been started is never started again
    executor: str
    settings: Executor
    context: ProjectContext
    request: driver.Call
    lease: str
    workspace: Workspace
    tree: str  # the commit or tree that the workspace holds
    hidden: tuple[str, ...]  # globs of the files that the executor must not see
    access: Access | None  # None runs it outside the sandbox
    resumes: driver.Conversation | None = None
    # If given, `tree` is checked out before the call starts, and these are put in `.council`.
    files: OurFiles | None = None
    stop: bool = False  # it has been called off, so no job that has yet to start is started
    # The caps that it must start within. The scheduler has checked those of an attempt's own call.
    budget: Budget = field(default_factory=Budget)

    @property
    def place(self) -> str:
        """Names the folder that the executor sees. A worker gives a lease the same path always."""
        queue = self.settings.queue
        return f"queue {queue}" if queue else self.workspace.name


@dataclass(frozen=True)
class CallResult:
    """How a call ended."""

    result: Result
    transcript: Transcript  # its usage leaves out earlier calls in the same conversation
    errors: str
    at: float
    model: str  # to look up its price by; empty if it has none
    secrets: Collection[str]
    conversation: driver.Conversation | None = None  # the one that a later call can resume

    @property
    def paid_by(self) -> Payer:
        """Returns who paid. The CLI is believed, since it may have a key unknown to us."""
        if self.transcript.used_api_key and self.result.paid_by != "own-provider":
            return "api-key"
        return self.result.paid_by

    @property
    def never_began(self) -> bool:
        """True if the CLI exited before any conversation, as when it cannot find one to resume."""
        transcript = self.transcript
        return self.result.ending == "exited" and not (transcript.began or transcript.outage)

    def outage(self, *, has_worked: bool) -> Outage | None:
        """Returns the outage that ended the call, if any, with secrets masked."""
        found = outage_of(self.result, self.transcript, has_worked)
        if found is None:
            return None
        message = without_secrets(printable(found.message), self.secrets)
        return replace(found, message=message, began_at=self.at - self.result.seconds)

    def priced(self, usage: Usage) -> Usage:
        """Returns the usage with a cost from the price list, if it has none of its own."""
        known = usage.cost_usd is not None
        return usage if known else replace(usage, cost_usd=listed_price(usage, self.model))


def hidden_from(executor: Executor, project: Project) -> tuple[str, ...]:
    """Returns the globs of the files that are left out of this executor's workspace."""
    return *hidden_globs(project.never_share), *owner_of(executor).repo_hooks


def step_for(executor: Executor, call: driver.Call, access: Access | None) -> Step:
    """Returns the command that makes the call.

    `call.effort` is used only if the executor's note sets none and the CLI supports it.
    """
    manifest = manifest_of(executor)
    plain = manifest.events == "text"  # it need print nothing while it works
    effort = executor.effort or (call.effort if plain or call.effort in manifest.efforts else "")
    minutes = executor.silence_minutes or (None if plain else SILENCE_MINUTES)
    step = driver.step(executor, replace(call, effort=effort), access)
    return replace(step, silent_seconds=minutes and minutes * 60)


def call_executor(job_runner: JobRunner, call: ModelCall) -> CallResult:
    """Starts the call if it is new and a slot is free, and raises Waiting until it has ended.

    Raises CapReached if it is new and its budget is used up, or it would enter a reserve.
    """
    is_limited = call.budget.caps or call.budget.refused
    if is_limited and not (call.stop or job_runner.has_started(call.key)):
        call.budget.check(call.executor)
        if call.request.read_only:  # an attempt may always be asked for its report
            call.budget.check_reserve(call.executor)
    private = call.context.privacy == "local-only"
    # A vendor runs some web tools on its own servers, where no proxy of ours can filter them.
    is_restricted = call.context.project.network == "restricted"
    request = replace(
        call.request,
        session=call.resumes.session if call.resumes else call.request.session,
        web=call.request.web and not (private or is_restricted),
        local_only=private,
    )
    call = replace(call, request=request)
    ended = _run_renewing_token(job_runner, call)
    if driver.may_work_without_schema(call.settings, request, ended.result, ended.transcript):
        plain = replace(call, key=f"{call.key}-plain", request=replace(request, reply_schema=None))
        ended = _joined(call.settings, ended, _run_renewing_token(job_runner, plain))
    return _with_conversation(call, ended)


def _run_renewing_token(job_runner: JobRunner, call: ModelCall) -> CallResult:
    """Runs the call, and once more if the subscription refused its token."""
    ended = _run_job(job_runner, call)
    if not _token_was_rejected(ended):
        return ended
    return _joined(call.settings, ended, _run_job(job_runner, _renewed(call, ended)))


def _run_job(job_runner: JobRunner, call: ModelCall) -> CallResult:
    key, settings, runner = call.key, call.settings, job_runner.runner
    limits = settings.max_parallel, call.budget.at_once.get(call.executor)
    limit = min(filter(None, limits), default=None)
    if not job_runner.has_started(key):
        if call.stop:
            return CallResult(Result("cancelled", []), Transcript(), "", clock.now(), "", ())
        with take_slot(job_runner, key, call.executor, limit):
            runner.start(_prepare_job(job_runner, call))
    elif limit:
        adopt(job_runner, key, call.executor)
    result = job_runner.result_of(AwaitedJob(key, call.executor))
    errors, at = runner.tail(key, 0, "err", OUTPUT_BYTES), runner.ended_at(key)
    transcript = driver.transcript_of(
        settings, runner.lines(key, 0), errors, result, at, read_only=call.request.read_only
    )
    from_calls.note_figures(settings, runner.lines(key, 0), at)
    own_price = settings.price_in is not None or settings.privacy == "local-only"
    model = "" if own_price else transcript.model or settings.model
    env = step_for(settings, call.request, call.access).env or ()
    secrets = {*job_runner.secrets(), *secrets_in(env, os.environ)}
    return CallResult(result, transcript, errors, at, model, secrets)


def _prepare_job(job_runner: JobRunner, call: ModelCall) -> Job:
    """Makes the workspace ready, and returns the job to run in it."""
    workspace, request, tree = call.workspace, call.request, call.tree
    if call.files is not None:
        workspace.check_out(tree, call.hidden, keep_ignored=False)
        workspace.put({**call.files, **driver.files_for(call.settings, request)})
    if not call.resumes:  # a resumed conversation has been given them already
        request = replace(request, instructions=workspace.instructions())
    if request.token_was_rejected and call.settings.queue and not request.read_only:
        # A worker is sent the files of a tree, which must now hold the first run's new ones.
        so_far = workspace.collect(Bounds((), call.hidden))
        tree = so_far.all_edits if so_far else tree
    step = step_for(call.settings, request, call.access)
    trust = mise_trust(call.context.repo, workspace.path, os.environ)
    steps = [replace(step, env=[*trust, *(step.env or ())])]
    return job_runner.on_queue(
        Job(call.key, workspace.name, tree, steps, call.access, workspace.slot),
        call.context,
        call.hidden,
        name=call.executor,
        executor=call.settings,
        call=request,
        lease=call.lease,
    )


def _token_was_rejected(ended: CallResult) -> bool:
    """True if a subscription refused the job's token, which the person's own CLI can revoke."""
    outage = ended.transcript.outage
    is_signed_out = outage is not None and outage.kind == "signed-out"
    return is_signed_out and ended.paid_by == "subscription" and ended.result.ending == "exited"


def _renewed(call: ModelCall, first: CallResult) -> ModelCall:
    """Returns the call that goes on with a renewed token, from where the first one got to."""
    request, resumes = replace(call.request, token_was_rejected=True), call.resumes
    if (session := first.transcript.session) and first.transcript.used_tools:
        request = replace(request, session=session, prompt=render("prompts/go-on.md"))
        resumes = driver.Conversation(call.executor, call.settings.adapter, session)
    return replace(call, key=f"{call.key}-renewed", request=request, resumes=resumes, files=None)


def followed_by(first: CallResult, second: CallResult) -> CallResult:
    """Returns two calls in one conversation as one, with the usage and the time of both."""
    before, after = first.transcript, second.transcript
    transcript = replace(
        after,
        usage=total([before.usage, after.usage]),
        used_tools=before.used_tools or after.used_tools,
        message=after.message or before.message,
    )
    result = replace(second.result, seconds=first.result.seconds + second.result.seconds)
    secrets = {*first.secrets, *second.secrets}
    return replace(second, result=result, transcript=transcript, secrets=secrets)


def _joined(executor: Executor, first: CallResult, second: CallResult) -> CallResult:
    """Returns two runs of one call as if the CLI had reported them as one."""
    before, after = first.transcript, second.transcript
    usage = after.usage
    if before.session and before.session == after.session:
        usage = driver.usage_of_this_run(executor, usage, before.usage)
    transcript = replace(
        after,
        usage=total([before.usage, usage]),
        used_tools=before.used_tools or after.used_tools,
        session=after.session or before.session,
        began=before.began or after.began,
    )
    result = replace(second.result, seconds=first.result.seconds + second.result.seconds)
    return replace(second, result=result, transcript=transcript)


def _with_conversation(call: ModelCall, ended: CallResult) -> CallResult:
    """Adds the conversation to resume next time, and cuts the usage down to this call's share."""
    transcript, earlier = ended.transcript, call.resumes
    usage_before = earlier.reported if earlier else Usage()
    conversation = earlier
    has_answered = transcript.usage.tokens_out or transcript.used_tools
    if transcript.session and ended.outage(has_worked=False) and not (earlier or has_answered):
        conversation = None  # the model may never have seen the prompt
    elif transcript.session:
        reported = transcript.usage if transcript.usage.tokens_in else usage_before
        conversation = driver.Conversation(
            call.executor, call.settings.adapter, transcript.session, reported, call.place
        )
    share = driver.usage_of_this_run(call.settings, transcript.usage, usage_before)
    return replace(ended, transcript=replace(transcript, usage=share), conversation=conversation)
