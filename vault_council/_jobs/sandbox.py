"""Wraps a job's steps in bubblewrap on Linux, or in Seatbelt on macOS."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from vault_council._jobs import paths
from vault_council._jobs.environment import environment_for
from vault_council._jobs.job import Access, Step
from vault_council._jobs.layout import Mount, Places, expand, mounts

_REGISTRY_SETTINGS = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".condarc", ".cargo/config.toml", ".config/go/env"),
    *(".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"),
)
_CREDENTIAL = re.compile(
    r"^.*(?:auth|token|passw|secret).*$|^\s*key\b.*$|(?<=://)[^/@\s]+@",
    re.IGNORECASE | re.MULTILINE,
)
_WOULD_BYPASS_CACHES = ("XDG_CACHE_HOME", "CARGO_HOME", "GOPATH")
_SELF_TEST_SECONDS = 60


class Sandbox:
    def __init__(self, homes: Path, caches: Path, protected: Callable[[], Sequence[Path]]) -> None:
        self._homes = homes
        self._caches = caches
        self._protected = protected

    def wrapper(self, access: Access, step: Step, workspace: Path) -> list[str]:
        """The arguments that go before the step's own."""
        env = environment_for(step.env or (), os.environ)
        env["HOME"] = os.path.realpath(env.get("HOME") or Path.home())
        private_home = self._homes / workspace.name / access.user
        cache = self._caches / access.cache / access.user
        places = Places(workspace, private_home, cache, self._protected())
        layout = mounts(access, step, places, env)
        _furnish(private_home, layout, access, env)
        for used in (cache, private_home.parent):  # `council gc` goes by these
            os.utime(used)
        if sys.platform == "darwin":
            return _seatbelt(layout, Path(env["HOME"]), private_home)
        return _bubblewrap(layout, workspace, env)

    def self_test(self, access: Access, step: Step) -> str | None:
        """Why this step does not succeed in the sandbox, if it does not."""
        if sys.platform == "win32":
            return "Windows has none"
        tool = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
        if not shutil.which(tool):
            return f"{tool} is not installed"
        with tempfile.TemporaryDirectory(".trial", dir=self._homes.parent) as folder:
            trial = Sandbox(Path(folder, "homes"), self._caches, self._protected)
            workspace = Path(folder, "workspace")
            workspace.mkdir()
            try:
                done = subprocess.run(
                    [*trial.wrapper(access, step, workspace), *step.argv],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    cwd=workspace,
                    env=environment_for(step.env or (), os.environ),
                    timeout=_SELF_TEST_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                return f"{step.argv[0]} did not run in it ({type(error).__name__})"
        said = " ".join(done.stderr.decode(errors="replace").split())[-200:]
        return (
            f"{step.argv[0]} fails in it ({said or 'with no message'})" if done.returncode else None
        )


def _furnish(private: Path, layout: list[Mount], access: Access, env: Mapping[str, str]) -> None:
    """Makes the private folders, and puts in them what a job needs of the person's settings."""
    home, sources = env["HOME"], {mount.path: mount.source for mount in layout}

    def put(path: Path | str, data: bytes) -> None:
        if (file := _backing(str(path), sources)) and not os.path.isdir(file):
            Path(file).unlink(missing_ok=True)
            Path(file).write_bytes(data)

    for mount in layout:
        if mount.source:
            if paths.parent(mount.source) == str(private) and os.path.islink(mount.source):
                os.unlink(mount.source)
            if not os.path.isdir(mount.source):
                os.makedirs(mount.source, exist_ok=True)
        _backing(mount.path, sources)
    # Agents run commands in login shells, for which some systems reset PATH.
    profile = os.fsencode(f"export PATH={shlex.quote(env.get('PATH', ''))}\n")
    for name in (".profile", ".zprofile"):
        put(paths.join(home, name), profile)
    for name in filter(os.path.isfile, (paths.join(home, each) for each in _REGISTRY_SETTINGS)):
        put(name, _CREDENTIAL.sub("", Path(name).read_text("utf-8", errors="replace")).encode())
    for file in filter(Path.is_file, (expand(name, env) for name in access.copied)):
        put(file, file.read_bytes())
    for folder in (expand(name, env) for name in access.state):
        _backing(str(folder / "any"), sources)


def _backing(path: str, sources: Mapping[str, str | None]) -> str | None:
    """Where a path in a private folder really lies. Its parents are made.

    An earlier job could write there, so any link on the way is removed rather than followed.
    """
    above = next((parent for parent in paths.parents(path) if parent in sources), None)
    if above is None or (place := sources[above]) is None:
        return None
    for part in path.removeprefix(paths.join(above, "")).split("/"):
        if not os.path.isdir(place):
            with suppress(FileNotFoundError):
                os.unlink(place)
            with suppress(FileExistsError):
                os.mkdir(place)
        place = paths.join(place, part)
        if os.path.islink(place):
            os.unlink(place)
    return place


def _bubblewrap(layout: list[Mount], workspace: Path, env: Mapping[str, str]) -> list[str]:
    argv = [shutil.which("bwrap") or "bwrap", "--ro-bind", "/", "/", "--dev", "/dev"]
    argv += ["--proc", "/proc", "--unshare-user", "--unshare-pid", "--unshare-ipc"]
    argv += ["--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if sys.platform != "win32" and os.geteuid() == 0:
        argv += ["--cap-add", "CAP_SETFCAP"]  # root needs it to start a CLI's own sandbox in ours
    for mount in layout:
        path, source = mount.path, mount.source or mount.path
        if mount.kind != "hidden":
            argv += ["--bind" if mount.kind == "write" else "--ro-bind", source, path]
        else:
            argv += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    # Codex refuses a home that lies in the temporary folder.
    temporary = "/var/tmp" if Path(env["HOME"]).is_relative_to("/tmp") else "/tmp"
    argv += [part for name in _WOULD_BYPASS_CACHES for part in ("--unsetenv", name)]
    return [*argv, "--setenv", "TMPDIR", temporary, "--chdir", str(workspace), "--"]


def _seatbelt(layout: list[Mount], home: Path, private: Path) -> list[str]:
    """Seatbelt mounts nothing, so HOME is the private folder, with links to what is shown."""
    rules = ["(version 1)", "(allow default)", "(deny file-write*)"]
    rules += [
        '(allow file-write* (subpath "/dev"))',
        "(deny network-outbound (remote unix-socket))",
    ]
    rules += ['(allow network-outbound (literal "/private/var/run/mDNSResponder"))']

    def rule(verdict: str, path: str) -> str:
        return f"({verdict} (subpath {json.dumps(os.path.realpath(path), ensure_ascii=False)}))"

    closed = [mount.path for mount in layout if mount.kind == "hidden" or mount.source]
    opened = {m.source or m.path: m.kind for m in layout if m.kind != "hidden"}
    for path in sorted({*closed, *opened}, key=lambda path: len(Path(path).parts)):
        rules.append(rule("deny file-read-data file-write*", path))
        if path in opened:
            writes = " file-write*" * (opened[path] == "write")
            rules.append(rule(f"allow file-read-data{writes}", path))
    for mount in layout:
        if mount.kind != "hidden" and (shown := Path(mount.path)).is_relative_to(home):
            with suppress(OSError):
                (private / shown.relative_to(home)).symlink_to(mount.source or mount.path)
    (private / ".tmp").mkdir(exist_ok=True)
    unset = [part for name in _WOULD_BYPASS_CACHES for part in ("-u", name)]
    moved = [f"HOME={private}", f"TMPDIR={private / '.tmp'}"]
    return ["sandbox-exec", "-p", "\n".join(rules), "/usr/bin/env", *unset, *moved]
