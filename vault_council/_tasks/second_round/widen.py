"""Widens a task's scope for an attempt that also reworks it."""

from collections.abc import Sequence

from vault_council._core.facts import TaskFacts
from vault_council._git.repository import Repository
from vault_council._git.rules.scope import in_scope, literal_glob
from vault_council._tasks.rules.scope_requests import widened
from vault_kit import inert


def paths_kept_aside(repo: Repository, branch: str, attempt: int) -> tuple[str, ...]:
    """Returns the paths of an attempt's edits outside the scope."""
    with_them, without = repo.all_edits(branch, attempt)
    return tuple(each.path for each in repo.changes(without, with_them))


def widened_scope(scope: Sequence[str], paths: Sequence[str]) -> tuple[str, ...]:
    """Returns the scope with a glob for each path that it lacks."""
    lacking = (path for path in paths if inert.is_plain(path) and not in_scope(scope)(path))
    return tuple(widened(scope, map(literal_glob, lacking)))


def with_scope_of(task: TaskFacts, paths: Sequence[str]) -> TaskFacts:
    """Returns the task as it will be once its note has the wider scope."""
    assert task.note
    scope = widened_scope(task.note.scope, paths)
    return task.replace(note=task.note.model_copy(update={"scope": scope}))
