"""The properties of an attempt's report, which rules and dashboards read."""

from datetime import datetime

from vault_council._calls.record import Reply
from vault_council._calls.shared_note_parts import (
    privacy_property,
    usage_properties,
)
from vault_council._core.facts import TaskFacts
from vault_council._core.wording import cut_to
from vault_council._knowledge.brief import BriefSources
from vault_council._knowledge.rules.decisions_and_lessons import scope_of_lesson
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX
from vault_council._replies.opinion import opinion_in
from vault_council._tasks.proof.write import proof_properties
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.report import race_and_panel
from vault_council._tasks.rules.gates import gating_digest
from vault_council._tasks.rules.headline import Severity, concerns_in, labels_of, size_of
from vault_council._tasks.rules.lifecycle import is_redirected
from vault_kit import inert
from vault_kit.edit import (
    Changes,
)
from vault_kit.links import wikilink

_LESSON_CHARACTERS = 300


def opening_properties(run: AttemptRecord) -> Changes:
    """Returns the properties of a report whose attempt has just begun."""
    prefix = run.context.project.branch_prefix
    return {
        "privacy": privacy_property(run.context.privacy),
        "retries": run.retries or None,
        "executor": inert.line(run.executor) or None,
        "outcome": "running",
        "cause": run.request.cause,
        "started": datetime.fromtimestamp(run.began).isoformat(timespec="milliseconds"),
        "given": run.request.receipts or None,
        "role": inert.line(run.role),
        "branch_prefix": None if prefix == DEFAULT_BRANCH_PREFIX else prefix,
        "stacked_on": [" ".join(each) for each in run.stack] or None,
        **links_to_given(run.brief.given),
        **_rejection_properties(run),
    }


def _rejection_properties(run: AttemptRecord) -> Changes:
    """Returns the start of the feedback with which the last attempt was rejected."""
    if run.request.cause == "rejected" and (feedback := run.request.general_feedback):
        return {"asked_for": inert.line(feedback[: 2 * _LESSON_CHARACTERS])}
    return {}


def outcome_properties(task: TaskFacts, run: AttemptRecord) -> Changes:
    """Returns the properties that a report gains when its attempt ends."""
    found, project = run.findings, run.context.project
    concerns = concerns_in(found)
    return {
        "outcome": found.outcome,
        "why": inert.line(found.why),
        "commit": found.commit or None,
        "output_digest": found.output.digest if found.output else None,
        **usage_properties(found.usage),
        "cost_from": "price list" if found.priced else None,
        "paid_by": found.paid_by or None,
        "retries": run.retries or None,
        "model": inert.line(found.model) or None,
        "seconds": round(found.seconds, 1),
        "lines": found.lines,
        "size": size_of(found) or None,
        "problems": labels_of(concerns, Severity.PROBLEM) or None,
        "warnings": labels_of(concerns, Severity.WARNING) or None,
        **race_and_panel.properties(run),
        "gated_by": gating_digest(project, project.gates) if found.outcome == "base-red" else None,
        "passed_gates": [inert.line(c.command) for c in found.checks if c.passed] or None,
        **_failed_gate_properties(run),
        **proof_properties(run),
        "needs_scope": found.needs_scope or None,
        "activity": None,
        "redirected": is_redirected(task) or None,
        "flagged": bool(found.flags),
        "unchanged": found.unchanged or None,
        "lesson": cut_to(inert.line(found.lesson), _LESSON_CHARACTERS) or None,
        "lesson_scope": _lesson_scope(run) or None,
        **(opinion_properties(found.opinion) if found.opinion else {}),
    }


def _lesson_scope(run: AttemptRecord) -> list[str]:
    """Returns where the attempt's lesson applies, if it has one and the task does not say."""
    if run.scope or not run.findings.lesson:
        return []
    globs = scope_of_lesson([each.path for each in run.findings.files])
    return globs if all(map(inert.is_plain, globs)) else []


def _failed_gate_properties(run: AttemptRecord) -> Changes:
    """Returns the first gate that failed and its last line of output."""
    failed = next((c for c in run.findings.checks if not (c.passed or c.teardown)), None)
    if failed is None:
        return {}
    last_line = failed.output.strip().rpartition("\n")[2] if run.context.project.diffs else ""
    return {
        "failed_gate": inert.line(failed.command),
        "failed_gate_output": inert.line(last_line[:_LESSON_CHARACTERS]) or None,
    }


def links_to_given(given: BriefSources) -> Changes:
    """Returns links to the decisions and lessons in a brief, which rules later count."""
    paths = {f"{kind}s": given.by_kind.get(kind, []) for kind in ("decision", "lesson")}
    return {name: list(map(wikilink, each)) or None for name, each in paths.items()}


def verdict_of(reply: Reply) -> str:
    return opinion_in(reply.text, truncated=reply.truncated)


def opinion_properties(reply: Reply) -> Changes:
    return {
        "reviewer": inert.line(reply.executor),
        "opinion": (verdict_of(reply) or "unclear") if reply.outcome == "done" else None,
        **usage_properties(reply.usage, "review_"),
        "review_seconds": round(reply.seconds, 1),
    }
