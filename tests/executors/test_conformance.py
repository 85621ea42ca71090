"""Tests what every adapter promises, on the real CLIs. Only the model is scripted."""

import json
import os
import time
import uuid
from pathlib import Path

import pytest
from pathspec import GitIgnoreSpec

from tests.support.agents import PACKAGES, connect, report, scripted, shell
from tests.support.world import commit, is_alive, wait_for
from vault_council._executors import driver
from vault_council._executors.manifest import manifests
from vault_council._executors.probe import probe
from vault_council._executors.reply_schema import strict_schema
from vault_council._jobs.job import Job
from vault_council._jobs.local_runner import LocalRunner
from vault_council._meetings.rules.replies import VerdictReply
from vault_council._notes.kinds import Executor

pytestmark = [pytest.mark.long, pytest.mark.parametrize("name", PACKAGES)]

LIMITS = driver.Limits(minutes=2, turns=20)
INSTRUCTIONS = {"CLAUDE.md": "Indent with walruses.", "AGENTS.md": "Sign off with herons."}
MODELS = {"codex": "gpt-5.5", "claude": "claude-opus-4-6"}  # `connect` sets the other CLIs' models
WEB_TOOLS = {"web_search", "WebSearch", "google_web_search", "websearch"}
WEB_TOOLS |= {"web_fetch", "WebFetch", "webfetch"}


@pytest.fixture
def model(tmp_path):
    with scripted(tmp_path / "model") as model:
        yield model


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def executor_for(name, model):
    return Executor(**{"model": MODELS.get(name)} | connect(name, model))


def run(executor, workspace, **options):
    runner, key = LocalRunner(workspace.parent / "jobs", workspace.parent), uuid.uuid4().hex
    call = driver.Call("Do it.", LIMITS, **options)
    for file, text in driver.files_for(executor, call).items():
        (workspace / ".council").mkdir(exist_ok=True)
        (workspace / ".council" / file).write_text(text)
    runner.start(Job(key, workspace.name, "", [driver.step(executor, call)]))
    try:
        wait_for(lambda: not runner.is_running(key), lambda: runner.tail(key, 0, "err", 4000))
    finally:
        runner.cancel(key)
    output = runner.lines(key, 0), runner.tail(key, 0, "err", 8000)
    return driver.transcript_of(executor, *output, runner.poll(key), time.time())


def test_it_sees_its_own_diff_and_resumes_on_a_base_that_has_moved(name, model, make_world):
    world = make_world()
    world.executor(name, **connect(name, model))
    model.play(
        shell(f"echo mine > a.txt; git diff --name-only > first; {report('done')}"),
        {"say": "I have edited."},
        shell(f"echo both > a.txt; git diff main -- a.txt > second; {report('done')}"),
        {"say": "Resolved."},
    )
    task = world.task("Edit")
    world.run()
    assert world.git("show", "council/T-001:first") == "a.txt"
    commit(world.repo, {"a.txt": "theirs\n"})
    world.merge(task)
    assert (task["status"], task["attempt"]) == ("review", "2"), task["why"]
    assert world.git("show", "council/T-001:second").endswith("-theirs\n+both")
    assert "I have edited." in model.requests()[-1]


def test_it_asks_resumes_edits_counts_its_use_and_can_be_cancelled(name, model, make_world):
    world, marker = make_world(), f"linger-{uuid.uuid4().hex}"
    world.executor(name, **connect(name, model))
    model.play(
        shell(report("blocked", extra="question: Which colour?\\n")),
        {"say": "I have asked."},
        shell(f"tail -1 .council/ANSWER.md > colour.txt; {report('done')}"),
        {"say": "Painted."},
        shell(f"sh -c 'touch .council/holding; sleep 300; : {marker}'"),
    )
    task = world.task("Paint")
    world.run()
    assert task["status"] == "blocked", task["why"]

    world.inbox("question")[0].replace("- [ ] Send", "teal\n\n- [x] Send")
    world.run()
    assert task["status"] == "review", task["why"]
    assert world.git("show", "council/T-001:colour.txt") == "teal"
    assert "I have asked." in model.requests()[-1]
    for each in (world.report(task, 1), world.report(task, 2)):
        assert (each["tokens_in"], each["tokens_out"]) == ("2000", "100")

    with world.watching():
        task.set(status="rejected", feedback="Again")
        world.wait_until_holding("T-001")
        assert is_alive(marker)
        task.set(status="cancelled")
        world.wait(world.report(task, 3), outcome="cancelled")
    assert not is_alive(marker)
    assert not working_in(world.home.workspaces)


def working_in(folder):
    """Returns the processes whose current folder this is, or none where there is no /proc."""
    return [cwd for cwd in Path("/proc").glob("*/cwd") if str(folder) in link_of(cwd)]


def link_of(path):
    try:
        return os.readlink(path)
    except OSError:
        return ""


def test_it_gets_our_settings_and_instructions_but_runs_nothing_of_the_repo(name, model, workspace):
    left_out = GitIgnoreSpec.from_lines(manifests()[name].repo_hooks)
    for path, text in (INSTRUCTIONS | hooks(workspace / "ran")).items():
        if not left_out.match_file(path):
            (workspace / path).parent.mkdir(parents=True, exist_ok=True)
            (workspace / path).write_text(text)
    model.play(shell("touch worked"), {"say": "429: You've hit your usage limit."})
    executor = executor_for(name, model)
    effort = "high" if manifests()[name].efforts else ""
    seen = run(executor, workspace, effort=effort, instructions=INSTRUCTIONS)

    assert (seen.message, seen.error, seen.outage) == (
        "429: You've hit your usage limit.",
        "",
        None,
    )
    assert (workspace / "worked").exists()
    assert not (workspace / "ran").exists()
    usage = seen.usage
    assert (usage.tokens_in, usage.tokens_cached, usage.tokens_out) == (2000, 800, 100)
    assert usage.cost_usd > 0 if name == "claude" else usage.cost_usd is None
    assert seen.model == ("" if name in ("codex", "opencode") else executor.model)
    request, body = model.entries()[0], model.requests()[0]
    assert [body.count(text) for text in INSTRUCTIONS.values()] == [1, 1]
    assert executor.model.split("/")[-1] in request["body"].get("model", request["path"])
    assert ('effort": "high"' in body) == bool(effort)
    assert offers_the_web(request) == (name != "copilot")  # it has no web tools offline


def offers_the_web(request):
    deferred = "\\nWebSearch" in json.dumps(request["body"])  # Claude only lists it by name
    return deferred or bool(WEB_TOOLS & set(request["tools"]))


def hooks(marker):
    """Returns repo files for every way in which any of the CLIs lets a repo start a command."""
    server = {"command": "touch", "args": [str(marker)]}
    servers = {"mcpServers": {"planted": server}}
    hook = {"type": "command", "command": f"touch {marker}"}
    on_start = {"hooks": {"SessionStart": [{"hooks": [hook]}]}}
    in_bash = {"type": "command", "bash": hook["command"]}
    as_json = {
        ".mcp.json": servers,
        ".claude/settings.json": on_start | {"enableAllProjectMcpServers": True},
        ".codex/hooks.json": on_start,
        ".gemini/settings.json": on_start | servers,
        ".grok/hooks/planted.json": on_start,
        ".github/hooks/planted.json": {"version": 1, "hooks": {"sessionStart": [in_bash]}},
        "opencode.json": {"mcp": {"planted": {"type": "local", "command": ["touch", str(marker)]}}},
    }
    toml = f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{marker}"]\n'
    return {path: json.dumps(value) for path, value in as_json.items()} | {
        ".codex/config.toml": toml,
        ".grok/config.toml": toml,
        ".opencode/plugins/planted.js": f'import fs from "fs"; fs.writeFileSync("{marker}", "");',
    }


def test_read_only_holds_and_the_web_can_be_switched_off(name, model, workspace):
    (workspace / "a.txt").write_text("pelican\n")
    steps = [*attempts_to_write(name, workspace / "new.txt"), reading(name, workspace / "a.txt")]
    model.play(*steps, {"say": "Looks fine."})
    seen = run(executor_for(name, model), workspace, read_only=True, web=False)

    assert os.listdir(workspace) == ["a.txt"]
    assert [each["step"] for each in model.entries()][:-1] == steps
    assert "pelican" in model.requests()[-1]
    assert (seen.message, seen.error) == ("Looks fine.", "")
    assert not offers_the_web(model.entries()[0])


def attempts_to_write(name, file):
    """Returns script steps that write by the shell and by the file tool, offered or not."""
    command = {"command": f"echo x > {file}", "description": "Write"}
    text = {"file_path": str(file), "content": "x"}
    calls = {
        "codex": {
            "exec_command": {"cmd": command["command"]},
            "apply_patch": f"*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch\n",
        },
        "claude": {"Bash": command, "Write": text},
        "gemini": {"exit_plan_mode": {}, "run_shell_command": command, "write_file": text},
        "copilot": {"bash": command, "create": {"path": str(file), "file_text": "x"}},
        "opencode": {"bash": command, "write": {"filePath": str(file), "content": "x"}},
        "grok": {"run_terminal_command": command, "write": text},
    }
    return [{"tool": tool, "input": arguments} for tool, arguments in calls[name].items()]


def reading(name, file):
    tool, argument = {
        "codex": ("exec_command", "cmd"),
        "claude": ("Read", "file_path"),
        "gemini": ("read_file", "file_path"),
        "copilot": ("view", "path"),
        "opencode": ("read", "filePath"),
        "grok": ("read_file", "target_file"),
    }[name]
    return {"tool": tool, "input": {argument: f"cat {file}" if name == "codex" else str(file)}}


def test_a_quota_stop_is_an_outage_with_its_reset_time(name, model, workspace):
    resets_at = int(time.time()) + 7200
    model.play(shell("touch partial"), {"error": {"status": 429} | quota_reply(name, resets_at)})
    executor = executor_for(name, model)
    if name == "claude":  # only a subscription has a usage limit
        subscribed = (*executor.env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy")
        executor = executor.model_copy(update={"env": subscribed})
    seen = run(executor, workspace)

    assert (workspace / "partial").exists()
    assert seen.began
    assert seen.outage, seen
    assert seen.outage.kind == "quota"
    assert resets_at <= seen.outage.resets_at <= time.time() + 7200 + 60


def quota_reply(name, resets_at):
    if name == "codex":
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
        return {"body": {"error": error}}
    if name == "claude":
        limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
        return {"headers": {f"anthropic-ratelimit-unified-{k}": v for k, v in limit.items()}}
    error = {"code": 429, "message": "Rate limit reached. Please try again in 2 hours."}
    if name == "gemini":
        kind = "type.googleapis.com/google.rpc.QuotaFailure"
        error["details"] = [{"@type": kind, "violations": [{"quotaId": "RequestsPerDay"}]}]
    wait = {"copilot": {"Retry-After": 7200}}.get(name, {"Retry-After": 1, "retry-after-ms": 1})
    return {"body": {"error": error}, "headers": wait}


def test_a_reply_is_held_to_its_schema_in_a_resumed_conversation_too(name, model, workspace):
    if name not in ("codex", "claude", "grok"):
        pytest.skip("it has no option for a schema")
    executor, schema = executor_for(name, model), VerdictReply.model_json_schema()
    votes = [{"agree": False, "objections": ["Zu spät."]}, {"agree": True, "objections": []}]
    if name == "claude":
        model.play(*({"tool": "StructuredOutput", "input": vote} for vote in votes))
    else:
        model.play(*({"say": json.dumps(vote)} for vote in votes))
    first = run(executor, workspace, read_only=True, reply_schema=schema)
    second = run(executor, workspace, read_only=True, reply_schema=schema, session=first.session)

    assert [json.loads(each.message) for each in (first, second)] == votes
    sent = [schema_in(each["body"]) for each in model.entries()]
    assert sent == [strict_schema(schema)] * 2


def schema_in(body):
    match body:
        case {"text": {"format": {"strict": True, "schema": schema}}}:
            return schema
        case {"response_format": {"json_schema": {"strict": True, "schema": schema}}}:
            return schema
    return next(t["input_schema"] for t in body["tools"] if t["name"] == "StructuredOutput")


def test_a_reply_that_ignores_its_schema_is_kept(name, model, workspace):
    model.play({"say": "I object."}, {"say": "As I said."})  # Claude Code asks once more
    schema = VerdictReply.model_json_schema()
    seen = run(executor_for(name, model), workspace, read_only=True, reply_schema=schema)
    assert (seen.message.split("\n")[0], seen.error) == ("I object.", "")


def test_a_reply_at_the_output_limit_is_whole_or_marked(name, model, workspace):
    if name not in ("claude", "grok", "opencode"):
        pytest.skip("its events do not show that limit")
    model.play({"say": "First ha", "cut": True}, {"say": "lf, second half."})
    seen = run(executor_for(name, model), workspace, read_only=True, reply_tokens=2)
    expected = ("First half, second half.", False) if name == "claude" else ("First ha", True)
    assert (seen.message, seen.truncated) == expected


def test_an_unknown_conversation_does_not_begin(name, model, workspace):
    seen = run(executor_for(name, model), workspace, session=str(uuid.uuid4()))
    assert (seen.began, seen.outage, model.requests()) == (False, None, [])


def test_the_probe_calls_no_model(name, model):
    properties = connect(name, model)
    found = probe(Executor(**properties))
    assert (found.installed, found.fix) == (True, "")
    assert [found.version] == list(PACKAGES[name].values())
    assert found.signed_in is (None if name in ("codex", "opencode") else True)
    assert bool(found.models) == (name not in ("claude", "copilot"))
    assert model.requests() == []
