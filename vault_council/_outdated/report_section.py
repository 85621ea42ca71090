"""Finds the notes that an attempt's change would make outdated, for its report."""

from collections.abc import Callable

from vault_council._git.command import GitError
from vault_council._git.repository import repository
from vault_council._git.rules.scope import hidden_globs
from vault_council._outdated.check import CodeChange, check_notes
from vault_council._outdated.checked_notes import checked_notes
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.records import Records
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord
from vault_kit.inert import printable

MAX_LISTED_NOTES = 100


def pending_check(
    vault: Vault, records: Records, snapshot: Snapshot, project: str, run: AttemptRecord
) -> Callable[[], None] | None:
    """Returns the work to do on a thread before the report is written, or None if there is none.

    That work stores its result in the attempt's record.
    """
    found = run.findings
    if found.outdated is not None or not (found.outcome == "done" and found.commit and found.fork):
        return None
    if all(file.added and not file.removed for file in found.files):
        return None  # it only adds lines
    if not (notes := checked_notes(vault.index, snapshot.catalog, project)):
        return None
    hidden = hidden_globs(run.context.project.never_share)
    change = CodeChange(repository(run.context.repo), found.fork, found.commit, hidden)

    def check() -> None:
        try:
            outdated = check_notes(change, notes, vault.index.text)
            checked = found.replace(outdated=tuple(outdated[:MAX_LISTED_NOTES]))
        except GitError as error:  # the work is good without it, and the merge is checked again
            flag = printable(f"Notes not checked: {error}")
            checked = found.replace(outdated=()).with_flag(flag)
        records.runs.put(run.task_id, run.replace(findings=checked))

    return check
