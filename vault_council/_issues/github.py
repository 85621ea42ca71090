"""Asks GitHub about issues, through the person's own `gh`. It only reads."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from vault_council._errors import CouncilError
from vault_council._git.repository import repository
from vault_council._issues.rules.issue import GitHubAnswer, Issue, IssueAddress, NoSuchIssue
from vault_council._issues.rules.replies import ApiReply
from vault_council._merging.gh_command import failure_of, run_gh
from vault_council._merging.github_address import address_of
from vault_kit import clock

_PUBLIC_HOST = "github.com"
_MAX_PAGES = 100  # of 100 issues each


class _RateLimited(CouncilError):
    def __init__(self, until: float) -> None:
        moment = f"{datetime.fromtimestamp(until):%H:%M}"
        super().__init__(f"GitHub's rate limit is reached, so it is not asked before {moment}.")
        self.until = until


def ask(repo: Path, remote: str, label: str, addresses: Sequence[IssueAddress]) -> GitHubAnswer:
    """Returns the remote's open issues that have the label, if any, and those at the addresses."""
    look = _Look(repo, remote)
    try:
        look.read(label, addresses)
    except CouncilError as error:
        until = error.until if isinstance(error, _RateLimited) else 0
        return GitHubAnswer(tuple(look.labelled.values()), look.asked, str(error), until)
    return GitHubAnswer(tuple(look.labelled.values()), look.asked)


class _Look:
    """Makes one request at a time, as GitHub asks, and keeps what it has read."""

    def __init__(self, repo: Path, remote: str) -> None:
        self.labelled: dict[IssueAddress, Issue] = {}
        self.asked: dict[IssueAddress, Issue | NoSuchIssue] = {}
        self._repo, self._remote = repo, remote
        self._host = self._owner_and_name = ""

    def read(self, label: str, addresses: Sequence[IssueAddress]) -> None:
        address = address_of(repository(self._repo), self._remote) or ""
        self._host, _, self._owner_and_name = address.partition("/")
        trouble = self._list(label) if label else ""
        for each in addresses:
            self.asked[each] = self.labelled.get(each) or self._view(each)
        if trouble:
            raise CouncilError(trouble)

    def _list(self, label: str) -> str:
        """Reads every page. Returns what is wrong with the settings, if anything."""
        if not self._host:
            return f"The remote {self._remote} is not on GitHub. Set the project's `remote`."
        repo, name = f"repos/{self._owner_and_name}", quote(label, safe="")
        # Oldest first, so that an issue which is opened meanwhile moves none to another page.
        page = f"{repo}/issues?labels={name}&state=open&sort=created&direction=asc&per_page=100"
        for _ in range(_MAX_PAGES):
            if (reply := self._get(self._host, page)) is None:
                where = f"{self._host}/{self._owner_and_name}"
                return f"{where} has no issues that gh may read. See `gh auth status`."
            self.labelled |= {each.address: each for each in reply.issues()}
            if not (page := reply.next_page):
                break
        if not self.labelled and self._get(self._host, f"{repo}/labels/{name}") is None:
            return f"{self._owner_and_name} has no label {label}. Correct `issues_label`."
        return ""

    def _view(self, address: IssueAddress) -> Issue | NoSuchIssue:
        # gh would send GH_ENTERPRISE_TOKEN to any other host that a note names.
        if address.host not in (_PUBLIC_HOST, self._host.lower()):
            return NoSuchIssue(f"its host is neither {_PUBLIC_HOST} nor that of the repo's remote")
        path = f"repos/{address.owner}/{address.name}/issues/{address.number}"
        if (reply := self._get(address.host, path)) is None:
            return NoSuchIssue("it does not exist, or gh may not read it")
        return next(iter(reply.issues()), NoSuchIssue("it is a pull request"))

    def _get(self, host: str, path: str) -> ApiReply | None:
        """Returns None if there is no such thing. Raises CouncilError for any other failure."""
        done = run_gh(self._repo, "api", path, f"--hostname={host}", "--include")
        reply = ApiReply.parse(done.stdout)
        if reply and (until := reply.limited_until(clock.now())):
            raise _RateLimited(until)
        if reply and reply.status in (404, 410):
            return None
        if done.returncode or reply is None:
            raise failure_of(done)
        return reply
