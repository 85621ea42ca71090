"""Where an attempt's work begins in git, and how it gets onto the task's branch."""

from pathlib import Path

from vault_council._core.facts import TaskFacts
from vault_council._core.wording import some_of
from vault_council._errors import CouncilError
from vault_council._git import branches, upstream
from vault_council._git.command import GitError
from vault_council._git.merge_commits import commit_message, undo_merge
from vault_council._git.repository import Repository, repository
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX
from vault_council._tasks.record import AttemptRecord
from vault_kit.inert import printable

_CATCHING_UP = ("ready", "conflict", "restack", "recheck")


class CannotStart(CouncilError):
    """The attempt has no commit to start from, as when its dependencies conflict."""


def claim_branch(repo: Path, task: TaskFacts, vault: Path) -> None:
    """Reserves the branch's name for this vault. Raises CouncilError if another was quicker."""
    is_ours = repository(repo).claims.claim(task.branch_prefix, task.id, vault)
    if not (is_ours or task.started):  # one that has begun was copied here with its vault
        raise CouncilError(f"Another vault has just taken the branch {task.branch_name}.")


def with_starting_point(run: AttemptRecord) -> AttemptRecord:
    """Returns the record with the tree, parents and fork point from which the work starts.

    If no executor is to work, the record has the commit to gate instead.
    """
    repo, project = repository(run.context.repo), run.context.project
    if project.merge == "pr":
        try:
            upstream.fetch(repo, project.remote, project.base)
        except GitError as error:
            flag = printable(f"It began on {project.base} as last fetched, since {error}")
            run = run.replace(findings=run.findings.replace(flags=(*run.findings.flags, flag)))
    base, tip, fork = repo.tips_and_fork(run.branch, project.trunk)
    run = run.replace(tip=tip)
    if run.request.widens and not run.retries:  # the rework starts from the edits that are kept
        run = run.replace(tip=_keep_aside(repo, run, run.request.widens))
    if not run.request.needs_executor and run.request.cause != "recheck":
        commit = _commit_to_gate(repo, run, base)
        return run.replace(fork=fork, findings=run.findings.replace(commit=commit))
    run = _built_on(repo, run, _stacked(repo, run, base, fork), fork)
    if run.request.needs_executor:
        return run
    if run.conflicts:
        raise CannotStart(f"It conflicts with {project.base} in {some_of(run.conflicts)}.")
    commit = repo.commit(f"{run.tree}^{{tree}}", run.parents, message_of(run), run.began)
    commit = publish(repo, run, commit)
    aside = run.findings.aside and _carry_aside(repo, run, commit)
    return run.replace(findings=run.findings.replace(commit=commit, aside=aside))


def _keep_aside(repo: Repository, run: AttemptRecord, attempt: int) -> str:
    """Puts an attempt's edits outside the scope on the branch, and returns its new tip."""
    all_edits, kept = repo.all_edits(run.branch, attempt)
    commit = repo.commit(f"{all_edits}^{{tree}}", [kept], message_of(run), run.began)
    return publish(repo, run.replace(tip=kept), commit)


def _carry_aside(repo: Repository, run: AttemptRecord, commit: str) -> bool:
    """Moves the last attempt's edits outside the scope onto `commit`. False if they conflict."""
    merged = repo.merge_own(commit, *repo.all_edits(run.branch, run.widens))
    if not merged.conflicts:
        all_edits = repo.commit(merged.tree, [commit], "Outside the scope\n", run.began)
        repo.keep_all_edits(run.branch, run.number, all_edits)
    return not merged.conflicts


def message_of(run: AttemptRecord) -> str:
    """Returns the message of the attempt's commit."""
    own = "{id}: {title}" + (f" ({run.number})" if run.number > 1 else "")
    project = run.context.project
    title = project.title_in_git(run.title, run.context.privacy)
    return commit_message(project.commit_message or own, run.task_id, title, run.executor, run.role)


def publish(repo: Repository, run: AttemptRecord, commit: str) -> str:
    """Puts the commit on the branch, together with any that the person made meanwhile."""
    tip = repo.tip(run.branch)
    if tip and tip != run.tip:
        if repo.contains(tip, commit):
            return tip
        if run.tip is None and not _has_our_commit(repo, run, tip):
            fix = "It is left alone. Rename it, with `git branch -m`, and the task goes on."
            raise branches.BranchBlocked(f"Someone else has made a branch {run.branch}. {fix}")
        if not repo.contains(commit, tip):
            tree = repo.merge(commit, tip).tree
            commit = repo.commit(tree, [commit, tip], message_of(run), run.began)
    if tip != commit:
        branches.move(repo, run.branch, tip, commit)
    return commit


def _has_our_commit(repo: Repository, run: AttemptRecord, tip: str) -> bool:
    """Returns whether a branch that appeared during the attempt is one that the attempt made."""
    ours, earlier = f"--grep=^Council-Task: {run.task_id}$", [f"^{each}" for each in run.parents]
    return bool(repo.git("rev-list", "--max-count=1", ours, tip, *earlier).line)


def _stacked(repo: Repository, run: AttemptRecord, base: str, fork: str | None) -> str:
    """Returns the base merged with the commits of the dependencies that have not merged."""
    if run.stack and fork and run.same_stack and run.request.cause not in _CATCHING_UP:
        return fork
    for id_, commit in run.stack:
        if repo.contains(commit, base):
            base = commit
        elif not repo.contains(base, commit):
            prefix = run.stack_prefixes.get(id_, DEFAULT_BRANCH_PREFIX)
            merged = repo.merge_own(base, commit, repo.fork(prefix + id_))
            if merged.conflicts:
                clash = f"It cannot be stacked on {id_}, which conflicts in"
                raise CannotStart(f"{clash} {some_of(merged.conflicts)}.")
            subject = f"Stack {run.task_id} on {id_}\n"
            base = repo.commit(merged.tree, [base, commit], subject, run.began)
    return base


def _built_on(repo: Repository, run: AttemptRecord, base: str, fork: str | None) -> AttemptRecord:
    """Starts from the task's branch, merging `base` into it if it has to catch up."""
    tip = run.tip
    if tip is None or tip == run.landed or repo.contains(base, tip):
        return run.replace(parents=(base,), tree=base, fork=base)
    if fork and not repo.contains(base, fork) and repo.contains(tip, fork):
        # What it was built on was rewritten. Merging would bring back what was taken out.
        parents, merged = [base], repo.merge_own(base, tip, fork)
    elif (run.stack or run.request.cause in _CATCHING_UP) and not repo.contains(tip, base):
        parents, merged = [tip, base], repo.merge(tip, base)
    else:
        return run.replace(parents=(tip,), tree=tip, fork=fork)
    conflicts = tuple(map(printable, merged.conflicts))
    return run.replace(parents=tuple(parents), tree=merged.tree, fork=base, conflicts=conflicts)


def _commit_to_gate(repo: Repository, run: AttemptRecord, base: str) -> str:
    """Returns the commit to gate, for an attempt in which no executor works.

    Unless the tip of the branch will do, it first makes that commit and puts it on the branch.
    """
    message, tip = message_of(run), run.tip
    if run.request.cause == "revert":
        return publish(repo, run, undo_merge(repo, base, run.reverts, message, run.began))
    if run.request.cause == "pick":
        return publish(repo, run, run.findings.race[0].commit)
    if run.request.cause == "widen":
        return _keep_aside(repo, run, run.widens)
    if tip and tip != run.landed and not repo.contains(base, tip):
        return tip
    # Offering a commit that the base has would count as merged, with nobody asked.
    return publish(repo, run, repo.commit(f"{base}^{{tree}}", [base], message, run.began))
