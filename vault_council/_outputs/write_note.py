"""Writes an approved proposal into the vault, once."""

from contextlib import suppress
from dataclasses import replace

from vault_council._calls.shared_note_parts import privacy_property
from vault_council._core.facts import OutputTarget, TaskFacts
from vault_council._executors.rules.routing import privacy_of
from vault_council._knowledge.privacy import OUTPUT_OF, PrivacyFilter
from vault_council._notes import fields
from vault_council._notes.kinds import Classified
from vault_council._notes.knowledge_kinds import Decision
from vault_council._outputs import current_note, proposals
from vault_council._outputs.current_note import NoLongerFits
from vault_council._outputs.record import ProposedNote
from vault_council._outputs.rules.targets import is_new_decision
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._tasks.report import write as report
from vault_kit.edit import Changes, new_note, newline_of, set_properties, with_body
from vault_kit.links import link_targets, title_of, wikilink
from vault_kit.note import Note, parse
from vault_kit.properties import Value


def write_approved(vault: Vault, snapshot: Snapshot, task: TaskFacts, now: float) -> None:
    """Writes the note and marks the report as merged, or else sends the task back.

    The note is saved together with a link that names the attempt. After a crash, or if sync brings
    back the undecided report, that link shows that the note must not be written again.
    """
    assert task.latest
    assert task.output
    folder, path = snapshot.catalog.folder_of(task.project), task.output.path
    if not _is_written(vault, task, path):
        try:
            path = _NoteWriter(vault, snapshot, task, folder).write()
        except NoLongerFits as error:
            why = f"{error} Nothing was written. It is redrafted from the note as it is now."
            report.send_back(vault, task.latest, "conflict", why, checks=())
            return
    written = {"output": wikilink(path)}
    vault.update(task.latest.page.path, lambda text: set_properties(text, written))
    latest = replace(task.latest, report=task.latest.report.model_copy(update={"output": path}))
    report.record_merge(vault, folder, task.replace(attempts=(*task.attempts[:-1], latest)), now)
    proposals.discard(vault, folder, task.id)


def _label(task: TaskFacts) -> str:
    return f"{task.id} attempt {task.started}"


def _is_written(vault: Vault, task: TaskFacts, path: str) -> bool:
    entry = vault.index.entry(path)
    links = _as_lines(entry.properties.get(OUTPUT_OF)) if entry else []
    return any(f"{_label(task)}]" in each for each in links)


def _as_lines(value: Value) -> list[str]:
    """Returns the items of a property, with any link that lacked its quotes written out."""
    items = [each for each in fields.listed(value) if each]
    return [each if isinstance(each, str) else f"[[{link_targets([each])[0]}]]" for each in items]


class _NoteWriter:
    """Writes the note of a task's latest report. Raises NoLongerFits, having written nothing."""

    def __init__(self, vault: Vault, snapshot: Snapshot, task: TaskFacts, folder: str) -> None:
        assert task.latest
        proposal = proposals.load(vault, folder, task.id, task.latest.report.output_digest)
        if proposal is None:
            raise NoLongerFits("The text that you reviewed is no longer stored as it was.")
        self._vault, self._task, self._folder = vault, task, folder
        self._proposal: ProposedNote = proposal
        self._privacy = fields.strictest(proposal.privacy, privacy_of(task))
        self._filter = PrivacyFilter(vault.index, snapshot.facts, self._privacy)

    def write(self) -> str:
        """Returns the path of the note."""
        target = current_note.target_now(self._vault.index, self._task, self._proposal.target)
        if self._proposal.after == self._proposal.before:
            return target.source
        if target.source == target.path:
            self._vault.update(target.path, lambda text: self._updated(target, text))
            return target.path
        source = self._vault.index.read(target.source) if target.source else Note({}, "")
        text = new_note(self._new_properties(target, source), self._body(target, source.body))
        if not self._vault.writer.create(target.path, text):
            raise NoLongerFits(f"Something else has taken the name {target.path}.")
        self._vault.wrote(target.path, typed_at=0)
        self._remove_placeholder(target)
        return target.path

    def _body(self, target: OutputTarget, stored: str) -> str:
        proposal, name = self._proposal, title_of(target.source or target.path)
        passages = current_note.passages_of(self._filter, target.source, stored)
        text = current_note.with_edits_since(name, proposal.before, proposal.text, passages)
        return current_note.revised(name, passages, text, proposal.links).body

    def _updated(self, target: OutputTarget, text: str) -> str:
        note = parse(text)
        links = [*_as_lines(note.properties.get(OUTPUT_OF)), self._link()]
        own, _ = Classified.read(note.properties)
        is_private_enough = own is None or fields.may_see(own.privacy, self._privacy)
        changes: Changes = {} if is_private_enough else {"privacy": self._privacy}
        body = self._body(target, note.body).replace("\n", newline_of(text))
        return with_body(set_properties(text, {**changes, OUTPUT_OF: links}), body)

    def _new_properties(self, target: OutputTarget, source: Note) -> Changes:
        properties: Changes = {
            "privacy": privacy_property(self._privacy),
            OUTPUT_OF: [self._link()],
        }
        if not is_new_decision(target, self._folder):
            return properties
        # Without its reach and its check, accepting a successor would change more than its text.
        decision = Decision.read(source.properties)[0] or Decision()
        return {
            "council": "decision",
            "status": "proposed",
            "supersedes": [wikilink(target.source)] if target.supersedes else None,
            "applies_to": decision.applies_to or None,
            "check": decision.check or None,
            **properties,
        }

    def _link(self) -> str:
        return wikilink(self._task.page.path, _label(self._task))

    def _remove_placeholder(self, target: OutputTarget) -> None:
        """Removes the empty note that a click on the link made, so that the link finds this one."""
        if target.placeholder:
            file = self._vault.home.vault / target.placeholder
            with suppress(OSError):
                if not file.stat().st_size:
                    file.unlink()
            self._vault.refresh(target.placeholder)
