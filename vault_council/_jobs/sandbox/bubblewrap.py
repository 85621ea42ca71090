"""Turns a layout into a command line for bubblewrap, the sandbox on Linux."""

import os
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vault_council._jobs.network.command import ProxiedCommand
from vault_council._jobs.sandbox.layout import CACHE_VARIABLES, Mount
from vault_council._jobs.sandbox.permission import Permission


def wrapper(
    layout: list[Mount],
    workspace: Path,
    env: Mapping[str, str],
    proxied: ProxiedCommand | None = None,
) -> list[str]:
    """Returns the bubblewrap arguments that go before a step's own.

    With `proxied`, the step gets a network of its own, and is pointed at the proxy.
    """
    argv = [shutil.which("bwrap") or "bwrap", "--ro-bind", "/", "/", "--dev", "/dev"]
    argv += ["--proc", "/proc", "--unshare-user", "--unshare-pid", "--unshare-ipc"]
    argv += ["--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if sys.platform != "win32" and os.geteuid() == 0:
        argv += ["--cap-add", "CAP_SETFCAP"]  # root needs it to start a CLI's own sandbox in ours
    for mount in layout:
        path, source = mount.path, mount.source or mount.path
        if mount.kind == Permission.WRITE:
            argv += ["--bind", source, path]
        elif (
            mount.kind == Permission.READ
        ):  # it may vanish meanwhile, as our own code does in an upgrade
            argv += ["--ro-bind-try", source, path]
        else:
            argv += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    # Codex refuses a home that lies in the temporary folder.
    temporary = "/var/tmp" if Path(env["HOME"]).is_relative_to("/tmp") else "/tmp"
    argv += [part for name in CACHE_VARIABLES for part in ("--unsetenv", name)]
    java, variables = _java_home(env), dict[str, str]()
    if proxied:
        argv.append("--unshare-net")
        java += proxied.java_options
        variables |= proxied.variables
    if java:
        variables["JAVA_TOOL_OPTIONS"] = " ".join([*java, env.get("JAVA_TOOL_OPTIONS", "")]).strip()
    argv += [part for name, value in variables.items() for part in ("--setenv", name, value)]
    return [*argv, "--setenv", "TMPDIR", temporary, "--chdir", str(workspace), "--"]


def _java_home(env: Mapping[str, str]) -> list[str]:
    """Returns the option that points Java at $HOME, if that is not the account's home folder."""
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):  # a container may have no entry for this user
            if pwd.getpwuid(os.getuid()).pw_dir == env["HOME"]:
                return []
    return [f'-Duser.home="{env["HOME"]}"']
