"""Builds the parts of a command line that put a sandboxed step behind the filtering proxy."""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from vault_council._jobs.job import Access
from vault_council._jobs.rules.allowed_hosts import Destination, HostFilter

# Above the ports that jobs are given, and below those of outgoing connections.
_FIRST_PORT = 31128
_LAUNCHER = (
    "import sys; sys.path += sys.argv[1].split(':');"
    "from vault_council._jobs.network.launcher import main; main(*sys.argv[2:])"
)
# This runs first in the sandbox. It tells the launcher which process it is, and waits until the
# proxy listens. If the launcher fails, the step does not run.
_WAIT_FOR_LAUNCHER = 'echo >&3 && read -r _ <&3 && exec "$@" 3>&-'
# After the usual four come those of tools that ignore them, or prefer their own settings.
_PROXY_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"),
    *("npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"),
    *("PIP_PROXY", "CARGO_HTTP_PROXY", "COUNCIL_PROXY"),
)
_OWN_SERVERS = "localhost,127.0.0.1,::1,0.0.0.0"


class ProxiedCommand:
    """The arguments and variables of one restricted step."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._entries = access.hosts or ()
        forwarded = HostFilter(self._entries).loopback
        taken = {each.port for each in forwarded}
        self._port = next(port for port in count(_FIRST_PORT) if port not in taken)
        self._listeners = [Destination("127.0.0.1", self._port), *forwarded]

    @property
    def variables(self) -> dict[str, str]:
        """The variables that lead the job's programs to the proxy."""
        proxies = dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{self._port}")
        exceptions = dict.fromkeys(("NO_PROXY", "no_proxy", "npm_config_noproxy"), _OWN_SERVERS)
        return proxies | exceptions | {"NODE_USE_ENV_PROXY": "1"}

    @property
    def java_options(self) -> list[str]:
        """The same for Java, which reads no variable. The last one is for Maven."""
        return [
            *(f"-D{scheme}.proxyHost=127.0.0.1" for scheme in ("http", "https")),
            *(f"-D{scheme}.proxyPort={self._port}" for scheme in ("http", "https")),
            "-Daether.connector.http.useSystemProperties=true",
        ]

    def around(self, bubblewrap: list[str], refusals: Path | None) -> list[str]:
        """Returns the arguments that go before the step's own.

        Refused hosts are listed in the file `refusals`, or else on stderr.
        """
        python = [sys.executable, "-I", "-S"]
        reach = "local" if self._access.local_only else "any"
        addresses = " ".join(f"{each.host}/{each.port}" for each in self._listeners)
        launcher = [*python, "-c", _LAUNCHER, _import_path(), str(refusals or ""), reach]
        inside = ["/bin/sh", "-c", _WAIT_FOR_LAUNCHER, "sh"]
        return [*launcher, " ".join(self._entries), addresses, *bubblewrap, *inside]


@cache
def _import_path() -> str:
    """Returns the folders that hold the proxy's code, since Python starts faster without `site`."""
    found = (find_spec(name) for name in ("vault_council", "h11", "python_socks"))
    folders = (str(Path(each.origin).parents[1]) for each in found if each and each.origin)
    return ":".join(dict.fromkeys(folders))


def socket_files() -> list[str]:
    """Returns the paths of this machine's Unix sockets, which a network namespace does not hide."""
    with suppress(OSError), open("/proc/net/unix", "rb") as table:
        rows = (line.rstrip(b"\n").split(None, 7) for line in table)
        return sorted({os.fsdecode(row[7]) for row in rows if row[7:] and row[7].startswith(b"/")})
    return []
