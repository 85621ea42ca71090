"""Defines the properties `network` and `network_allow`."""

import ipaddress
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from vault_council._notes import fields as f

NetworkMode = Literal["open", "restricted"]

_ENTRY = re.compile(
    r"(?:[a-z][a-z0-9+.-]*://)?(?P<host>\[[^\]]+\]|[^:/@\[\]]+)(?::(?P<port>[0-9]{1,5}))?/?"
)
_NAME = re.compile(r"(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_LONGEST_NAME = 253
_HOW_TO_WRITE = "write each as example.com, *.example.com or localhost:5432, with no path"


def strictest_network(*modes: NetworkMode) -> NetworkMode:
    return "restricted" if "restricted" in modes else "open"


def _entries(value: Any) -> list[str]:
    """Accepts a list, or one line with commas. YAML reads `localhost: 5432` as a mapping."""
    entries = list[str]()
    for item in f.listed(value):
        if isinstance(item, dict):
            entries += (f"{host}:{port}" for host, port in item.items())
        else:
            entries += re.findall(r"[^,\s]+", re.sub(r": +(?=\d)", ":", str(item)))
    return entries


def _host_and_port(typed: str) -> str:
    """Returns an entry in lower case, as `host` or `host:port`.

    No message repeats what was typed, since an address may hold a password.
    """
    if not (found := _ENTRY.fullmatch(typed.lower())):
        raise ValueError(_HOW_TO_WRITE)
    host, port = _host(found["host"]), found["port"]
    if port and not 0 < int(port) < 65536:
        raise ValueError("a port is a number from 1 to 65535")
    if not port and (host in ("localhost", "[::1]") or re.fullmatch(r"127(\.\d+){3}", host)):
        raise ValueError(f"name the port of this machine to allow, as in {host}:5432")
    return f"{host}:{int(port)}" if port else host


def _host(typed: str) -> str:
    """Returns a name as DNS spells it, or an IP address in its shortest form."""
    try:
        if typed.startswith("["):
            return f"[{ipaddress.IPv6Address(typed[1:-1])}]"
        if re.fullmatch(r"[\d.]+", typed):
            return str(ipaddress.IPv4Address(typed))
        # NO_PROXY writes `*.example.com` as `.example.com`.
        name = re.sub(r"^\.", "*.", typed).removesuffix(".").encode("idna").decode()
    except ValueError:
        raise ValueError(_HOW_TO_WRITE) from None
    if not _NAME.fullmatch(name) or name.startswith("-"):
        raise ValueError(_HOW_TO_WRITE)
    return name


def _known_to_the_proxy(entry: str, info: ValidationInfo) -> str:
    """Refuses a typed entry that the proxy could never match. A stored one must still load."""
    is_typed = info.context == f.IN_A_NOTE
    if is_typed and "%" in entry:
        raise ValueError("write an IPv6 address without its zone")
    if is_typed and len(entry.partition(":")[0]) > _LONGEST_NAME:
        raise ValueError(f"a host's name has at most {_LONGEST_NAME} characters")
    return entry


_Entry = Annotated[str, AfterValidator(_host_and_port), AfterValidator(_known_to_the_proxy)]
Network = Annotated[NetworkMode, f.AsWord]
AllowedHosts = Annotated[tuple[_Entry, ...], BeforeValidator(_entries)]
