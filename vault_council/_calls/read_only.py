"""A read-only call: a throwaway export, a prompt on stdin, and the final message as the reply."""

from vault_council._calls.call import CallResult, call_executor, hidden_from, step_for
from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import ProjectContext, Reply
from vault_council._core.call_outcome import ExecutorReport, outcome_of
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._executors.rules.cooldowns import earliest_retry
from vault_council._git.repository import repository
from vault_council._git.workspaces.workspace import Workspace, release
from vault_council._jobs.job import Job
from vault_council._knowledge.brief import BriefSources
from vault_council._notes.kinds import Executor
from vault_kit.inert import printable


def consult(
    job_runner: JobRunner,
    key: str,
    site: ProjectContext,
    commit: str,
    name: str,
    settings: Executor,
    prompt: str,
    given: BriefSources,
) -> Reply:
    """Raises Waiting until the reply is there."""
    workspace = Workspace(job_runner.home, key, repository(site.repo), f"reading {site.privacy}")
    hidden = hidden_from(settings, site.project)
    access = job_runner.sandbox_policy.of(site, name, settings, read_only=True).access
    if not job_runner.has_started(key):
        try:
            workspace.check_out(commit, hidden, keep_ignored=False)
            workspace.put(job_runner.knowledge_files(given))
        except (CouncilError, OSError):  # nothing else would ever release this lease
            release(job_runner.home, key)
            raise
    private = site.privacy == "local-only"
    call = driver.Call(
        prompt,
        driver.Limits(site.project.max_minutes, site.project.max_turns),
        read_only=True,
        web=not private,
        local_only=private,
        instructions=workspace.instructions(),
    )

    def job_for(job_key: str, call: driver.Call) -> Job:
        steps = [step_for(settings, call, access)]
        job = Job(job_key, workspace.name, commit, steps, access, workspace.slot)
        return job_runner.on_queue(
            job, site, hidden, name=name, executor=settings, call=call, lease=key
        )

    ended = call_executor(job_runner, key, settings, call, job_for)
    release(job_runner.home, key)
    return reply_of(name, ended)


def reply_of(name: str, ended: CallResult) -> Reply:
    seen = ended.transcript
    outage = ended.outage(has_worked=bool(seen.usage.tokens_out))
    outcome, why = outcome_of(
        name, ended.result, seen, outage, ExecutorReport("done"), changed=False
    )
    return Reply(
        executor=name,
        outcome=outcome,
        why=without_secrets(printable(why.replace("; its edits are kept", "")), ended.secrets),
        text=without_secrets(printable(ended.transcript.message), ended.secrets),
        usage=ended.priced(ended.transcript.usage),
        seconds=ended.result.seconds,
        cooldown_until=outage and earliest_retry(outage, ended.at),
        outage=outage,
    )
