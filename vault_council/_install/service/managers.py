"""Describes the login service for systemd, launchd and Task Scheduler."""

import os
import plistlib
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path

from vault_council._install.mcp_server_entry import own_command
from vault_council._resources import render
from vault_council._state.home import VaultHome

_RESTART_SECONDS = 30


@dataclass(frozen=True)
class Manager:
    """The service's file for one service manager, and the commands that control the service."""

    name: str
    file: Path
    text: str
    start: Sequence[list[str]]  # commands that start it now, and at each login
    stop: Sequence[list[str]]
    is_active: list[str]  # a command that prints `active_word` while the service runs
    active_word: str


def manager_for(home: VaultHome, env: Mapping[str, str]) -> Manager:
    """Returns the vault's service, described for this system's service manager."""
    name = f"vault-council-{home.root.name}"
    if sys.platform == "darwin":
        agent = [sys.executable, "-P", "-m", "vault_council._cli.launchd_agent", str(home.vault)]
        return launchd(name, agent, env, home.root)
    command = own_command("watch", "--vault", str(home.vault))
    if distribution := os.environ.get("WSL_DISTRO_NAME"):  # only Windows can start WSL at login
        return task_scheduler(name, command, env, home.root, distribution)
    return systemd(name, command, env)


def systemd(name: str, command: list[str], env: Mapping[str, str]) -> Manager:
    unit, control = f"{name}.service", ["systemctl", "--user"]
    text = render(
        "kit/systemd.service",
        command=" ".join(
            map(_unit_word, [command[0], *(a.replace("$", "$$") for a in command[1:])])
        ),
        env=[_unit_word(f"{key}={value}") for key, value in env.items()],
        seconds=_RESTART_SECONDS,
    )
    return Manager(
        "systemd",
        user_config_path("systemd") / "user" / unit,
        text,
        start=[[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
        stop=[[*control, "disable", "--now", unit]],
        is_active=[*control, "show", "--property=ActiveState", unit],
        active_word="ActiveState=active",
    )


def launchd(name: str, command: list[str], env: Mapping[str, str], state: Path) -> Manager:
    file = Path.home() / "Library/LaunchAgents" / f"{name}.plist"
    domain = "gui"
    if sys.platform != "win32":
        domain += f"/{os.getuid()}"
    agent = {
        "Label": name,
        "ProgramArguments": command,
        "EnvironmentVariables": dict(env),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _RESTART_SECONDS,
        "AbandonProcessGroup": True,  # jobs outlive the daemon
        "MaterializeDatalessFiles": True,  # otherwise a note that is only in iCloud is unreadable
        "StandardErrorPath": str(state / "service.log"),
    }
    return Manager(
        "launchd",
        file,
        plistlib.dumps(agent).decode(),
        start=[["launchctl", "bootstrap", domain, str(file)]],
        stop=[["launchctl", "bootout", f"{domain}/{name}"]],
        is_active=["launchctl", "print", f"{domain}/{name}"],
        active_word="state = running",
    )


def task_scheduler(
    name: str, command: list[str], env: Mapping[str, str], state: Path, distribution: str
) -> Manager:
    """Describes a Windows task that runs our start script inside WSL."""
    file = state / "service.sh"
    words = ["env", *(f"{key}={value}" for key, value in env.items()), *command]
    arguments = f'--distribution {distribution} --exec sh "{file}"'.replace("'", "''")
    register = (
        f"Register-ScheduledTask -Force -TaskName {name}"
        f" -Action (New-ScheduledTaskAction -Execute wsl.exe -Argument '{arguments}')"
        " -Trigger (New-ScheduledTaskTrigger -AtLogOn -User $env:USERNAME)"
        " -Settings (New-ScheduledTaskSettingsSet -ExecutionTimeLimit (New-TimeSpan)"
        " -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries)"
    )
    shell = ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command"]
    return Manager(
        "Task Scheduler",
        file,
        f"exec {shlex.join(words)} 2>>{shlex.quote(str(state / 'service.log'))}\n",
        start=[[*shell, register], [*shell, f"Start-ScheduledTask -TaskName {name}"]],
        stop=[
            [*shell, f"Stop-ScheduledTask -TaskName {name}"],
            [*shell, f"Unregister-ScheduledTask -Confirm:$false -TaskName {name}"],
        ],
        is_active=[*shell, f"(Get-ScheduledTask -TaskName {name}).State"],
        active_word="Running",
    )


def _unit_word(word: str) -> str:
    """Quotes a word for a systemd unit file."""
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(plain, escaped)
    return f'"{word}"'
