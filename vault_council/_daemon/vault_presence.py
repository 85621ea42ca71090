"""Tells whether the vault is still there, since a drive can be unmounted under a running daemon."""

from contextlib import suppress

from vault_council._errors import CouncilError
from vault_council._notes.allowed_settings import allowed_at
from vault_council._snapshot.vault import Vault


class VaultPresence:
    """A vault in which nothing has been allowed yet counts as present, even if it is empty."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._root = vault, vault.home.vault

    def mount(self) -> tuple[int, int] | None:
        """Returns the vault's device and inode, or None if it is gone or an empty mount point."""
        with suppress(OSError):
            if self._needs_no_search() or any(p.name[0] != "." for p in self._root.iterdir()):
                return (found := self._root.stat()).st_dev, found.st_ino
        return None

    def has_no_folder(self) -> bool:
        """Returns whether neither the council folder nor any project's folder can be found."""
        return not (self._vault.folders.located.project_notes or self._needs_no_search())

    def allowed_stamp(self) -> object:
        """Returns a value that changes with each `council allow`, or None before the first."""
        with suppress(OSError):
            return allowed_at(self._vault.home)
        return None

    def error(self, cause: OSError | None = None) -> CouncilError:
        """Returns the error for a vault that cannot be read, or else has none of our folders."""
        reason = cause or f"it has no folder {self._vault.council_folder}"
        return CouncilError(f"The vault cannot be read ({reason}). Is it mounted?")

    def _needs_no_search(self) -> bool:
        return (self._root / self._vault.council_folder).exists() or not self.allowed_stamp()
