"""The settings of package managers that a sandboxed job is given, less their credentials."""

import os
import re
from pathlib import Path

from vault_council._jobs.paths import join

_REGISTRY_SETTINGS = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".condarc", ".cargo/config.toml", ".config/go/env"),
    *(".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"),
)
_CREDENTIAL = re.compile(
    r"^.*(?:auth|token|passw|secret).*$|^\s*key\b.*$|(?<=://)[^/@\s]+@",
    re.IGNORECASE | re.MULTILINE,
)


def cleaned_copies(home: str) -> dict[str, bytes]:
    """The content to give a job, by the path at which the tool looks for it."""
    files = filter(os.path.isfile, (join(home, name) for name in _REGISTRY_SETTINGS))
    return {
        file: _CREDENTIAL.sub("", Path(file).read_text("utf-8", errors="replace")).encode()
        for file in files
    }
