"""Puts a proof in its report, either as the report is written or when the proof has ended."""

from vault_council._core.facts import AttemptFacts
from vault_council._notes.kinds import Project
from vault_council._notes.replies import FEEDBACK
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.proof.record import ProofEnding, ProofResult
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.report import headline
from vault_council._tasks.rules import proof
from vault_kit.body import Body
from vault_kit.edit import Changes, add_section_before, append
from vault_kit.note import parse

_SECTIONS_AFTER_IT = ("Gates", "Changes", FEEDBACK)


def proof_properties(run: AttemptRecord) -> Changes:
    """Returns a new report's proof if that needs no run of the gates, and else marks it as due."""
    if not proof.has_proof(run):
        return {}
    found = run.findings
    if result := proof.known_without_running(found.files, has_gates=bool(found.checks)):
        return _properties(result)
    return {"proof_due": True, "proof_says": proof.STILL_RUNNING}


def add_proof(vault: Vault, attempt: AttemptFacts, project: Project, result: ProofResult) -> None:
    """Adds the result to a report that awaits it. Whatever the person typed or ticked stays."""
    concerns = proof.concerns_about(result)
    # Like any flag, it keeps the work from merging unreviewed.
    changes = {**_properties(result), **({"flagged": True} if concerns else {})}
    section = render(
        "notes/proof.md",
        result=result,
        Ending=ProofEnding,
        base=project.base,
        stack=[task_id for task_id, _ in attempt.report.stack],
        outputs=project.diffs,
    )

    def add(text: str) -> str:
        note = parse(text)
        if "proof_due" not in note.properties:
            return text
        body = Body(note.body)
        if section and body.section("Proof") is None:
            after = next((t for t in _SECTIONS_AFTER_IT if body.section(t) is not None), None)
            text = add_section_before(text, after, section) if after else append(text, section)
        return headline.amend(text, changes, concerns)

    vault.update(attempt.page.path, add)


def _properties(result: ProofResult) -> Changes:
    value, says = proof.value_of(result).value, proof.sentence_on(result)
    return {"proof": value, "proof_says": says, "proof_due": None}
