"""A read-only call: a throwaway export, a prompt on stdin, and the final message as the reply."""

from vault_council._calls.call import Ended, call_executor, hidden_from, step_for
from vault_council._calls.job_runner import Bench
from vault_council._calls.record import Reply, Site
from vault_council._core.call_outcome import Claim, judge
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._executors.rules.cooldowns import earliest_retry
from vault_council._git.repository import repository
from vault_council._git.workspaces.workspace import Workspace, release
from vault_council._jobs.job import Job
from vault_council._knowledge.brief import Given
from vault_council._notes.kinds import Executor
from vault_kit.inert import printable


def consult(
    bench: Bench,
    key: str,
    site: Site,
    commit: str,
    name: str,
    settings: Executor,
    prompt: str,
    given: Given,
) -> Reply:
    """Raises Waiting until the reply is there."""
    workspace = Workspace(bench.home, key, repository(site.repo), f"reading {site.privacy}")
    hidden = hidden_from(settings, site.project)
    access = bench.confinement.of(site, name, settings, read_only=True).access
    if not bench.has_started(key):
        try:
            workspace.check_out(commit, hidden, keep_ignored=False)
            workspace.put(bench.knowledge_files(given))
        except (CouncilError, OSError):  # nothing else would ever release this lease
            release(bench.home, key)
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
        return bench.on_queue(job, site, hidden, name=name, executor=settings, call=call, lease=key)

    ended = call_executor(bench, key, settings, call, job_for)
    release(bench.home, key)
    return reply_of(name, ended)


def reply_of(name: str, ended: Ended) -> Reply:
    seen = ended.transcript
    outage = ended.outage(has_worked=bool(seen.usage.tokens_out))
    outcome, why = judge(name, ended.result, seen, outage, Claim("done"), changed=False)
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
