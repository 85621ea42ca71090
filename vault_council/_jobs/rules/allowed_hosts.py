"""Decides which hosts, and which of their addresses, a restricted job may connect to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

Address = IPv4Address | IPv6Address

_HOST_AND_PORT = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]{1,253})(?::([0-9]{1,5}))?")
_LOCALHOST = ("127.0.0.1", "::1")


@dataclass(frozen=True)
class Destination:
    """A host and a port. The host is a name in lower case, or an IP address without brackets."""

    host: str
    port: int  # in an entry of the allow-list, 0 stands for any

    @classmethod
    def parse(cls, text: str, default_port: int = 0) -> "Destination | None":
        """Reads `host` or `host:port`. Returns None for anything else."""
        if not (text.isascii() and (found := _HOST_AND_PORT.fullmatch(text.lower()))):
            return None
        host, port = found[1].strip("[]").removesuffix("."), int(found[2] or default_port)
        address = address_in(host)
        is_valid = address or not (found[1].startswith("[") or "" in host.split("."))
        return cls(str(address or host), port) if is_valid and port < 65536 else None

    @property
    def loopback_addresses(self) -> tuple[str, ...]:
        """The addresses of this machine that the host stands for. Any other host has none."""
        if self.host in ("localhost", *_LOCALHOST):
            return _LOCALHOST
        address = address_in(self.host)
        return (self.host,) if address and address.is_loopback else ()

    @property
    def entry(self) -> str:
        """The entry of `network_allow` that would allow it."""
        is_web = self.port in (80, 443) and not self.loopback_addresses
        return str(self).rpartition(":")[0] if is_web else str(self)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class HostFilter:
    """An allow-list, whose entries are `host`, `host:port`, or either with `*.` before it.

    With `local_only`, a host must also be on this machine or on a private network.
    """

    def __init__(self, entries: Sequence[str], local_only: bool = False) -> None:
        self.local_only = local_only
        self._exact = [found for each in entries if (found := Destination.parse(each))]
        domains = (each[2:] for each in entries if each.startswith("*."))
        self._domains = [found for each in domains if (found := Destination.parse(each))]

    @property
    def loopback(self) -> list[Destination]:
        """The addresses and ports of this machine that the job may use."""
        found = (
            Destination(address, each.port)
            for each in self._exact
            for address in each.loopback_addresses
            if each.port
        )
        return list(dict.fromkeys(found))

    def allows(self, wanted: Destination) -> bool:
        """Tells whether the host is listed. Only then may it be looked up, which sends its name."""
        if addresses := wanted.loopback_addresses:
            return Destination(addresses[0], wanted.port) in self.loopback
        if address := address_in(wanted.host):
            return self._is_named(wanted) and self.allows_address(wanted, address)
        in_domain = any(
            wanted.host.endswith(f".{each.host}") and each.port in (0, wanted.port)
            for each in self._domains
        )
        return self._is_named(wanted) or (in_domain and not self.local_only)

    def allows_address(self, wanted: Destination, address: Address) -> bool:
        """Tells whether an allowed host may be reached at one of the addresses that it has.

        Under a wildcard the job chooses the name, and perhaps its address too, so that address must
        be public. A host that is listed by its whole name may be on a private network.
        """
        if address.is_loopback:
            return Destination(str(address), wanted.port) in self.loopback
        if address.is_unspecified or address.is_multicast:
            return False
        if address.is_global:
            return not self.local_only
        if address.is_link_local:  # such as a cloud's metadata service
            return self._is_named(Destination(str(address), wanted.port))
        return self._is_named(wanted)

    def _is_named(self, wanted: Destination) -> bool:
        return any(
            each.host == wanted.host and each.port in (0, wanted.port) for each in self._exact
        )


def address_in(host: str) -> Address | None:
    """Returns the IP address that the text spells, or None if it is a name."""
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
