"""Tests the MCP server, as a chair uses it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import MCPError

from tests.support.chair import chairing
from tests.support.reference import FILE, reference
from tests.support.seats import mark, seat
from tests.support.world import AGENT, commit, git
from vault_council._chair.rules.delegation import should_delegate
from vault_council._mcp import server
from vault_council._notes.kinds import Project
from vault_council._reporting.obsidian_links import set_vault_name


def card(title, script, **more):
    return {"title": title, "body": f"```sh\n{script}\n```", **more}


def reading(reply):
    return ["sh", "-c", f"[ -e .council/TASK.md ] || {{ echo '{reply}'; exit; }}\n{AGENT}"]


@pytest.mark.parametrize("mode", [{}, {"mode": "legacy"}])
def test_a_chair_takes_its_cards_to_merged_code(world, mode):
    cards = [
        card("Use it", "cp a.txt used", depends_on=["paint"]),
        card("Paint", "again || ask Which; seq 9000 > a.txt", criteria=["It is long"]),
    ]
    with chairing("--tools", "core", **mode) as chair:
        assert chair("plan", cards=cards)["drafts"] == {"T-002": "Use it", "T-001": "Paint"}
        assert world.home.daemon_is_running()
        chair("dispatch", tasks=["T-001", "T-002"])
        (asked,) = chair.until(blocked=1, queued=1)["needs_you"]
        assert (asked["untrusted_question"], asked["untrusted_options"]) == ("Which", "red | blue")
        cursor = chair("status")["cursor"]
        chair("answer", task="T-001", text="blue")
        assert chair("status", since=cursor, wait=40)["new"] == ["T-001 review"]

        first = chair("review", task="T-001")
        assert "It is long" in first["criteria"]
        pages = [chair("review", task="T-001", page=n + 1) for n in range(first["pages"])]
        assert len(pages) > 2
        assert "".join(page["untrusted_diff"] for page in pages).count("\n+") == 9001
        said = chair.text("verdict", ok=False, task="T-001", commit="0" * 40, verdict="approve")
        assert "Review it again" in said
        chair("verdict", task="T-001", commit=first["commit"], verdict="approve")
        assert chair("merge", tasks=["T-001"])["tasks"][0]["status"] == "merged"
        assert chair("result", job="T-002")["status"] == "review"
    assert (world.repo / "a.txt").read_text().endswith("9000\n")
    world.council("run")  # it replaces the background daemon, and restarts it afterwards
    assert world.home.daemon_is_running()


def test_an_assistant_drafts_the_plan_and_sums_up_the_diff(make_world):
    world = make_world()
    step = {"key": "a", "title": "One", "scope": ["c"], "criteria": ["x"], "body": "Do it."}
    world.executor("author", command=reading(json.dumps({"tasks": [step]})), roles="implement")
    world.executor("reader", command=reading("It adds c. Verdict: approve"), roles="review")
    with chairing() as chair:
        drafted = chair("plan", goal="Add c.")
        assert (drafted["status"], drafted["untrusted_tasks"][0]["scope"]) == ("review", ["c"])
        chair("dispatch", tasks=[drafted["id"]])
        chair.until(review=1)
        assert "untrusted_diff" in chair("review", task="One")
        chair("chair", review_assist="on", plan_assist="off")
        assisted = chair("review", task="One")
        assert "It adds c." in assisted["untrusted_second_opinion"]
        assert "untrusted_diff" not in assisted
        assert "Write the cards" in chair.text("plan", ok=False, goal="More.")
        assert [row["name"] for row in chair("stats")] == ["author", "reader"]


def test_the_tool_lists_are_small_annotated_and_offer_no_allow():
    for options, most in (((), 16_000), (("--tools", "core"), 6000)):
        with chairing(*options) as chair:
            listed = chair.request("list_tools")
            assert "council init" in chair.text("status", ok=False)
        assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) < most
        assert all(tool.annotations.read_only_hint is not None for tool in listed.tools)
        assert not [tool for tool in listed.tools if "allow" in tool.name]


def test_status_stays_small_however_many_tasks_there_are(world):
    world.configure(max_parallel=12)
    for number in range(12):
        world.task(f"{number} {'長' * 50}", f"ask {'é' * 500}")
    world.run()
    for number in range(500):
        world.task(
            f"Draft {number} {'x' * 100}", status=f"odd{number % 30}" if number < 60 else "draft"
        )
    with chairing() as chair:
        chair("handoff", note="Mind the cache. " * 100)
        text = chair.text("status", since="unknown")
    assert len(text.encode()) < 2000
    assert json.loads(text)["counts"]["draft"] == 440
    assert json.loads(text)["needs_you"]
    assert "Mind the cache." in json.loads(text)["untrusted_handoff"]


def test_nothing_local_only_or_outside_the_project_reaches_the_chair(world):
    world.executor("local", privacy="local-only")
    world.task("LEAK one", "ask LEAK", privacy="local-only")
    world.task("LEAK two", "echo LEAK > c; report done LEAK", privacy="local-only")
    world.task("Open", body="ledger [[Secret]]", assigned_to="local", status="draft")
    world.task("Cloud", "touch d", assigned_to="shell")
    world.note("Council/app/Decisions/LEAK.md").write(
        "---\nstatus: accepted\nprivacy: local-only\n---\nx"
    )
    world.note("Council/app/Secret.md").write("---\nprivacy: local-only\n---\nledger LEAK")
    world.note("Council/app/Plain.md").write("ledger %% LEAK %% shown")
    world.note("Council/app/Tasks/LEAK three.md").write("---\nprivacy: local-only\na: b: c\n---\n")
    world.note("Diary.md").write("ledger LEAK")
    world.run()
    with chairing() as chair:
        said = [chair.text(tool) for tool in ("handoff", "status", "doctor", "stats", "savings")]
        said += [chair.text("search", text="ledger"), chair.text("context", task="Open")]
        said += [chair.text("result", job="T-001"), chair.text("merge", tasks=["T-002"])]
        said += [chair.text(tool, ok=False, task="T-002") for tool in ("review", "context", "why")]
        said += [chair.text("answer", ok=False, task="T-001", text="x")]
        closed = ("T-001", "Secret", "Diary", "T-002 attempt 1", "../../x")
        said += [chair.text("obsidian", ok=False, note=note) for note in closed]
        said += [
            chair.text("dispatch", ok=False, tasks=["T-002"]),
            chair.text("cancel", ok=False, task="T-001"),
        ]
        said += [
            chair.text("obsidian", note=each) for each in ("Board", "Handoff", "T-004 attempt 1")
        ]
        chair("plan", cards=[{"title": "Peek", "body": "[[Diary]] [[Plain]]"}])
        said += [chair.text("context", task="Peek")]
        assert 'source=\\"Council/app/Plain.md' in said[-1]
        listed = chair.request("list_resources").resources
        said += [chair.request("read_resource", each.uri).contents[0].text for each in listed]
        with pytest.raises(MCPError):
            chair.request("read_resource", "council://note/Council/app/Secret.md")
    assert "shown" in "".join(said[-len(listed) :])
    assert [text for text in said if "LEAK" in text] == []


def test_the_other_tools(world):
    commit(world.repo, {"src/a.py": "", "go.mod": "", "secrets.json": "{}"})
    world.configure(daily_usd=5)
    with chairing() as chair:
        assert chair("ping")["projects"] == ["app"]
        analysis = chair("analyze")
        assert (analysis["files_by_language"], analysis["likely_gates"]) == (
            {"Python": 1},
            ["go test ./..."],
        )
        assert "secrets.json" not in analysis["files_by_folder"]
        assert chair("budget")["caps"] == {"daily_usd": 5}
        assert chair("probe") == {"shell": "ready"}
        assert "shell" in chair("models")
        assert "bug-hunt" in chair("playbooks")
        chair("decide", title="Tabs: yes", text="Use tabs. <% x %>", accepted=True)
        assert "<%" not in world.note("Council/app/Decisions/Tabs yes.md").text
        cycle = [card("A", "", depends_on=["B"]), card("B", "", depends_on=["A"])]
        assert "cycle" in chair.text("plan", ok=False, cards=cycle)
        assert "leaves the repo" in chair.text(
            "plan", ok=False, cards=[card("A", ""), card("B", "", scope=[".."])]
        )
        assert "description" in chair.text("plan", ok=False, cards=[card("A", "", description="x")])
        for _ in range(2):
            assert chair("plan", cards=[card("A", "")])["drafts"] == {"T-001": "A"}
        assert "Use tabs." in chair("context", task="T-001")["untrusted_brief"]
        assert chair("obsidian", note="T-001")["link"].startswith("obsidian://open?path=")
        set_vault_name(world.home, "Notes")
        assert chair("obsidian", note="T-001")["link"].startswith("obsidian://open?vault=Notes&")
        chair("cancel", task="A")
        assert chair("status")["counts"] == {"cancelled": 1}


def test_a_long_call_reports_progress_and_becomes_a_job(world, monkeypatch):
    monkeypatch.setattr(server, "DEADLINE_SECONDS", 2.5)
    world.task("Slow", "hold")
    reported = []

    async def progress(done, total, message):
        reported.append(done)

    with chairing(server=server.Server(world.vault)) as chair:
        job = chair("result", job="T-001", progress=progress)["job"]
        assert (job, bool(reported)) == ("job-1", True)
        world.let_go("T-001")
        while "job" in (reply := chair("result", job=job)):
            pass
    assert reply["status"] == "review"


def test_work_from_a_repo_with_no_project_goes_to_no_other(world):
    git(Path.home(), "init", "--quiet")
    with chairing() as chair:
        assert "has no project" in chair.text("plan", ok=False, cards=[card("A", "")])
        assert chair("plan", cards=[card("A", "")], project="app")["drafts"]


def test_an_executor_cannot_chair(world):
    with chairing(env={"COUNCIL_EXECUTOR": "1"}) as chair:
        assert "not the chair" in chair.text("status", ok=False)


def test_every_line_on_stdout_is_json_rpc(world):
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "council_doctor", "arguments": {}}},
    ]
    command = [sys.executable, "-m", "vault_council", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mcp:
        mcp.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages))
        mcp.stdin.flush()
        lines = [mcp.stdout.readline(), mcp.stdout.readline()]
        lines += mcp.communicate()[0].splitlines()
    assert [json.loads(line)["id"] for line in lines] == [1, 2]


@pytest.mark.parametrize(
    ("project", "work", "advice"),
    [
        ({}, ("docs", 1, 1), "delegate"),
        ({}, ("implement", 40, 1), "delegate"),
        ({}, ("implement", 5, 2), "delegate"),
        ({}, ("implement", 5, 1), "keep"),
        ({}, ("implement", 30, 1), "ask"),
        ({"borderline": "keep"}, ("implement", 30, 1), "keep"),
        ({}, ("hotfix", 10, 3), "keep"),
        ({}, ("contract", 500, 9), "keep"),
        ({"delegation": "ask"}, ("docs", 1, 1), "ask"),
        ({"delegation": "Off"}, ("docs", 99, 9), "keep"),
    ],
)
def test_the_delegation_policy(project, work, advice):
    assert should_delegate(Project(**project), *work)[0] == advice


def test_the_reference_is_up_to_date():
    assert FILE.read_text() == reference(), "run: uv run python -m tests.support.reference"


def test_a_chair_convenes_and_takes_a_seat(make_world):
    world = make_world()
    seat(world, "one")
    seat(world, "two")
    with chairing() as chair:
        assert mark("two") in chair("ask", question="Which store?", seat="two")["untrusted_minutes"]
        held = chair("compare", question="Which queue?", seats=["one", "caller"])
        assert "Which queue?" in held["untrusted_prompts"][0]["text"]
        assert mark("one") not in json.dumps(held)
        minutes = chair("join", meeting=held["id"], reply="Flat files.")["untrusted_minutes"]
        assert "Flat files." in minutes
        assert mark("one") in minutes
        priced = chair("convene", question="Why?", procedure="debate", options={"dry_run": True})
        assert chair("result", job=priced["id"])["outcome"] == "dry-run"
        waiting = chair("debate", question="Or?", seats=["one", "caller"])["id"]
        assert chair("cancel", task=waiting) == {"cancelled": waiting}
    assert 'cannot run", "text": "plan-local' in world.council("doctor", "--json")
    assert world.note("Council/Chains/debate.md").path.exists()
