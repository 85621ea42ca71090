"""Turns a layout into a Seatbelt profile, the sandbox of macOS."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vault_council._jobs.layout import CACHE_VARIABLES, Mount


def wrapper(layout: list[Mount], private: Path, env: Mapping[str, str]) -> list[str]:
    """Seatbelt mounts nothing, so HOME is the private folder, with links to what is shown."""
    home = Path(env["HOME"])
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
    unset = [part for name in CACHE_VARIABLES for part in ("-u", name)]
    moved = [f"HOME={private}", f"TMPDIR={private / '.tmp'}"]
    return ["sandbox-exec", "-p", "\n".join(rules), "/usr/bin/env", *unset, *moved]
