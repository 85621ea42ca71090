"""Keeps the copy of a sign-in file that jobs read. Nothing is ever copied back."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vault_council._sign_ins.formats import Lendable, Needs, lendable
from vault_council._state import locks
from vault_council._state.atomic_write import write_atomically

_TOKENS = "tokens"
_TOKENS_KEPT = 20  # an earlier one may still be in a log or a workspace


@dataclass(frozen=True)
class SignIn:
    """One account's sign-in on this machine. Its paths are absolute."""

    file: str  # the CLI's own, which we only read
    template: str  # the same as the manifest gives it, with `~` and variables
    format: str
    folder: str  # ours, for the copy and the mirror
    refresh: Sequence[str] = ()  # the command that makes the CLI refresh `file`
    refresh_seconds: float = 0  # that command acts once less than this is left
    unset_for_refresh: Sequence[str] = ()  # variables that the CLI would use instead of `file`
    refresh_env: Mapping[str, str] = field(default_factory=dict)  # set for that command alone
    in_keyring: bool = False  # `file` is not there, so nothing can be lent
    was_rejected: bool = False  # the service refused the token, whatever its expiry says

    # The fields of `Needs`. They are listed here since this class is sent as flat JSON.
    provider: str = ""
    named: Sequence[str] = ()
    lends_nothing: bool = False

    # For a job outside the sandbox: the variable that moves the CLI's folder, and that folder.
    variable: str = ""
    root: str = ""
    copied: Mapping[str, str] = field(default_factory=dict)  # real path -> path in the mirror
    conversations: str = ""  # the folder in `root` that holds them
    left_out: Sequence[str] = ()  # globs of the names beside `file` that hold other secrets

    @property
    def needs(self) -> Needs:
        return Needs(self.provider, tuple(self.named), self.lends_nothing)

    @property
    def copy(self) -> Path:
        """The lent file. It is alone in its folder, which the sandbox shows read-only."""
        return Path(self.folder, "lent", os.path.basename(self.file))

    @property
    def tokens_file(self) -> Path:
        """Lists the tokens that were lent lately, one to a line, so that they can be masked."""
        return Path(self.folder, _TOKENS)


def read(file: str, format_name: str, needs: Needs | None = None) -> Lendable | None:
    """Returns the part of a sign-in file that jobs get, or None if there is no sign-in.

    Raises ValueError if the file cannot be understood.
    """
    try:
        return lendable(format_name, Path(file).read_bytes(), needs)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ValueError(error.strerror) from error


def update_copy(sign_in: SignIn) -> Lendable | None:
    """Brings the copy into line with the real file, and returns what is lent now."""
    for folder in (Path(sign_in.folder), sign_in.copy.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Without the lock, a process that read the file earlier could write its copy later.
    with locks.lock(Path(sign_in.folder, "copy.lock")):
        try:
            found = read(sign_in.file, sign_in.format, sign_in.needs)
        except ValueError:  # the CLI may be halfway through writing it
            return read(str(sign_in.copy), sign_in.format, sign_in.needs)
        if found is None:
            sign_in.copy.unlink(missing_ok=True)
            return None
        tokens = dict.fromkeys([*found.tokens, *_lines(sign_in.tokens_file)])
        write_if_changed(sign_in.tokens_file, "\n".join(list(tokens)[:_TOKENS_KEPT]).encode())
        write_if_changed(sign_in.copy, json.dumps(found.content).encode(), mode=0o400)
        return found


def lent_tokens(sign_ins_folder: Path) -> list[str]:
    """Returns every token that was lent lately, for any account."""
    return [token for file in sign_ins_folder.glob(f"*/{_TOKENS}") for token in _lines(file)]


def write_if_changed(file: Path, data: bytes, mode: int = 0o600) -> None:
    """Replaces the file atomically. The caller holds a lock on its folder."""
    with suppress(OSError):
        if not file.is_symlink() and file.read_bytes() == data:
            return
    write_atomically(file, data, mode=mode, only_writer=True)


def _lines(file: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return file.read_text("utf-8").split()
    return []
