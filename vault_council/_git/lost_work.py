"""Tells whether merged work is still on a base whose history has been rewritten.

A rebase or a squash replaces the commits and keeps the work; a reset drops both. Three kinds of
evidence tell them apart, and the first two cost the same few processes for any number of tasks.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from vault_council._git.command import GitError
from vault_council._git.repository import Repository, full_ref
from vault_council._git.rules.branch_names import RefKind, all_refs_of, parse_ref, ref_name
from vault_council._git.rules.changed_lines import repeats_most_of

_LOG = ("log", "--no-show-signature")
_PATCH = ("--patch", "--unified=0", "--full-index", "--no-renames", "--no-textconv")
_PLAINLY = ("--no-ext-diff", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")
_MERGEABLE = (all_refs_of(RefKind.OFFERED), all_refs_of(RefKind.LANDED))
_MOST_COMMITS = 50_000
_MOST_REFLOG_ENTRIES = 200
_MOST_PATHS = 200  # on one command line


class MergedWork(NamedTuple):
    """An attempt whose report says that it has merged."""

    branch: str
    attempt: int


def find_lost(
    repo: Repository, base: str, tip: str, missing: Collection[MergedWork]
) -> set[MergedWork]:
    """Returns the work that has gone, of that whose commits the base's `tip` does not contain.

    For the rest it records a `kept` ref, so that each rewrite is examined only once.
    """
    log = repo.git(*_LOG, f"--max-count={_MOST_COMMITS}", "-z", "--format=%H %T %at %s", tip).fields
    rows = [row.split(" ", 2) for row in log]
    lost = set(missing) - _rebased(repo, {date_and_subject for _, _, date_and_subject in rows})
    if lost:
        lost -= _squashed(repo, base, tip, {tree: commit for commit, tree, _ in reversed(rows)})
    lost = {work for work in lost if not _is_repeated(repo, tip, work)}
    if kept := [ref_name(RefKind.KEPT, *work) for work in missing if work not in lost]:
        with suppress(GitError):  # then it is examined again
            updates = "".join(f"update {ref} {tip}\n" for ref in kept)
            repo.git("update-ref", "--stdin", stdin=updates.encode())
    return lost


def _rebased(repo: Repository, on_base: Collection[str]) -> set[MergedWork]:
    """Returns the work for which the base has a commit with the same author's date and subject."""
    listing = repo.git(
        "for-each-ref", "--format=%(refname) %(authordate:unix) %(subject)", *_MERGEABLE
    )
    rows = (row.partition(" ") for row in listing.line.split("\n"))
    refs = (parse_ref(ref) for ref, _, date_and_subject in rows if date_and_subject in on_base)
    return {MergedWork(ref.branch, ref.attempt) for ref in refs if ref}


def _squashed(repo: Repository, base: str, tip: str, trees: Mapping[str, str]) -> set[MergedWork]:
    """Returns the work in each dropped tip of the base that has the same files as a commit of it.

    That is what squashing several commits leaves, even if the later ones undo the earlier. `trees`
    gives the base's newest commit for each of its trees.
    """
    newest = f"--max-count={_MOST_REFLOG_ENTRIES}"
    reflog = repo.git(*_LOG, "--walk-reflogs", newest, "-z", "--format=%T %H", full_ref(base))
    same_files = [row.split(" ") for row in dict.fromkeys(reflog.fields)]
    tips = {commit: trees[tree] for tree, commit in same_files if tree in trees}
    dropped = set(repo.git("rev-list", *tips, f"^{tip}").line.split()) if tips else set()
    # A revert has the same files as one of its own ancestors, which is no squash of it.
    squashed = [
        f"--merged={commit}"
        for commit, on_base in tips.items()
        if commit in dropped and (on_base == tip or not repo.contains(commit, on_base))
    ]
    if not squashed:
        return set()
    listing = repo.git("for-each-ref", "--format=%(refname)", *squashed, *_MERGEABLE)
    refs = map(parse_ref, listing.line.split("\n"))
    return {MergedWork(ref.branch, ref.attempt) for ref in refs if ref}


def _is_repeated(repo: Repository, tip: str, work: MergedWork) -> bool:
    """Returns whether the commits that the base has gained make most of the work's changes."""
    commit = ref_name(RefKind.OFFERED, *work)
    # The fork's ref is pruned after a month. The last attempt's changes then stand for all.
    fork = repo.fork(work.branch) or repo.git("rev-parse", f"{commit}^@").line.split()[-1]
    paths = [f":(literal){each.path}" for each in repo.changes(fork, commit)[:_MOST_PATHS]]
    own = repo.git("diff-tree", "-r", *_PATCH, *_PLAINLY, fork, commit, "--", *paths)
    gained = repo.git(*_LOG, "--format=", *_PATCH, *_PLAINLY, tip, f"^{commit}", "--", *paths)
    return repeats_most_of(gained.line, own.line)
