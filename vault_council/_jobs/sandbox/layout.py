"""Decides which paths a sandboxed job can read and write.

The list of rules is its layout. The system is read-only. The home folder is replaced by a private
one that shows only toolchains, so even a kind of credential that we have never heard of is hidden.
The settings inside those toolchains are hidden too. The rule for the deepest path wins.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vault_council._jobs.job import KNOWLEDGE_FOLDER, Access, Step, git_objects_of
from vault_council._jobs.network.command import socket_files
from vault_council._jobs.sandbox import toolchains
from vault_council._jobs.sandbox.install_settings import InstallSettings
from vault_council._jobs.sandbox.paths import is_within, join, normal, parents, resolver
from vault_council._jobs.sandbox.permission import Permission

CACHES = (
    *(".cache", ".npm", ".yarn/berry", ".bun/install/cache", ".local/share/pnpm/store"),
    *(".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle", ".nuget/packages"),
)
# These are unset in the sandbox, or they would send a tool to a hidden folder and not to CACHES.
CACHE_VARIABLES = ("XDG_CACHE_HOME", "CARGO_HOME", "GOPATH")
# /run holds sockets, which stay usable on a read-only mount.
_SCRATCH = ("/tmp", "/var/tmp", "/run")
_NEEDED_IN_RUN = ("/run/current-system", "/run/wrappers")
_CREDENTIAL_FOLDERS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".gem", ".pulumi", ".fly", ".deno"),
    *(".config", ".local/state", "Library"),
)
_CARGO_KEYS = ("${CARGO_HOME}/credentials.toml", "${CARGO_HOME}/credentials")
_XDG = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_PACKAGE = Path(__file__).parents[2]
# In a checkout these lie beside the package. In an installation they are all inside its prefix.
_OWN_CODE = [
    str(_PACKAGE.with_name(name)) for name in (_PACKAGE.name, "vault_kit", "adapters", "templates")
]


@dataclass(frozen=True)
class Mount:
    """One rule of a layout: a path, and what a job may do at and below it."""

    kind: Permission
    path: str
    source: str | None = None  # the folder that replaces `path`, if any


@dataclass(frozen=True)
class Places:
    """The paths on this machine that one job's sandbox is built from."""

    workspace: Path
    private_home: Path
    cache: Path
    protected: Sequence[Path]  # vaults, repos and our own state


def expand(path: str, env: Mapping[str, str]) -> Path:
    """Expands `~`, `${NAME}` and `${NAME:-default}` in a path, using `env`."""
    return Path(_expanded(path, env))


def _expanded(path: str, env: Mapping[str, str]) -> str:
    path = _REFERENCE.sub(lambda found: env.get(found[1]) or found[2] or "", path)
    is_in_home = path.partition("/")[0] == "~"
    return normal((env.get("HOME") or str(Path.home())) + path[1:] if is_in_home else path)


def mounts(access: Access, step: Step, places: Places, env: Mapping[str, str]) -> list[Mount]:
    """Returns the layout for one step, with parents first. HOME in `env` must be a real path."""
    home, private_home, real = env["HOME"], str(places.private_home), resolver()

    def paths(names: Iterable[str]) -> list[str]:
        return [path for name in names if (path := _expanded(name, env)).startswith("/")]

    scratch = [real(p) for p in paths([*_SCRATCH, env.get("TMPDIR", "")]) if os.path.isdir(p)]
    protected = [os.path.realpath(path) for path in places.protected]
    guarded = [*(join(home, name) for name in _CREDENTIAL_FOLDERS), *paths(access.foreign)]
    state = paths([*access.state, *(env.get(name, "") for name in _XDG)])
    needed = dict.fromkeys(_ReadablePaths(home, scratch, protected, guarded, real).of(step, env))
    writable = paths(access.write)
    rules = [
        *(Mount(Permission.HIDDEN, path) for path in scratch),
        *(Mount(Permission.READ, path) for path in needed if not is_within(path, writable)),
        *(
            Mount(Permission.HIDDEN, real(path))
            for path in (*protected, *guarded, *paths(_CARGO_KEYS))
        ),
        Mount(Permission.WRITE, home, private_home),
        *(
            Mount(Permission.WRITE, join(home, n), f"{places.cache}/{n.replace('/', '-')}")
            for n in CACHES
        ),
        *(
            Mount(Permission.WRITE, path, f"{private_home}/.state-{number}")
            for number, path in enumerate(state)
            if not is_within(path, [home])
        ),
        *(Mount(Permission.READ, path) for path in paths([*access.settings, *access.read])),
        *(Mount(Permission.WRITE, path) for path in paths([*access.sign_in, *access.write])),
        Mount(Permission.READ, str(git_objects_of(places.workspace))),
        Mount(Permission.READ if access.read_only else Permission.WRITE, str(places.workspace)),
        *_knowledge_rule(places.workspace),
    ]
    layout = _effective_rules(rules)
    # A path that the project or the CLI asks for by name is shown with nothing hidden.
    asked_for = [*paths([*access.settings, *access.read]), *writable, *_OWN_CODE]
    asked_for.append(str(places.workspace))
    shown = [each.path for each in layout if each.kind == Permission.READ and each.path in needed]
    hiding = _hiding_settings(shown, needed, asked_for, real)
    if access.hosts is not None:  # a service behind a socket could reach the network for the job
        sockets = (path for path in map(real, socket_files()) if not is_within(path, asked_for))
        hiding += [Mount(Permission.HIDDEN, path) for path in sockets]
    return _effective_rules([*hiding, *rules]) if hiding else layout


def _knowledge_rule(workspace: Path) -> Iterator[Mount]:
    """Yields the rule that keeps the notes read-only, unless a job has left a link on the way."""
    folder = workspace / KNOWLEDGE_FOLDER
    if folder.is_dir() and not (folder.is_symlink() or folder.parent.is_symlink()):
        yield Mount(Permission.READ, str(folder))


def _hiding_settings(
    shown: list[str], needed: Iterable[str], asked_for: list[str], real: Callable[[str], str]
) -> list[Mount]:
    """Returns the rules that hide the settings of the `shown` toolchains, but for harmless ones.

    A toolchain behind a link is mounted under two names, and each needs its own rules.
    """
    tops = {real(path) for path in shown if not is_within(path, asked_for)}
    installs = (path for path in map(real, needed) if not tops.isdisjoint((path, *parents(path))))
    settings = InstallSettings(dict.fromkeys(installs))
    found = [Mount(Permission.HIDDEN, path) for path in settings.hidden]
    found += [Mount(Permission.READ, path) for path in settings.shown]
    rules = []
    for top in shown:
        inside = join(real(top), "")
        rules += [
            Mount(rule.kind, join(top, rule.path.removeprefix(inside)))
            for rule in found
            if rule.path.startswith(inside)
        ]
    return [rule for rule in rules if not is_within(rule.path, asked_for)]


@dataclass(frozen=True)
class _ReadablePaths:
    """Finds the paths to show read-only, leaving out any that would expose a protected folder."""

    home: str
    scratch: list[str]
    protected: list[str]
    guarded: list[str]
    real: Callable[[str], str]

    def of(self, step: Step, env: Mapping[str, str]) -> Iterator[str]:
        """Yields the toolchains, the programs that the step names, and our own code."""
        home, real = self.home, self.real
        caches = (join(home, name) for name in CACHES)
        closed = (home, *self.scratch, *self.protected, *self.guarded, *caches)
        shared = {each for path in closed for each in (path, *parents(path))}
        found = [*toolchains.toolchains(home, env, shared), *_NEEDED_IN_RUN]
        given = [env.get(setting.partition("=")[0].strip(), "") for setting in step.env or ()]
        for path in toolchains.paths_named([*step.argv, *given], home):
            if is_within(real(path), self.guarded):
                continue
            if toolchains.is_program(path):
                found += toolchains.program_parts(path, home, shared)
            elif not is_within(path, [home]) and is_within(real(path), self.scratch):
                found.append(path)
        for path in dict.fromkeys(found):
            if not path.startswith("/") or not shared.isdisjoint((path, real(path))):
                continue
            # People activate a virtual environment that is inside their repo, so it is shown.
            if not is_within(real(path), self.protected) or os.path.exists(f"{path}/pyvenv.cfg"):
                yield from (path, real(path))
        # The program, and a script that is its first argument, are shown even inside the repo.
        first = (normal(word) for word in step.argv[:2] if word.startswith("/"))
        yield from filter(toolchains.is_program, first)
        yield from (normal(sys.prefix), normal(sys.base_prefix), *_OWN_CODE)
        yield real("/etc/resolv.conf")


def _effective_rules(rules: Sequence[Mount]) -> list[Mount]:
    """Returns the rules that have an effect, parents first. Of two for one path, the later wins."""
    kept: dict[str, Mount] = {}
    by_path = {rule.path: rule for rule in rules if rule.source or os.access(rule.path, os.F_OK)}
    for path, rule in sorted(by_path.items(), key=lambda item: item[0].rstrip("/").count("/")):
        above = next((kept[parent] for parent in parents(path) if parent in kept), None)
        shows = above is None or (above.kind != Permission.HIDDEN and above.source is None)
        if rule.kind == Permission.HIDDEN:
            changes = shows or path in _SCRATCH
        else:
            changes = (
                rule.kind == Permission.WRITE
                or not shows
                or bool(above and above.kind == Permission.WRITE)
            )
        if changes:
            kept[path] = rule
    return list(kept.values())
