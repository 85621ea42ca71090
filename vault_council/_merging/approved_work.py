"""Collects what the merge queue or a pull request needs to know about a task's work."""

from vault_council._calls.mask_secrets import known_secrets
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.secrets import without_secrets
from vault_council._executors.rules.routing import privacy_of
from vault_council._git.merge_commits import Approved, commit_message
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.rules.decisions_and_lessons import gates_of
from vault_council._merging.pull_request_text import describe, for_github
from vault_council._merging.pull_requests import PullRequestDraft
from vault_council._merging.rules.github_references import title_for_commits
from vault_council._merging.rules.queue import pull_answered
from vault_council._snapshot.vault import Vault
from vault_kit.links import title_of


def approved(task: TaskFacts, facts: Facts) -> Approved:
    """Returns the commit of the task's latest attempt, with the details that merging it needs."""
    assert task.latest
    report, project = task.latest.report, facts.projects[task.project].settings
    title = project.title_in_git(title_of(task.page.path), privacy_of(task))
    title = title_for_commits(title, task, project)
    about = task.id, report.attempt, title, task.author, report.role
    gates = gates_of(task, facts)
    return Approved(*about, report.commit, bool(report.stack), gates, task.branch_prefix)


def pull_request_draft(
    vault: Vault, task: TaskFacts, facts: Facts, is_approved: bool
) -> PullRequestDraft:
    """Returns what the task's pull request should contain. Only approved work is described."""
    work, project = approved(task, facts), facts.projects[task.project].settings
    about = work.task_id, work.title, work.executor, work.role
    message = commit_message(project.commit_message or "{id}: {title}", *about)
    description = (
        describe(PrivacyFilter(vault.index, facts, "internal"), task) if is_approved else ""
    )
    texts = (
        for_github(message.partition("\n")[0]),
        without_secrets(description, known_secrets(vault.home)),
    )
    reports = [each.report for each in task.attempts[::-1]]
    urls = [task.pull.url if task.pull else "", *(each.pull_request for each in reports)]
    return PullRequestDraft(
        work,
        is_approved,
        message,
        *texts,
        feedback_from=pull_answered(task),
        last_url=next(filter(None, urls), ""),
        new_branch=project.branch_prefix + task.id,
        own_commits=frozenset([work.commit, *task.branch.offered.values()]),
    )
