"""`merge: pr`: keeps one pull request in step with a task's approved commit, and hears its fate."""

from collections.abc import Collection
from dataclasses import dataclass

from vault_council._daemon.records import PullRecord, Records, Site
from vault_council._knowledge.description import in_place
from vault_council._repo import branches, upstream
from vault_council._repo.github import GitHub, PullRequest
from vault_council._repo.landing import Approved
from vault_council._repo.repository import Repository, repository
from vault_council._resources import render
from vault_council._rules.display import branch_name
from vault_council._rules.facts import Pull
from vault_council._rules.secrets import without_secrets
from vault_kit._inert import printable

_MAX_FEEDBACK_CHARACTERS = 20_000


@dataclass(frozen=True)
class Proposal:
    work: Approved
    title: str
    description: str
    earlier: Collection[str]  # the task's commits that may have been pushed before


def propose(records: Records, site: Site, proposal: Proposal) -> None:
    pull = _in_step(repository(site.repo), GitHub(site.repo), site, proposal)
    records.pulls.put(proposal.work.task_id, PullRecord(pull=pull))


def _in_step(repo: Repository, github: GitHub, site: Site, proposal: Proposal) -> Pull:
    project, work, branch = site.project, proposal.work, branch_name(proposal.work.task_id)
    found = github.latest(branch)
    if found and _holds(repo, project.remote, found, work.commit):
        if found.state != "OPEN":
            return _ended(repo, site, work, found)
        if feedback := _feedback(github, found):
            _take_in(repo, work, found)
            return Pull(work.commit, found.url, "returned", feedback)
    else:
        base = upstream.fetch(repo, project.remote, project.base)
        if (fork := repo.fork(work.task_id)) and not repo.builds_on(base, fork):
            why = f"{project.base} does not have the commits that it was built on, as they were."
            return Pull(work.commit, "", "returned", why)
        upstream.push(repo, project.remote, branch, work.commit, proposal.earlier)
    if found is None or found.state != "OPEN":
        body = in_place("", proposal.description)
        return Pull(work.commit, github.create(branch, project.base, proposal.title, body))
    if (body := in_place(found.body, proposal.description)).split() != found.body.split():
        github.describe(found.number, body)
    return Pull(work.commit, found.url)


def _holds(repo: Repository, remote: str, found: PullRequest, commit: str) -> bool:
    """Teammates may have added commits of their own."""
    if not repo.has(found.head_ref_oid):
        upstream.fetch_pull(repo, remote, found.number)
    return repo.contains(found.head_ref_oid, commit)


def _ended(repo: Repository, site: Site, work: Approved, found: PullRequest) -> Pull:
    if found.state != "MERGED":
        return Pull(work.commit, found.url, "closed")
    base = upstream.fetch(repo, site.project.remote, site.project.base)
    merge = found.merge_commit.oid if found.merge_commit else ""
    if merge and repo.has(merge) and repo.contains(base, merge):
        repo.mark_landed(work.task_id, work.attempt, merge)
    return Pull(work.commit, found.url)


def _take_in(repo: Repository, work: Approved, found: PullRequest) -> None:
    """The next attempt builds on whatever teammates have pushed."""
    branch = branch_name(work.task_id)
    if found.head_ref_oid != work.commit == repo.tip(branch):
        branches.move(repo, branch, work.commit, found.head_ref_oid)


def _feedback(github: GitHub, found: PullRequest) -> str:
    reviews, checks = found.changes_requested(), found.failed_checks()
    comments = [
        each
        for each in (github.comments(found.number) if reviews else ())
        if each.user and each.user.login in (review.login for review in reviews)
        if each.original_commit_id == found.head_ref_oid
    ]
    text = render("notes/returned.md", reviews=reviews, comments=comments, checks=checks)
    return without_secrets(printable(text)).strip()[:_MAX_FEEDBACK_CHARACTERS]
