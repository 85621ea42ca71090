"""What a sandboxed job sees.

The system is read-only. The home folder is replaced by a private one that shows only toolchains,
so a kind of credential that we never heard of is hidden too. The rule for the deepest path wins.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vault_council._jobs import toolchains
from vault_council._jobs.job import Access, Step

CACHES = (
    *(".cache", ".npm", ".yarn/berry", ".bun/install/cache", ".local/share/pnpm/store"),
    *(".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle", ".nuget/packages"),
)
_SCRATCH = ("/tmp", "/var/tmp", "/run")  # /run holds sockets, which a read-only mount leaves open
_NEEDED_IN_RUN = ("/run/current-system", "/run/wrappers")
_KEEP_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".gem", ".pulumi", ".fly", ".deno"),
    *(".config", ".local/state", "Library"),
)
_CARGO_KEYS = ("${CARGO_HOME}/credentials.toml", "${CARGO_HOME}/credentials")
_XDG = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_PACKAGE = Path(__file__).parents[1]
# In a checkout these lie beside the package. An installed one has them all inside its prefix.
_OWN_CODE = (_PACKAGE, *(_PACKAGE.with_name(n) for n in ("vault_kit", "adapters", "templates")))


@dataclass(frozen=True)
class Mount:
    kind: Literal["hidden", "read", "write"]
    path: Path
    source: Path | None = None  # if it is not what lies at `path`


@dataclass(frozen=True)
class Places:
    """This machine's paths for one job."""

    workspace: Path
    private_home: Path
    cache: Path
    protected: Sequence[Path]  # vaults, repos and our own state


def expand(path: str, env: Mapping[str, str]) -> Path:
    path = _REFERENCE.sub(lambda found: env.get(found[1]) or found[2] or "", path)
    return Path(os.path.normpath(re.sub(r"^~(?=/|$)", lambda _: env["HOME"], path)))


def mounts(access: Access, step: Step, places: Places, env: Mapping[str, str]) -> list[Mount]:
    """Parents come first. HOME in `env` is a real path."""
    home = Path(env["HOME"])

    def paths(names: Iterable[str]) -> list[Path]:
        return [path for name in names if (path := expand(name, env)).is_absolute()]

    scratch = [_real(path) for path in paths([*_SCRATCH, env.get("TMPDIR", "")]) if path.is_dir()]
    protected = [_real(path) for path in places.protected]
    guarded = [*(home / name for name in _KEEP_CREDENTIALS), *paths(access.foreign)]
    state = paths([*access.state, *(env.get(name, "") for name in _XDG)])
    needed = _Needs(home, scratch, protected, guarded).of(step, env)
    writable = paths(access.write)
    rules = [
        *(Mount("hidden", path) for path in scratch),
        *(Mount("read", path) for path in needed if not any(map(path.is_relative_to, writable))),
        *(Mount("hidden", _real(path)) for path in (*protected, *guarded, *paths(_CARGO_KEYS))),
        Mount("write", home, places.private_home),
        *(Mount("write", home / name, places.cache / name.replace("/", "-")) for name in CACHES),
        *(
            Mount("write", path, places.private_home / f".state-{number}")
            for number, path in enumerate(state)
            if not path.is_relative_to(home)
        ),
        *(Mount("read", path) for path in paths([*access.settings, *access.read])),
        *(Mount("write", path) for path in paths([*access.sign_in, *access.write])),
        Mount("read" if access.read_only else "write", places.workspace),
    ]
    return _pruned(rules)


class _Needs:
    """The paths to show read-only. None of them lays open a place that is protected."""

    def __init__(
        self, home: Path, scratch: list[Path], protected: list[Path], guarded: list[Path]
    ) -> None:
        self._home = home
        self._scratch = scratch
        self._protected = protected
        closed = (home, *scratch, *protected, *guarded, *(home / name for name in CACHES))
        self._shared = {each for path in closed for each in (path, *path.parents)}
        self._guarded = guarded

    def of(self, step: Step, env: Mapping[str, str]) -> Iterator[Path]:
        home, shared = self._home, self._shared
        found = [*toolchains.toolchains(home, env, shared), *map(Path, _NEEDED_IN_RUN)]
        given = [env.get(setting.partition("=")[0].strip(), "") for setting in step.env or ()]
        for path in toolchains.paths_named([*step.argv, *given], home):
            if self._is_within(path, self._guarded):
                continue
            if toolchains.is_program(path):
                found += toolchains.program_parts(path, home, shared)
            elif not path.is_relative_to(home) and self._is_within(path, self._scratch):
                found.append(path)
        for path in dict.fromkeys(found):
            is_venv = (path / "pyvenv.cfg").exists()  # people activate the one in their repo
            may_show = is_venv or not self._is_within(path, self._protected)
            if may_show and path.is_absolute() and shared.isdisjoint((path, _real(path))):
                yield from (path, _real(path))
        # The program, or the script that it is given first, even if that lies in the repo.
        first = (Path(word) for word in step.argv[:2] if word.startswith("/"))
        yield from filter(toolchains.is_program, first)
        yield from (Path(sys.prefix), Path(sys.base_prefix), *_OWN_CODE)
        yield _real(Path("/etc/resolv.conf"))

    def _is_within(self, path: Path, folders: Iterable[Path]) -> bool:
        return any(map(_real(path).is_relative_to, folders))


def _pruned(rules: Sequence[Mount]) -> list[Mount]:
    """Less those that would change nothing. Of two for one path, the later counts."""
    kept: dict[Path, Mount] = {}
    by_path = {rule.path: rule for rule in rules if rule.source or os.path.exists(rule.path)}
    for path, rule in sorted(by_path.items(), key=lambda item: len(item[0].parts)):
        above = next((kept[parent] for parent in path.parents if parent in kept), None)
        shows = above is None or (above.kind != "hidden" and above.source is None)
        if rule.kind == "hidden":
            changes = shows or str(path) in _SCRATCH
        else:
            changes = rule.kind == "write" or not shows or bool(above and above.kind == "write")
        if changes:
            kept[path] = rule
    return list(kept.values())


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
