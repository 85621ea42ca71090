"""Collects what the merge queue or a pull request needs to know about a task's work."""

from vault_council._calls.mask_secrets import known_secrets
from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.secrets import without_secrets
from vault_council._executors.rules.routing import privacy_of
from vault_council._git.merge_commits import Approved, merge_message
from vault_council._issues.rules.untrusted import closing_line
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.rules.decisions_and_lessons import gates_of
from vault_council._merging.pull_request_text import describe, for_github
from vault_council._merging.pull_requests import PullRequestDraft
from vault_council._merging.rules.commit_body import commit_body
from vault_council._merging.rules.github_references import title_for_commits
from vault_council._merging.rules.queue import pull_answered
from vault_council._snapshot.vault import Vault
from vault_council._tasks.report.summary import summary_of


def approved(vault: Vault, task: TaskFacts, facts: Facts) -> Approved:
    """Returns the commit of the task's latest attempt, with the details that merging it needs."""
    assert task.latest
    report, project = task.latest.report, facts.projects[task.project].settings
    title = project.title_in_git(task.title, privacy_of(task))
    title = title_for_commits(title, task, project)
    about = task.id, report.attempt, title, task.author, report.role
    gates = gates_of(task, facts)
    summary = "" if project.commit_message else _summary_for_git(vault, task, facts)
    texts = summary, closing_line(task)
    return Approved(*about, report.commit, bool(report.stack), gates, task.branch_prefix, *texts)


def _summary_for_git(vault: Vault, task: TaskFacts, facts: Facts) -> str:
    """Returns the body of the merge's message, which is empty for local-only work."""
    assert task.latest
    privacy_filter = PrivacyFilter(vault.index, facts, "internal")
    if not all(map(privacy_filter.may_release, (task.page.path, task.latest.page.path))):
        return ""
    return commit_body(without_secrets(summary_of(vault, task.latest), known_secrets(vault.home)))


def pull_request_draft(
    vault: Vault, task: TaskFacts, facts: Facts, is_approved: bool
) -> PullRequestDraft:
    """Returns what the task's pull request should contain. Only approved work is described."""
    work, project = approved(vault, task, facts), facts.projects[task.project].settings
    message = merge_message(work, project, "{id}: {title}")
    description = (
        describe(PrivacyFilter(vault.index, facts, "internal"), task) if is_approved else ""
    )
    if is_approved and work.closes:
        description = f"{description}\n\n{work.closes}"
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
