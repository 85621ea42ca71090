"""What is stored about a call to an executor: where it works, and what it replied."""

from pathlib import Path

from vault_council._core.call_outcome import Outage, Usage
from vault_council._core.network import with_network
from vault_council._core.wording import with_cut_notice
from vault_council._git.workspaces.git_context import GitContext
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import Project
from vault_council._state.record import Record


class ProjectContext(Record):
    """The repo in which work is done, with the settings and the privacy class in effect."""

    repo: Path
    project: Project
    privacy: Privacy

    def at_least_as_restricted_as(self, other: "ProjectContext") -> "ProjectContext":
        """Returns these settings, with a restricted network if the others have one."""
        return self.replace(project=with_network(self.project, other.project.network))

    def audience(self, use: str) -> str:
        """Returns the name of the group of jobs that may reuse one another's workspaces."""
        if self.project.sandbox == "off":  # setup then installs into another home folder
            return f"{use} {self.privacy} bare"
        if self.project.network == "restricted":  # what they leave must not run on an open one
            return f"{use} {self.privacy} restricted"
        return f"{use} {self.privacy}"

    def git_context(self, branch: str = "", fork: str | None = None) -> GitContext:
        """Returns what a workspace's git is to show, for work on `branch` that began at `fork`."""
        project = self.project
        return GitContext(
            base=project.base,
            trunk=project.trunk,
            remote=project.remote,
            branch=branch or f"{project.branch_prefix}work",
            fork=fork or "",
            full_history=project.history == "full",
            writable=project.sandbox_write,
        )


class Reply(Record):
    """The result of a read-only call."""

    executor: str
    outcome: str  # `done`, or an attempt's outcome that says why there is no text
    why: str = ""
    text: str = ""
    usage: Usage = Usage()
    seconds: float = 0
    cooldown_until: float | None = None
    outage: Outage | None = None
    truncated: bool = False  # the text was cut off at a length limit

    @property
    def shown(self) -> str:
        return with_cut_notice(self.text, self.truncated)
