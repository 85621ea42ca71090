"""Turns an executor's text into the proposal that its report shows, and stores that."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from vault_council._core.facts import OutputTarget, TaskFacts
from vault_council._core.wording import some_of
from vault_council._executors.rules.routing import privacy_of
from vault_council._git.repository import FileChange
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import searchable
from vault_council._notes.fields import may_see, strictest
from vault_council._outputs import current_note, proposals
from vault_council._outputs.record import ProposedNote
from vault_council._outputs.rules.citations import cited_notes
from vault_council._outputs.rules.diff import counts_of, diff_of
from vault_council._outputs.rules.passages import Passage, shown_text
from vault_council._outputs.rules.revise import Revision
from vault_council._outputs.rules.targets import is_new_decision
from vault_council._repeats.rules.unchanged import closed_if_unchanged
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.review_flags import UNCHANGED_NOTE
from vault_council._tasks.second_round.record import ChangesSinceReview, SecondRound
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
        self._draft = ProposedNote(
            task_id=task.id,
            attempt=run.number,
            target=run.output.target,
            privacy=strictest(run.context.privacy, privacy_of(task)),
            before=run.output.before,
            text=self._result.text,
            after=self._result.text,
        )
        self._filter = PrivacyFilter(vault.index, snapshot.facts, self._draft.privacy)
        self._release = cache(self._filter.release)  # a note may be cited part by part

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
        after = current_note.shown_after(revision, passages)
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
            second_round=self._since_review(proposal, passages),
        )
        findings = closed_if_unchanged(run, findings)
        # `diffs: off` keeps code out of the vault. This is a note, which must be seen to be judged.
        project = run.context.project.model_copy(update={"diffs": True})
        context = run.context.replace(project=project, privacy=proposal.privacy)
        return run.replace(findings=findings, context=context)

    def _since_review(self, proposal: ProposedNote, passages: list[Passage]) -> SecondRound | None:
        """Returns the last review, if there was one, with how the note has changed since."""
        if (review := self._run.findings.second_round) is None:
            return None
        reports = {each.report.attempt: each.report for each in self._task.attempts}
        digest = reports[review.attempt].output_digest if review.attempt in reports else ""
        if (reviewed := proposals.load(self._vault, self._folder, self._task.id, digest)) is None:
            return review
        path, text = proposal.target.path, reviewed.after
        with suppress(current_note.NoLongerFits):  # the person's own edits are no news to them
            text = current_note.with_edits_since(path, reviewed.before, text, passages)
        if not (diff := diff_of(text, proposal.after)):
            return review.replace(changes=ChangesSinceReview())
        files = (FileChange(path, *counts_of(diff)),)
        return review.replace(changes=ChangesSinceReview(files=files, diffs=((path, diff),)))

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
            released = self._release(path) if path and self._may_link(target, path) else None
            is_file = index.attachment(name, target.path) and not self._is_decision(target)
            if released or is_file or not name:
                live[name] = None
            elif not ((name, part) in persons and (path or index.attachment(name, target.path))):
                missing.append(name)
            if released and part and released.body.part(part) is None:
                missing.append(f"{name}#{part}")
        return tuple(live), list(dict.fromkeys(missing))

    def _may_link(self, target: OutputTarget, path: str) -> bool:
        """A meeting on a decision is given what that links, so it may link only what was given."""
        given = (path in paths for paths in self._run.brief.given.by_kind.values())
        return not self._is_decision(target) or path in self._covered or any(given)

    def _is_decision(self, target: OutputTarget) -> bool:
        kind = self._snapshot.catalog.kind_of(target.path)
        return kind == "decision" or is_new_decision(target, self._folder)

    @cached_property
    def _covered(self) -> set[str]:
        """The notes that the project's search covers."""
        return searchable(self._vault.index, self._snapshot.catalog, self._task.project, None)

    def _flags(
        self, target: OutputTarget, revision: Revision, missing: list[str], *, is_changed: bool
    ) -> Iterator[str]:
        if self._result.missing_paths:
            yield f"It cites paths that the repo lacks: {some_of(self._result.missing_paths)}."
        if missing:
            yield f"It cites notes that were not found: {some_of(missing)}."
        if revision.kept:
            kept = [" ".join(each.split())[:60] for each in revision.kept]
            what = "a query, diagram, field or tag"
            yield f"It tried to change {what}: {some_of(kept)}. Yours are kept."
        if not is_changed:
            yield UNCHANGED_NOTE
            return
        released = self._release(target.source) if target.source else None
        if released and not may_see(released.privacy, self._draft.privacy):
            yield f"The note becomes {self._draft.privacy}, as the task or a source is."

    def _remarks(self, target: OutputTarget) -> Iterator[str]:
        project = self._run.context.project
        if project.merge == "pr":
            yield "No pull request is opened, since this is a note and there is no commit."
        if project.merge == "auto":
            yield "`merge: auto` never applies to a note."
        if target.source == target.path and target.path not in self._covered:
            yield (
                "The project's search does not cover this note. For later tasks to find it, list"
                " its folder in the project's `knowledge`."
            )


def _why(target: OutputTarget, *, is_changed: bool) -> str:
    if not is_changed:
        return f"Done, with no change to {title_of(target.source)}."
    if target.supersedes:
        return f"It proposes a decision that would supersede {title_of(target.source)}."
    if target.source:
        return f"It proposes a change to the note {title_of(target.path)}."
    return f"It proposes the new note {title_of(target.path)}."
