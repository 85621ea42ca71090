"""Calls in which an executor reads a copy of the code and answers with its final message."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from vault_council._calls.call import CallResult, ModelCall, call_executor, hidden_from
from vault_council._calls.job_runner import JobRunner
from vault_council._calls.record import ProjectContext, Reply
from vault_council._calls.restricted_network import refusal_sentence, refused_in
from vault_council._calls.rules.caps import EndedCall
from vault_council._calls.rules.retry import Correction, Exchange, ask_with_retry, with_reply
from vault_council._core.call_outcome import ExecutorReport, outcome_of
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._executors import driver
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.rules.cooldowns import earliest_retry
from vault_council._git.repository import repository
from vault_council._git.workspaces.workspace import OurFiles
from vault_council._knowledge.brief import BriefSources
from vault_council._notes.kinds import Executor
from vault_council._replies.form import ReplyForm, Value
from vault_kit.inert import printable

_MAX_REPLY_CHARACTERS = 400_000  # so that a note that quotes a dozen can still be read


class ReadOnlyCalls:
    """Makes read-only calls about one commit. `files` are put in the workspace's `.council`."""

    def __init__(
        self,
        job_runner: JobRunner,
        context: ProjectContext,
        commit: str,
        files: OurFiles,
    ) -> None:
        self._job_runner = job_runner
        self._context = context
        self._commit = commit
        self._files = files

    @classmethod
    def with_brief(
        cls, job_runner: JobRunner, context: ProjectContext, commit: str, sources: BriefSources
    ) -> "ReadOnlyCalls":
        """Returns calls that are given the notes and attachments of a brief."""
        return cls(job_runner, context, commit, job_runner.knowledge_files(sources))

    def ask(
        self, key: str, name: str, settings: Executor, prompt: str, *, stop: bool = False
    ) -> Reply:
        """Asks one question in a workspace of its own. Raises Waiting until there is a reply."""
        call = self.build(key, name, settings, prompt, lease=key)
        return self._ask_alone(replace(call, stop=stop))

    def _ask_alone(self, call: ModelCall) -> Reply:
        key = call.key
        try:
            result = call_executor(self._job_runner, call)
        except (CouncilError, OSError):
            if not self._job_runner.has_started(key):  # nothing else would release this lease
                self._job_runner.workspaces.release(key)
            raise
        self._job_runner.workspaces.release(key)
        return reply_of(call.executor, result)

    def ask_for(
        self,
        form: ReplyForm[Value],
        keys: tuple[str, str],
        name: str,
        settings: Executor,
        prompt: str,
        *,
        stop: bool,
        spent: Iterable[EndedCall] = (),
    ) -> Exchange[Reply, Value]:
        """Asks for a typed reply. Raises Waiting until it, and any retry, has ended.

        `keys` are those of the first call and of the retry. With `stop`, no new call is started.
        """
        paid = list(spent)

        def ask(correction: Correction | None) -> Reply | None:
            key, text = keys[0], prompt
            if correction:
                key, text = keys[1], with_reply(prompt, correction.reply) + correction.prompt
            if stop and not self._job_runner.has_started(key):
                return None
            call = self.build(key, name, settings, text, lease=key, schema=form.schema, spent=paid)
            reply = self._ask_alone(replace(call, stop=stop))
            paid.append(reply)
            return reply

        return ask_with_retry(ask, form)

    def build(
        self,
        key: str,
        name: str,
        settings: Executor,
        prompt: str,
        *,
        lease: str,
        keep_path: bool = False,
        own_setup: bool = False,
        schema: Mapping[str, object] | None = None,
        spent: Iterable[EndedCall] = (),
    ) -> ModelCall:
        """Returns the call without starting it. The caller must release `lease` afterwards.

        With `keep_path`, the lease always has the same folder, as a resumed conversation needs.
        With `own_setup`, the executor may use the person's skills and MCP servers. `spent` are
        the calls that the same work has made already, which count against its caps.
        """
        context, job_runner = self._context, self._job_runner
        audience = "" if keep_path else context.audience("reading")
        hidden = hidden_from(settings, context.project)
        if own_setup:
            hidden += tuple(owner_of(settings).repo_setup)
        sandbox = job_runner.sandbox_policy.of(
            context, name, settings, read_only=True, own_setup=own_setup
        )
        git = replace(context.git_context(), ignores_our_folder=False)
        limits = driver.Limits(context.project.max_minutes, context.project.max_turns)
        return ModelCall(
            key=key,
            executor=name,
            settings=settings,
            context=context,
            request=driver.Call(
                prompt, limits, read_only=True, own_setup=own_setup, reply_schema=schema
            ),
            lease=lease,
            workspace=job_runner.workspaces.open(lease, repository(context.repo), audience, git),
            tree=self._commit,
            hidden=hidden,
            access=sandbox.access,
            files=self._files,
            budget=job_runner.budget.after(spent),
        )


def reply_of(name: str, ended: CallResult) -> Reply:
    """Returns what is stored about a read-only call, with secrets masked."""
    transcript = ended.transcript
    outage = ended.outage(has_worked=bool(transcript.usage.tokens_out))
    outcome, why = outcome_of(
        name, ended.result, transcript, outage, ExecutorReport("done"), changed=False
    )
    if outcome != "done":
        why = f"{why} {refusal_sentence(refused_in([ended.result]))}".strip()
    text = without_secrets(printable(transcript.message), ended.secrets)
    return Reply(
        executor=name,
        outcome=outcome,
        why=without_secrets(printable(why.replace("; its edits are kept", "")), ended.secrets),
        text=text[:_MAX_REPLY_CHARACTERS],
        usage=ended.priced(transcript.usage),
        seconds=ended.result.seconds,
        cooldown_until=outage and earliest_retry(outage, ended.at),
        outage=outage,
        truncated=transcript.truncated or len(text) > _MAX_REPLY_CHARACTERS,
    )
