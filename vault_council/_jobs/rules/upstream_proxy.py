"""Reads the user's own proxy settings, as curl and most other programs do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_network
from urllib.parse import unquote, urlsplit

from vault_council._jobs.rules.allowed_hosts import Destination, address_in

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks5": 1080}
_SAME_AS = {"socks": "socks5", "socks5h": "socks5", "socks4a": "socks4"}


@dataclass(frozen=True)
class UpstreamProxy:
    """A proxy of the user's, through which ours connects."""

    scheme: str  # a key of _DEFAULT_PORTS
    host: str
    port: int
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)


def upstream_for(wanted: Destination, scheme: str, env: Mapping[str, str]) -> UpstreamProxy | None:
    """Returns the proxy for an `http` or `https` request, or None to connect directly.

    Raises ValueError, with a message that holds no part of the setting, if that cannot be read.
    """
    names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
    name = next((each for each in names if env.get(each, "").strip()), None)
    exceptions = re.findall(r"[^,\s]+", env.get("no_proxy") or env.get("NO_PROXY", ""))
    if not name or wanted.loopback_addresses or any(_covers(each, wanted) for each in exceptions):
        return None
    setting = env[name].strip()
    try:
        url = urlsplit(setting if "://" in setting else f"http://{setting}")
        kind = _SAME_AS.get(url.scheme, url.scheme)
        port = url.port or _DEFAULT_PORTS[kind]
        if kind in _DEFAULT_PORTS and url.hostname:
            sign_in = unquote(url.username or ""), unquote(url.password or "")
            return UpstreamProxy(kind, url.hostname, port, *sign_in)
    except (ValueError, KeyError):
        pass
    raise ValueError(f"{name} is not the address of an HTTP or SOCKS proxy")


def _covers(exception: str, wanted: Destination) -> bool:
    """Tells whether one entry of NO_PROXY, which is a domain or a range, covers the host."""
    if exception == "*":
        return True
    try:
        addresses = ip_network(exception, strict=False)
    except ValueError:
        domain = Destination.parse(exception.lstrip("*."), wanted.port)
        return bool(
            domain and domain.port == wanted.port and f".{wanted.host}".endswith(f".{domain.host}")
        )
    address = address_in(wanted.host)
    return address is not None and address in addresses
