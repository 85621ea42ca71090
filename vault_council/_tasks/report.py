"""Writes the notes of an attempt: its report, its question, and its line in Memory.md."""

import hashlib
import posixpath
import re
from datetime import datetime

from vault_council._calls.record import Reply
from vault_council._calls.shared_note_parts import (
    NoteOrigin,
    privacy_property,
    usage_properties,
    write_question,
)
from vault_council._core.call_outcome import PAYER_WORDS
from vault_council._core.facts import AttemptFacts, TaskFacts
from vault_council._core.wording import cut_to
from vault_council._git.repository import repository
from vault_council._git.rules.scope import literal_glob
from vault_council._knowledge.brief import BriefSources
from vault_council._notes.diff_comments import END_OF_DIFFS
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX, OUTAGES
from vault_council._notes.replies import APPROVE, FEEDBACK, REJECT, WIDEN
from vault_council._replies.opinion import opinion_in
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks import report_race_and_panel
from vault_council._tasks.attempt_result import MAX_LISTED
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.rules.failure_cause import advice_on
from vault_council._tasks.rules.gates import gating_digest
from vault_council._tasks.rules.lifecycle import is_redirected
from vault_council._tasks.start import wording_of
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.edit import (
    Changes,
    add_section_before,
    append,
    new_note,
    newline_of,
    set_properties,
    with_body,
)
from vault_kit.links import file_name, wikilink
from vault_kit.note import parse

_LESSON_CHARACTERS = 300
_MAX_IMAGE_BYTES = 5_000_000


def open_report(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> str:
    """Creates the report of an attempt that has just begun, and returns its path."""
    properties = {**_origin(task, run).properties("report"), **_opening_properties(run)}
    text = new_note(properties, f"{render('notes/running.md', run=run)}## {FEEDBACK}\n\n")
    return vault.create(f"{folder}/Reports", f"{task.id} attempt {run.number}", text)


def reopen_report(vault: Vault, report: AttemptFacts, run: AttemptRecord) -> None:
    """Shows that an attempt runs again after an outage. What the person typed there stays."""
    placeholder = render("notes/running.md", run=run)
    changes = {**_opening_properties(run), "why": None}

    def reopen(text: str) -> str:
        return set_properties(_with_our_text(text, placeholder, run), changes)

    vault.update(report.page.path, reopen)


def _with_our_text(text: str, new: str, run: AttemptRecord) -> str:
    """Puts `new` first in the report, in place of what we wrote there before."""
    newline, typed = newline_of(text), parse(text).body
    for ours in (render("notes/running.md", run=run), run.outage_report):
        typed = typed.replace(ours.replace("\n", newline), "", 1)
    if run.retries:
        typed = re.sub(rf"(\r?\n)- \[ \] {REJECT}\s*$", "", typed, count=1, flags=re.MULTILINE)
    return with_body(text, new.replace("\n", newline) + typed)


def _opening_properties(run: AttemptRecord) -> Changes:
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
    """Returns the feedback for a later lesson, or marks that there is nothing to learn."""
    if run.request.cause != "rejected":
        return {}
    if feedback := run.request.general_feedback:
        return {"asked_for": inert.line(feedback[: 2 * _LESSON_CHARACTERS])}
    return {"learnt": ["rejection"]}


def conclude(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> AttemptRecord:
    """Writes the report, above what the person typed there. Returns the record to keep."""
    latest, as_given, run = task.latest, run, report_race_and_panel.with_headline(run)
    found = run.findings
    if latest and latest.report.outcome != "running":
        return run.replace(outage_report="")
    if run.wording and wording_of(vault, task) not in ("", run.wording):
        edited = "The task's text was edited while it ran. This is the work on the earlier text."
        run = run.replace(findings=(found := found.replace(flags=(edited, *found.flags))))
    if found.widened and task.note and task.note.scope:
        plain = (literal_glob(path) for path in found.widened if inert.is_plain(path))
        scope = {"scope": list(dict.fromkeys([*task.note.scope, *plain]))}
        vault.update(task.page.path, lambda text: set_properties(text, scope))
    report = _body(vault, folder, task, run)
    properties = _outcome_properties(task, run)
    if found.dissent:
        _tell_dissent(vault, folder, task, run)

    # Below the feedback, so that one types first and ticks last.
    verdicts = (APPROVE, REJECT) if found.outcome == "done" else (REJECT,)
    boxes = "".join(f"- [ ] {verdict}\n" for verdict in verdicts)

    def fill_in(text: str) -> str:
        text = _with_our_text(text, report, run)
        return set_properties(append(text, f"\n\n{boxes}"), properties)

    vault.update(latest.page.path if latest else open_report(vault, folder, task, run), fill_in)
    # A race's entries, and edits that were set aside, are kept under the attempt's number.
    can_repeat = found.outcome in OUTAGES and not (found.race or found.aside or found.dissent)
    return as_given.replace(outage_report=report if can_repeat else "")


def _body(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> str:
    """Returns the report's text, after writing the question and the images that it links."""
    found = run.findings
    return render(
        "notes/report.md",
        run=run,
        figures=_figures(run),
        question=_ask(vault, folder, task, run) if found.question else None,
        likely_cause=advice_on(found, sandboxed=run.access is not None),
        max_listed=MAX_LISTED,
        widen=WIDEN,
        end_of_diffs=END_OF_DIFFS,
        given=run.brief.given,
        opinion=found.opinion and _verdict_of(found.opinion),
        **report_race_and_panel.values(vault, folder, task, run),
        images=_attach(vault, folder, run),
    )


def _outcome_properties(task: TaskFacts, run: AttemptRecord) -> Changes:
    found, project = run.findings, run.context.project
    return {
        "outcome": found.outcome,
        "why": inert.line(found.why),
        "commit": found.commit or None,
        **usage_properties(found.usage),
        "cost_from": "price list" if found.priced else None,
        "paid_by": found.paid_by or None,
        "retries": run.retries or None,
        "model": inert.line(found.model) or None,
        "seconds": round(found.seconds, 1),
        "lines": found.lines,
        **report_race_and_panel.properties(run),
        "gated_by": gating_digest(project, project.gates) if found.outcome == "base-red" else None,
        "passed_gates": [inert.line(c.command) for c in found.checks if c.passed] or None,
        **_failed_gate_properties(run),
        "activity": None,
        "redirected": is_redirected(task) or None,
        "flagged": bool(found.flags),
        "lesson": cut_to(inert.line(found.lesson), _LESSON_CHARACTERS) or None,
        **(_opinion_properties(found.opinion) if found.opinion else {}),
    }


def _failed_gate_properties(run: AttemptRecord) -> Changes:
    """Returns the first gate that failed and its last line of output, for a later lesson."""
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


def add_opinion(vault: Vault, report: str, reply: Reply) -> None:
    """Adds a second opinion to a report that is already written."""
    section = render("notes/opinion.md", reply=reply, opinion=_verdict_of(reply))

    def add(text: str) -> str:
        return set_properties(
            add_section_before(text, "Routing", section), _opinion_properties(reply)
        )

    vault.update(report, add)


def show(vault: Vault, report: AttemptFacts, activity: str | None) -> None:
    """Shows a running attempt's last activity in its report."""
    if activity:
        vault.update(report.page.path, lambda text: set_properties(text, {"activity": activity}))


def send_back(
    vault: Vault, report: AttemptFacts, verdict: str, reason: str | None, **shown: object
) -> None:
    """Records in the report why approved work goes back to its executor."""
    section = render("notes/sent-back.md", reason=reason, **shown)

    def add(text: str) -> str:
        body = Body(parse(text).body)
        first = next((line for line in body.lines if line.startswith("## ")), "")
        return set_properties(
            add_section_before(text, first[3:].strip(), section), {"verdict": verdict}
        )

    vault.update(report.page.path, add)


def record_merge(vault: Vault, folder: str, task: TaskFacts, now: float) -> None:
    """Marks the report as merged, and adds a line to the project's Memory.md."""
    assert task.latest
    report, memory = task.latest, f"{folder}/Memory.md"
    commit = report.report.commit[:12]
    by = f" by {inert.line(task.author)}" if task.author else ""
    line = (
        f"- {datetime.fromtimestamp(now):%Y-%m-%d} merged {task.id} {wikilink(task.page.path)}{by}"
        f" ({wikilink(report.page.path, 'report')}, {commit})\n"
    )
    vault.writer.create(
        memory, new_note({"council": "memory"}, "What has merged, oldest first.\n\n")
    )
    decided = datetime.fromtimestamp(now).isoformat(timespec="milliseconds")
    merged = {"verdict": "merged", "decided": decided}
    vault.update(memory, lambda text: text if commit in text else append(text, line))
    vault.update(report.page.path, lambda text: set_properties(text, merged))


def _ask(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> str:
    """Returns the path of the attempt's question, and writes it unless it exists."""
    for asked in task.questions:
        if asked.question.attempt == run.number:
            return asked.page.path
    return write_question(
        vault,
        folder,
        _origin(task, run),
        asker=run.executor,
        question=run.findings.question,
        options=run.findings.options,
        may_remember=run.findings.outcome == "blocked",
    )


def _tell_dissent(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> None:
    """Writes the dissent in a note of its own, which unlike a report no model is ever given."""
    text = new_note(
        {**_origin(task, run).properties("dissent"), "status": "open"},
        render("notes/dissent.md", run=run, task=task.page.path),
    )
    path = f"{folder}/Inbox/{task.id} dissent in attempt {run.number}.md"
    vault.writer.create(path, text)
    vault.refresh(path)


def _verdict_of(reply: Reply) -> str:
    return opinion_in(reply.text, truncated=reply.truncated)


def _opinion_properties(reply: Reply) -> Changes:
    return {
        "reviewer": inert.line(reply.executor),
        "opinion": (_verdict_of(reply) or "unclear") if reply.outcome == "done" else None,
        **usage_properties(reply.usage, "review_"),
        "review_seconds": round(reply.seconds, 1),
    }


def _attach(vault: Vault, folder: str, run: AttemptRecord) -> list[str]:
    """Copies the commit's new and changed images into the vault, and returns their paths."""
    paths = []
    for image in (
        run.findings.images if run.findings.outcome == "done" and run.context.project.diffs else ()
    ):
        data = repository(run.context.repo).blob(run.findings.commit, image, _MAX_IMAGE_BYTES)
        if data:
            stem, suffix = posixpath.splitext(posixpath.basename(image))
            name = f"{run.task_id} {file_name(stem)} {hashlib.sha256(data).hexdigest()[:8]}"
            paths.append(f"{folder}/Reports/Images/{name}{suffix.lower()}")
            vault.writer.create(paths[-1], data)
    return paths


def _origin(task: TaskFacts, run: AttemptRecord) -> NoteOrigin:
    return NoteOrigin(task.id, task.page.path, run.number, run.context.privacy)


def _figures(run: AttemptRecord) -> list[str]:
    found, picked = run.findings, run.request.cause == "pick" and run.request.answer
    figures = [run.executor or picked or "only the gates ran"]
    if found.files:
        added = sum(file.added or 0 for file in found.files)
        removed = sum(file.removed or 0 for file in found.files)
        files = "1 file" if len(found.files) == 1 else f"{len(found.files)} files"
        figures.append(f"{files}, +{added} \N{MINUS SIGN}{removed}")
    if run.executor:
        figures.append(f"{found.seconds:.0f} s")
    if found.usage.tokens_in is not None:
        figures.append(f"{found.usage.tokens_in + (found.usage.tokens_out or 0):,} tokens")
    if found.usage.cost_usd is not None:
        cost = f"{found.usage.cost_usd:.2f} USD"
        figures.append(f"about {cost}" if found.priced else cost)
    if found.paid_by:
        figures.append(PAYER_WORDS[found.paid_by])
    return figures
