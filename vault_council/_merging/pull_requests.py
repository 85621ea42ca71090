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
from vault_council._git.rules.branch_names import branch_name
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


def update_pull_request(
    records: Records, github: GitHub, context: ProjectContext, draft: PullRequestDraft
) -> None:
    """Opens or updates the task's pull request, and records its state."""
    if pull := _PullRequestUpdate(github, context, draft).run():
        records.pulls.put(draft.work.task_id, PullRecord(pull=pull))


class _PullRequestUpdate:
    """One round of bringing a task's pull request up to date."""

    def __init__(self, github: GitHub, context: ProjectContext, draft: PullRequestDraft) -> None:
        self._repo, self._github = repository(context.repo), github
        self._project, self._remote = context.project, context.project.remote
        self._draft, self._work = draft, draft.work
        self._branch = branch_name(draft.work.task_id)

    def run(self) -> PullRequestFacts | None:
        """Pushes and describes approved work, or reads the feedback on it, and returns the state.

        Returns None if the work is not approved, and its pull request has not been merged or
        closed.
        """
        draft, commit = self._draft, self._work.commit
        found = self._github.latest(self._branch) if draft.approved or draft.feedback_from else None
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
            if self._repo.tip(self._branch) == commit:
                branches.move(self._repo, self._branch, commit, found.head_ref_oid)
            return PullRequestFacts(commit, found.url, "returned", feedback)
        if not pushed and not self._push(base):
            why = f"{self._project.base} lacks the commits that it was built on, as they were."
            return PullRequestFacts(commit, "", "returned", why)
        return PullRequestFacts(commit, self._open_or_update(found))

    def _head_of(self, found: PullRequest) -> str:
        """Returns the pull request's head commit, after fetching it if necessary."""
        if not self._repo.has(found.head_ref_oid):
            upstream.fetch_pull(self._repo, self._remote, found.number)
        return found.head_ref_oid

    def _includes_work(self, head: str) -> bool:
        """Returns whether `head` includes our squash of the work, even if it was since rebased."""
        grep, since = f"--grep=^Council-Commit: {self._work.commit}", f"^{self._work.commit}"
        return bool(self._repo.git("rev-list", "--max-count=1", grep, head, since).line)

    def _push(self, base: str) -> bool:
        """Pushes the work as one commit. Returns False if `base` lacks what it was built on."""
        repo, work = self._repo, self._work
        fork = repo.fork(work.task_id) or base
        remote_tip = upstream.tip(repo, self._remote, self._branch)
        if not repo.builds_on(base, fork):
            return False
        if remote_tip and self._includes_work(
            remote_tip
        ):  # we pushed, then crashed before opening it
            return True
        if remote_tip and not (
            repo.contains(work.commit, remote_tip) or repo.is_our_squash(remote_tip)
        ):
            raise CouncilError(
                f"{self._remote}/{self._branch} has commits that are not on this task's branch."
                " Merge them into it, or delete that branch on the remote."
            )
        has_fork = remote_tip and repo.contains(remote_tip, fork)
        parents = [each for each in (remote_tip, None if has_fork else fork) if each]
        message = f"{self._draft.message}Council-Commit: {work.commit}\n"
        tree, sign = f"{work.commit}^{{tree}}", repo.signs_commits()
        commit = signed_commit(repo, tree, parents, message, clock.now(), sign)
        upstream.push(repo, self._remote, self._branch, commit)
        return True

    def _open_or_update(self, found: PullRequest | None) -> str:
        """Opens a pull request, or updates the open one's description, and returns its URL."""
        draft = self._draft
        if found is None or found.state != PullRequestState.OPEN:
            body = with_description("", draft.description)
            return self._github.create(self._branch, self._project.base, draft.title, body)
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
            repo.mark_landed(work.task_id, work.attempt, merge)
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
