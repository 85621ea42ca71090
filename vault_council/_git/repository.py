"""Reads and writes the person's repository with plumbing commands, leaving their checkout alone.

Besides a task's branch, `council/ID`, we keep these refs under `refs/council/`:

- `offered/ID/N` is the commit of attempt N that passed its gates.
- `landed/ID/N` is the commit of the base into which that commit was squashed.
- `snapshots/ID/N` has all of the attempt's edits, including those outside the scope.
- `forks/ID` is the commit at which the task's own work begins.
- `red/ID` is the tip of the base at which a gate was found to fail.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from vault_council._core.facts import Branch
from vault_council._git.command import Git, GitError
from vault_council._git.rules.scope import caseless_matcher

_OUR_REF = re.compile(
    r"refs/(?:heads/council|council/(snapshots|offered|landed|red))/([^/.]+)(?:/(\d+))?"
)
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
        ref = _ref(branch)
        with suppress(OSError, ValueError), open(f"{self.git_folder}/{ref}") as file:
            if ".." not in ref and (found := _LOOSE_REF.fullmatch(file.read(100))):
                return found[1]
        return self.git("show-ref", "--verify", "--hash", ref, ok=(0, 1, 128)).line or None

    def tips_and_fork(self, task_id: str, base: str) -> tuple[str, str | None, str | None]:
        """Returns the base's tip, the tip of the task's branch, and the task's fork point."""
        refs = _ref(base), f"refs/heads/council/{task_id}", f"refs/council/forks/{task_id}"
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

    def refs_stamp(self, base: str) -> list[tuple[int, int]]:
        """Returns a value that changes when the base or a task's branch moves. It runs no git."""
        stamp = []
        for name in (_ref(base), "refs/heads/council", "packed-refs", "reftable"):
            with suppress(OSError):
                stat = os.stat(f"{self.git_folder}/{name}")
                stamp.append((stat.st_mtime_ns, stat.st_ino))
        return stamp

    def task_branches(self, base_tip: str | None, ids: Collection[str] = ()) -> dict[str, Branch]:
        """Returns the state of these tasks' branches by task id, or of all if `ids` is empty."""

        def under(*folders: str, of: Collection[str] = ids) -> list[str]:
            ends = [f"/{id_}" for id_ in of] if ids else [""]
            return [f"refs/{folder}{end}" for folder in folders for end in ends]

        tips: dict[str, str] = {}
        last: dict[str, int] = {}
        offered: defaultdict[str, dict[int, str]] = defaultdict(dict)
        merged: defaultdict[str, set[int]] = defaultdict(set)
        moved: dict[str, bool] = {}
        for kind, task_id, number, commit in self._our_refs(
            *under("heads/council", "council/offered", "council/snapshots", "council/red")
        ):
            last[task_id] = max(number, last.get(task_id, 0))
            if kind == "offered":
                offered[task_id][number] = commit
            elif kind is None:
                tips[task_id] = commit
            elif kind == "red":
                moved[task_id] = base_tip not in (None, commit)
        if base_tip and offered:
            for _, task_id, number, _ in self._our_refs(
                f"--merged={base_tip}", *under("council/offered", "council/landed", of=offered)
            ):
                merged[task_id].add(number)
        return {
            id_: Branch(
                tips.get(id_), number, offered[id_], frozenset(merged[id_]), moved.get(id_, False)
            )
            for id_, number in last.items()
        }

    def keep_all_edits(self, task_id: str, attempt: int, commit: str) -> None:
        """Records the commit that has all of an attempt's edits, even those outside the scope."""
        self.git("update-ref", f"refs/council/snapshots/{task_id}/{attempt}", commit)

    def all_edits(self, task_id: str, attempt: int) -> tuple[str, str]:
        """Returns an attempt's commit with the edits outside the scope, and the one without."""
        ref = f"refs/council/snapshots/{task_id}/{attempt}"
        with_them, without = self.git("rev-parse", ref, f"{ref}^").line.split()
        return with_them, without

    def mark_base_failing(self, task_id: str, base_tip: str | None) -> None:
        """Records the tip of the base at which a gate failed. None deletes the record."""
        ref = f"refs/council/red/{task_id}"
        self.git("update-ref", *([ref, base_tip] if base_tip else ["-d", ref]))

    def mark_landed(self, task_id: str, attempt: int, commit: str) -> None:
        """Records the commit of the base that brought in an attempt's work.

        A squash does not descend from the work, so this record is what proves that it was merged.
        """
        self.git("update-ref", f"refs/council/landed/{task_id}/{attempt}", commit)

    def has_landed(self, task_id: str, attempt: int, base: str) -> bool:
        """Returns whether the commit `base` contains this attempt's work, merged or squashed."""
        refs = (f"refs/council/{kind}/{task_id}/{attempt}" for kind in ("offered", "landed"))
        return any(self._our_refs(f"--merged={base}", *refs))

    def squash_of(self, commit: str, base: str) -> str | None:
        """Returns the commit of the base into which `commit` was squashed, if there is one."""
        for _, task_id, attempt, _ in self._our_refs(
            f"--points-at={commit}", "refs/council/offered"
        ):
            ref = f"refs/council/landed/{task_id}/{attempt}"
            for *_, landed in self._our_refs(f"--merged={base}", ref):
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

    def offer(self, task_id: str, attempt: int, commit: str) -> None:
        """Records that a commit passed its gates. Only such a commit can be merged."""
        self.git("update-ref", f"refs/council/offered/{task_id}/{attempt}", commit)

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
        listed = self.git("--literal-pathspecs", "ls-tree", "--name-only", "-z", _ref(base), *paths)
        return [path for path in paths if path not in listed.fields]

    def fork(self, task_id: str) -> str | None:
        """Returns the task's fork point: the commit that its branch was last known to build on."""
        return self.tip(f"refs/council/forks/{task_id}")

    def record_fork(self, task_id: str, base: str, commit: str, built_on: str | None) -> str:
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
        self.git("update-ref", f"refs/council/forks/{task_id}", fork)
        return fork

    def changes(self, before: str, after: str) -> list[FileChange]:
        """Returns the files that differ between two commits, with their line counts."""
        rows = self.git(*_DIFF, "--numstat", "-z", before, after).fields
        return [
            FileChange(path, *(None if count == "-" else int(count) for count in (added, removed)))
            for added, removed, path in (row.split("\t", 2) for row in rows)
        ]

    def contents(self, commit: str, globs: Sequence[str]) -> Iterator[str]:
        """Yields the text of each file in the commit that the globs match, ignoring case."""
        matches = caseless_matcher(globs)
        for path in self.git("ls-tree", "-r", "--name-only", "-z", commit).fields:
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

    def _our_refs(self, *arguments: str) -> Iterator[tuple[str | None, str, int, str]]:
        """Yields the kind, task id, attempt number and commit of each of our refs that matches.

        For a task's branch the kind is None and the number is 0.
        """
        listing = self.git("for-each-ref", "--format=%(objectname) %(refname)", *arguments)
        for commit, _, ref in (row.partition(" ") for row in listing.line.split("\n")):
            if ours := _OUR_REF.fullmatch(ref):
                yield ours[1], ours[2], int(ours[3] or 0), commit


def _ref(branch: str) -> str:
    return branch if branch.startswith("refs/") else f"refs/heads/{branch}"


@cache
def repository(path: Path) -> Repository:
    """Returns the shared Repository for a path, so that its cached properties are computed once."""
    return Repository(path)
