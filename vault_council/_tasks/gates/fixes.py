"""Finds what the gates have changed in a task's own files, as a formatter does."""

from collections.abc import Collection

from vault_council._calls.record import ProjectContext
from vault_council._core.secrets import count_secrets
from vault_council._git.repository import repository
from vault_council._git.rules.change_filter import MAX_FILE_BYTES, Bounds
from vault_council._git.rules.scope import hidden_globs
from vault_council._tasks.gates.clean_copy import GateRun
from vault_council._tasks.record import GateFix


def fix_made_by(
    run: GateRun, context: ProjectContext, task_files: Collection[str]
) -> GateFix | None:
    """Returns the run's edits to the task's files, or None if it made none.

    Only a change to a file's content or mode counts. A new file is a build's output, and a deleted
    one is a clean-up.
    """
    repo, workspace = repository(context.repo), run.workspace
    edited = [
        path
        for path in workspace.edited()
        if path in task_files and path not in run.lent and not (workspace.path / path).is_symlink()
    ]
    if not edited:
        return None
    secrets = run.secrets()

    def gained_a_secret(path: str) -> bool:
        before = repo.blob(run.commit, path, MAX_FILE_BYTES).decode(errors="replace")
        with (workspace.path / path).open("rb") as file:
            after = file.read(MAX_FILE_BYTES).decode(errors="replace")
        return count_secrets(after, secrets) > count_secrets(before, secrets)

    with_secrets = tuple(filter(gained_a_secret, edited))
    wanted = [path for path in edited if path not in with_secrets]
    bounds = Bounds((), hidden_globs(context.project.never_share), only=wanted)
    collected = workspace.collect(bounds) if wanted else None
    if collected and repo.changes(run.commit, collected.tree):
        return GateFix(tree=collected.tree, with_secrets=with_secrets)
    return GateFix(with_secrets=with_secrets) if with_secrets else None
