"""Reads and writes pull requests with the person's own `gh` command."""

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError

_TIMEOUT_SECONDS = 60
_TRUSTED_ASSOCIATIONS = (
    "OWNER",
    "MEMBER",
    "COLLABORATOR",
)  # in a public repo, anyone can leave a review
_FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")


class PullRequestState(StrEnum):
    """The states that GitHub reports for a pull request."""

    OPEN = "OPEN"
    CLOSED = "CLOSED"
    MERGED = "MERGED"


class _GhReply(BaseModel):
    """The base of the models that parse the JSON which `gh` prints."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class _User(_GhReply):
    """A GitHub account."""

    login: str = ""


class _CommitRef(_GhReply):
    """A reference to a commit, by its id."""

    oid: str = ""


class PullReview(_GhReply):
    """One review of a pull request."""

    author: _User | None = None
    author_association: str = ""
    body: str = ""
    state: str = ""
    commit: _CommitRef | None = None

    @property
    def login(self) -> str:
        return self.author.login if self.author else ""


class Comment(_GhReply):
    """A review comment on a line of the diff."""

    user: _User | None = None
    path: str = ""
    line: int | None = None
    body: str = ""
    original_commit_id: str = ""


class CheckStatus(_GhReply):
    """A check run or a commit status.

    A check run has a name, a status and a conclusion. A commit status has a context and a state.
    """

    name: str = ""
    context: str = ""
    status: str = "COMPLETED"
    conclusion: str | None = None
    state: str = ""
    details_url: str | None = None
    target_url: str | None = None


class PullRequest(_GhReply):
    """A pull request, as `gh pr list` reports it."""

    number: int
    url: str
    state: str  # a PullRequestState; any other value counts as closed
    body: str
    head_ref_oid: str
    is_cross_repository: bool
    merge_commit: _CommitRef | None
    reviews: list[PullReview]
    status_check_rollup: list[CheckStatus] | None

    def changes_requested(self) -> list[PullReview]:
        """Returns the reviews that request changes to the current head commit.

        Only the latest verdict of each owner, member or collaborator counts.
        """
        verdicts = (each for each in self.reviews if each.state not in ("COMMENTED", "PENDING"))
        last = {
            each.login: each
            for each in verdicts
            if each.author_association in _TRUSTED_ASSOCIATIONS
        }
        return [
            each
            for each in last.values()
            if each.state == "CHANGES_REQUESTED"
            if each.commit and each.commit.oid == self.head_ref_oid
        ]

    def failed_checks(self) -> list[CheckStatus]:
        """Returns the failed checks, but only once all have ended, so that one attempt sees all."""
        checks = self.status_check_rollup or []
        ended = all(c.status == "COMPLETED" and c.state != "PENDING" for c in checks)
        return [each for each in checks if ended and (each.conclusion or each.state) in _FAILED]


@dataclass(frozen=True)
class GitHub:
    """The pull requests of the GitHub repository that a local repo belongs to."""

    repo: Path

    def latest(self, branch: str) -> PullRequest | None:
        """Returns the newest pull request from this branch, whether it is open or not."""
        fields = ",".join(map(to_camel, PullRequest.model_fields))
        listed = self._gh("pr", "list", f"--head={branch}", "--state=all", f"--json={fields}")
        try:
            found = TypeAdapter(list[PullRequest]).validate_json(listed)
        except ValidationError:
            raise CouncilError("gh's list of pull requests cannot be read. Upgrade gh.") from None
        # A fork can have a branch of the same name.
        ours = (each for each in found if not each.is_cross_repository)
        return max(ours, key=lambda each: each.number, default=None)

    def create(self, branch: str, base: str, title: str, body: str) -> str:
        """Opens a pull request, and returns its URL."""
        where = f"--head={branch}", f"--base={base}", f"--title={title}"
        return self._gh("pr", "create", *where, "--body-file=-", stdin=body).split()[-1]

    def describe(self, number: int, body: str) -> None:
        """Replaces the body of a pull request."""
        self._gh("pr", "edit", str(number), "--body-file=-", stdin=body)

    def comments(self, number: int) -> list[Comment]:
        """Returns the review comments that are attached to lines of the diff."""
        path = f"repos/{{owner}}/{{repo}}/pulls/{number}/comments"
        rows = self._gh("api", path, "--paginate", "--jq=.[] | tojson").split("\n")
        return [Comment.model_validate_json(row) for row in rows if row]

    def _gh(self, *arguments: str, stdin: str = "") -> str:
        """Runs `gh` and returns its output. Raises CouncilError if it fails or times out."""
        if not (program := shutil.which("gh")):
            raise CouncilError("Pull requests need gh. Install it, and run `gh auth login`.")
        try:
            done = subprocess.run(
                [program, *arguments],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                cwd=self.repo,
                env=os.environ | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CouncilError(f"gh gave no answer in {_TIMEOUT_SECONDS} s.") from None
        if done.returncode:
            message = without_secrets(" ".join(done.stderr.split()))[:300].rstrip(".")
            raise CouncilError(f"gh says: {message}.")
        return done.stdout


GitHubOfRepo = Callable[[Path], GitHub]
