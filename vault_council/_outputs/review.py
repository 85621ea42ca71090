"""Gives a chair the note that a report proposes, in place of a commit."""

from vault_council._core.facts import TaskFacts
from vault_council._errors import CouncilError
from vault_council._outputs import proposals
from vault_council._outputs.record import ProposedNote
from vault_council._outputs.rules.diff import diff_of
from vault_council._outputs.rules.output_file import FILE
from vault_council._snapshot.command_session import Session
from vault_kit.links import LinkResolver


def diff_for_review(session: Session, task: TaskFacts) -> str:
    """Returns the diff to an existing note. A new note is in the report's own text."""
    proposal = _latest(session, task)
    if proposal is None or not proposal.target.source:
        return ""
    return f"{proposal.target.path}\n{diff_of(proposal.before, proposal.after)}"


def commented_note(
    session: Session, task: TaskFacts, file: str, line: int
) -> tuple[str, list[str]]:
    """Checks the place of a comment, and returns the note's path and its proposed lines."""
    if (proposal := _latest(session, task)) is None:
        raise CouncilError(f"{task.id} has no note for `comments` to be about. Give `feedback`.")
    path, lines = proposal.target.path, proposal.after.split("\n")[:-1]
    if not (LinkResolver([path]).resolve(file.strip()) or file.endswith(FILE)):
        raise CouncilError(f"{task.id} writes only a note. Give `file` as {path}.")
    if not 0 <= line <= len(lines):
        raise CouncilError(f"{path} has {len(lines)} lines, so it has no line {line}.")
    return path, lines


def _latest(session: Session, task: TaskFacts) -> ProposedNote | None:
    assert task.latest
    folder = session.glance().catalog.folder_of(task.project)
    return proposals.load(session.vault, folder, task.id, task.latest.report.output_digest)
