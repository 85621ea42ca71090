"""Turns a layout into a command line for Seatbelt, the sandbox of macOS."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from vault_council._jobs.sandbox import paths, seatbelt_home
from vault_council._jobs.sandbox.layout import CACHE_VARIABLES, Mount, Places
from vault_council._jobs.sandbox.permission import Permission
from vault_council._jobs.sandbox.seatbelt_profile import profile

PROGRAM = "/usr/bin/sandbox-exec"  # a job may be able to write to a folder on PATH
_MAC_CACHES = "Library/Caches"


def wrapper(layout: list[Mount], places: Places, env: Mapping[str, str]) -> list[str]:
    """Links the job's private folders, and returns the arguments that go before a step's own."""
    layout = _with_mac_caches(layout, places.cache, env["HOME"])
    seatbelt_home.link_mounts(layout)
    variables = _set_up_variables(layout, places.private_home, env)
    starts = [os.path.realpath(path) for path in (places.workspace, places.private_home)]
    rules = profile(_real_places(layout), starts, env["HOME"])
    return [
        *(PROGRAM, "-p", rules.text),
        *(f"-D{name}={path}" for name, path in rules.parameters.items()),
        *("--", "/usr/bin/env"),
        *(word for name in CACHE_VARIABLES for word in ("-u", name)),
        *(f"{name}={value}" for name, value in variables.items()),
    ]


def _with_mac_caches(layout: list[Mount], cache: Path, home: str) -> list[Mount]:
    """Adds Library/Caches, where Copilot unpacks itself, to the caches kept between jobs."""
    path = paths.join(home, _MAC_CACHES)
    if any(mount.path == path for mount in layout):  # the project has allowed the real one
        return layout
    kept = cache / _MAC_CACHES.replace("/", "-")
    kept.mkdir(exist_ok=True)
    return sorted([*layout, Mount(Permission.WRITE, path, str(kept))], key=lambda mount: mount.path)


def _real_places(layout: Sequence[Mount]) -> dict[str, Permission]:
    """Returns what a job may do at each real path, since those are what Seatbelt compares."""
    real = paths.resolver()
    places: dict[str, Permission] = {
        real(mount.path): Permission.HIDDEN
        for mount in layout
        if mount.kind == Permission.HIDDEN or mount.source
    }
    for mount in layout:
        if mount.source:
            # If a job has replaced a private folder with a link, its target must stay closed.
            folder, name = real(paths.parent(mount.source)), paths.name(mount.source)
            places[paths.join(folder, name)] = mount.kind
        elif mount.kind != Permission.HIDDEN:
            places[real(mount.path)] = mount.kind
    return places


def _set_up_variables(
    layout: Sequence[Mount], private: Path, env: Mapping[str, str]
) -> dict[str, str]:
    """Creates the job's own folders, and returns the variables that point programs at them."""
    env = {name: value for name, value in env.items() if name not in CACHE_VARIABLES}
    moved = seatbelt_home.moved_variables(layout, env)
    others = {name: value for name, value in env.items() if name not in moved}
    temp = seatbelt_home.make_temp_folder(private)
    modules = str(private / _MAC_CACHES / "clang-modules")
    java_folders = f'-Duser.home="{private}" -Djava.io.tmpdir="{temp}"'
    return {
        **moved,
        **seatbelt_home.link_outer_homes(layout, private, others),
        "PATH": seatbelt_home.add_mktemp(private, env.get("PATH", os.defpath)),
        "TMPDIR": temp,
        # The rest are for programs that ask the system for these folders, or have them built in.
        "CLAUDE_CODE_TMPDIR": temp,
        "TMPPREFIX": f"{temp}/zsh",
        "CFFIXED_USER_HOME": str(private),
        "JAVA_TOOL_OPTIONS": f"{java_folders} {env.get('JAVA_TOOL_OPTIONS', '')}".strip(),
        "CLANG_MODULE_CACHE_PATH": modules,
        "SWIFTPM_MODULECACHE_OVERRIDE": modules,
    }
