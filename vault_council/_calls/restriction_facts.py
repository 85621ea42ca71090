"""Finds out, for each project with restricted work, which of its jobs can be restricted here."""

from collections.abc import Mapping
from dataclasses import replace

from vault_council._calls.rules.restriction import is_restricted_draft
from vault_council._calls.sandbox_policy import SandboxPolicy
from vault_council._core.facts import (
    ExecutorFacts,
    Facts,
    MeetingFacts,
    PlanFacts,
    RestrictionFacts,
)
from vault_council._core.network import network_of, with_network
from vault_council._executors.rules.protection import Protection
from vault_council._notes.kinds import Project

_NOT_ABOUT_TO_RUN = ("draft", "merged", "cancelled")
_ABOUT_TO_CALL = ("ready", "approved", "planning", "blocked")  # of a plan or a meeting


def with_restriction(facts: Facts, sandbox_policy: SandboxPolicy) -> Facts:
    """Adds each project's `restriction`. A project with no restricted work costs nothing."""
    about_to_run = {
        task.project
        for task in facts.live.values()
        if task.note and task.note.status not in _NOT_ABOUT_TO_RUN
        if network_of(task, facts.projects[task.project].settings) == "restricted"
    }
    others: list[PlanFacts | MeetingFacts] = [*facts.plans.values(), *facts.meetings.values()]
    for work in (each for each in others if each.note.status in _ABOUT_TO_CALL):
        settings = with_network(facts.projects[work.project].settings, work.note.network)
        if settings.network == "restricted":
            about_to_run.add(work.project)
    with_drafts = {task.project for task in facts.live.values() if is_restricted_draft(task)}
    projects = {}
    for key in about_to_run | with_drafts:
        if not (each := facts.projects[key]).problem:
            executors = facts.executors if key in about_to_run else {}
            restriction = _restriction(each.settings, executors, sandbox_policy)
            projects[key] = replace(each, restriction=restriction)
    return replace(facts, projects={**facts.projects, **projects}) if projects else facts


def _restriction(
    project: Project, executors: Mapping[str, ExecutorFacts], sandbox_policy: SandboxPolicy
) -> RestrictionFacts:
    if why := sandbox_policy.cannot_restrict(project):
        return RestrictionFacts(impossible=why)
    verdicts = {
        name: sandbox_policy.known_verdict(project, name, each.settings)
        for name, each in executors.items()
        if each.settings.enabled and not (each.settings.queue or each.problem or each.unready)
    }
    return RestrictionFacts(
        outside_sandbox={
            name: f"that needs the sandbox, and {verdict.reason}"
            for name, verdict in verdicts.items()
            if verdict and verdict.protection is Protection.OWN
        },
        untried=tuple(name for name, verdict in verdicts.items() if verdict is None),
    )
