"""An executor's one sitting at an attempt: what it is handed, its job, and how that ended."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from vault_council._daemon.bench import OUTPUT_BYTES, Bench
from vault_council._daemon.records import RunRecord
from vault_council._executors import driver
from vault_council._executors.acp_agents import owner_of
from vault_council._executors.manifest import manifest_of
from vault_council._executors.prices import listed_price
from vault_council._jobs.environment import secrets_in
from vault_council._jobs.job import Access, Job, Payer, Result, Step
from vault_council._notes.kinds import Executor, Project
from vault_council._remote.ledger import leaked_in
from vault_council._repo.workspace import Workspace
from vault_council._resources import render
from vault_council._rules.scope import hidden_globs
from vault_council._rules.secrets import without_secrets
from vault_council._rules.sifting import Bounds
from vault_council._rules.work import Outage, Transcript, Usage, outage_of, total
from vault_kit._inert import printable

SILENCE_MINUTES = 10


@dataclass(frozen=True)
class Ended:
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
    bench: Bench,
    key: str,
    executor: Executor,
    call: driver.Call,
    job_for: Callable[[str, driver.Call], Job],
) -> Ended:
    """Starts the call if it is new, and raises Waiting until it has ended.

    A refresh by the person's own CLI can revoke the token that a job holds. So when a
    subscription's token is refused, the call goes on once more, with a renewed one.
    """
    first = _ending_of(bench, job_for(key, call), executor)
    seen = first.transcript
    was_rejected = seen.outage and seen.outage.kind == "signed-out"
    if not (was_rejected and first.paid_by == "subscription" and first.result.ending == "exited"):
        return first
    again = replace(call, token_was_rejected=True)
    if seen.session and seen.used_tools:
        prompt = render("prompts/go-on.md")
        again = replace(again, session=seen.session, prompt=prompt, instructions={})
    second = _ending_of(bench, job_for(f"{key}-renewed", again), executor)
    return _joined(executor, first, second)


def _joined(executor: Executor, first: Ended, second: Ended) -> Ended:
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


def _ending_of(bench: Bench, job: Job, executor: Executor) -> Ended:
    result, runner = bench.result_of(job), bench.runner
    errors, at = runner.tail(job.key, 0, "err", OUTPUT_BYTES), runner.ended_at(job.key)
    transcript = driver.transcript_of(executor, runner.lines(job.key, 0), errors, result, at)
    own_price = executor.price_in is not None or executor.privacy == "local-only"
    model = "" if own_price else transcript.model or executor.model
    secrets = {*bench.secrets(), *secrets_in(job.steps[0].env or (), os.environ)}
    return Ended(result, transcript, errors, at, model, secrets)


class Sitting:
    def __init__(self, bench: Bench, run: RunRecord, workspace: Workspace) -> None:
        assert run.settings
        self._bench = bench
        self._run = run
        self._settings = run.settings
        self._workspace = workspace
        self._resumed, self._fresh = (f"{run.key}-{run.lane}{k}" for k in ("resume", "work"))
        self.hidden_globs = hidden_from(run.settings, run.site.project)

    def lay_out_brief(self) -> None:
        brief = self._run.brief
        answer = {"ANSWER.md": brief.answer} if brief.answer else {}
        knowledge = self._bench.knowledge_files(brief.given)
        self._workspace.put({"TASK.md": self._with_conflicts(brief.task), **answer, **knowledge})

    def has_started(self) -> bool:
        return self._bench.has_started(self._resumed) or self._bench.has_started(self._fresh)

    def until_it_ends(self) -> Ended:
        """In the same conversation if the CLI still has it, else in one told the history."""
        brief, earlier = self._run.brief, self._run.conversation
        if earlier and earlier.workspace == self._place():  # it speaks of that path
            ended = self._call(self._resumed, brief.resume, earlier.session)
            seen = ended.transcript
            if seen.began or seen.outage or ended.result.ending != "exited":
                return self._after(ended, earlier)
        return self._after(self._call(self._fresh, brief.task, ""), None)

    def _call(self, key: str, prompt: str, session: str) -> Ended:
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
        ended = call_executor(self._bench, key, self._settings, call, self._job_for)
        leaked = leaked_in(self._bench.home, run.task_id) if self._settings.queue else ()
        return replace(ended, secrets={*ended.secrets, *leaked})

    def _job_for(self, key: str, call: driver.Call) -> Job:
        run, workspace = self._run, self._workspace
        steps = [step_for(self._settings, call, run.access)]
        tree = run.tree
        if call.token_was_rejected and self._settings.queue and not self._bench.has_started(key):
            # A worker is sent the files of a tree, which must now hold the first run's new ones.
            so_far = workspace.collect(Bounds((), self.hidden_globs))
            tree = so_far.snapshot if so_far else tree
        return self._bench.on_queue(
            Job(key, workspace.name, tree, steps, run.access, workspace.slot),
            run.site,
            self.hidden_globs,
            name=run.executor,
            executor=self._settings,
            call=call,
            lease=run.lease,
        )

    def _after(self, ended: Ended, earlier: driver.Conversation | None) -> Ended:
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
