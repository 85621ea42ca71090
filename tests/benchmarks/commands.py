"""How long a command takes, from the start of its process to its end."""

import json
import subprocess
import sys
from functools import partial
from itertools import count

from tests.benchmarks.harness import COUNCIL, Row, medians, run
from tests.support import npm
from tests.support.hosts import hook

BACKLOG = {"dependencies": {"backlog.md": "1.52.0"}}
EMPTY_SERVER = "from mcp.server import MCPServer; MCPServer('empty').run()"
_CLIENT = {"name": "benchmark", "version": "1"}
_GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": _CLIENT}


def start(stage):
    repo = stage.world("start").repo
    session_start = partial(hook, "SessionStart", repo, CLAUDE_ENV_FILE=str(repo.parent / "env"))
    assert "you chair app" in session_start()
    version, hooked, typer = medians(
        21,
        partial(run, COUNCIL, "--version"),
        session_start,
        partial(run, sys.executable, "-c", "import typer"),
    )
    yield Row("`council --version`", version, typer, "s", "≤ 1.5x")
    yield Row("The SessionStart hook", hooked, typer, "s", "≤ 1.5x")


def mcp(stage):
    servers = []

    def list_tools(*argv):
        server = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        servers.append(server)

        def send(method, **rest):
            message = {"jsonrpc": "2.0", "method": method, **rest}
            server.stdin.write(json.dumps(message).encode() + b"\n")

        with open(server.stdout.fileno(), closefd=False) as replies:
            send("initialize", id=1, params=_GREETING)
            replies.readline()
            send("notifications/initialized")
            send("tools/list", id=2)
            tools = json.loads(replies.readline())["result"]["tools"]
        server.kill()
        assert bool(tools) == (argv[0] == COUNCIL)

    ours = partial(list_tools, COUNCIL, "mcp", "--vault", stage.world("mcp").vault)
    times = medians(9, ours, partial(list_tools, sys.executable, "-c", EMPTY_SERVER))
    for server in servers:
        server.communicate()
    yield Row("MCP start → tool list", *times, "s", "≤ 1.25x")


def _backlog(stage):
    """The peer's native program, in a repo with as many finished tasks of the same length."""
    program = next(npm.installed(BACKLOG).glob("backlog.md-*/backlog"))
    folder = stage.scratch("backlog")
    alone = {"HOME": str(stage.scratch("backlog home")), "PATH": "/usr/bin:/bin"}
    backlog = partial(run, program, cwd=folder, env=alone)
    run("git", "init", "--quiet", folder)
    backlog("init", "app", "--defaults", "--integration-mode", "none")
    backlog("config", "set", "remoteOperations", "false")
    backlog(
        "task", "create", "Finished 1", "-d", "Some words. " * 25, "--ac", "Works", "-s", "Done"
    )
    first = next((folder / "backlog/tasks").iterdir())
    text = first.read_text()
    for number in range(2, stage.tasks + 1):
        own = text.replace("TASK-1", f"TASK-{number}").replace("Finished 1", f"Finished {number}")
        first.with_name(first.name.replace("1", str(number))).write_text(own)
    return backlog


def beside_backlog(stage):
    world, backlog, numbers = stage.seasoned, _backlog(stage), count()
    council = partial(run, COUNCIL, cwd=world.repo)
    edited, outputs = world.note("Council/app/Tasks/Finished 1.md"), []

    def status():
        edited.append("A word more, so that no call finds the vault as the last one left it.\n")
        outputs.append(council("status", "--json"))

    times = medians(3, status, lambda: outputs.append(backlog("task", "list", "--plain")))
    assert [each["status"] for each in json.loads(outputs[-2])["tasks"]] == ["merged"] * stage.tasks
    assert outputs[-1].count("TASK-") == stage.tasks
    work = f"`council status --json`, {stage.tasks:,} tasks, daemon off"
    yield Row(work, *times, "s", "≥ 10x faster")

    times = medians(
        3,
        lambda: council("new", f"New {next(numbers)}"),
        lambda: backlog("task", "create", f"New {next(numbers)}"),
    )
    yield Row(f"`council new`, {stage.tasks:,} tasks", *times, "s", "≥ 20x faster")

    drafts = stage.world("drafts")
    for number in range(stage.tasks):
        body = "Some words. " * 25 + f"{number}\n\n- [ ] Works"
        drafts.task(f"Draft {number}", body=body, status="draft")
    times = medians(  # the round that warms up is the first `status`
        3,
        lambda: outputs.append(run(COUNCIL, "status", "--json", cwd=drafts.repo)),
        lambda: backlog("task", "list", "--plain"),
    )
    assert [each["status"] for each in json.loads(outputs[-1])["tasks"]] == ["draft"] * stage.tasks
    work = f"A second `council status --json`, {stage.tasks:,} drafts, no daemon has ever run"
    yield Row(work, *times, "s", "≥ 10x faster")
