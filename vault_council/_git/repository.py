"""Reads and writes the person's repository with plumbing commands, leaving their checkout alone.

A task's refs are named after its branch. `rules/branch_names.py` lists them.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from vault_council._core.facts import Branch
from vault_council._git.branch_claims import BranchClaims
from vault_council._git.command import Git, GitError
from vault_council._git.rules.branch_names import RefKind, TaskRef, all_refs_of, parse_ref, ref_name
from vault_council._git.rules.scope import caseless_matcher
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX

_STATE_REFS = (RefKind.BRANCH, RefKind.OFFERED, RefKind.SNAPSHOT, RefKind.BASE_FAILING)
_PROOFS_OF_A_MERGE = (RefKind.OFFERED, RefKind.LANDED, RefKind.KEPT)
_LOOSE_REF = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})\n")
_NO_IDENTITY = {"NAME": "vault-council", "EMAIL": "vault-council@localhost"}
SIGNING_SECONDS = 120  # a passphrase dialog that nobody answers would hold up every merge
_MAX_TEXT_BYTES = 1_000_000
_DIFF = ("-c", "core.bigFileThreshold=2m", "diff-tree", "-r", "--no-textconv", "--no-ext-diff")


@dataclass(frozen=True)
class FileChange:
    """The number of lines added to and removed from one file."""

    path: str
    added: int | None  # None for a binary file
    removed: int | None


@dataclass(frozen=True)
class Merged:
    """The result of a merge: a tree, and the paths that conflict."""

    tree: str  # the files that conflict contain conflict markers
    conflicts: list[str]


class Repository:
    """One git repository. Use `repository()` to get the shared instance for a path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.git = Git(path)

    @cached_property
    def git_folder(self) -> Path:
        """Returns the git folder that all of the repo's worktrees share."""
        return Path(self.git("rev-parse", "--path-format=absolute", "--git-common-dir").line)

    @cached_property
    def claims(self) -> BranchClaims:
        return BranchClaims(self.git_folder)

    @cached_property
    def object_format(self) -> str:
        """Returns the name of the repo's hash algorithm: `sha1` or `sha256`."""
        return self.git("rev-parse", "--show-object-format").line

    @cached_property
    def own_ignore_rules(self) -> bytes:
        """Returns the person's uncommitted ignore rules: the global ones and `info/exclude`."""
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        chosen = self.git("config", "--type=path", "core.excludesFile", ok=(0, 1)).line
        files = (self.path / (chosen or config / "git/ignore"), self.git_folder / "info/exclude")
        return b"".join(file.read_bytes() + b"\n" for file in files if file.is_file())

    def tip(self, branch: str) -> str | None:
        """Returns the commit that a branch or full ref points to, or None if it does not exist.

        A ref that moved recently has a file of its own, and reading that avoids starting git.
        """
        ref = full_ref(branch)
        with suppress(OSError, ValueError), open(f"{self.git_folder}/{ref}") as file:
            if ".." not in ref and (found := _LOOSE_REF.fullmatch(file.read(100))):
                return found[1]
        return self.git("show-ref", "--verify", "--hash", ref, ok=(0, 1, 128)).line or None

    def tips_and_fork(self, branch: str, base: str) -> tuple[str, str | None, str | None]:
        """Returns the base's tip, the tip of the task's branch, and the task's fork point."""
        refs = full_ref(base), full_ref(branch), ref_name(RefKind.FORK, branch)
        rows = self.git("for-each-ref", "--format=%(refname) %(objectname)", *refs).line.split()
        found = dict(zip(rows[::2], rows[1::2], strict=True))
        return found.get(refs[0]) or self.require_tip(base), found.get(refs[1]), found.get(refs[2])

    def require_tip(self, branch: str) -> str:
        """Returns the branch's tip, or raises GitError if it has none."""
        if tip := self.tip(branch):
            return tip
        raise GitError(f"The repo has no commit on the branch {branch}.")

    def has(self, commit: str) -> bool:
        """Returns whether the repo has this object."""
        return not self.git("cat-file", "-e", commit, ok=(0, 1, 128)).status

    def contains(self, commit: str, ancestor: str) -> bool:
        """Returns whether `ancestor` is `commit` or one of its ancestors."""
        return not self.git("merge-base", "--is-ancestor", ancestor, commit, ok=(0, 1)).status

    def branch_prefixes(self) -> list[str]:
        """Returns the prefixes that tasks' branches may have in this repo, in any vault."""
        return list(dict.fromkeys([DEFAULT_BRANCH_PREFIX, *self.claims.prefixes()]))

    def refs_stamp(self, base: str, prefix: str = DEFAULT_BRANCH_PREFIX) -> list[tuple[int, int]]:
        """Returns a value that changes when the base or a task's branch moves. It runs no git."""
        prefixes = dict.fromkeys([prefix, *self.branch_prefixes()])
        folders = (posixpath.dirname(f"refs/heads/{each}") for each in prefixes)
        stamp = []
        for name in (full_ref(base), *folders, "packed-refs", "reftable"):
            with suppress(OSError):
                stat = os.stat(f"{self.git_folder}/{name}")
                stamp.append((stat.st_mtime_ns, stat.st_ino))
        return stamp

    def task_branches(self, base_tip: str | None, names: Collection[str] = ()) -> dict[str, Branch]:
        """Returns the state of these branches by name, or of all if `names` is empty."""

        def patterns(kinds: Sequence[RefKind], branches: Collection[str]) -> list[str]:
            if not names:
                return list(map(all_refs_of, kinds))
            return [ref_name(kind, branch) for kind in kinds for branch in branches]

        tips: dict[str, str] = {}
        last: dict[str, int] = {}
        offered: defaultdict[str, dict[int, str]] = defaultdict(dict)
        merged: defaultdict[str, set[int]] = defaultdict(set)
        moved: dict[str, bool] = {}
        for (kind, name, number), commit in self._our_refs(*patterns(_STATE_REFS, names)):
            last[name] = max(number, last.get(name, 0))
            if kind is RefKind.OFFERED:
                offered[name][number] = commit
            elif kind is RefKind.BRANCH:
                tips[name] = commit
            elif kind is RefKind.BASE_FAILING:
                moved[name] = base_tip not in (None, commit)
        if base_tip and offered:
            proofs = patterns(_PROOFS_OF_A_MERGE, offered)
            for ref, _ in self._our_refs(f"--merged={base_tip}", *proofs):
                merged[ref.branch].add(ref.attempt)
        return {
            name: Branch(
                tips.get(name),
                number,
                offered[name],
                frozenset(merged[name]),
                moved.get(name, False),
            )
            for name, number in last.items()
        }

    def keep_all_edits(self, branch: str, attempt: int, commit: str) -> None:
        """Records the commit that has all of an attempt's edits, even those outside the scope."""
        self.git("update-ref", ref_name(RefKind.SNAPSHOT, branch, attempt), commit)

    def all_edits(self, branch: str, attempt: int) -> tuple[str, str]:
        """Returns an attempt's commit with the edits outside the scope, and the one without."""
        ref = ref_name(RefKind.SNAPSHOT, branch, attempt)
        with_them, without = self.git("rev-parse", ref, f"{ref}^").line.split()
        return with_them, without

    def mark_base_failing(self, branch: str, base_tip: str | None) -> None:
        """Records the tip of the base at which a gate failed. None deletes the record."""
        ref = ref_name(RefKind.BASE_FAILING, branch)
        self.git("update-ref", *([ref, base_tip] if base_tip else ["-d", ref]))

    def mark_landed(self, branch: str, attempt: int, commit: str) -> None:
        """Records the commit of the base that brought in an attempt's work.

        A squash does not descend from the work, so this record is what proves that it was merged.
        """
        self.git("update-ref", ref_name(RefKind.LANDED, branch, attempt), commit)

    def has_landed(self, branch: str, attempt: int, base: str) -> bool:
        """Returns whether the commit `base` contains this attempt's work, merged or squashed."""
        refs = (ref_name(kind, branch, attempt) for kind in _PROOFS_OF_A_MERGE)
        return any(self._our_refs(f"--merged={base}", *refs))

    def squash_of(self, commit: str, base: str) -> str | None:
        """Returns the commit of the base into which `commit` was squashed, if there is one."""
        for offered, _ in self._our_refs(f"--points-at={commit}", all_refs_of(RefKind.OFFERED)):
            ref = ref_name(RefKind.LANDED, offered.branch, offered.attempt)
            for _, landed in self._our_refs(f"--merged={base}", ref):
                return landed
        return None

    def is_our_squash(self, commit: str) -> bool:
        """Returns whether the commit has exactly the files of the one that its trailer names."""
        shown = "--format=%T %(trailers:key=Council-Commit,valueonly,separator=%x20)"
        tree, *named = self.git("log", "--no-show-signature", "-1", shown, commit).line.split()
        trees = (
            self.git("rev-parse", f"{c}^{{tree}}", ok=(0, 128)).line for c in named if c.isalnum()
        )
        return tree in trees

    def history(self, before: str, after: str) -> str:
        """Returns the patch of every commit in `before..after`."""
        shown = ("--patch", "--format=", "--no-textconv", "--no-ext-diff", "--no-show-signature")
        return self.git("log", *shown, f"{before}..{after}").data.decode(errors="replace")

    def builds_on(self, base: str, fork: str) -> bool:
        """Returns whether `base` contains every commit of `fork`, merge commits aside."""
        return not self.git("rev-list", "--no-merges", "--max-count=1", fork, f"^{base}").line

    def offer(self, branch: str, attempt: int, commit: str) -> None:
        """Records that a commit passed its gates. Only such a commit can be merged."""
        self.git("update-ref", ref_name(RefKind.OFFERED, branch, attempt), commit)

    def commit(
        self, tree: str, parents: Sequence[str], message: str, at: float, *, sign: bool = False
    ) -> str:
        """Creates a commit dated `at`, and returns its id.

        No ref is moved. Unless it is signed, the same arguments give the same commit, so repeating
        the call is safe.
        """
        date = f"@{int(at)} +0000"
        git = self._committer.with_env(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
        arguments = [part for parent in parents for part in ("-p", parent)]
        arguments.append("--gpg-sign" if sign else "--no-gpg-sign")
        seconds = SIGNING_SECONDS if sign else None
        return git("commit-tree", tree, *arguments, stdin=message.encode(), seconds=seconds).line

    def signs_commits(self) -> bool:
        """Returns whether the person's git settings ask for signed commits."""
        return self.git("config", "--type=bool", "commit.gpgsign", ok=(0, 1)).line == "true"

    def merge(self, ours: str, theirs: str) -> Merged:
        """Merges two commits into a tree, without touching any ref or checkout."""
        arguments = ("--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        tree, *conflicts = self.git("merge-tree", *arguments, ok=(0, 1)).fields
        return Merged(tree, conflicts)

    def merge_own(self, base: str, commit: str, fork: str | None) -> Merged:
        """Merges into `base` only the changes from `fork` to `commit`, ignoring earlier history."""
        if fork is None or self.contains(base, fork) or not self.contains(commit, fork):
            return self.merge(base, commit)
        return self.merge(commit, self.commit(f"{base}^{{tree}}", [fork], "Base\n", 0))

    def uncommitted(self, base: str, paths: Sequence[str]) -> list[str]:
        """Returns those of the paths that are not in the base's latest commit."""
        listing = ("--literal-pathspecs", "ls-tree", "--name-only", "-z", full_ref(base))
        listed = self.git(*listing, "--", *paths)
        return [path for path in paths if path not in listed.fields]

    def fork(self, branch: str) -> str | None:
        """Returns the task's fork point: the commit that its branch was last known to build on."""
        return self.tip(ref_name(RefKind.FORK, branch))

    def record_fork(self, branch: str, base: str, commit: str, built_on: str | None) -> str:
        """Records and returns the commit at which the task's own work begins.

        That is normally the merge base. If the base has been rewritten and no longer contains
        `built_on`, while `commit` does, then it is `built_on`.
        """
        tip = self.require_tip(base)
        fork = tip if built_on == tip else self.git("merge-base", tip, commit, ok=(0, 1)).line
        if built_on and built_on != fork and not self.contains(tip, built_on):
            fork = built_on if self.contains(commit, built_on) else fork
        if not fork:
            raise GitError(f"Its branch has no commit in common with {base}.")
        self.git("update-ref", ref_name(RefKind.FORK, branch), fork)
        return fork

    def changes(self, before: str, after: str) -> list[FileChange]:
        """Returns the files that differ between two commits, with their line counts."""
        rows = self.git(*_DIFF, "--numstat", "-z", before, after).fields
        return [
            FileChange(path, *(None if count == "-" else int(count) for count in (added, removed)))
            for added, removed, path in (row.split("\t", 2) for row in rows)
        ]

    def paths(self, commit: str) -> list[str]:
        """Returns the path of every file in the commit."""
        return self.git("ls-tree", "-r", "--name-only", "-z", commit).fields

    def contents(self, commit: str, globs: Sequence[str]) -> Iterator[str]:
        """Yields the text of each file in the commit that the globs match, ignoring case."""
        matches = caseless_matcher(globs)
        for path in self.paths(commit):
            if matches(path):
                yield self.blob(commit, path, _MAX_TEXT_BYTES).decode(errors="replace")

    def blob(self, commit: str, path: str, max_bytes: int) -> bytes:
        """Returns a file's content, or nothing if it is missing or larger than `max_bytes`."""
        size = self.git("cat-file", "-s", f"{commit}:{path}", ok=(0, 128)).line
        fits = size and int(size) <= max_bytes
        return self.git("cat-file", "blob", f"{commit}:{path}", ok=(0, 128)).data if fits else b""

    def patch(self, before: str, after: str, leave_out: Sequence[str] = ()) -> str:
        """Returns the diff between two commits, without the paths in `leave_out`."""
        paths = [f":(exclude,literal){path}" for path in leave_out]
        return self.git(*_DIFF, "--patch", "-M", before, after, "--", *paths).data.decode(
            errors="replace"
        )

    @cached_property
    def _committer(self) -> Git:
        """Returns a Git that can commit, using our own name if the person has set no identity."""
        if not self.git("var", "GIT_COMMITTER_IDENT", ok=(0, 128)).status:
            return self.git
        roles = ("AUTHOR", "COMMITTER")
        return self.git.with_env(
            **{f"GIT_{role}_{key}": value for role in roles for key, value in _NO_IDENTITY.items()}
        )

    def _our_refs(self, *arguments: str) -> Iterator[tuple[TaskRef, str]]:
        """Yields each ref of a task that `git for-each-ref` lists, with its commit."""
        listing = self.git("for-each-ref", "--format=%(objectname) %(refname)", *arguments)
        for commit, _, ref in (row.partition(" ") for row in listing.line.split("\n")):
            if parsed := parse_ref(ref):
                yield parsed, commit


def full_ref(branch: str) -> str:
    """Returns the full name of a branch, or of a ref that is given in full."""
    return branch if branch.startswith("refs/") else f"refs/heads/{branch}"


@cache
def repository(path: Path) -> Repository:
    """Returns the shared Repository for a path, so that its cached properties are computed once."""
    return Repository(path)
