"""Keeps a reviewed attempt's evidence for a criterion, where the rework casts no doubt on it."""

import re

from vault_council._replies.evidence import read_evidence
from vault_council._tasks.record import AttemptRecord, AttemptResult
from vault_council._tasks.second_round.record import CriterionClaim, SecondRound

_CRITERIA_SECTION = "Criteria"
# A path, or an identifier that is no ordinary word: tests/a.py, test_retry, retriesTwice.
_CODE_NAME = re.compile(r"\b\w+(?:[./]\w+)+|\b\w*(?:_|[a-z][A-Z])\w*")


def claims_of(run: AttemptRecord) -> list[CriterionClaim]:
    """Returns the evidence for each criterion: the attempt's own, or else what still stands."""
    criteria, review = run.brief.criteria, run.findings.second_round
    earlier = review.claims if review else ()
    kept = {each.criterion: each for each in earlier if _still_stands(each, run)}
    own = read_evidence(run.findings.summary, criteria).claims
    return [
        kept[criterion]
        if criterion in kept and not text
        else CriterionClaim(criterion=criterion, text=text, attempt=run.number)
        for criterion, text in zip(criteria, own, strict=True)
    ]


def undisputed_claims(reviewed: AttemptRecord, review: SecondRound) -> tuple[CriterionClaim, ...]:
    """Returns the evidence in the reviewed report, except what the review may have questioned."""
    comments = [each.comment for each in review.comments]
    if reviewed.findings.outcome != "done" or any(c.section == _CRITERIA_SECTION for c in comments):
        return ()
    said = "\n".join([review.feedback, *(f"{c.path} {c.text}" for c in comments)]).casefold()
    return tuple(
        each
        for each in claims_of(reviewed)
        if each.text and each.criterion.casefold().rstrip(".") not in said
        if not any(name.casefold() in said for name in _CODE_NAME.findall(each.text))
    )


def _still_stands(claim: CriterionClaim, run: AttemptRecord) -> bool:
    """Returns whether the rework left alone what the claim names, and gates have checked it."""
    found = run.findings
    changes = found.second_round and found.second_round.changes
    if not changes:
        return False
    if not changes.files:
        return True
    since = dict(changes.diffs)
    edited = [each.path for each in changes.files if each.removed != 0]
    if not run.context.project.gates or any(path not in since for path in edited):
        return False
    names, whole = _CODE_NAME.findall(claim.text), _text_by_path(found)
    if not any(name in text for name in names for text in whole.values()):
        return False  # as for a check by hand, nothing shows what it depended on
    in_doubt = "\n".join(f"{path}\n{whole.get(path, '')}\n{since[path]}" for path in edited)
    return not any(name in in_doubt for name in names)


def _text_by_path(found: AttemptResult) -> dict[str, str]:
    """Returns the path and the diff of each file in the whole change."""
    diffs = dict(found.diffs)
    return {each.path: f"{each.path}\n{diffs.get(each.path, '')}" for each in found.files}
