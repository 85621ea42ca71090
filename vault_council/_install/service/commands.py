"""Installs, removes and inspects the service that starts the daemon at login."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel

from vault_council._daemon import background
from vault_council._errors import CouncilError
from vault_council._executors.manifest import manifests
from vault_council._install.mcp_hosts import run_checked
from vault_council._install.mcp_server_entry import replace_file
from vault_council._install.service import folder_access
from vault_council._install.service.managers import Manager, manager_for
from vault_council._jobs.environment import environment_for
from vault_council._state.home import VaultHome, council_home

Say = Callable[[str], None]


class InstalledService(BaseModel):
    """The record of an installed service, with the environment that it was given."""

    env: dict[str, str]


def installed(home: VaultHome) -> InstalledService | None:
    return home.store(InstalledService).get("service")


def install(home: VaultHome, say: Say, env: dict[str, str] | None = None) -> None:
    """Installs the service and starts it, replacing any earlier one.

    Unless `env` is given, the service gets this shell's variables, without any secrets.
    """
    env = env or _from_this_shell()
    manager = manager_for(home, env)
    if not shutil.which(program := manager.start[0][0]):
        raise CouncilError(f"{program} was not found. Start `council watch` at login another way.")
    home.create()
    background.stop(home)
    if home.daemon_is_running() and not is_active(manager):
        raise CouncilError("The daemon runs in a terminal. Stop it there, and run this again.")
    _stop(home, manager, say)
    replace_file(manager.file, manager.text)
    say(f"Wrote {manager.file}")
    try:
        for command in manager.start:
            _run(command, say)
    except CouncilError:
        manager.file.unlink()
        raise
    home.store(InstalledService).put("service", InstalledService(env=env))


def uninstall(home: VaultHome, say: Say) -> None:
    if not (record := installed(home)):
        say("No service is installed for this vault.")
        return
    manager = manager_for(home, record.env)
    _stop(home, manager, say)
    manager.file.unlink(missing_ok=True)
    say(f"Deleted {manager.file}")


def is_active(manager: Manager) -> bool:
    """Asks the system's service manager whether the service is running."""
    with suppress(OSError):
        done = subprocess.run(manager.is_active, stdin=subprocess.DEVNULL, capture_output=True)
        return manager.active_word.encode() in done.stdout
    return False


def status(home: VaultHome) -> str:
    """Returns a description of the service and the daemon, with any folders that are refused."""
    running = f"The daemon is {'running' if home.daemon_is_running() else 'not running'}."
    if not (record := installed(home)):
        return f"No service is installed for this vault. {running}"
    manager = manager_for(home, record.env)
    state = "running" if is_active(manager) else "not running"
    lines = [f"{manager.name} has the service {manager.file}, which is {state}. {running}"]
    lines += [f"The service {gap}." for gap in folder_access.gaps(home)]
    return "\n".join(lines)


def _stop(home: VaultHome, manager: Manager, say: Say) -> None:
    """Stops the installed service, if there is one, and removes our records of it."""
    for command in manager.stop if installed(home) else ():
        try:
            _run(command, say)
        except CouncilError:
            if is_active(manager):  # otherwise it was already stopped, or removed by hand
                raise
    home.store(InstalledService).remove("service")
    folder_access.forget(home)


def _run(command: list[str], say: Say) -> None:
    run_checked(command)
    say(f"Ran {shlex.join(command)}")


def _from_this_shell() -> dict[str, str]:
    """Returns the variables that jobs may inherit, and those that locate agents and workers.

    Keys are left out, and so is any address with a password in it.
    """
    passed = (name for manifest in manifests().values() for name in manifest.variables)
    places = [name for name in passed if name.endswith(("_HOME", "_DIR", "_HOST"))]
    places += ["COUNCIL_STORE", "TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE", "TEMPORAL_CONFIG_FILE"]
    places += ["TEMPORAL_PROFILE", "AWS_PROFILE", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL"]
    kept = {
        name: value
        for name, value in sorted(environment_for(places, os.environ).items())
        if name != "TMPDIR"
        and not (name.lower().endswith(("_proxy", "_host", "_store", "_url")) and "@" in value)
    }
    return kept | {"COUNCIL_HOME": str(council_home())}
