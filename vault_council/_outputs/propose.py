"""Turns an executor's text into the proposal that its report shows, and stores that."""

from collections.abc import Iterator

from vault_council._core.facts import OutputTarget, TaskFacts
from vault_council._core.wording import some_of
from vault_council._executors.rules.routing import privacy_of
from vault_council._git.repository import FileChange
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import searchable
from vault_council._notes.fields import may_see, strictest
from vault_council._outputs import current_note, proposals
from vault_council._outputs.record import Proposal
from vault_council._outputs.rules.citations import cited_notes
from vault_council._outputs.rules.diff import counts_of, diff_of
from vault_council._outputs.rules.passages import shown_text, split_note
from vault_council._outputs.rules.revise import Revision
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord
from vault_kit.inert import printable
from vault_kit.links import title_of


def with_proposal(
    vault: Vault, snapshot: Snapshot, task: TaskFacts, run: AttemptRecord
) -> AttemptRecord:
    """Returns a finished attempt's record, with all that its report says about the note.

    Unfinished text is stored too, so that the next attempt starts from it.
    """
    if not (run.output and run.findings.output) or run.findings.output.digest:
        return run
    proposer = _Proposer(vault, snapshot, task, run)
    if run.findings.outcome != "done":
        return proposer.kept_for_later(run)
    try:
        return proposer.for_review()
    except current_note.NoLongerFits as error:
        findings = run.findings.replace(outcome="failed", why=printable(str(error)))
        return proposer.kept_for_later(run.replace(findings=findings))


class _Proposer:
    """Makes the proposal of one attempt."""

    def __init__(
        self, vault: Vault, snapshot: Snapshot, task: TaskFacts, run: AttemptRecord
    ) -> None:
        assert run.output
        assert run.findings.output
        self._vault, self._snapshot, self._task, self._run = vault, snapshot, task, run
        self._result, self._folder = run.findings.output, snapshot.catalog.folder_of(task.project)
        self._draft = Proposal(
            task_id=task.id,
            attempt=run.number,
            target=run.output.target,
            privacy=strictest(run.context.privacy, privacy_of(task)),
            before=run.output.before,
            text=self._result.text,
            after=self._result.text,
        )
        self._filter = PrivacyFilter(vault.index, snapshot.facts, self._draft.privacy)

    def kept_for_later(self, run: AttemptRecord) -> AttemptRecord:
        output = self._result.replace(
            digest=proposals.store(self._vault, self._folder, self._draft)
        )
        return run.replace(findings=run.findings.replace(output=output))

    def for_review(self) -> AttemptRecord:
        index, draft, run = self._vault.index, self._draft, self._run
        target = current_note.target_now(index, self._task, draft.target)
        name = title_of(target.source or target.path)
        body = index.read(target.source).body if target.source else ""
        passages = current_note.passages_of(self._filter, target.source, body)
        text = current_note.with_edits_since(name, draft.before, draft.text, passages)
        before = shown_text(passages)
        links, missing = self._links(target, before, text)
        revision = current_note.revised(name, passages, text, links)
        hidden = {line.strip() for e in passages if not e.shown for line in e.stored.split("\n")}
        after = shown_text(split_note(revision.body, lambda line: line.strip() not in hidden))
        proposal = draft.replace(target=target, before=before, text=text, after=after, links=links)
        diff = diff_of(before, after)
        output = self._result.replace(
            digest=proposals.store(self._vault, self._folder, proposal),
            target=target,
            preview="" if target.source else revision.body,
            remarks=tuple(self._remarks(target)),
        )
        flags = map(printable, self._flags(target, revision, missing, is_changed=bool(diff)))
        findings = run.findings.replace(
            why=_why(target, is_changed=bool(diff)),
            output=output,
            flags=(*flags, *run.findings.flags),
            files=(FileChange(target.path, *counts_of(diff)),) if diff else (),
            diffs=((target.path, diff),) if diff else (),
        )
        # `diffs: off` keeps code out of the vault. This is a note, which must be seen to be judged.
        project = run.context.project.model_copy(update={"diffs": True})
        context = run.context.replace(project=project, privacy=proposal.privacy)
        return run.replace(findings=findings, context=context)

    def _links(
        self, target: OutputTarget, before: str, text: str
    ) -> tuple[tuple[str, ...], list[str]]:
        """Returns the names to which the text's links may be live, and the links that lead nowhere.

        A note that is more private than this one counts as absent, unless the person linked it.
        """
        index, persons = self._vault.index, set(cited_notes(before))
        live, missing = dict[str, None](), []
        for name, part in cited_notes(text):
            path = index.links.resolve(name, target.path) if name else None
            released = self._filter.release(path) if path else None
            if released or not name or index.attachment(name, target.path):
                live[name] = None
            elif not (path and (name, part) in persons):
                missing.append(name)
            if released and part and released.body.part(part) is None:
                missing.append(f"{name}#{part}")
        return tuple(live), list(dict.fromkeys(missing))

    def _flags(
        self, target: OutputTarget, revision: Revision, missing: list[str], *, is_changed: bool
    ) -> Iterator[str]:
        if self._result.missing_paths:
            yield f"It cites paths that the repo lacks: {some_of(self._result.missing_paths)}."
        if missing:
            yield f"It cites notes that were not found: {some_of(missing)}."
        if revision.kept:
            kept = [" ".join(each.split())[:60] for each in revision.kept]
            yield f"It tried to change a query, field or tag: {some_of(kept)}. Yours are kept."
        if not is_changed:
            yield "It changes nothing in the note."
            return
        released = self._filter.release(target.source) if target.source else None
        if released and not may_see(released.privacy, self._draft.privacy):
            yield f"The note becomes {self._draft.privacy}, as the task or a source is."

    def _remarks(self, target: OutputTarget) -> Iterator[str]:
        catalog, project = self._snapshot.catalog, self._run.context.project
        if project.merge == "pr":
            yield "No pull request is opened, since this is a note and there is no commit."
        if project.merge == "auto":
            yield "`merge: auto` never applies to a note."
        if target.source == target.path:
            covered = searchable(self._vault.index, catalog, self._task.project, cached=None)
            if target.path not in covered:
                yield (
                    "The project's search does not cover this note. For later tasks to find it,"
                    " list its folder in the project's `knowledge`."
                )


def _why(target: OutputTarget, *, is_changed: bool) -> str:
    if not is_changed:
        return f"Done, with no change to {title_of(target.source)}."
    if target.supersedes:
        return f"It proposes a decision that would supersede {title_of(target.source)}."
    if target.source:
        return f"It proposes a change to the note {title_of(target.path)}."
    return f"It proposes the new note {title_of(target.path)}."
