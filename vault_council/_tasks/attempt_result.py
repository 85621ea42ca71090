"""Sums up an attempt for its report, within a size that a phone can show."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from vault_council._calls.call import CallResult
from vault_council._calls.record import ProjectContext
from vault_council._core.call_outcome import ExecutorReport, FollowUp, Outage, Usage, total
from vault_council._core.secrets import without_secrets
from vault_council._core.wording import cut_to, some_of, with_cut_notice
from vault_council._executors.rules.cooldowns import earliest_retry
from vault_council._git.repository import FileChange, Repository, repository
from vault_council._git.rules.scope import matcher, matching_nothing, scope_warning
from vault_council._git.unsafe_settings import files_that_git_runs
from vault_council._git.workspaces.collect_changes import Collected
from vault_council._replies.prose import denial_in
from vault_council._tasks.gates.definitions import gate_patterns
from vault_council._tasks.record import AttemptResult
from vault_council._tasks.rules import left_out
from vault_council._tasks.rules.file_order import by_risk
from vault_council._tasks.rules.lifecycle import CONTINUE, REVIEW_AS_IT_IS
from vault_council._tasks.rules.review_flags import (
    TESTS,
    RiskyChange,
    risky_changes,
    with_conflict_markers,
)
from vault_council._tasks.second_round.changes import reviewed_work
from vault_council._tasks.second_round.record import ChangesSinceReview
from vault_council._tasks.second_round.replies import with_replies
from vault_kit.inert import printable

MAX_DIFF_CHARACTERS = 60_000
MAX_LISTED = 100
_MAX_TEXT_CHARACTERS = 20_000
_MAX_FOLLOW_UPS = 20
_MAX_IMAGES = 12
_IMAGE = re.compile(r"\.(png|jpe?g|gif|webp)$", re.IGNORECASE)  # not SVG, which can hold links


def with_work(
    findings: AttemptResult, ended: CallResult, report: ExecutorReport | None, outage: Outage | None
) -> AttemptResult:
    """Adds what the executor said and used. `findings` may hold what an earlier try used."""

    def clean(text: str) -> str:
        return cut_to(without_secrets(printable(text), ended.secrets), _MAX_TEXT_CHARACTERS)

    said, transcript = report or ExecutorReport("done"), ended.transcript
    summary = clean(said.summary or with_cut_notice(transcript.message, transcript.truncated))
    usage = said.usage if transcript.usage == Usage() else transcript.usage
    priced = ended.priced(usage)
    findings = findings.replace(
        why=clean(findings.why),
        summary=summary,
        caveat=findings.caveat or clean(ended.result.caveat),
        dissent=clean(said.dissent),
        lesson=clean(said.lesson),
        follow_ups=tuple(
            FollowUp(clean(each.title), clean(each.detail))
            for each in said.follow_ups[:_MAX_FOLLOW_UPS]
        ),
        log=clean(ended.errors) if findings.outcome == "failed" else "",
        usage=total([findings.usage, priced]),
        priced=findings.priced or priced != usage,
        paid_by=ended.paid_by,
        protection=clean(ended.result.protection) or findings.protection,
        model=clean(transcript.model),
        seconds=findings.seconds + ended.result.seconds,
        cooldown_until=outage and earliest_retry(outage, ended.at),
        outage=outage,
    )
    findings = with_replies(findings, said.text, transcript.message, clean)
    if findings.dissent:
        disagrees = "It disagrees with the task; see the inbox."
        findings = findings.replace(flags=(*findings.flags, disagrees))
    if findings.outcome == "limit":
        question = f"{findings.why} Shall it go on?"
        return findings.replace(question=question, options=(CONTINUE, REVIEW_AS_IT_IS))
    if findings.outcome == "blocked":
        question = clean(said.question) or summary or "It is blocked, and did not say by what."
        return findings.replace(question=question, options=tuple(map(clean, said.options)))
    if findings.outcome == "done" and (denial := denial_in(summary)):
        doubt = f'It may not be finished. Its summary says: "{denial[:200]}"'
        findings = findings.replace(flags=(*findings.flags, doubt))
    if findings.outcome == "done" and (report is None or report.is_message):
        return findings.replace(
            flags=(*findings.flags, "It left no report; the summary is its last message.")
        )
    if findings.outcome == "done" and not said.stated:
        return findings.replace(flags=(*findings.flags, "Its report gives no status."))
    return findings


def with_changes(
    findings: AttemptResult,
    context: ProjectContext,
    fork: str,
    collected: Collected | None = None,
    secrets: Collection[str] = (),
) -> AttemptResult:
    """Adds everything that approving the commit would merge, not only this attempt's part."""
    repo = repository(context.repo)
    files = [replace(f, path=printable(f.path)) for f in repo.changes(fork, findings.commit)]
    patch = repo.patch(fork, findings.commit)
    risks: list[RiskyChange] = []
    if files or findings.outcome in ("done", "running"):
        paths = [file.path for file in files]
        has_tests = any(map(matcher(TESTS), paths))
        risks = risky_changes(
            paths,
            patch,
            secrets,
            new_files=_new_files(repo, fork, findings.commit) if has_tests else (),
            gate_patterns=gate_patterns(repo, fork, context.project),
            run_by_git=files_that_git_runs(repo),
        )
    for risk in risks:
        findings = findings.with_flag(printable(risk.flag), is_severe=risk.is_severe)
    if collected:
        findings = with_left_out(findings, collected)
    if findings.outcome == "done" and (marked := with_conflict_markers(patch)):
        why = f"Conflict markers are left in {some_of(marked)}."
        findings = findings.replace(outcome="failed", why=why)
    with_secrets = {path for risk in risks if risk.is_severe for path in risk.paths}
    files = by_risk(files, patch, with_secrets, {path for risk in risks for path in risk.paths})
    diffs, omitted = diffs_that_fit(patch, secrets, [file.path for file in files])
    findings = _with_changes_since_review(findings, repo, fork, secrets, files)
    return findings.replace(
        fork=fork,
        files=tuple(files),
        images=tuple(file.path for file in files if _IMAGE.search(file.path))[:_MAX_IMAGES],
        flags=tuple(dict.fromkeys(map(printable, findings.flags))),
        diffs=tuple(diffs),
        diffs_omitted=omitted,
    )


def with_left_out(findings: AttemptResult, collected: Collected) -> AttemptResult:
    """Adds the files that were changed, but cannot be part of the commit."""
    if dropped := left_out.dropped(collected.left_out):
        flag = f"Left out of the commit: {some_of(dropped)}."
        findings = findings.with_flag(printable(flag), is_severe=True)
    if collected.errors:
        flag = f"Some files could not be read: {collected.errors[:500]}"
        findings = findings.with_flag(printable(flag), is_severe=True)
    lines = left_out.listing(collected.left_out, MAX_LISTED)
    return findings.replace(left_out=tuple(map(printable, lines)))


def _with_changes_since_review(
    findings: AttemptResult,
    repo: Repository,
    fork: str,
    secrets: Collection[str],
    in_order: Sequence[FileChange],
) -> AttemptResult:
    """Adds the diff since the last review, if any. Its files are in the order of the whole diff."""
    review = findings.second_round
    if review is None or (reviewed := reviewed_work(repo, review, fork)) is None:
        return findings
    places = {each.path: place for place, each in enumerate(in_order)}
    files = [
        replace(f, path=printable(f.path)) for f in repo.changes(reviewed.tree, findings.commit)
    ]
    files.sort(key=lambda each: places.get(each.path, len(places)))
    patch = repo.patch(reviewed.tree, findings.commit)
    changes = ChangesSinceReview(
        files=tuple(files),
        diffs=tuple(diffs_that_fit(patch, secrets, [each.path for each in files])[0]),
        base_moved=reviewed.base_moved,
        conflicts=tuple(map(printable, reviewed.conflicts)),
    )
    return findings.replace(second_round=review.replace(changes=changes))


def _new_files(repo: Repository, before: str, after: str) -> set[str]:
    listed = repo.git("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", before, after)
    return set(map(printable, listed.fields))


def with_unmatched_scope(
    findings: AttemptResult, repo: Repository, scope: Sequence[str]
) -> AttemptResult:
    """Points out the globs that match no file, if edits were set aside or nothing was kept."""
    if not scope or (findings.files and not findings.aside) or findings.outcome != "done":
        return findings
    paths = [*repo.paths(findings.commit), *(each.path for each in findings.files)]
    if unmatched := matching_nothing(scope, paths):
        return findings.with_flag(printable(f"A glob matches nothing. {scope_warning(unmatched)}"))
    return findings


def diffs_that_fit(
    patch: str, secrets: Collection[str], order: Sequence[str] = ()
) -> tuple[list[tuple[str, str]], bool]:
    """Returns the diffs that fit in a report, in that order of paths, and whether any did not.

    A long one, such as a lock file's, does not keep out the short ones after it.
    """
    positions = {path: position for position, path in enumerate(order)}
    diffs, room, omitted = list[tuple[str, str]](), MAX_DIFF_CHARACTERS, False
    for path, text in sorted(_diffs_in(patch), key=lambda each: positions.get(each[0], 0)):
        if len(text) > room or len(diffs) >= MAX_LISTED:
            omitted = True
        elif text:
            room -= len(text)
            diffs.append((path, without_secrets(printable(text), secrets)))
    return diffs, omitted


def _diffs_in(patch: str) -> Iterator[tuple[str, str]]:
    """Yields each file's path, and its hunks below any remark of git's such as a rename."""
    for section in re.split(r"^diff --git ", patch, flags=re.MULTILINE)[1:]:
        names, _, rest = section.partition("\n")
        header, found, hunks = rest.partition("\n@@ ")
        notable = re.findall(r"^(?:\w+ mode|rename|deleted|Binary) .*\n?", header, re.MULTILINE)
        path = re.split(r' "?b/', names)[-1].removesuffix('"')
        text = "\n".join([*map(str.strip, notable), *([f"@@ {hunks}"] if found else [])])
        yield printable(path), text
