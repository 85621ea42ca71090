"""Carries out a chair's verdict on a report, by the edits that a person would make in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from vault_council._calls.mask_secrets import known_secrets
from vault_council._chair.note_access import without_forbidden_links
from vault_council._chair.review import race_entry, repo_with
from vault_council._core.facts import TaskFacts
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._git.rules.scope import caseless_matcher, hidden_globs
from vault_council._issues.rules.chair import leave_to_the_person
from vault_council._notes.diff_comments import add_comment
from vault_council._notes.replies import APPROVE, GRANT_SCOPE, WIDEN, pick_label
from vault_council._outputs.review import commented_note
from vault_council._snapshot.command_session import Session
from vault_council._tasks import commands as task_commands
from vault_council._tasks.rules.lifecycle import assess, is_merged, is_running
from vault_kit.edit import tick
from vault_kit.inert import printable
from vault_kit.properties import NoteError

Choice = Literal["approve", "reject", "comment", "widen", "grant", "pick"]

_MAX_SOURCE_BYTES = 5_000_000
_KEPT = "Your words are saved in the report. Only a rejection sends them to the executor."
_FOLLOWED_UP = "Your words are saved in the report, and become a draft task when the work merges."


@dataclass(frozen=True)
class ReviewComment:
    """What the chair says about a line of a file, or about the whole file if `line` is 0."""

    file: str
    text: str
    line: int = 0


def give_verdict(
    session: Session,
    name: str,
    commit: str,
    choice: Choice,
    *,
    feedback: str,
    comments: Sequence[ReviewComment],
    entry: str,
) -> dict[str, str]:
    """Writes the feedback and the comments in the report, and ticks a box, in one save."""
    if bool(entry) != (choice == "pick"):
        raise CouncilError('`entry` and verdict="pick" go together. Nothing was done.')
    task = task_commands.at_commit(session, name, None if entry else commit)
    facts = session.glance().facts
    feedback = without_forbidden_links(session, task, feedback)
    comments = [replace(c, text=without_forbidden_links(session, task, c.text)) for c in comments]
    is_stopped = assess(task, float("inf")).status in ("draft", "cancelled")
    if choice == "approve" or (choice == "reject" and is_stopped):
        act = "approve it" if choice == "approve" else "start it"
        leave_to_the_person(task, facts, act)
    sources = [_source_of(session, task, each) for each in comments]

    def commented(note: str) -> str:
        for each, (path, lines) in zip(comments, sources, strict=True):
            note = add_comment(note, path, each.line, each.text, lines)
        return note

    def with_words(note: str) -> str:
        return task_commands.with_feedback(commented(note), feedback)

    if choice == "reject":
        edit = commented if comments else None
        return {"rejected": task_commands.reject(session, task.id, feedback, commit, edit)}
    kept = {"note": _KEPT} if feedback.strip() or comments else {}
    if choice == "approve":
        kept = {"note": _FOLLOWED_UP} if kept else {}
        return {"approved": task_commands.approve(session, task.id, commit, with_words)} | kept
    _check_undecided(task)
    assert task.latest
    if choice == "comment":
        if not kept:
            raise CouncilError("Give `comments` or `feedback`.")
        session.vault.update(task.latest.page.path, with_words)
        return {"commented": task.id} | kept
    if choice == "grant":
        path = task.latest.page.path
        session.vault.update(path, lambda note: _chosen(with_words(note), task, GRANT_SCOPE))
        hint = "The executor goes on. Wait with council_result, and then review the new report."
        return {"granted": task.id, "hint": hint} | kept
    label = _box_to_pick(task, entry, commit) if entry else WIDEN
    session.vault.update(task.latest.page.path, lambda note: _chosen(with_words(note), task, label))
    hint = "Its gates run again. Wait with council_result, and then review the new report."
    return {"picked" if entry else "widened": task.id, "hint": hint} | kept


def _check_undecided(task: TaskFacts) -> None:
    state = assess(task, float("inf"))
    if task.latest is None or is_running(task) or is_merged(task) or task.latest.report.verdict:
        raise CouncilError(f"{task.id} has no report to act on. {state.why}")
    if task.latest.review.reject or state.status in ("rejected", "draft", "cancelled"):
        raise CouncilError(f"Nothing was done, since {task.id} is {state.status}. {state.why}")


def _box_to_pick(task: TaskFacts, entry: str, commit: str) -> str:
    """Returns the label of an entry's box. `commit` may be that entry's, or the one on offer."""
    assert task.latest
    author, _, entered = race_entry(task.latest.report, entry)
    commits = entered, task.latest.report.commit
    if not any(task_commands.is_hash_of(commit, each) for each in commits):
        raise CouncilError(f"That is not a commit of the race of {task.id}. Review it again.")
    return pick_label(author)


def _chosen(note: str, task: TaskFacts, label: str) -> str:
    """Ticks that box, and clears Approve and any other entry's."""
    assert task.latest
    for other in (APPROVE, *(pick_label(author) for author, _, _ in task.latest.report.entries)):
        with suppress(NoteError):
            note = tick(note, other, ticked=False)
    try:
        return tick(note, label)
    except NoteError:
        if label == WIDEN:
            why = "kept no edits outside its scope. council_edit changes the scope itself"
        elif label == GRANT_SCOPE:
            why = "asks for no wider scope. council_edit changes the scope itself"
        else:
            why = "cannot switch to that entry, which is on offer already or did not pass the gates"
        raise CouncilError(f"{task.id} {why}.") from None


def _source_of(session: Session, task: TaskFacts, comment: ReviewComment) -> tuple[str, list[str]]:
    """Checks a comment, and returns its file's path and the lines that the report may show."""
    if task.latest and task.latest.report.output_digest and comment.text.strip():
        return commented_note(session, task, comment.file, comment.line)
    if not (task.latest and task.latest.report.revision):
        raise CouncilError(f"{task.id} has no commit for `comments` to be about. Give `feedback`.")
    if not comment.text.strip():
        raise CouncilError(f"The comment on {comment.file} has no text.")
    snapshot, commit = session.glance(), task.latest.report.commit
    repo, project = repo_with(snapshot, task, commit), snapshot.facts.projects[task.project]
    path = comment.file.strip().removeprefix("./")
    changed = {
        each.path for each in repo.changes(repo.fork(task.branch_name) or f"{commit}^", commit)
    }
    is_hidden = caseless_matcher(hidden_globs(project.settings.never_share))
    is_plain_path = not {"", ".", ".."} & set(path.split("/"))
    data = repo.blob(commit, path, _MAX_SOURCE_BYTES) if is_plain_path else b""
    if is_hidden(path) or not (data or path in changed):
        raise CouncilError(f"{comment.file} is not a shared file of that commit, from its root.")
    text = printable(data.decode(errors="replace"))
    lines = text.removesuffix("\n").split("\n") if data else []
    if comment.line < 0 or (lines and comment.line > len(lines)):
        raise CouncilError(f"{path} has {len(lines)} lines, so it has no line {comment.line}.")
    secrets = known_secrets(session.home)
    # A line of a private key does not look like a secret without the lines before it.
    holds_key = "PRIVATE KEY" in text
    if holds_key or b"\0" in data or not project.settings.diffs:
        return path, []
    return path, [without_secrets(line, secrets) for line in lines]
