"""A read-only call: a throwaway export, a prompt on stdin, and the final message as the reply."""

from vault_council._daemon.bench import Bench
from vault_council._daemon.records import Reply, Site
from vault_council._daemon.sitting import Ended, ending_of, hidden_from, step_for
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._jobs.job import Job
from vault_council._knowledge.brief import Given
from vault_council._notes.kinds import Executor
from vault_council._repo.repository import repository
from vault_council._repo.workspace import Workspace, release
from vault_council._rules.secrets import without_secrets
from vault_council._rules.work import Claim, cooldown_end, judge, outage_of
from vault_kit._inert import printable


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
    job = Job(key, workspace.name, commit, [step_for(settings, call)], access, workspace.slot)
    job = bench.on_queue(job, site, hidden, name=name, executor=settings, call=call)
    ended = ending_of(bench, job, settings)
    release(bench.home, key)
    return reply_of(name, ended)


def reply_of(name: str, ended: Ended) -> Reply:
    outcome, why = judge(name, ended.result, ended.transcript, Claim("done"), changed=False)
    outage = outage_of(ended.result, ended.transcript)
    return Reply(
        executor=name,
        outcome=outcome,
        why=without_secrets(printable(why.replace("; its edits are kept", "")), ended.secrets),
        text=without_secrets(printable(ended.transcript.message), ended.secrets),
        usage=ended.priced(ended.transcript.usage),
        seconds=ended.result.seconds,
        cooldown_until=outage and cooldown_end(outage.resets_at, ended.at),
    )
