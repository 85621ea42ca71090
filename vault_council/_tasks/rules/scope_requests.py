"""What an executor may ask to have added to its scope, and when the person has granted that."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vault_council._core import user_input
from vault_council._core.facts import TaskFacts
from vault_council._git.rules.scope import caseless_matcher, in_scope, included, matcher
from vault_council._notes.kinds import Task
from vault_council._notes.replies import GRANT_SCOPE
from vault_kit import inert

MAX_GLOBS = 20


class ScopeRequest(NamedTuple):
    """An executor's `needs_scope`, sorted out."""

    globs: tuple[str, ...]  # those that the person can grant
    refused: tuple[str, ...]  # a line on each of the others


def read_request(
    asked: Sequence[str],
    scope: Sequence[str],
    always_in_scope: Sequence[str],
    hidden_globs: Sequence[str],
) -> ScopeRequest:
    """Returns the globs that would widen the scope, and why each of the others would not."""
    globs, refused = dict[str, None](), []
    for written in asked[:MAX_GLOBS]:
        glob = _as_glob(written)
        if glob is None:
            refused.append(f"{written[:200]}: not a glob within the repo")
        elif caseless_matcher(hidden_globs)(glob.lstrip("/")):
            refused.append(f"{glob}: never shared, whatever the scope")
        elif _is_covered(glob, scope, always_in_scope):
            refused.append(f"{glob}: in the scope already")
        else:
            globs[glob] = None
    if more := len(asked[MAX_GLOBS:]):
        refused.append(f"and {more} more, since it may ask for at most {MAX_GLOBS}")
    return ScopeRequest(tuple(globs), tuple(refused))


def _as_glob(written: str) -> str | None:
    """Returns the glob as a task's `scope` would read it, or None if it could not stand there."""
    note, problem = Task.read({"scope": [written]})
    if problem or note is None or len(note.scope) != 1:
        return None
    glob = note.scope[0]
    is_harmless = inert.is_plain(glob) and "[[" not in glob.replace("[[...", "")
    return glob if is_harmless and not glob.startswith(("!", "#", "~")) else None


def _is_covered(glob: str, scope: Sequence[str], always_in_scope: Sequence[str]) -> bool:
    """Returns whether the scope has all that the glob names. In doubt, it does not."""
    if not scope or glob in always_in_scope:
        return True
    if "*" in glob or glob.endswith("/"):  # an exclusion may take away a part of it
        return glob in scope and list(scope) == included(scope)
    return in_scope(scope)(path := glob.lstrip("/")) or matcher(always_in_scope)(path)


def widened(scope: Sequence[str], globs: Iterable[str]) -> list[str]:
    """Returns the scope with these globs added. It never has fewer files than before."""
    added = list(dict.fromkeys(globs))
    if not (scope and added):
        return list(scope)  # an empty scope is the whole repo
    # A scope of only exclusions is everything else. The new globs go last, since the last decides.
    kept = scope if included(scope) else ["**", *scope]
    return [*(glob for glob in kept if glob not in added), *added]


def is_granted(task: TaskFacts) -> bool:
    """Returns whether the person has ticked the box for the scope that the last attempt asks for.

    The box is in the report, and for a blocked attempt also among its question's options.
    """
    latest = task.latest
    if latest is None or not latest.report.needs_scope or latest.report.verdict is not None:
        return False
    asked = (each for each in task.questions if each.question.attempt == task.started)
    answers = (line for each in asked for line in user_input.answer_to(each).text.split("\n"))
    return latest.review.grant_scope or any(each.startswith(GRANT_SCOPE) for each in answers)


def scope_to_write(task: TaskFacts) -> list[str] | None:
    """Returns the task's scope with what was granted, or None if its note lacks nothing."""
    if not (task.note and task.note.scope and task.latest and is_granted(task)):
        return None
    scope, granted = task.note.scope, task.latest.report.needs_scope
    exclusions = [place for place, glob in enumerate(scope) if glob.startswith("!")]
    in_effect = scope[max(exclusions, default=-1) + 1 :]
    return None if set(granted) <= set(in_effect) else widened(scope, granted)
