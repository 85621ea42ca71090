"""Chooses the scripted model's next reply.

A script is a JSON list of steps:

    {"shell": "echo hi > a.txt"}       call the shell tool that the client offers
    {"tool": "Write", "input": {...}}  call a tool by name, offered or not
    {"say": "All done."}               answer with text, which ends the turn
    {"say": "All d", "cut": true}      the same, but stopped by the limit on output tokens
    {"sleep": 2.5}                     wait before serving the next step
    {"error": {"status": 429, "headers": {}, "body": {}}}    fail the request

No state is kept, so parallel runs can share a script. One tool step is skipped for each tool
result in the request, and so is a "say" step whose text is already in the history. An "error" step
answers every retry; the script is read again for each request, so rewriting it lifts the error.

A request that offers no tools is for a title, routing or the like. It gets a canned answer.
"""

import json
from pathlib import Path
from typing import Any

from vault_council._executors.scripted_model.dialects import (
    MODEL,
    Json,
    RequestSoFar,
    ScriptedReply,
    ScriptedText,
    ToolUse,
)

SHELL_TOOLS = (
    "exec_command",
    "shell_command",
    "run_shell_command",
    "run_terminal_command",
    "run_terminal_cmd",
    "shell",
    "Bash",
    "bash",
)


def example(schema: Json) -> Any:
    """Returns a small value that fits a simple JSON Schema."""
    if schema.get("enum"):
        return schema["enum"][0]
    kind = schema.get("type", "string")
    kind = (kind[0] if isinstance(kind, list) else kind).lower()
    if kind == "object":
        properties = schema.get("properties", {})
        return {name: example(properties.get(name, {})) for name in schema.get("required", [])}
    samples: Json = {"array": [], "boolean": False, "integer": 1, "number": 1, "null": None}
    return samples.get(kind, MODEL)


def shell_call(command: str, tools: dict[str, Json]) -> ScriptedReply:
    """Returns a call of the client's own shell tool that runs `command`."""
    name = next((name for name in SHELL_TOOLS if name in tools), None)
    if name is None and "exec" in tools:  # Codex may offer the shell only through JavaScript
        return ToolUse("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")
    if name is None:
        return ScriptedText(f"No shell tool was offered, only: {', '.join(sorted(tools))}")
    properties = tools[name].get("properties", {})
    key = "cmd" if "cmd" in properties else "command"
    wants_argv = properties.get(key, {}).get("type") == "array"
    value = ["sh", "-c", command] if wants_argv else command
    return ToolUse(name, example(tools[name] | {"type": "object"}) | {key: value})


def next_step(script: list[Json], conversation: RequestSoFar) -> tuple[Json, float]:
    """Returns the first step that this conversation has not had yet, and the delay before it."""
    results, said, delay = conversation.tool_results, list(conversation.said), 0.0
    blocker: Json | None = None
    for step in script:
        if "sleep" in step:
            delay += step["sleep"]
        elif "error" in step:
            blocker = blocker or step
        elif "say" in step and step["say"] in said:
            said.remove(step["say"])
            blocker, delay = None, 0.0
        elif "say" not in step and results:
            results -= 1
            blocker, delay = None, 0.0
        else:
            return blocker or step, delay
    return blocker or {"say": "The script has ended."}, delay


def side_step(conversation: RequestSoFar) -> Json:
    """Returns the canned answer to a request that offers no tools, such as one for a title."""
    schema = conversation.answer_schema
    return {"say": json.dumps(example(schema)) if schema else "Scripted run"}


def reply_for(step: Json, conversation: RequestSoFar) -> ScriptedReply:
    if "shell" in step:
        return shell_call(step["shell"], conversation.tools)
    if "tool" in step:
        return ToolUse(step["tool"], step.get("input", {}))
    return ScriptedText(step["say"], step.get("cut", False))


def load_script(path: Path) -> list[Json]:
    """Reads a script, and raises ValueError if it is malformed."""
    script = json.loads(path.read_text(encoding="utf-8"))
    if not isinstance(script, list):
        raise ValueError(f"{path}: a script is a JSON list of steps")
    kinds = {"shell", "tool", "say", "sleep", "error"}
    for number, step in enumerate(script, start=1):
        if not isinstance(step, dict) or len(kinds & step.keys()) != 1:
            raise ValueError(f"{path}: step {number} needs exactly one of {sorted(kinds)}")
    return script
