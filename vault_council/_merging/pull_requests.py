"""Implements `merge: pr`: keeps a pull request up to date with a task, and reads its outcome.

We push one commit that has the approved files. The task's branch stays on this machine, because it
also holds the attempts that were rejected.
"""

from dataclasses import dataclass

from vault_council._calls.record import ProjectContext
from vault_council._core.facts import PullRequestFacts
from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError
from vault_council._git import branches, upstream
from vault_council._git.merge_commits import Approved, signed_commit
from vault_council._git.repository import repository
from vault_council._merging.github import GitHub, PullRequest, PullRequestState
from vault_council._merging.pull_request_text import with_description
from vault_council._merging.record import PullRecord
from vault_council._resources import render
from vault_council._snapshot.records import Records
from vault_kit import clock
from vault_kit.inert import printable

_MAX_FEEDBACK_CHARACTERS = 20_000


@dataclass(frozen=True)
class PullRequestDraft:
    """The commit and the texts that a task's pull request should have."""

    work: Approved  # from the latest attempt; it may be pushed only if `approved`
    approved: bool
    message: str
    title: str
    description: str
    feedback_from: str  # the URL of the pull request whose feedback led to this attempt, if any
    last_url: str  # of the task's latest pull request, if it has had one
    new_branch: str  # on the remote, for a pull request that has yet to be opened
    own_commits: frozenset[str]  # those of the task's that we may have pushed a squash of


class _BranchTaken(CouncilError):
    """The remote has someone else's branch under the name that we would push to."""


def update_pull_request(
    records: Records, github: GitHub, context: ProjectContext, draft: PullRequestDraft
) -> None:
    """Opens or updates the task's pull request, and records its state."""
    try:
        pull = _PullRequestUpdate(github, context, draft).run()
    except _BranchTaken:
        records.pulls.put(draft.work.task_id, PullRecord(taken=draft.new_branch))
        raise
    if pull:
        records.pulls.put(draft.work.task_id, PullRecord(pull=pull))


class _PullRequestUpdate:
    """One round of bringing a task's pull request up to date."""

    def __init__(self, github: GitHub, context: ProjectContext, draft: PullRequestDraft) -> None:
        self._repo, self._github = repository(context.repo), github
        self._project, self._remote = context.project, context.project.remote
        self._draft, self._work = draft, draft.work

    def run(self) -> PullRequestFacts | None:
        """Pushes and describes approved work, or reads the feedback on it, and returns the state.

        Returns None if the work is not approved, and its pull request has not been merged or
        closed.
        """
        draft, commit = self._draft, self._work.commit
        found = self._find() if draft.approved or draft.feedback_from else None
        # Fetched after GitHub was asked, so that it has any merge commit which GitHub names.
        base = upstream.fetch(self._repo, self._remote, self._project.base)
        pushed = found is not None and self._includes_work(self._head_of(found))
        if (
            found
            and found.state != PullRequestState.OPEN
            and (pushed or found.url == draft.feedback_from)
        ):
            return self._record_outcome(found, base)
        if not draft.approved:
            return None
        if found and pushed and (feedback := self._feedback(found)):
            # The next attempt builds on whatever teammates have pushed.
            if self._repo.tip(self._work.branch) == commit:
                branches.move(self._repo, self._work.branch, commit, found.head_ref_oid)
            return PullRequestFacts(commit, found.url, "returned", feedback)
        if not pushed and not self._push(found, base):
            why = f"{self._project.base} lacks the commits that it was built on, as they were."
            return PullRequestFacts(commit, "", "returned", why)
        return PullRequestFacts(commit, self._open_or_update(found))

    def _find(self) -> PullRequest | None:
        """Returns the task's latest pull request. One that only shares its branch's name is not."""
        url, last = self._draft.last_url, None
        if (number := url.rpartition("/")[2]).isdecimal():
            last = self._github.view(int(number))
        if last and last.url != url and not self._holds_our_work(self._head_of(last)):
            last = None  # the remote is another repository now
        if last and last.state == PullRequestState.OPEN:
            return last
        newest = self._github.latest(self._draft.new_branch)
        if newest is None or (last and newest.number <= last.number):
            return last
        return newest if self._holds_our_work(self._head_of(newest)) else last

    def _holds_our_work(self, head: str) -> bool:
        """Returns whether a branch of the remote was pushed for this task, by us or by hand."""
        repo, base = self._repo, self._repo.require_tip(self._project.trunk)
        if self._includes_work(head):
            return True
        trailers = "--format=%(trailers:key=Council-Commit,valueonly)"
        squashed = repo.git("log", "--no-show-signature", trailers, f"{base}..{head}").line.split()
        if squashed:
            return not self._draft.own_commits.isdisjoint(squashed)
        return repo.contains(self._work.commit, head) and not repo.contains(base, head)

    def _head_of(self, found: PullRequest) -> str:
        """Returns the pull request's head commit, after fetching it if necessary."""
        if not self._repo.has(found.head_ref_oid):
            upstream.fetch_pull(self._repo, self._remote, found.number)
        return found.head_ref_oid

    def _includes_work(self, head: str) -> bool:
        """Returns whether `head` includes our squash of the work, even if it was since rebased."""
        grep, since = f"--grep=^Council-Commit: {self._work.commit}", f"^{self._work.commit}"
        return bool(self._repo.git("rev-list", "--max-count=1", grep, head, since).line)

    def _push(self, found: PullRequest | None, base: str) -> bool:
        """Pushes the work as one commit. Returns False if `base` lacks what it was built on."""
        repo, work = self._repo, self._work
        is_open = found and found.state == PullRequestState.OPEN
        branch = found.head_ref_name if found and is_open else self._draft.new_branch
        fork = repo.fork(work.branch) or base
        remote_tip = upstream.tip(repo, self._remote, branch)
        if not repo.builds_on(base, fork):
            return False
        if remote_tip and self._includes_work(remote_tip):  # we pushed, then crashed
            return True
        if remote_tip:
            is_known = is_open or (found and found.head_ref_oid == remote_tip)
            if not (is_known or self._holds_our_work(remote_tip)):
                fix = "Set the project's `branch_prefix`; the inbox proposes one."
                raise _BranchTaken(f"{self._remote}/{branch} is someone else's branch. {fix}")
            if not (repo.contains(work.commit, remote_tip) or repo.is_our_squash(remote_tip)):
                raise CouncilError(
                    f"{self._remote}/{branch} has commits that are not on this task's branch."
                    f" Merge them into {work.branch}."
                )
        has_fork = remote_tip and repo.contains(remote_tip, fork)
        parents = [each for each in (remote_tip, None if has_fork else fork) if each]
        message = f"{self._draft.message}Council-Commit: {work.commit}\n"
        tree, sign = f"{work.commit}^{{tree}}", repo.signs_commits()
        commit = signed_commit(repo, tree, parents, message, clock.now(), sign)
        upstream.push(repo, self._remote, branch, commit)
        return True

    def _open_or_update(self, found: PullRequest | None) -> str:
        """Opens a pull request, or updates the open one's description, and returns its URL."""
        draft = self._draft
        if found is None or found.state != PullRequestState.OPEN:
            body = with_description("", draft.description)
            return self._github.create(draft.new_branch, self._project.base, draft.title, body)
        if (body := with_description(found.body, draft.description)).split() != found.body.split():
            self._github.describe(found.number, body)
        return found.url

    def _record_outcome(self, found: PullRequest, base: str) -> PullRequestFacts:
        """Returns the state of a merged or closed pull request, and records the merge commit."""
        repo, work = self._repo, self._work
        if found.state != PullRequestState.MERGED:
            return PullRequestFacts(work.commit, found.url, "closed")
        merge = found.merge_commit.oid if found.merge_commit else ""
        if merge and repo.has(merge) and repo.contains(base, merge):
            repo.mark_landed(work.branch, work.attempt, merge)
        return PullRequestFacts(work.commit, found.url)

    def _feedback(self, found: PullRequest) -> str:
        """Returns the requested changes and the failed checks as text for the next attempt."""
        reviews, checks = found.changes_requested(), found.failed_checks()
        comments = [
            each
            for each in (self._github.comments(found.number) if reviews else ())
            if each.user and each.user.login in (review.login for review in reviews)
            if each.original_commit_id == found.head_ref_oid
        ]
        text = render("notes/returned.md", reviews=reviews, comments=comments, checks=checks)
        return without_secrets(printable(text)).strip()[:_MAX_FEEDBACK_CHARACTERS]
