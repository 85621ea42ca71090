"""Writes docs/reference.md from the code: uv run python -m tests.support.reference"""

from pathlib import Path

import anyio
from typer.main import get_command

from vault_council._cli.app import app
from vault_council._mcp.server import Server

FILE = Path(__file__).parents[2] / "docs/reference.md"
FEW_OPTIONS = 5  # a longer list is given only for the first command that has it


def reference():
    commands = "\n".join(_commands(get_command(app), "council", {}))
    core = {tool.name for tool in anyio.run(Server(None, core_only=True).list_tools)}
    tools = "\n".join(_tool(tool, tool.name in core) for tool in anyio.run(Server(None).list_tools))
    return f"""\
# Reference

Generated from the code by `uv run python -m tests.support.reference`.

## Commands

`council COMMAND --help` explains each option. Those that work on a vault also take `--vault`.
[Notes](notes.md) lists the properties, and [Getting started](getting-started.md#terms) the terms.

| Command | Options | Does |
|---|---|---|
{commands}

## MCP tools

Those marked * are served by `council mcp --tools core` too. Required arguments are in bold.

| Tool | Arguments | Does |
|---|---|---|
{tools}
"""


def _commands(group, prefix, first_with):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {name}", first_with)
        elif not command.hidden:
            given = [each for each in command.params if each.param_type_name == "argument"]
            usage = [
                each.name.upper() if each.required else f"[{each.name.upper()}]" for each in given
            ]
            options = [
                f"`{each.opts[0]}`"
                for each in command.params
                if each not in given and not each.hidden and each.name != "vault"
            ]
            shown, does = " ".join(options), " ".join(command.help.split())
            first = first_with.setdefault(shown, f"{prefix} {name}")
            if len(options) > FEW_OPTIONS and first != f"{prefix} {name}":
                shown = f"Those of `{first}`"
            yield f"| `{' '.join([prefix, name, *usage])}` | {shown} | {does} |"


def _tool(tool, core):
    required = tool.input_schema.get("required", [])
    names = (f"**{n}**" if n in required else n for n in tool.input_schema.get("properties", {}))
    return f"| `{tool.name}`{' *' * core} | {', '.join(names)} | {tool.description} |"


if __name__ == "__main__":
    FILE.write_text(reference())
