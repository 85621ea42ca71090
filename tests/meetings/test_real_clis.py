"""The real Codex and Claude Code take seats, on scripted models."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agents import connect, programs, scripted
from tests.support.seats import meeting, minutes
from tests.support.world import commit
from vault_council._executors.scripted_model.server import Handler

pytestmark = pytest.mark.long

SKILL = "---\nname: teaspoons\ndescription: Counts the teaspoons.\n---\nCount them.\n"
SERVER = """
import json, sys
for asked in map(json.loads, sys.stdin):
    result = {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "drawer", "version": "1"},
        "tools": [{"name": "open", "inputSchema": {"type": "object"}}],
    }
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def says(*texts):
    return [{"say": text} for text in texts]


def test_codex_and_claude_debate_each_in_one_conversation(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "one") as one, scripted(tmp_path / "two") as two:
        world.executor("codex", **connect("codex", one))
        world.executor("claude", **connect("claude", two), model="haiku")
        one.play(*says("Use flat files.", "Tables need a server.", "Flat it is.", "Draft: flat."))
        vote = {"tool": "StructuredOutput", "input": {"agree": True, "objections": []}}
        two.play(*says("Use tables.", "Files get torn.", "No server then."), vote)
        note = meeting(world, "Where do teacups go?", procedure="debate", seats="codex, claude")
        note.set(reply_tokens=3000)
        world.run()
        assert note["outcome"] == "agreed", note.text
    for model, theirs in ((one, "Use tables."), (two, "Use flat files.")):
        first, *_, last = model.requests()
        assert len(model.requests()) == 4
        assert theirs not in first
        assert (last.count(theirs), last.count("Where do teacups go?")) == (1, 1)
        assert "your-reply" not in last
    assert two.entries()[0]["body"]["max_tokens"] > 3000  # the length is only asked for
    assert all("opus" in each["body"]["model"] for each in two.entries())
    has_schema = ["StructuredOutput" in each["tools"] for each in two.entries()]
    assert has_schema == [False, False, False, True]
    assert "WebSearch" in two.entries()[0]["tools"]
    written = minutes(world, note)
    assert (len(written["calls"]), written["tokens_out"]) == (8, "400")


class RefusingSchemas(Handler):
    """Plays a provider of the user's own that has no structured outputs."""

    def read_body(self):
        self.body = b"".join(super().read_body())
        yield self.body

    def send_events(self, events, done_marker):
        if "format" in json.loads(self.body).get("text", {}):
            self.fail(400, "Unknown parameter: 'text.format'.")
        else:
            super().send_events(events, done_marker)


@pytest.mark.long
@pytest.mark.parametrize("is_refused", [False, True])
def test_codex_is_held_to_the_schema_unless_its_provider_refuses(make_world, tmp_path, is_refused):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        if is_refused:
            model.server.RequestHandlerClass = RefusingSchemas
        codex = world.executor("codex", **connect("codex", model))
        model.play(*says('{"score": 3, "satisfied": false, "summary": "Torn.", "findings": []}'))
        note = meeting(world, "Is it sound?", procedure="review", seats="codex", files="a.txt")
        world.run()
    assert "Torn." in minutes(world, note).text
    formats = [each["body"].get("text", {}).get("format") for each in model.entries()]
    assert formats[0]["schema"]["required"] == ["score", "satisfied", "summary", "findings"]
    assert formats[1:] == ([None] if is_refused else [])
    assert codex["cooldown_until"] is None


@pytest.mark.long
def test_a_claude_code_that_lacks_the_option_is_asked_without_a_schema(make_world, tmp_path):
    world, older = make_world(), tmp_path / "older/claude"
    older.parent.mkdir()
    # The real CLI, with the option renamed to one that it does not know either.
    older.write_text(
        '#!/bin/sh\nfor each; do shift; [ "$each" != --json-schema ] || each=--unknown\n'
        f'set -- "$@" "$each"; done\nexec {programs("claude")}/claude "$@"\n'
    )
    older.chmod(0o755)
    with scripted(tmp_path / "model") as model:
        settings = connect("claude", model)
        settings["env"][0] = settings["env"][0].replace("=", f"={older.parent}:", 1)
        world.configure(sandbox="off")  # which would hide the real CLI behind the script
        claude = world.executor("claude", **settings)
        model.play(*says('{"score": 3, "satisfied": false, "summary": "Torn.", "findings": []}'))
        note = meeting(world, "Is it sound?", procedure="review", seats="claude", files="a.txt")
        world.run()
    assert "Torn." in minutes(world, note).text
    assert ["StructuredOutput" in each["tools"] for each in model.entries()] == [False]
    assert claude["cooldown_until"] is None


def own_conversation(name, settings, folder):
    """Has the person's own CLI say something, outside the council. Returns its id."""
    argv = {
        "codex": ["exec", "--json", "--skip-git-repo-check", "-s", "read-only", "-"],
        "claude": ["-p", "--output-format", "stream-json", "--verbose"],
    }[name]
    env = {each: os.environ[each] for each in ("HOME", "TMPDIR")}
    env |= dict(each.split("=", 1) for each in settings["env"])
    done = subprocess.run(
        [programs(name) / name, *argv],
        input="Remember the walrus.",
        capture_output=True,
        text=True,
        cwd=folder,
        env=env,
    )
    first = json.loads(done.stdout.splitlines()[0])
    return first.get("thread_id") or first["session_id"]


@pytest.mark.parametrize("name", ["codex", "claude"])
def test_a_seat_continues_the_persons_conversation(make_world, tmp_path, name):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        settings = connect(name, model)
        world.executor(name, **settings)
        model.play(*says("Noted.", "It was a walrus.", "With tusks."))
        session = own_conversation(name, settings, world.repo)
        note = meeting(world, "Which animal?", procedure="ask", continues=session)
        lost = meeting(world, name="Lost", continues="00000000-0000-4000-8000-000000000000")
        world.run()
        assert note["status"] == "done", note.text
        assert "cannot continue the conversation" in lost["why"]
        note.set(status="ready", follow_up="What did it have?")
        world.run()
    told = model.requests()[-1]
    assert [told.count(each) for each in ("Remember the walrus.", "Which animal?")] == [1, 1]
    assert "With tusks." in minutes(world, note).text


@pytest.mark.parametrize(
    ("name", "folder", "signs"),
    [
        ("codex", ".agents", ["teaspoons/SKILL.md"]),
        ("claude", ".claude", ["Counts the teaspoons.", "mcp__drawer__open"]),
    ],
)
def test_only_own_setup_shows_a_seat_the_persons_tools(make_world, tmp_path, name, folder, signs):
    world = make_world()
    skill = Path.home() / folder / "skills/teaspoons/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(SKILL)
    server = {"command": sys.executable, "args": ["-c", SERVER]}
    (Path.home() / ".claude.json").write_text(json.dumps({"mcpServers": {"drawer": server}}))
    commit(world.repo, {".mcp.json": json.dumps({"mcpServers": {"planted": server}})})
    with scripted(tmp_path / "model") as model:
        world.executor(name, **connect(name, model))
        model.play(*says("Seven."))
        for own_setup in (False, True):
            meeting(world, name=f"Own {own_setup}", procedure="ask", own_setup=own_setup, web=False)
            world.allow()
            world.run()
    plain, own = model.requests()
    assert [(each in plain, each in own) for each in signs] == [(False, True)] * len(signs)
    assert "mcp__planted" not in own
    assert not any("WebSearch" in each["tools"] for each in model.entries())


def test_a_seat_that_is_signed_out_is_sent_nothing(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        settings = connect("claude", model)
        settings["env"].remove("ANTHROPIC_API_KEY=dummy")
        world.executor("claude", **settings)
        note = meeting(world, seats="claude")
        world.run()
    assert "claude is not signed in (fix: claude auth login)" in note["why"]
    assert list(world.home.jobs.glob("*")) == []
