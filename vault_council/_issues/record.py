"""What this machine remembers of its last look at a project's issues. It may be lost."""

from vault_council._state.home import VaultHome
from vault_council._state.record import Record
from vault_council._state.store import Cache
from vault_kit.note import digest


class IssueLookRecord(Record):
    """What went wrong in the last look, for `why` and the inbox."""

    label: str = ""
    error: str = ""
    limited_until: float = 0
    refused: dict[str, str] = {}  # why an address in a task was not expanded, by address


class IssueLooks:
    """The record of each project."""

    def __init__(self, home: VaultHome) -> None:
        self._stored = Cache(home.cache / "issue-looks", IssueLookRecord)

    def get(self, project: str) -> IssueLookRecord:
        return self._stored.get(digest(project)) or IssueLookRecord()

    def put(self, project: str, record: IssueLookRecord) -> None:
        if record != self.get(project):
            self._stored.put(digest(project), record)
