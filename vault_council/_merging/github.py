"""Reads and writes pull requests with the person's own `gh` command."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._merging.gh_command import failure_of, run_gh
from vault_council._merging.github_address import address_of

_TRUSTED_ASSOCIATIONS = (
    "OWNER",
    "MEMBER",
    "COLLABORATOR",
)  # in a public repo, anyone can leave a review
_FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE", "ACTION_REQUIRED")
_NO_SUCH_PULL_REQUEST = "Could not resolve to a PullRequest"

Parsed = TypeVar("Parsed")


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


class PullComment(_GhReply):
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
    workflow_name: str = ""
    context: str = ""
    started_at: str = ""  # always in UTC, so it can be compared as text
    status: str = "COMPLETED"
    conclusion: str | None = None
    state: str = ""
    details_url: str | None = None
    target_url: str | None = None

    @property
    def has_ended(self) -> bool:
        return self.status == "COMPLETED" and self.state not in ("PENDING", "EXPECTED")


class _Listed(_GhReply):
    """A pull request, as far as we ask `gh pr list` about it."""

    number: int
    is_cross_repository: bool


class PullRequest(_GhReply):
    """A pull request, as `gh pr view` reports it."""

    number: int
    url: str
    state: str  # a PullRequestState; any other value counts as closed
    body: str
    head_ref_name: str
    head_ref_oid: str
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
        """Returns the failed checks, but only once all have ended, so that one attempt sees all.

        Of a check that was run again, only the latest run counts.
        """
        runs = self.status_check_rollup or []
        # A run that is queued has no time yet.
        in_order = sorted(runs, key=lambda each: (each.status != "COMPLETED", each.started_at))
        checks = {(each.workflow_name, each.name, each.context): each for each in in_order}.values()
        if not all(each.has_ended for each in checks):
            return []
        return [each for each in checks if (each.conclusion or each.state) in _FAILED]


@dataclass(frozen=True)
class GitHub:
    """The pull requests of the GitHub repository that is a remote of a local repo."""

    repo: Path
    remote: str

    def latest(self, branch: str) -> PullRequest | None:
        """Returns the newest pull request from this branch, whether it is open or not."""
        listed = self._pr("list", f"--head={branch}", "--state=all", _fields_of(_Listed))
        # A fork can have a branch of the same name.
        ours = [each for each in _parsed(list[_Listed], listed) if not each.is_cross_repository]
        return self.view(max(each.number for each in ours)) if ours else None

    def view(self, number: int) -> PullRequest | None:
        """Returns a pull request with all its reviews and checks. A list stops at 100 of each."""
        try:
            shown = self._pr("view", str(number), _fields_of(PullRequest))
        except CouncilError as error:
            if _NO_SUCH_PULL_REQUEST in str(error):
                return None
            raise
        return _parsed(PullRequest, shown)

    def create(self, branch: str, base: str, title: str, body: str) -> str:
        """Opens a pull request, and returns its URL."""
        where = f"--head={branch}", f"--base={base}", f"--title={title}"
        return self._pr("create", *where, "--body-file=-", stdin=body).split()[-1]

    def describe(self, number: int, body: str) -> None:
        """Replaces the body of a pull request."""
        # `gh pr edit` also asks for classic projects, which GitHub refuses to older versions of gh.
        self._api(f"pulls/{number}", "--method=PATCH", "--field=body=@-", stdin=body)

    def comments(self, number: int) -> list[PullComment]:
        """Returns the review comments that are attached to lines of the diff."""
        rows = self._api(f"pulls/{number}/comments", "--paginate", "--jq=.[] | tojson").split("\n")
        return [_parsed(PullComment, row) for row in rows if row]

    @cached_property
    def _address(self) -> str | None:
        return address_of(repository(self.repo), self.remote)

    def _pr(self, *arguments: str, stdin: str = "") -> str:
        """Runs a command of `gh pr`. In older versions, `gh pr create` ignores GH_REPO."""
        repo = [f"--repo={self._address}"] if self._address else []
        return self._gh("pr", *arguments, *repo, stdin=stdin)

    def _api(self, path: str, *options: str, stdin: str = "") -> str:
        """Calls the REST API of the repository. Unless told, `gh api` asks its default host."""
        host = [f"--hostname={self._address.partition('/')[0]}"] if self._address else []
        return self._gh("api", f"repos/{{owner}}/{{repo}}/{path}", *host, *options, stdin=stdin)

    def _gh(self, *arguments: str, stdin: str = "") -> str:
        """Runs `gh` and returns its output. Raises CouncilError if it fails or times out."""
        done = run_gh(self.repo, *arguments, stdin=stdin, address=self._address)
        if done.returncode:
            raise failure_of(done)
        return done.stdout


GitHubOfRepo = Callable[[Path, str], GitHub]


def _fields_of(reply: type[_GhReply]) -> str:
    """Returns the option that makes `gh` print the fields of this model."""
    return "--json=" + ",".join(map(to_camel, reply.model_fields))


def _parsed(shape: type[Parsed], printed: str) -> Parsed:
    try:
        return TypeAdapter(shape).validate_json(printed)
    except ValidationError:
        raise CouncilError("gh's reply about pull requests cannot be read. Upgrade gh.") from None
