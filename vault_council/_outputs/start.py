"""Prepares an attempt whose result is a note."""

from collections.abc import Iterator

from vault_council._core.facts import AttemptStage, TaskFacts
from vault_council._errors import CouncilError
from vault_council._executors.rules.routing import privacy_of
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._outputs import proposals
from vault_council._outputs.current_note import NoLongerFits, passages_of, with_edits_since
from vault_council._outputs.record import OutputResult, OutputStart, ProposedNote
from vault_council._outputs.rules.output_file import MAX_BYTES
from vault_council._outputs.rules.passages import shown_text
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord
from vault_kit.links import title_of


def for_output(
    vault: Vault,
    snapshot: Snapshot,
    task: TaskFacts,
    run: AttemptRecord,
    last: AttemptRecord | None,
) -> AttemptRecord:
    """Returns the record with the note's text, and without what only applies to a commit."""
    if (target := task.output) is None:
        return run
    privacy_filter = PrivacyFilter(vault.index, snapshot.facts, privacy_of(task))
    body = vault.index.read(target.source).body if target.source else ""
    passages = passages_of(privacy_filter, target.source, body)
    before = shown_text(passages)
    if len(before.encode()) > MAX_BYTES:
        limit = f"{MAX_BYTES // 1000} kB"
        raise CouncilError(f"{title_of(target.source)} is over {limit}. Split it into several.")
    start = OutputStart(target=target, before=before, given=before)
    folder = snapshot.catalog.folder_of(task.project)
    if earlier := next(_earlier_proposals(vault, folder, task, last), None):
        try:
            start = start.replace(
                given=with_edits_since(target.path, earlier.before, earlier.after, passages)
            )
        except NoLongerFits:
            start = start.replace(earlier=earlier.after)
    project = run.context.project.model_copy(update={"gates": ()})
    run = run.replace(
        output=start, scope=(), wants_opinion=False, context=run.context.replace(project=project)
    )
    return run if run.request.needs_executor else _as_it_is(run, start, last)


def _earlier_proposals(
    vault: Vault, folder: str, task: TaskFacts, last: AttemptRecord | None
) -> Iterator[ProposedNote]:
    """Yields the task's proposals, the latest first. Those that were written are gone."""
    # An attempt that is taken up again after an outage is not among the task's reports.
    digests = [last.findings.output.digest] if last and last.findings.output else []
    digests += [each.report.output_digest for each in reversed(task.attempts)]
    yield from filter(None, (proposals.load(vault, folder, task.id, each) for each in digests))


def _as_it_is(run: AttemptRecord, start: OutputStart, last: AttemptRecord | None) -> AttemptRecord:
    """Offers unfinished work for review, without calling an executor."""
    if start.given == start.before:
        findings = run.findings.replace(outcome="failed", why="There is no note to review yet.")
    else:
        left = last.findings.output if last else None
        output = OutputResult(text=start.given, missing_paths=left.missing_paths if left else ())
        flags = (*run.findings.flags, "It is unfinished: its executor was stopped at a limit.")
        findings = run.findings.replace(outcome="done", output=output, flags=flags)
    return run.replace(stage=AttemptStage.FINISHED, findings=findings)
