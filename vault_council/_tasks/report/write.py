"""Writes an attempt's report, changes it later, and adds its line to Memory.md."""

import re
from datetime import datetime

from vault_council._calls.record import Reply
from vault_council._core.facts import AttemptFacts, TaskFacts
from vault_council._notes.diff_callouts import without_patches
from vault_council._notes.kinds import OUTAGES
from vault_council._notes.replies import FEEDBACK, REJECT
from vault_council._notes.spent_boxes import HAS_BOXES, close_boxes
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.drafts.follow_ups import file_proposals, follow_up_properties
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.report import headline, race_and_panel
from vault_council._tasks.report.body import body_of
from vault_council._tasks.report.inbox_notes import origin_of, tell_dissent
from vault_council._tasks.report.properties import (
    opening_properties,
    opinion_properties,
    outcome_properties,
    verdict_of,
)
from vault_council._tasks.report.summary import with_whole_summary
from vault_council._tasks.rules.headline import SENT_BACK, of_opinion
from vault_council._tasks.second_round.follow_up import file_before_record_goes, file_follow_ups
from vault_council._tasks.second_round.typed_too_late import with_late_words_flagged
from vault_council._tasks.second_round.widen import widened_scope
from vault_council._tasks.start import wording_of
from vault_kit import inert
from vault_kit.body import Body
from vault_kit.edit import (
    add_section_before,
    append,
    new_note,
    newline_of,
    set_properties,
    with_body,
)
from vault_kit.links import wikilink
from vault_kit.note import parse


def open_report(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> str:
    """Creates the report of an attempt that has just begun, and returns its path."""
    if not run.request.feedback:
        file_before_record_goes(vault, folder, task)
    properties = {**origin_of(task, run).properties("report"), **opening_properties(run)}
    text = new_note(properties, f"{render('notes/running.md', run=run)}## {FEEDBACK}\n\n")
    return vault.create_numbered(f"{folder}/Reports", f"{task.id} attempt {run.number}", text)


def reopen_report(vault: Vault, report: AttemptFacts, run: AttemptRecord) -> None:
    """Shows that an attempt runs again after an outage. What the person typed there stays."""
    placeholder = render("notes/running.md", run=run)
    outdated = dict.fromkeys(("why", "size", "problems", "warnings", HAS_BOXES))
    changes = {**opening_properties(run), **outdated}

    def reopen(text: str) -> str:
        return set_properties(_with_our_text(text, placeholder, run), changes)

    vault.update(report.page.path, reopen)


def _with_our_text(text: str, new: str, run: AttemptRecord) -> str:
    """Puts `new` first in the report, in place of what we wrote there before."""
    newline, typed = newline_of(text), parse(text).body
    for ours in (render("notes/running.md", run=run), run.outage_report):
        typed = typed.replace(ours.replace("\n", newline), "", 1)
    if run.retries:  # an earlier version put this box below the feedback
        typed = re.sub(rf"(\r?\n)- \[ \] {REJECT}\s*$", "", typed, count=1, flags=re.MULTILINE)
    return with_body(text, new.replace("\n", newline) + typed)


def conclude(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> AttemptRecord:
    """Writes the report, above what the person typed there. Returns the record to keep."""
    latest, as_given, run = task.latest, run, race_and_panel.with_headline(run)
    if latest and latest.report.outcome != "running":
        return run.replace(outage_report="")
    run = with_late_words_flagged(vault, task, with_whole_summary(vault, task, run))
    found = run.findings
    if run.wording and wording_of(vault, task) not in ("", run.wording):
        edited = "The task's text was edited while it ran. This is the work on the earlier text."
        run = run.replace(findings=(found := found.replace(flags=(edited, *found.flags))))
    if found.widened and task.note and task.note.scope:
        scope = {"scope": widened_scope(task.note.scope, found.widened)}
        vault.update(task.page.path, lambda text: set_properties(text, scope))
    follow_ups = file_proposals(vault, folder, task, run)
    properties = {**outcome_properties(task, run), **follow_up_properties(follow_ups)}
    report = body_of(vault, folder, task, run, headline.from_properties(properties), follow_ups)
    if found.dissent:
        tell_dissent(vault, folder, task, run)

    def fill_in(text: str) -> str:
        return set_properties(_with_our_text(text, report, run), {**properties, HAS_BOXES: True})

    vault.update(latest.page.path if latest else open_report(vault, folder, task, run), fill_in)
    # A race's entries, and edits that were set aside, are kept under the attempt's number.
    can_repeat = found.outcome in OUTAGES and not (found.race or found.aside or found.dissent)
    # Our earlier texts stay in the note if the person has typed in them.
    ours = "\n".join([report, render("notes/running.md", run=run), run.outage_report])
    return as_given.replace(
        outage_report=report if can_repeat else "", report_text=without_patches(ours)
    )


def add_opinion(vault: Vault, report: str, reply: Reply) -> None:
    """Adds a second opinion to a report that is already written."""
    section = render("notes/opinion.md", reply=reply, opinion=verdict_of(reply))

    def add(text: str) -> str:
        text = add_section_before(text, "Routing", section)
        return headline.amend(text, opinion_properties(reply), of_opinion(reply))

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
        text = add_section_before(text, first[3:].strip(), section)
        return headline.amend(text, {"verdict": verdict}, [SENT_BACK])

    vault.update(report.page.path, add)


def record_merge(vault: Vault, folder: str, task: TaskFacts, now: float) -> None:
    """Marks the report as merged, and adds a line to the project's Memory.md."""
    assert task.latest
    report, memory = task.latest, f"{folder}/Memory.md"
    commit = report.report.revision[:12]
    by = f" by {inert.line(task.author)}" if task.author else ""
    line = (
        f"- {datetime.fromtimestamp(now):%Y-%m-%d} merged {task.id} {wikilink(task.page.path)}{by}"
        f" ({wikilink(report.page.path, 'report')}, {commit})\n"
    )
    vault.writer.create(
        memory, new_note({"council": "memory"}, "What has merged, oldest first.\n\n")
    )
    file_follow_ups(vault, folder, task)
    decided = datetime.fromtimestamp(now).isoformat(timespec="milliseconds")
    merged = {"verdict": "merged", "decided": decided}
    vault.update(memory, lambda text: text if commit in text else append(text, line))
    vault.update(report.page.path, lambda text: set_properties(close_boxes(text), merged))
