"""What is stored about a call to an executor: where it works, and what it replied."""

from pathlib import Path

from vault_council._core.call_outcome import Outage, Usage
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import Project
from vault_council._state.record import Record


class ProjectContext(Record):
    """Where work is done, with the settings in effect."""

    repo: Path
    project: Project
    privacy: Privacy

    def audience(self, use: str) -> str:
        """Who may have a workspace next. Outside the sandbox, setup installs into another home."""
        return f"{use} {self.privacy}" + " bare" * (self.project.sandbox == "off")


class Reply(Record):
    """Of a read-only call."""

    executor: str
    outcome: str  # `done`, or an attempt's outcome that says why there is no text
    why: str = ""
    text: str = ""
    usage: Usage = Usage()
    seconds: float = 0
    cooldown_until: float | None = None
    outage: Outage | None = None
