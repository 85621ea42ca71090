"""Explains a connection that failed on a restricted network, and that never came to the proxy."""

import re

_FAILED = re.compile(r"ECONNREFUSED|refused|(failed to|could ?n.t|can.t) connect", re.IGNORECASE)
_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|::1)\W{0,4}(?:port[ =])?(\d{2,5})\b(?!\.\d)")


def closed_port_sentence(output: str, forwarded: set[int]) -> str:
    """Returns a sentence on the local port that the output shows to be closed, or else "".

    `forwarded` are the ports that `network_allow` lists, which cannot be the cause.
    """
    lines = (line for line in output.splitlines() if _FAILED.search(line))
    ports = (int(port) for line in lines for port in _LOCAL_PORT.findall(line))
    if (port := next((each for each in ports if each not in forwarded), None)) is None:
        return ""
    return (
        "The network is restricted. If a server outside the job has that port, add"
        f" `localhost:{port}` to the project's `network_allow`."
    )
