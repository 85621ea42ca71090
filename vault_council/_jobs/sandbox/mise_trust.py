"""Carries the person's trust in a repo's `mise.toml` over to the repo's workspaces.

mise trusts by path, and refuses to run any tool in a folder whose settings it does not trust.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from vault_council._jobs.sandbox import harmless_settings
from vault_council._jobs.sandbox.layout import expand
from vault_council._jobs.sandbox.tool_settings import text_of
from vault_council._jobs.sandbox.toolchains import listing

_VARIABLE = "MISE_TRUSTED_CONFIG_PATHS"


def mise_trust(repo: Path, workspace: Path, env: Mapping[str, str]) -> list[str]:
    """Returns the variable, as `NAME=value`, that makes mise trust the same folders in a workspace.

    `env` is the person's environment. The list is empty if they trust nothing in the repo.
    """
    state = env.get("MISE_STATE_DIR") or "${XDG_STATE_HOME:-~/.local/state}/mise"
    links = listing(str(expand(state, env) / "trusted-configs"))
    one_by_one = [Path(os.path.realpath(link)) for link in links if link.is_symlink()]
    with_subfolders = [expand(each, env).resolve() for each in _trusted_paths(env) if each]
    if not (one_by_one or with_subfolders):
        return []
    repo = repo.resolve()
    inside = [each for each in (*one_by_one, *with_subfolders) if each.is_relative_to(repo)]
    if any(map(repo.is_relative_to, with_subfolders)):
        inside = [repo]
    trusted = sorted({str(workspace.resolve() / each.relative_to(repo)) for each in inside})
    return [f"{_VARIABLE}={os.pathsep.join(trusted)}"] if trusted else []


def _trusted_paths(env: Mapping[str, str]) -> Iterator[str]:
    """Yields the paths of mise's setting `trusted_config_paths`."""
    yield from env.get(_VARIABLE, "").split(os.pathsep)
    folder = env.get("MISE_CONFIG_DIR") or "${XDG_CONFIG_HOME:-~/.config}/mise"
    text = text_of(str(expand(folder, env) / "config.toml")) or ""
    if "trusted_config_paths" in text:  # parsing is slow
        paths = harmless_settings.MISE.read(text).get("settings", {}).get("trusted_config_paths")
        yield from paths if isinstance(paths, list) else ()
