"""Renders the text of an attempt's report."""

import hashlib
import posixpath

from vault_council._core.call_outcome import PAYER_WORDS
from vault_council._core.facts import TaskFacts
from vault_council._git.repository import repository
from vault_council._notes.diff_callouts import END_OF_DIFFS
from vault_council._notes.replies import APPROVE, GRANT_SCOPE, REJECT, WIDEN
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.attempt_result import MAX_LISTED
from vault_council._tasks.drafts.follow_ups import FiledFollowUp
from vault_council._tasks.record import AttemptRecord
from vault_council._tasks.report import race_and_panel
from vault_council._tasks.report.inbox_notes import ask
from vault_council._tasks.report.properties import verdict_of
from vault_council._tasks.rules.failure_cause import advice_on
from vault_kit.links import file_name

_MAX_IMAGE_BYTES = 5_000_000


def body_of(
    vault: Vault,
    folder: str,
    task: TaskFacts,
    run: AttemptRecord,
    headline: str,
    proposals: list[FiledFollowUp],
) -> str:
    """Returns the report's text, after writing the question and the images that it links."""
    found = run.findings
    return render(
        "notes/report.md",
        run=run,
        found=found,
        headline=headline,
        verdicts=(APPROVE, REJECT)
        if found.outcome == "done" and not found.unchanged
        else (REJECT,),
        figures=_figures(run),
        question=ask(vault, folder, task, run) if found.question else None,
        likely_cause=advice_on(found, sandboxed=run.access is not None),
        max_listed=MAX_LISTED,
        widen=WIDEN,
        grant_scope=GRANT_SCOPE,
        proposals=proposals,
        end_of_diffs=END_OF_DIFFS,
        given=run.brief.given,
        opinion=found.opinion and verdict_of(found.opinion),
        **race_and_panel.values(vault, folder, task, run),
        images=_attach(vault, folder, run),
    )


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


def _figures(run: AttemptRecord) -> list[str]:
    found, picked = run.findings, run.request.cause == "pick" and run.request.answer
    figures = [run.executor or picked or "only the gates ran"]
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
