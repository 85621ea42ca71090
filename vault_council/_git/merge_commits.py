"""Builds the commit that merges approved work. Moving the base to it is the caller's job."""

import re
from dataclasses import dataclass, field

from vault_council._core.wording import some_of
from vault_council._errors import CouncilError
from vault_council._git.command import GitError
from vault_council._git.repository import Repository
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX, Project


@dataclass(frozen=True)
class Approved:
    """An attempt's approved commit, with the details that merging it needs."""

    task_id: str
    attempt: int
    title: str
    executor: str
    role: str
    commit: str
    stacked: bool = False
    gates: tuple[str, ...] = ()
    branch_prefix: str = DEFAULT_BRANCH_PREFIX
    # The body of the merge's message. A change to it is no reason to gate the merge again.
    summary: str = field(default="", compare=False)
    closes: str = field(default="", compare=False)  # the line that closes its issue

    @property
    def branch(self) -> str:
        return self.branch_prefix + self.task_id


class CannotMerge(Exception):
    """The work conflicts with the base, or the base has lost the commits that it was built on."""


class CannotSign(CouncilError):
    """Signing a commit failed.

    It has its own class because each retry may put a passphrase dialog on the person's screen.
    """


def build_merge(
    repo: Repository, base: str, work: Approved, project: Project, now: float, *, sign: bool
) -> str:
    """Returns a new merge or squash commit that adds the work to the commit `base`.

    No branch is moved. Raises DoesNotFit if the work cannot be merged.
    """
    fork, squash = repo.fork(work.branch), project.merge_style == "squash"
    if work.stacked and squash:  # a squash brings in none of the stack's history
        merged = repo.merge_own(base, work.commit, fork)
    elif fork is None or fork == base or repo.builds_on(base, fork):
        merged = repo.merge(base, work.commit)
    else:
        raise CannotMerge(f"{project.base} no longer has the commits that it was built on.")
    if merged.conflicts:
        raise CannotMerge(f"It conflicts with {project.base} in {some_of(merged.conflicts)}.")
    message = merge_message(work, project, "{id}: {title}" if squash else "Merge {id}: {title}")
    if squash:
        message += f"Council-Commit: {work.commit}\n"
    parents = [base] if squash else [base, work.commit]
    return signed_commit(repo, merged.tree, parents, message, now, sign)


def signed_commit(
    repo: Repository, tree: str, parents: list[str], message: str, now: float, sign: bool
) -> str:
    """Creates a commit, signed if `sign` is true. Raises CannotSign if signing fails."""
    try:
        return repo.commit(tree, parents, message, now, sign=sign)
    except GitError as error:
        why = "the signer did not answer in time." if "Timeout: " in str(error) else error
        raise CannotSign(f"The merge could not be signed; {why}") if sign else error from None


def undo_merge(repo: Repository, base: str, commit: str, message: str, now: float) -> str:
    """Returns a commit that reverts the merge of `commit` into `base`.

    Its parent is that merge, and its files are those from before it. So a revert is merged like any
    other work, and its conflicts are handled in the same way.
    """
    rows = repo.git("rev-list", "--merges", "--parents", f"{commit}..{base}").line.split("\n")
    merges = (row.split(" ")[0] for row in rows if row.split(" ")[2:] == [commit])
    if merge := next(merges, None) or repo.squash_of(commit, base):
        return repo.commit(f"{merge}^^{{tree}}", [merge], message, now)
    raise GitError("The base has no merge commit of that task. Revert its commits with git.")


def merge_message(work: Approved, project: Project, subject: str) -> str:
    """Returns our subject with the work's summary, or else the project's own message."""
    about = work.task_id, work.title, work.executor, work.role
    if project.commit_message:
        return commit_message(project.commit_message, *about, body=work.closes)
    body = "\n\n".join(filter(None, (work.summary, work.closes)))
    return commit_message(subject, *about, body=body)


def commit_message(
    template: str, task_id: str, title: str, executor: str, role: str, *, body: str = ""
) -> str:
    """Fills in the message template, and appends the body and our trailers.

    A placeholder inside a value is not expanded, and a line break in one becomes a space.
    """
    values = {"id": task_id, "title": title, "executor": executor, "role": role}
    values = {name: " ".join(value.split()) for name, value in values.items()}
    text = re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template).strip()
    trailers = {"Council-Task": "id", "Council-Executor": "executor", "Council-Role": "role"}
    lines = [f"{name}: {values[key]}" for name, key in trailers.items() if values[key]]
    return "\n".join([f"{text}\n\n{body}" if body else text, "", *lines, ""])
