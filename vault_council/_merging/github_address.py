"""Works out which GitHub repository a git remote is."""

import re
import subprocess
from contextlib import suppress

from vault_council._git.repository import Repository

_OWNER_AND_NAME = r"/?(?P<path>[\w.-]+/[\w.-]+?)(\.git)?/?"
_HOST = r"([^@/]+@)?(?P<host>\w[\w.-]*)"
_WEB_URL = re.compile(rf"https?://{_HOST}(:\d+)?/{_OWNER_AND_NAME}")
_SSH_URLS = (
    re.compile(rf"(git\+)?ssh://{_HOST}(:\d+)?/{_OWNER_AND_NAME}"),
    re.compile(rf"{_HOST}:{_OWNER_AND_NAME}"),
)
_SSH_SECONDS = 10


def address_of(repo: Repository, remote: str) -> str | None:
    """Returns the remote as `HOST/OWNER/NAME`, or None if its URL has no such form."""
    rewritten = repo.git("remote", "get-url", remote, ok=(0, 2)).line  # by `insteadOf`
    return _address_in(rewritten) or _address_in(
        repo.git("config", f"remote.{remote}.url", ok=(0, 1)).line
    )


def _address_in(url: str) -> str | None:
    if found := _WEB_URL.fullmatch(url):
        return f"{found['host']}/{found['path']}"
    for pattern in _SSH_URLS:
        if found := pattern.fullmatch(url):
            return f"{_ssh_host(found['host'])}/{found['path']}"
    return None


def _ssh_host(alias: str) -> str:
    """Looks up an alias in the person's SSH settings, as gh does. It connects nowhere."""
    host = alias
    if alias != "github.com":
        with suppress(OSError, subprocess.SubprocessError):
            settings = subprocess.check_output(
                ["ssh", "-G", alias],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
                timeout=_SSH_SECONDS,
            )
            if found := re.search(r"^hostname (\S+)", settings, re.MULTILINE):
                host = found[1]
    return "github.com" if host == "ssh.github.com" else host
