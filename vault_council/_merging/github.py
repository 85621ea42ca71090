"""Pull requests, through the person's own `gh`."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from vault_council._core.secrets import without_secrets
from vault_council._errors import CouncilError

_SECONDS = 60
_WITH_A_SAY = ("OWNER", "MEMBER", "COLLABORATOR")  # in a public repo, anyone can leave a review
_FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")


class _GhReply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class _User(_GhReply):
    login: str = ""


class _CommitChecks(_GhReply):
    oid: str = ""


class PullReview(_GhReply):
    author: _User | None = None
    author_association: str = ""
    body: str = ""
    state: str = ""
    commit: _CommitChecks | None = None

    @property
    def login(self) -> str:
        return self.author.login if self.author else ""


class Comment(_GhReply):
    user: _User | None = None
    path: str = ""
    line: int | None = None
    body: str = ""
    original_commit_id: str = ""


class CheckStatus(_GhReply):
    """A check run has a name, a status and a conclusion; a commit status, a context and a state."""

    name: str = ""
    context: str = ""
    status: str = "COMPLETED"
    conclusion: str | None = None
    state: str = ""
    details_url: str | None = None
    target_url: str | None = None


class PullRequest(_GhReply):
    number: int
    url: str
    state: str
    body: str
    head_ref_oid: str
    is_cross_repository: bool
    merge_commit: _CommitChecks | None
    reviews: list[PullReview]
    status_check_rollup: list[CheckStatus] | None

    def changes_requested(self) -> list[PullReview]:
        """Each reviewer's last verdict, if it is on the commit that is there now."""
        verdicts = (each for each in self.reviews if each.state not in ("COMMENTED", "PENDING"))
        last = {each.login: each for each in verdicts if each.author_association in _WITH_A_SAY}
        return [
            each
            for each in last.values()
            if each.state == "CHANGES_REQUESTED"
            if each.commit and each.commit.oid == self.head_ref_oid
        ]

    def failed_checks(self) -> list[CheckStatus]:
        """None until all have ended, so that one new attempt hears of them all."""
        checks = self.status_check_rollup or []
        ended = all(c.status == "COMPLETED" and c.state != "PENDING" for c in checks)
        return [each for each in checks if ended and (each.conclusion or each.state) in _FAILED]


@dataclass(frozen=True)
class GitHub:
    repo: Path

    def latest(self, branch: str) -> PullRequest | None:
        fields = ",".join(map(to_camel, PullRequest.model_fields))
        listed = self._gh("pr", "list", f"--head={branch}", "--state=all", f"--json={fields}")
        try:
            found = TypeAdapter(list[PullRequest]).validate_json(listed)
        except ValidationError:
            raise CouncilError("gh's list of pull requests cannot be read. Upgrade gh.") from None
        ours = (each for each in found if not each.is_cross_repository)  # a fork may copy the name
        return max(ours, key=lambda each: each.number, default=None)

    def create(self, branch: str, base: str, title: str, body: str) -> str:
        """Returns its address."""
        where = f"--head={branch}", f"--base={base}", f"--title={title}"
        return self._gh("pr", "create", *where, "--body-file=-", stdin=body).split()[-1]

    def describe(self, number: int, body: str) -> None:
        self._gh("pr", "edit", str(number), "--body-file=-", stdin=body)

    def comments(self, number: int) -> list[Comment]:
        """Those on lines of the diff."""
        path = f"repos/{{owner}}/{{repo}}/pulls/{number}/comments"
        rows = self._gh("api", path, "--paginate", "--jq=.[] | tojson").split("\n")
        return [Comment.model_validate_json(row) for row in rows if row]

    def _gh(self, *arguments: str, stdin: str = "") -> str:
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
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CouncilError(f"gh gave no answer in {_SECONDS} s.") from None
        if done.returncode:
            said = without_secrets(" ".join(done.stderr.split()))[:300].rstrip(".")
            raise CouncilError(f"gh says: {said}.")
        return done.stdout
