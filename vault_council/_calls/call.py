"""Makes one call to an executor, and reads how it ended."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from vault_council._calls.job_runner import OUTPUT_BYTES, JobRunner
from vault_council._core.call_outcome import Outage, Transcript, Usage, outage_of, total
from vault_council._core.secrets import without_secrets
from vault_council._executors import driver
from vault_council._executors.acp_owner import owner_of
from vault_council._executors.manifest import manifest_of
from vault_council._executors.prices import listed_price
from vault_council._git.rules.scope import hidden_globs
from vault_council._jobs.environment import secrets_in
from vault_council._jobs.job import Access, Job, Payer, Result, Step
from vault_council._notes.kinds import Executor, Project
from vault_council._resources import render
from vault_kit.inert import printable

SILENCE_MINUTES = 10


@dataclass(frozen=True)
class CallResult:
    result: Result
    transcript: Transcript  # its usage is this sitting's alone
    errors: str
    at: float
    model: str  # to look up its price by; empty if it has none
    secrets: Collection[str]
    conversation: driver.Conversation | None = None

    @property
    def paid_by(self) -> Payer:
        """The CLI's own word counts, since it may have a key that we know nothing of."""
        if self.transcript.used_api_key and self.result.paid_by != "own-provider":
            return "api-key"
        return self.result.paid_by

    def outage(self, *, has_worked: bool) -> Outage | None:
        found = outage_of(self.result, self.transcript, has_worked)
        if found is None:
            return None
        message = without_secrets(printable(found.message), self.secrets)
        return replace(found, message=message, began_at=self.at - self.result.seconds)

    def priced(self, usage: Usage) -> Usage:
        known = usage.cost_usd is not None
        return usage if known else replace(usage, cost_usd=listed_price(usage, self.model))


def hidden_from(executor: Executor, project: Project) -> tuple[str, ...]:
    return *hidden_globs(project.never_share), *owner_of(executor).repo_hooks


def step_for(executor: Executor, call: driver.Call, access: Access | None) -> Step:
    """`call.effort` is the score's choice, which gives way to the note's and to the CLI's range."""
    manifest = manifest_of(executor)
    plain = manifest.events == "text"  # it need print nothing while it works
    effort = executor.effort or (call.effort if plain or call.effort in manifest.efforts else "")
    minutes = executor.silence_minutes or (None if plain else SILENCE_MINUTES)
    step = driver.step(executor, replace(call, effort=effort), access)
    return replace(step, silent_seconds=minutes and minutes * 60)


def call_executor(
    job_runner: JobRunner,
    key: str,
    executor: Executor,
    call: driver.Call,
    job_for: Callable[[str, driver.Call], Job],
) -> CallResult:
    """Starts the call if it is new, and raises Waiting until it has ended.

    A refresh by the person's own CLI can revoke the token that a job holds. So when a
    subscription's token is refused, the call goes on once more, with a renewed one.
    """
    first = _ending_of(job_runner, job_for(key, call), executor)
    seen = first.transcript
    was_rejected = seen.outage and seen.outage.kind == "signed-out"
    if not (was_rejected and first.paid_by == "subscription" and first.result.ending == "exited"):
        return first
    again = replace(call, token_was_rejected=True)
    if seen.session and seen.used_tools:
        prompt = render("prompts/go-on.md")
        again = replace(again, session=seen.session, prompt=prompt, instructions={})
    second = _ending_of(job_runner, job_for(f"{key}-renewed", again), executor)
    return _joined(executor, first, second)


def _joined(executor: Executor, first: CallResult, second: CallResult) -> CallResult:
    """Returns two runs of one call as if the CLI had reported them as one."""
    before, after = first.transcript, second.transcript
    usage = after.usage
    if before.session and before.session == after.session:
        usage = driver.own_share(executor, usage, before.usage)
    transcript = replace(
        after,
        usage=total([before.usage, usage]),
        used_tools=before.used_tools or after.used_tools,
        session=after.session or before.session,
        began=before.began or after.began,
    )
    result = replace(second.result, seconds=first.result.seconds + second.result.seconds)
    return replace(second, result=result, transcript=transcript)


def _ending_of(job_runner: JobRunner, job: Job, executor: Executor) -> CallResult:
    result, runner = job_runner.result_of(job), job_runner.runner
    errors, at = runner.tail(job.key, 0, "err", OUTPUT_BYTES), runner.ended_at(job.key)
    transcript = driver.transcript_of(executor, runner.lines(job.key, 0), errors, result, at)
    own_price = executor.price_in is not None or executor.privacy == "local-only"
    model = "" if own_price else transcript.model or executor.model
    secrets = {*job_runner.secrets(), *secrets_in(job.steps[0].env or (), os.environ)}
    return CallResult(result, transcript, errors, at, model, secrets)
