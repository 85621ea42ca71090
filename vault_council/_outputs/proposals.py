"""Stores proposals in the vault, so that approving one needs none of this machine's records.

The folder is hidden, so that no search, link or query finds text that is not approved yet. A report
names its proposal by a digest, which shows whether the file is still what was reviewed.
"""

import hashlib
from contextlib import suppress

from pydantic import ValidationError

from vault_council._outputs.record import ProposedNote
from vault_council._snapshot.vault import Vault

_FOLDER = "Reports/.proposals"
_DIGEST_CHARACTERS = 40


def store(vault: Vault, folder: str, proposal: ProposedNote) -> str:
    """Stores a proposal under the project's folder, and returns its digest."""
    data = proposal.model_dump_json().encode()
    vault.writer.create(_path(folder, proposal.task_id, _digest(data)), data)
    return _digest(data)


def load(vault: Vault, folder: str, task_id: str, digest: str) -> ProposedNote | None:
    """Returns the proposal with this digest, or None if it is missing or has been changed."""
    if digest.isalnum():
        with suppress(FileNotFoundError, ValidationError):
            data = (vault.home.vault / _path(folder, task_id, digest)).read_bytes()
            return ProposedNote.model_validate_json(data) if _digest(data) == digest else None
    return None


def discard(vault: Vault, folder: str, task_id: str) -> None:
    """Deletes all of a task's proposals."""
    for file in (vault.home.vault / folder / _FOLDER).glob(f"{task_id} *.json"):
        file.unlink(missing_ok=True)


def _path(folder: str, task_id: str, digest: str) -> str:
    return f"{folder}/{_FOLDER}/{task_id} {digest}.json"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_CHARACTERS]
