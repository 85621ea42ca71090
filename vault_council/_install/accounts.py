"""Manages extra Claude accounts.

Each has its own config folder, in which Claude Code keeps its sign-in.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from vault_council._errors import CouncilError
from vault_council._executors.manifest import manifest_of
from vault_council._executors.probe import probe
from vault_council._notes.allowed_settings import save_allowed
from vault_council._notes.kinds import Executor
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_council._state.home import council_home
from vault_kit.edit import new_note, set_properties

NOTICE = "Using several accounts to get around usage limits may break the provider's terms."
_VARIABLE = "CLAUDE_CONFIG_DIR"
_OTHER_SIGN_INS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")


@dataclass(frozen=True)
class ClaudeProfile:
    """An extra Claude account, which is selected by setting CLAUDE_CONFIG_DIR to its folder."""

    name: str

    @property
    def folder(self) -> Path:
        return council_home() / "accounts" / self.name

    @property
    def setting(self) -> str:
        """Returns the `env` setting that selects this account."""
        return f"{_VARIABLE}={self.folder}"

    def command(self, arguments: str = "") -> str:
        """Returns the shell command that runs Claude Code on this account."""
        return f"{_VARIABLE}={shlex.quote(str(self.folder))} claude {arguments}".strip()


def accounts() -> list[ClaudeProfile]:
    return [
        ClaudeProfile(folder.name) for folder in sorted((council_home() / "accounts").glob("*"))
    ]


def add(name: str) -> ClaudeProfile:
    """Creates the config folder for an account, if it does not exist yet."""
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise CouncilError("An account's name is letters, digits and dashes. Choose another.")
    ClaudeProfile(name).folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return ClaudeProfile(name)


def executors_of(account: ClaudeProfile, snapshot: Snapshot) -> list[str]:
    """Returns the names of the executors that use this account."""
    return [
        name for name, each in snapshot.catalog.executors.items() if account.setting in each.env
    ]


def verify(session: Session, name: str) -> list[str]:
    """Checks that the account is signed in, and copies each Claude executor to use it.

    Returns the names of the copies.
    """
    account, snapshot = ClaudeProfile(name), session.snapshot()
    if account not in accounts():
        raise CouncilError(f"There is no account {name}. Run `council accounts add {name}`.")
    copies = {copy for each in accounts() for copy in executors_of(each, snapshot)}
    originals = {
        original: settings
        for original, settings in snapshot.catalog.executors.items()
        if settings.adapter == "claude" and original not in copies
    }
    if not originals:
        raise CouncilError("There is no Claude executor to copy. Run `council setup` first.")
    if not probe(_for_account(next(iter(originals.values())), account)).signed_in:
        raise CouncilError(f"{name} is not signed in. Run: {account.command('auth login')}")
    return [_copy(session, snapshot, each, account) for each in originals]


def _for_account(original: Executor, account: ClaudeProfile) -> Executor:
    """Returns the executor's settings, changed to use the account.

    A key in the environment would be used instead of the account, so each one is blanked.
    """
    replaced = (_VARIABLE, *_OTHER_SIGN_INS)
    kept = [each for each in original.env if each.partition("=")[0].strip() not in replaced]
    env = (*kept, account.setting, *(f"{name}=" for name in _OTHER_SIGN_INS))
    # A last resort only takes work that reaches it as a fallback, or that no other executor can do.
    changes = {"env": env, "enabled": True, "last_resort": True, "cooldown_until": None}
    if original.reserve is None:  # the copy is a new note, though the original may be an old one
        changes["reserve"] = manifest_of(original).defaults.get("reserve")
    return original.model_copy(update=changes)


def _copy(session: Session, snapshot: Snapshot, original: str, account: ClaudeProfile) -> str:
    """Writes and allows the copy's note, and puts the copy first in the original's `fallback`."""
    name, settings = f"{original}-{account.name}", snapshot.catalog.executors[original]
    if name not in snapshot.catalog.executor_notes:
        copy = snapshot.allowed.executors[name] = _for_account(settings, account)
        save_allowed(session.home, snapshot.allowed)
        properties = {
            "council": "executor",
            **copy.model_dump(exclude_defaults=True),
            "enabled": True,
        }
        body = f"The executor {original}, on the Claude account {account.name}.\n"
        session.vault.create(
            f"{session.vault.council_folder}/Executors", name, new_note(properties, body)
        )
    chain = {"fallback": list(dict.fromkeys([name, *settings.fallback]))}
    path = snapshot.catalog.executor_notes[original].path
    session.vault.update(path, lambda text: set_properties(text, chain))
    return name
