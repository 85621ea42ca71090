"""An issue, its address, and what GitHub answers when it is asked about issues."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from vault_kit.note import digest

ADDRESS = re.compile(
    r"https?://(?:www\.)?(?P<host>[a-z0-9][a-z0-9.-]*)/(?P<owner>\w[\w-]*)"
    r"/(?P<name>(?!\.\.?/)[\w.-]+)/issues/(?P<number>[0-9]{1,10})(?!\w)",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class IssueAddress:
    """Where an issue is. Its names are in lower case, since GitHub ignores their case."""

    host: str
    owner: str
    name: str
    number: int

    @classmethod
    def first_in(cls, text: str) -> "IssueAddress | None":
        found = ADDRESS.search(text)
        return found and cls.of(found)

    @classmethod
    def of(cls, found: re.Match[str]) -> "IssueAddress":
        """Returns the address in a match that has the groups of `ADDRESS`."""
        host, owner, name = (found[part].lower() for part in ("host", "owner", "name"))
        return cls(host, owner, name, int(found["number"]))

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.owner}/{self.name}/issues/{self.number}"

    @property
    def reference(self) -> str:
        """The form that names the issue in a commit of any repository."""
        return f"{self.owner}/{self.name}#{self.number}"


@dataclass(frozen=True)
class Issue:
    """An issue as GitHub has it now. Anyone may have written its title and its body."""

    address: IssueAddress
    id: int  # unlike the address, it stays the same when the repository is renamed
    title: str
    body: str = ""
    author: str = ""
    is_open: bool = True

    @property
    def digest(self) -> str:
        """Changes when the issue is edited. The letter keeps YAML from reading it as a number."""
        return "d" + digest(" ".join(f"{self.title}\0{self.body}".split()))


@dataclass(frozen=True)
class NoSuchIssue:
    """An address that leads to no issue that we may read."""

    why: str  # a clause about it, such as "it is a pull request"


@dataclass(frozen=True)
class GitHubAnswer:
    """What one look at GitHub found. After an error, it holds what had been read until then."""

    labelled: tuple[Issue, ...] = ()  # the open issues with the label
    asked: Mapping[IssueAddress, Issue | NoSuchIssue] = field(default_factory=dict)
    error: str = ""  # one or more sentences
    limited_until: float = 0  # GitHub must not be asked again before then
