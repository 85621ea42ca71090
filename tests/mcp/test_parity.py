"""Tests that a chair can do what the person can, and that nothing is cut in silence."""

import json
from collections import Counter

import pytest

from tests.support.chair import chairing
from tests.support.seats import received, seat
from tests.support.world import commit
from vault_council._chair.rules import paging
from vault_council._daemon import background
from vault_council._mcp.server import Server


@pytest.fixture
def chair(world, monkeypatch):
    """A chair with no daemon behind it, so that `world.run` decides when work happens."""
    monkeypatch.setattr(background, "ensure_running", lambda home: None)
    monkeypatch.setattr("vault_council._mcp.common.MAX_WAIT_SECONDS", 0)
    for module in ("_core.user_input", "_core.status_requests", "_snapshot.vault"):
        monkeypatch.setattr(f"vault_council.{module}.QUIET_SECONDS", 0)
    with chairing(server=Server(world.vault)) as chair:
        yield chair


def every_page(chair, tool, field, **arguments):
    pages = [chair(tool, page=1, **arguments)]
    while "hint" in pages[-1]:
        assert f"page={len(pages) + 1}" in pages[-1]["hint"]
        pages.append(chair(tool, page=len(pages) + 1, **arguments))
    assert len(pages) == pages[0]["pages"] > 1
    return "".join(page.get(field, "") for page in pages)


def test_pages_lose_nothing():
    fields = {"a": "short\n", "b": "x" * 30_000, "c": "line\r\n" * 5000}
    pages = paging.pages_of(fields)
    assert {name: "".join(page.get(name, "") for page in pages) for name in fields} == fields
    assert max(sum(map(len, page.values())) for page in pages) == paging.PAGE_CHARACTERS
    assert paging.one_page("a", "text", 3, "tool")["hint"] == "The last page is 1."
    assert paging.most_common(Counter("aaabbcd"), 2) == {"a": 3, "b": 2, "(2 others)": 2}


def test_comments_by_the_chair_and_the_person_reach_the_executor(world, chair):
    commit(world.repo, {"lib.py": "".join(f"old {n}\n" for n in range(1, 41)), ".env": "A=1\n"})
    edit = "sed 's/^old 5$/new Vec<u8>/' lib.py > t; mv t lib.py"
    task = world.task("Edit", f"{edit}; again && cp .council/TASK.md told; true")
    world.run()
    world.report(task).replace("> +new Vec<u8>\n", "> +new Vec<u8>\n> Typed by hand.\n")
    judged = {"task": "T-001", "commit": task["commit"], "verdict": "reject"}
    for wrong, why in (({"line": 41}, "has 40 lines"), ({"file": ".env"}, "not a shared file")):
        comments = [{"file": "lib.py", "text": "x"} | wrong]
        assert why in chair.text("verdict", ok=False, comments=comments, **judged)
    comments = [{"file": "lib.py", "line": n, "text": f"Use x[0] at {n}."} for n in (6, 30)]
    chair("verdict", comments=comments[:1], **judged | {"verdict": "comment"})
    assert "Use x[0] at 6." in chair("review", task="T-001")["untrusted_comments"]
    chair("verdict", comments=comments, **judged)
    world.run()
    told = world.git("show", "council/T-001:told")
    assert "on `lib.py`, line 5: Typed by hand." in told
    assert told.count("on `lib.py`, line 6: Use x[0] at 6.") == 1
    assert "      5 +new Vec<u8>\n->    6  old 6\n      7  old 7" in told
    assert "on `lib.py`, line 30: Use x[0] at 30." in told
    assert "     29  old 29\n->   30  old 30\n     31  old 31" in told
    assert not list(world.vault.glob("Council/app/Lessons/*"))


def test_a_chair_sees_what_is_asked_beyond_the_task_and_grants_it(world, chair):
    world.configure(diffs=False)
    asks = "needs_scope: docs/\\nfollow_ups: [Speed up the parser]\\n"
    script = f"""if again; then mkdir docs; touch docs/x
    else echo stray | tee c d; report done "" "{asks}"; fi"""
    task = world.task("Two", script, scope="c")
    world.run()
    seen = chair("review", task="T-001")
    assert (seen["untrusted_needs_scope"], seen["proof"]) == (["docs/"], "no-tests")
    assert "+stray" in seen["untrusted_diff_outside_scope"]
    assert "Speed up the parser" in seen["untrusted_follow_ups"]
    chair("verdict", task="T-001", commit=seen["commit"], verdict="grant")
    world.run()
    assert task["scope"] == ["c", "docs/"]
    assert {"docs/x", "d"} & world.files_on("council/T-001") == {"docs/x"}
    again = {"task": "T-001", "commit": task["commit"], "verdict": "grant"}
    assert "asks for no wider scope" in chair.text("verdict", ok=False, **again)


def test_a_chair_widens_approves_with_words_and_reverts(world, chair):
    task = world.task("Two", "echo 1 | tee c d; seq 5000", scope="c")
    world.run()
    assert "\n5000" in every_page(chair, "logs", "untrusted_log", task="T-001")
    seen = chair("review", task="T-001")
    assert "can_widen" in seen
    assert "d: outside the scope" in seen["untrusted_changes"]
    chair("verdict", task="T-001", commit=seen["commit"], verdict="widen")
    world.run()
    assert task["scope"] == ["c", "/d"]
    judged = {"task": "T-001", "commit": task["commit"]}
    assert "kept no edits" in chair.text("verdict", ok=False, verdict="widen", **judged)
    assert "`entry`" in chair.text("verdict", ok=False, verdict="approve", entry="x", **judged)
    assert "saved" in chair("verdict", verdict="approve", feedback="Tidy later.", **judged)["note"]
    world.run()
    assert {"c", "d"} <= world.files_on("main")
    assert "Tidy later." in world.report(task).text
    chair("revert", task="T-001")
    world.run()
    assert "c" not in world.files_on("main")


def test_a_chair_reads_a_race_and_picks_another_entry(world, chair):
    world.executor("wordy", command=["sh", "-c", "seq 9 > c"], roles="implement")
    task = world.task("Race", "echo 1 > c", status="draft")
    world.run()
    chair("edit", task="Race", properties={"race": 2})
    chair("dispatch", tasks=["Race"])
    world.run()
    seen = chair("review", task="T-001")
    assert "| wordy |" in seen["untrusted_race"]
    assert "wordy" in seen["can_pick"]
    entry = chair("review", task="T-001", entry="Wordy")
    assert "+9" in entry["untrusted_diff"]
    chair("verdict", task="T-001", commit=entry["commit"], verdict="pick", entry="wordy")
    world.run()
    assert (task["status"], task["commit"]) == ("review", entry["commit"])


def test_a_review_has_the_panels_scores_and_all_its_findings(world, chair):
    findings = [{"title": f"Fault {n}", "detail": "Wrong. " * 40} for n in range(60)]
    said = {"score": 2, "satisfied": False, "summary": "Poor.", "findings": findings}
    world.executor("one", command=["echo", json.dumps(said)], roles="review")
    world.task("Judged", "touch c", review="panel", review_rounds=1)
    world.run()
    seen = chair("review", task="T-001")
    assert seen["scores"] == ["one | 2/10, not satisfied"]
    assert "2/10" in seen["untrusted_council_review"]
    assert "Fault 59" in every_page(chair, "review", "untrusted_findings", task="T-001")


def test_a_blocked_task_can_be_read_and_edited(world, chair):
    task = world.task("Asks", f"ask '{'Why ' * 200}not'", scope="c")
    world.run()
    assert "council_result" in chair("status")["cut"]
    assert chair("result", job="T-001")["untrusted_question"].endswith("Why not")
    assert "Answer in" in chair("review", task="T-001")["untrusted_headline"]
    chair("edit", task="T-001", properties={"scope": ["c", "d/"], "priority": "high"})
    assert (task["scope"], task["priority"]) == (["c", "d/"], "high")
    wrong = {"status": "approved", "privacy": "public", "race": 99, "assigned_to": "nobody"}
    for name, value in (wrong | {"role": "<% x %>", "scope": [".."]}).items():
        assert f"`{name}`" in chair.text("edit", ok=False, task="T-001", properties={name: value})


def test_status_lists_all_the_work_in_pages(world, chair):
    for number in range(45):
        world.task(f"Draft {number}", status="draft")
    board = chair("status")
    assert (board["more"], board["hint"]) == ({"next": 33}, "page=1 lists all the work.")
    assert len({row["id"] for n in (1, 2) for row in chair("status", page=n)["work"]}) == 45


def test_a_dry_run_calls_nobody_and_long_minutes_come_in_pages(world, chair):
    seats = ["one", "two", "three"]
    for name in seats:
        seat(world, name, answer=f"{'And more. ' * 720}End of {name}")
    for tool in ("compare", "debate"):
        chair(tool, question="Which?", seats=seats, dry_run=True)
    world.run()
    assert [chair("result", job=id_)["outcome"] for id_ in ("M-001", "M-002")] == ["dry-run"] * 2
    assert not received(world)
    assert chair("dispatch", tasks=["M-001"]) == {"M-001": "started"}
    world.run()
    minutes = every_page(chair, "result", "untrusted_minutes", job="M-001")
    assert all(f"End of {name}" in minutes for name in seats)
    chair("convene", follow_up="M-001", question="Sure?", options={"dry_run": True})
    world.run()
    assert (chair("result", job="M-001")["outcome"], len(received(world))) == ("dry-run", 3)


def test_a_meetings_questions_are_shown_and_answered(world, chair):
    asked = [{"question": f"Which {each}?", "default": "Any"} for each in ("OS", "store")]
    for name in ("one", "two"):
        seat(world, name, questions={"questions": asked})
    chair("convene", question="Plan it.", procedure="plan", seats=["one", "two"])
    cursor = chair("status")["cursor"]
    world.run()
    board = chair("status", since=cursor)
    (row,) = board["needs_you"]
    assert (row["id"], row["untrusted_options"], board["new"]) == (
        "M-001",
        "Any",
        ["M-001 running"],
    )
    prompts = chair("result", job="M-001")["untrusted_prompts"]
    store = next(each["path"] for each in prompts if "Which store?" in each["text"])
    assert "council_answer" in chair.text("join", ok=False, meeting="M-001", reply="x")
    assert "`remember`" in chair.text("answer", ok=False, task="M-001", text="x", remember=True)
    assert "more_questions" in chair("answer", task="M-001", text="Files", question=store)
    assert chair("answer", task="M-001", text="BSD") == {"answered": "M-001"}
    world.run()
    prompt = received(world, "criteria")[0].whole
    assert "Which OS?\n    - The person answers: BSD" in prompt
    assert "Which store?\n    - The person answers: Files" in prompt


def test_the_assistants_and_the_coder_can_be_named(world, chair):
    step = {"key": "a", "title": "One", "scope": ["c"], "criteria": ["x"], "body": "Do it."}
    world.executor("Planner", command=["echo", json.dumps({"tasks": [step]})], roles="docs")
    world.executor("reader", command=["echo", "It adds c. Verdict: approve"], roles="docs")
    world.executor("typist", command=["touch", "c"], roles="docs")
    assert "plan-assist: Planner" in world.council("chair", "plan-assist", "planner")
    assert "on, off or Planner, " in chair.text("chair", ok=False, review_assist="nobody")
    assert "no executor codex" in chair.text("chair", ok=False, coder="codex")
    assert "note" not in chair("chair", review_assist="reader", coder="typist")
    assert "not taken up" in chair.text("plan", ok=False, goal="Add c.")  # until a daemon runs
    world.run()
    chair("dispatch", tasks=["P-001"])
    world.run()
    seen = chair("review", task="One")
    assert (seen["executor"], "untrusted_diff" in seen) == ("typist", False)
    assert "reader: approve" in seen["untrusted_second_opinion"]


def test_a_source_outside_the_project_is_named_and_can_be_allowed(world, chair):
    source = world.note("Ideas/Export.md").write("Use semicolons.")
    world.note("Council/app/Secret.md").write("---\nprivacy: local-only\n---\n")
    body = "See [[Export]], [[Secret]], [[Nowhere]], `[[x]]` and [this](src/a.py)."
    cards = [{"title": "CSV", "body": body}]
    made = chair("plan", cards=cards)
    assert made["withheld"] == ["Export", "Secret", "Nowhere"]
    assert "#council/spec" in made["how_to_allow"]
    assert "semicolons" not in chair.text("context", task="CSV")
    source.append(" #council/spec")
    again = chair("plan", cards=cards)
    assert (again["drafts"], again["withheld"]) == ({"T-001": "CSV"}, ["Secret", "Nowhere"])
    assert "Use semicolons." in chair.text("context", task="CSV")


def test_a_decision_supersedes_an_earlier_one(world, chair):
    world.task("Any", status="draft")
    world.note("Council/app/Decisions/Hush.md").write(
        "---\nstatus: accepted\nprivacy: local-only\n---\nx"
    )
    tabs = chair("decide", title="Indent", text="Use tabs.", accepted=True)["note"]
    spaces = {"title": "Indent", "text": "Use spaces."}
    assert chair("decide", **spaces)["also_binding"] == [tabs]
    assert "`supersedes`" in chair.text("decide", ok=False, supersedes=["Hush"], **spaces)
    assert chair("decide", supersedes=[tabs], accepted=True, **spaces)["superseded"] == [tabs]
    brief = chair.text("context", task="Any")
    assert ("Use spaces." in brief, "Use tabs." in brief) == (True, False)
