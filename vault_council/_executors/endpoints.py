"""Finds the hosts at which an executor reaches its model, for a job with a restricted network."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from vault_council._executors import driver
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.events.own_events import Failure
from vault_council._executors.manifest import manifest_of
from vault_council._jobs.environment import environment_for
from vault_council._jobs.rules.allowed_hosts import Destination
from vault_council._jobs.sandbox.layout import expand
from vault_council._jobs.sandbox.tool_settings import text_of
from vault_council._notes.kinds import Executor

_TOOL_LOOP = "vault_council._executors.chat"
_COMMENT = re.compile(r"^\s*(#|//).*", re.MULTILINE)


def vendor_hosts(executor: Executor) -> list[str]:
    """Returns the hosts that the executor's CLI uses unless it is told otherwise."""
    return [f"{host}:443" for host in owner_of(executor).network.hosts]


def configured_hosts(executor: Executor) -> list[str]:
    """Returns each `host:port` that the person has pointed the executor at."""
    env = environment_for(driver.env_settings(executor), os.environ)
    is_tool_loop = manifest_of(executor).module == _TOOL_LOOP
    urls = _of_tool_loop(executor, env) if is_tool_loop else _of_cli(executor, env)
    return list(dict.fromkeys(filter(None, map(_host_and_port, urls))))


def _of_tool_loop(executor: Executor, env: Mapping[str, str]) -> Iterator[str]:
    from vault_council._executors.chat.command_line import parse

    argv = driver.step(executor, driver.Call("", driver.Limits(1, 1))).argv
    with suppress(Failure):  # the job itself reports what is wrong with the note
        yield parse(argv[argv.index(_TOOL_LOOP) + 1 :], env).base


def _of_cli(executor: Executor, env: Mapping[str, str]) -> Iterator[str]:
    """Yields the addresses in the note, in the CLI's variables and in its settings files."""
    manifest = owner_of(executor)
    names = manifest.network.endpoint_settings
    yield from filter(None, [executor.endpoint, *map(env.get, names)])
    files = (text_of(str(expand(file, env))) or "" for file in manifest.files.settings)
    text = _COMMENT.sub("", "\n".join([*executor.command, *executor.args, *files]))
    for name in names:
        setting = rf"""\b{re.escape(name)}["']?\s*[:=]\s*["']?(https?://[^\s"',}}]+)"""
        yield from re.findall(setting, text)


def _host_and_port(address: str) -> str | None:
    with suppress(ValueError):
        url = urlsplit(address if "://" in address else f"http://{address}")
        host = url.netloc.rpartition("@")[2].replace("0.0.0.0", "127.0.0.1")
        if found := Destination.parse(host, 443 if url.scheme == "https" else 80):
            return str(found)
    return None
