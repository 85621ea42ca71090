"""Reports on this machine for `doctor`: its versions and its sandbox."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vault_council import __version__
from vault_council._calls.sandbox_policy import SandboxPolicy
from vault_council._install.doctor.finding import DoctorFinding, Level
from vault_council._notes.kinds import Project

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_FIX = (
    "sudo apt-get install apparmor-profiles"
    " && sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict"
    " /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


def versions() -> Iterator[DoctorFinding]:
    python = f"Python {platform.python_version()} at {sys.base_prefix}"
    programs = filter(None, map(_version_of, ("git", "bwrap", "node")))
    yield DoctorFinding(
        Level.OK, "versions", ", ".join([f"vault-council {__version__}", python, *programs])
    )
    yield DoctorFinding(Level.OK, "platform", f"{_system()}, {platform.machine()}")


def sandbox(sandbox_policy: SandboxPolicy, projects: list[Project]) -> Iterator[DoctorFinding]:
    """Reports whether the sandbox works here, what gates cannot do in it, and on its network."""
    yield from _files(sandbox_policy, projects)
    yield from _network(sandbox_policy, projects)


def _network(sandbox_policy: SandboxPolicy, projects: list[Project]) -> Iterator[DoctorFinding]:
    """Reports whether a network can be restricted here, if a project asks for that."""
    restricted = [project for project in projects if project.network == "restricted"]
    if why := next(filter(None, map(sandbox_policy.cannot_restrict, restricted)), None):
        text = f"it cannot be restricted, since {why}; no restricted job runs on this machine"
        yield DoctorFinding(Level.WARNING, "network", text, _fix_for(why))
    elif restricted:
        yield DoctorFinding(Level.OK, "network", "it can be restricted")


def _files(sandbox_policy: SandboxPolicy, projects: list[Project]) -> Iterator[DoctorFinding]:
    modes = {project.sandbox for project in projects}
    if modes <= {"off"}:
        yield DoctorFinding(Level.NOTE, "sandbox", "off in every project")
    elif failure := sandbox_policy.failure():
        effect = "jobs run outside it" if "auto" in modes else "no work starts"
        yield DoctorFinding(Level.WARNING, "sandbox", f"{failure}, so {effect}", _fix_for(failure))
    else:
        yield DoctorFinding(Level.OK, "sandbox", "works")
        for need, error in sandbox_policy.trials.gate_limits().items():
            text = f"a gate cannot {need} in it ({error}); gates stay in it all the same"
            yield DoctorFinding(
                Level.WARNING, "sandbox", text, "if a gate needs that, set `sandbox: off`"
            )


def _fix_for(failure: str) -> str:
    """Returns the command that fixes a sandbox failure on Linux, if one is known."""
    if sys.platform != "linux":
        return ""
    if "not installed" in failure:
        return "sudo apt install bubblewrap"
    if "uid map: Permission denied" in failure or _apparmor_restricts_namespaces():
        return _APPARMOR_FIX
    if "namespace" in failure:
        return "allow user namespaces: sudo sysctl user.max_user_namespaces=15000"
    return ""


def _apparmor_restricts_namespaces() -> bool:
    with suppress(OSError):
        return _APPARMOR_SWITCH.read_text().strip() == "1"
    return False


def _system() -> str:
    if release := platform.mac_ver()[0]:
        return f"macOS {release}"
    kernel = f"{platform.system()} {platform.release()}"
    with suppress(OSError):
        return f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {kernel}"
    return kernel


def _version_of(program: str) -> str:
    """Returns the program's name and version, or an empty string if it cannot be run."""
    with suppress(OSError, subprocess.SubprocessError):
        printed = subprocess.check_output(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=10,
        )
        number = next((word for word in printed.split() if "." in word), "")
        return f"{program} {number.removeprefix('v')}".strip()
    return ""
