"""Builds the merge of approved commits. The base moves to it only once it has passed its gates."""

import re
from dataclasses import dataclass

from vault_council._core.wording import some_of
from vault_council._errors import CouncilError
from vault_council._git.command import GitError
from vault_council._git.repository import Repository
from vault_council._notes.kinds import Project


@dataclass(frozen=True)
class Approved:
    task_id: str
    attempt: int
    title: str
    executor: str
    role: str
    commit: str
    stacked: bool = False
    gates: tuple[str, ...] = ()


class DoesNotFit(Exception):
    pass


class CannotSign(CouncilError):
    """Each try may put a passphrase dialog on the person's screen."""


def build_merge(
    repo: Repository, base: str, work: Approved, project: Project, now: float, *, sign: bool
) -> str:
    """One commit on top of `base`."""
    fork, squash = repo.fork(work.task_id), project.merge_style == "squash"
    if work.stacked and squash:  # none of its history comes along
        merged = repo.merge_own(base, work.commit, fork)
    elif fork is None or fork == base or repo.builds_on(base, fork):
        merged = repo.merge(base, work.commit)
    else:
        raise DoesNotFit(f"{project.base} no longer has the commits that it was built on.")
    if merged.conflicts:
        raise DoesNotFit(f"It conflicts with {project.base} in {some_of(merged.conflicts)}.")
    template = project.commit_message or ("{id}: {title}" if squash else "Merge {id}: {title}")
    message = commit_message(template, work.task_id, work.title, work.executor, work.role)
    message += f"Council-Commit: {work.commit}\n" * squash
    parents = [base] if squash else [base, work.commit]
    return signed_commit(repo, merged.tree, parents, message, now, sign)


def signed_commit(
    repo: Repository, tree: str, parents: list[str], message: str, now: float, sign: bool
) -> str:
    try:
        return repo.commit(tree, parents, message, now, sign=sign)
    except GitError as error:
        why = "the signer did not answer in time." if "Timeout: " in str(error) else error
        raise CannotSign(f"The merge could not be signed; {why}") if sign else error from None


def undo_merge(repo: Repository, base: str, commit: str, message: str, now: float) -> str:
    """A commit on top of the one that brought `commit` in, with the files as they were before.

    Merging it is a revert, so it takes the same road as any other work, conflicts included.
    """
    rows = repo.git("rev-list", "--merges", "--parents", f"{commit}..{base}").line.split("\n")
    merges = (row.split(" ")[0] for row in rows if row.split(" ")[2:] == [commit])
    if merge := next(merges, None) or repo.landing_of(commit, base):
        return repo.commit(f"{merge}^^{{tree}}", [merge], message, now)
    raise GitError("The base has no merge commit of that task. Revert its commits with git.")


def commit_message(template: str, task_id: str, title: str, executor: str, role: str) -> str:
    """A title that holds a placeholder, or a line break, stays text."""
    values = {"id": task_id, "title": title, "executor": executor, "role": role}
    values = {name: " ".join(value.split()) for name, value in values.items()}
    text = re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template).strip()
    trailers = {"Council-Task": "id", "Council-Executor": "executor", "Council-Role": "role"}
    lines = [f"{name}: {values[key]}" for name, key in trailers.items() if values[key]]
    return "\n".join([text, "", *lines, ""])
