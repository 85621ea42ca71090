"""Gathers the code that a meeting is about, with its diff, log and blame.

Files that match `never_share` are left out.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from vault_council._errors import CouncilError
from vault_council._git.command import nul_separated
from vault_council._git.repository import Repository
from vault_council._git.rules.scope import Matcher, caseless_matcher, hidden_globs, matcher
from vault_council._resources import render

_INLINE_CHARACTERS = 60_000  # the limit for the diff, and separately for the named files
_MAX_BLAMED = 20
_MAX_FILE_BYTES = 200_000


@dataclass(frozen=True)
class Subject:
    """The code that a meeting is about: a branch, the uncommitted changes, or named files."""

    branch: str = ""
    uncommitted: bool = False
    files: tuple[str, ...] = ()  # globs


@dataclass(frozen=True)
class Evidence:
    """The commit that the seats read, with the prompt and the files that describe it."""

    commit: str = ""
    tree: str = ""
    prompt: str = ""
    files: dict[str, str] = field(default_factory=dict)  # the text of files for .council, by name


def gather(repo: Repository, base: str, never_share: Sequence[str], subject: Subject) -> Evidence:
    """Builds the evidence for a subject. Raises an error if it has nothing that may be shared."""
    hidden = caseless_matcher(hidden_globs(never_share))
    before, commit = _span(repo, base, subject, hidden)
    named = _named(repo, commit, subject.files, hidden)
    touched = [each.path for each in repo.changes(before, commit)]
    changed = [path for path in touched if not hidden(path)]
    if (subject.branch or subject.uncommitted) and not (changed or named):
        what = (
            "no uncommitted change" if subject.uncommitted else f"nothing new on {subject.branch}"
        )
        raise CouncilError(f"There is {what} that may be shared.")
    left_out = [f":(exclude,literal){path}" for path in touched if hidden(path)]
    patch = ("diff-tree", "-r", "--patch", "--no-textconv", "--no-ext-diff", before, commit)
    diff = _text(repo, *patch, "--", *left_out)
    log = ("log", "--no-show-signature", "--max-count=50", "--format=%h %as %an: %s", commit)
    files = {"log.txt": _text(repo, *log)} | ({"diff.patch": diff} if diff else {})
    texts = {path: _file_text(repo, commit, path) for path in [*named, *changed][:_MAX_BLAMED]}
    for path in filter(texts.get, texts):
        blame = ("blame", "--no-textconv", "--ignore-revs-file=", "--date=short", commit)
        files[f"blame/{path}.txt"] = _text(repo, *blame, "--", path)
    prompt = render(
        "prompts/meeting-evidence.md",
        diff=diff[:_INLINE_CHARACTERS],
        cut=len(diff) > _INLINE_CHARACTERS,
        named=named,
        shown=_fitting({path: texts.get(path, "") for path in named}),
        blamed=any(texts.values()),
    )
    return Evidence(commit, repo.git("rev-parse", f"{commit}^{{tree}}").line, prompt, files)


def _span(repo: Repository, base: str, subject: Subject, hidden: Matcher) -> tuple[str, str]:
    """Returns the commit from which the change is measured, and the commit that the seats read."""
    if subject.branch and subject.uncommitted:
        raise CouncilError("Give either a branch or the uncommitted changes, not both.")
    if subject.branch:
        remote = ("show-ref", "--verify", "--hash", f"refs/remotes/{subject.branch}")
        tip = repo.git(*remote, ok=(0, 1, 128)).line or repo.require_tip(subject.branch)
        fork = repo.git("merge-base", repo.require_tip(base), tip, ok=(0, 1)).line
        if not fork:
            raise CouncilError(f"{subject.branch} has no commit in common with {base}.")
        return fork, tip
    if not (subject.uncommitted or subject.files):
        tip = repo.require_tip(base)
        return tip, tip
    head = repo.git("rev-parse", "--verify", "HEAD").line
    wanted = matcher(["**"] if subject.uncommitted else subject.files)
    return head, _working_copy(repo, head, lambda path: wanted(path) and not hidden(path))


def _working_copy(repo: Repository, head: str, wanted: Matcher) -> str:
    """Commits the wanted uncommitted changes on top of `head`, without moving any ref.

    A temporary index is used, so the user's own index is untouched.
    """
    rows = repo.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all").fields
    paths = [row[3:] for row in rows if wanted(row[3:]) and not row.endswith("/")]
    with tempfile.TemporaryDirectory() as folder:
        git = repo.git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        git("read-tree", head)
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git(*update, stdin=nul_separated(paths))
        tree = git("write-tree").line
    at = int(repo.git("log", "--no-show-signature", "-1", "--format=%ct", head).line)
    return repo.commit(tree, [head], "Uncommitted changes", at) if paths else head


def _named(repo: Repository, commit: str, globs: Sequence[str], hidden: Matcher) -> list[str]:
    """Returns the shareable files that match the globs. Each glob must match at least one."""
    listed = repo.git("ls-tree", "-r", "--name-only", "-z", commit).fields if globs else []
    shared = [path for path in listed if not hidden(path)]
    for glob in globs:
        if glob[:1] != "!" and not any(map(matcher([glob]), shared)):
            raise CouncilError(f"{glob} is not in the repo, or is ignored, or is never shared.")
    return list(filter(matcher(globs), shared))


def _fitting(texts: dict[str, str]) -> dict[str, str]:
    """Returns the texts that fit into the prompt, taken in order."""
    shown, left = {}, _INLINE_CHARACTERS
    for path, text in texts.items():
        if 0 < len(text) <= left:
            shown[path], left = text, left - len(text)
    return shown


def _file_text(repo: Repository, commit: str, path: str) -> str:
    """Returns a file's text at a commit, or an empty string if it is binary."""
    data = repo.blob(commit, path, _MAX_FILE_BYTES)
    return "" if b"\0" in data else data.decode(errors="replace")


def _text(repo: Repository, *arguments: str) -> str:
    return repo.git(*arguments).data.decode(errors="replace")
