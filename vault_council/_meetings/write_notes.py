"""Writes a meeting's notes: what it asks in the inbox, its minutes, and what comes out of it."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from vault_council._calls.shared_note_parts import (
    NoteOrigin,
    call_line,
    privacy_property,
    usage_properties,
    write_question,
)
from vault_council._core.call_outcome import total
from vault_council._core.facts import DecisionFacts, Facts, MeetingFacts
from vault_council._core.network import inherited_network
from vault_council._knowledge.lookup.given_notes import GivenNotes
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings.record import MeetingRecord
from vault_council._meetings.rules import criteria_lock
from vault_council._meetings.rules.engine import proceed
from vault_council._meetings.rules.lifecycle import UNFINISHED
from vault_council._meetings.rules.tally import Tally
from vault_council._meetings.seat_calls import charged
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.drafts.filing import Draft, file_draft
from vault_kit import inert
from vault_kit.edit import Changes, new_note, set_properties
from vault_kit.links import file_name, title_of, wikilink


def assess(vault: Vault, folder: str, decision: DecisionFacts, facts: Facts) -> None:
    """Creates a meeting to weigh the decision, which goes back to `proposed` for the person."""
    path = decision.page.path
    under_way = (
        each.page.path
        for each in facts.meetings.values()
        if each.note.status in ("ready", "running")
        if path in vault.resolved([each.note.decision], each.page.path)
    )
    if (meeting := next(under_way, None)) is None:
        privacy = PrivacyFilter(vault.index, facts, "local-only").class_of(
            path, dict(decision.page.properties)
        )
        properties = {
            "council": "meeting",
            "status": "ready",
            "procedure": "lenses",
            "decision": wikilink(path),
            "privacy": privacy_property(privacy),
        }
        text = new_note(properties, f"Should we take the decision {wikilink(path)}?\n")
        meeting = vault.create(f"{folder}/Meetings", file_name(f"Assess {title_of(path)}"), text)
    changes = {"status": "proposed", "assessment": wikilink(meeting)}
    vault.update(path, lambda text: set_properties(text, changes))


def ask(
    vault: Vault, folder: str, meeting: MeetingFacts, run: MeetingRecord, keys: Collection[str]
) -> None:
    """Writes an inbox note for each of these requests: a question, or an external seat's turn."""
    origin = NoteOrigin(meeting.id, meeting.page.path, run.number, run.context.privacy)
    for request in (each for each in run.asking if each.key in keys):
        write_question(
            vault,
            folder,
            origin,
            asker="The council",
            question=request.unseen,
            options=request.options,
            may_remember=False,
            title="question" if request.options else f"seat for {request.seat.name}",
            extra_properties={
                "seat": None if request.options else inert.line(request.seat.name),
                "taken_by": request.seat.executor,
                "call": request.key,
            },
        )


def conclude(
    vault: Vault, folder: str, meeting: MeetingFacts, run: MeetingRecord, given: GivenNotes
) -> None:
    """Writes what the meeting produced. The minutes come last, so they mark it as complete."""
    if any(minutes.attempt == run.number for _, minutes in meeting.minutes):
        return
    calls = {} if run.dry_run else run.calls
    tally = run.agenda and Tally(run.agenda, proceed(run.agenda, calls))
    finished = tally and run.outcome not in (*UNFINISHED, "dry-run")
    made = _Products(vault, folder, meeting, run, given).write(tally) if tally and finished else []
    paid = [call for key, call in calls.items() if call.executor and key not in run.inherited]
    locked = (
        criteria_lock.fingerprint(criteria_lock.numbered(tally.criteria))
        if tally and tally.criteria
        else None
    )
    properties: Changes = {
        "council": "minutes",
        "meeting": wikilink(meeting.page.path),
        "meeting_id": meeting.id,
        "attempt": run.number,
        "privacy": privacy_property(run.context.privacy),
        "started": datetime.fromtimestamp(run.began).isoformat(timespec="seconds"),
        "outcome": run.outcome,
        "why": inert.line(run.why),
        "fingerprint": locked,
        **usage_properties(total(call.usage for call in paid)),
        "seconds": round(sum(call.seconds for call in paid), 1),
        "calls": [call_line(c.executor, c.outcome, c.usage, c.seconds) for c in paid] or None,
    }
    spent = charged(tally.progress, calls) if tally else 0
    values = {"tally": tally, "made": made, "paid": len(paid), "spent": spent}
    body = render("notes/minutes.md", run=run, given=run.given, meeting=meeting, **values)
    name = f"{meeting.id} minutes {run.number}"
    vault.create(f"{folder}/Minutes", name, new_note(properties, body))


class _Products:
    """Writes a meeting's tasks and plan. None is written twice."""

    def __init__(
        self,
        vault: Vault,
        folder: str,
        meeting: MeetingFacts,
        run: MeetingRecord,
        given: GivenNotes,
    ):
        self._vault, self._folder, self._meeting, self._run = vault, folder, meeting, run
        self._given = given

    def write(self, tally: Tally) -> list[str]:
        id_, number, paths = self._meeting.id, self._run.number, []
        values = {"meeting": self._meeting.page.path, "why": self._run.why}
        for title, found in tally.beyond_scope.items():
            body = render("notes/finding.md", found=found, **values)
            body = self._given.with_live_links(body, f"{self._folder}/Tasks/")
            name = f"{title[:70]} ({id_})"
            draft = Draft(
                name,
                body,
                self._meeting.page.path,
                self._run.context.privacy,
                same_as=name,
                origin_property="meeting",
                properties=inherited_network(self._run.context.project),
            )
            paths.append(file_draft(self._vault, self._folder, draft))
        if (result := tally.result) and result.stage.makes == "plan":
            criteria = criteria_lock.numbered(tally.criteria)
            values |= {"text": result.reply.words, "criteria": criteria}
            name = f"{title_of(self._meeting.page.path)[:60]} ({id_} plan {number})"
            plan = {
                "council": "plan",
                "status": "draft",
                "split": "model",
                **inherited_network(self._run.context.project),
            }
            body = render("notes/agreed-plan.md", **values)
            body = self._given.with_live_links(body, f"{self._folder}/Plans/")
            paths.append(self._create("Plans", name, plan, body))
            paths.append(self._handoff(tally, criteria, result.reply.words))
        return paths

    def _handoff(self, tally: Tally, criteria: str, plan: str) -> str:
        """Writes the handoff note, and beside it a text file, which no plugin acts on."""
        name, exact_copy = f"{self._meeting.id} handoff {self._run.number}", ""
        handoff = partial(
            render,
            tally=tally,
            text=plan,
            why=self._run.why,
            fingerprint=criteria_lock.fingerprint(criteria),
        )
        if self._run.context.privacy != "local-only":  # only a note can be marked as that
            exact_copy = f"{self._folder}/Minutes/{name}.txt"
            text = handoff("notes/plan-handoff.txt", criteria=inert.without_gaps(criteria))
            self._vault.writer.create(exact_copy, inert.printable(text))
        meeting = self._meeting.page.path
        body = handoff(
            "notes/plan-handoff.md", criteria=criteria, meeting=meeting, exact_copy=exact_copy
        )
        return self._create("Minutes", name, {"council": "handoff"}, body)

    def _create(self, folder: str, name: str, properties: Changes, body: str) -> str:
        path = f"{self._folder}/{folder}/{file_name(name)}.md"
        ours = {
            "meeting": wikilink(self._meeting.page.path),
            "privacy": privacy_property(self._run.context.privacy),
        }
        if self._vault.writer.create(path, new_note({**properties, **ours}, body)):
            self._vault.wrote(path, typed_at=0)
        return path
