"""Plans become tasks."""

import json

import pytest

from tests.support.world import AGENT, NoteFile
from vault_council._chair.status import Briefing
from vault_council._plans.rules.split_reply import split_form
from vault_council._snapshot.command_session import open_session
from vault_kit.body import Body
from vault_kit.edit import new_note

CHECKLIST = """\
Intro.

- [ ] Build the [[Spec|parser]] %% aside %%
    - [ ] It reads CSV
        - with quotes
- [x] Already done
%%
- [ ] Only a thought
%%
- [ ] Write the guide
  ```sh
  touch guide
  ```

## Acceptance criteria

- [ ] Users like it
"""


def plan_note(world, text, name="Plans/Launch", **properties):
    return world.note(f"Council/app/{name}.md").write(
        new_note({"status": "ready"} | properties, text)
    )


def tasks_in(world):
    return {file.stem: NoteFile(file) for file in world.vault.glob("Council/app/Tasks/*.md")}


def step(key, **changes):
    return {"key": key, "title": key.title(), "scope": [key], "criteria": ["Works"]} | changes


def planner(world, *cases, name="shell", **settings):
    """Each case is what the prompt must hold, and the reply to give. It works as others do."""
    answers = "".join(
        f"*'{wanted}'*) cat <<'END'\n{json.dumps(reply)}\nEND\n;;\n" for wanted, reply in cases
    )
    script = f'[ -e .council/TASK.md ] || {{ case "$(cat)" in\n{answers}esac; exit; }}\n{AGENT}'
    return world.executor(name, command=["sh", "-c", script], **settings)


def test_a_checklist_becomes_tasks_with_no_model_and_is_followed_to_the_end(world):
    plan = plan_note(world, CHECKLIST, name="Plan")
    world.run()
    made = tasks_in(world)
    assert sorted(made) == ["Build the parser", "Write the guide"]
    assert "[[Spec|parser]] %% aside %%\n\n- [ ] It reads CSV\n    - with quotes\n" in (
        made["Build the parser"].text
    )
    assert {task["status"] for task in made.values()} == {"draft"}
    assert (plan["status"], plan["progress"]) == ("review", "0 of 2 merged")
    assert list(world.home.jobs.glob("*")) == []

    plan.set(status="approved")
    world.run()
    assert (plan["status"], made["Write the guide"]["status"]) == ("running", "review")
    world.merge(made["Write the guide"])
    assert CHECKLIST in plan.text
    assert plan.text.endswith("![[Council/app/Reports/P-001 progress]]\n")
    briefs = [file.read_text() for file in world.home.root.glob("store/runs/*.json")]
    assert any("Users like it" in each for each in briefs)
    assert not any("P-001 progress" in each for each in briefs)
    progress = world.note("Council/app/Reports/P-001 progress.md").text
    assert "```mermaid" in progress
    assert 'n1["Write the guide"]:::internal-link\n    style n1 fill:#b7e4c7' in progress
    world.merge(made["Build the parser"])
    assert (plan["status"], plan["progress"]) == ("done", "2 of 2 merged")


@pytest.fixture
def parsed_sizes(monkeypatch):
    """The length of each text that this process parses as Markdown."""
    sizes, parse = [], Body._tokens.func

    def record(body):
        sizes.append(len(body.text))
        return parse(body)

    monkeypatch.setattr(Body._tokens, "func", record)
    return sizes


def ask_for_status(world):
    with open_session(world.home) as session:
        return Briefing(session, None, "internal").board("")


@pytest.mark.parametrize("split", [None, "checklist", "model"])
def test_a_huge_plan_is_refused_without_ever_being_parsed(world, parsed_sizes, split):
    text = "%% A comment. %%\n\n" + "- [ ] Add one more small thing\n" * 70_000
    plan = plan_note(world, text, split=split)
    task = world.task("Add another small thing", "touch c")
    world.run()
    board = ask_for_status(world)
    assert (plan["status"], task["status"]) == ("failed", "review")
    assert "longer than 500,000 characters" in plan["why"]
    assert plan["id"] in [row["id"] for row in board["needs_you"]]
    assert 0 < max(parsed_sizes) < 100_000


def test_a_plan_with_too_many_items_is_not_parsed_again_until_it_is_ready(world, parsed_sizes):
    plan = plan_note(world, "- [ ] Add one more small thing\n" * 200)
    world.run()
    assert (plan["status"], "more than 100 items" in plan["why"]) == ("failed", True)
    parsed_sizes.clear()
    with open_session(world.home) as session:
        session.snapshot()
    assert max(parsed_sizes, default=0) < 1000
    plan.write(plan.text.replace("- [ ] Add one more small thing\n", "", 199)).set(status="ready")
    world.run()
    assert list(tasks_in(world)) == ["Add one more small thing"]


def test_planning_again_changes_only_what_has_not_started_or_been_edited(world):
    items = ["Started work", "Edited work", "Reworded a little", "Dropped", "Same"]
    plan = plan_note(world, "".join(f"- [ ] {item}\n  - old\n" for item in items))
    world.run()
    stale = plan.text.replace("status: review", "status: approved")
    tasks_in(world)["Started work"].set(status="ready")
    tasks_in(world)["Edited work"].append("My words.\n")
    world.run()
    items[2:4] = ["Reworded a little more", "Added"]
    again = "".join(f"- [ ] {item}\n  - new\n" for item in items)
    plan.write(plan.text.partition("- [ ]")[0] + again).set(status="ready")
    world.run()
    made = tasks_in(world)
    assert sorted(made) == sorted([*items, "Dropped"])
    assert sorted(name for name in made if "- new" in made[name].text) == sorted(items[2:])
    assert "My words." in made["Edited work"].text
    assert (made["Dropped"]["status"], made["Reworded a little more"]["id"]) == (
        "cancelled",
        "T-003",
    )

    plan.write(stale)  # an approval of the first split, brought back by sync
    world.run()
    assert (plan["status"], made["Added"]["status"]) == ("review", "draft")


def test_a_like_item_is_new_work_and_a_changed_task_needs_approving_again(world):
    world.configure(max_parallel=0)
    plan = plan_note(world, "- [ ] Test module A\n- [ ] Write docs\n- [ ] Tidy up\n")
    world.run()
    plan.set(status="approved")
    world.run()
    tasks_in(world)["Tidy up"].path.rename(world.vault / "Council/app/Tasks/My name.md")
    plan.replace("[ ] Test module A", "[x] Test module A\n- [ ] Test module B")
    plan.replace("Write docs", "Write docs\n  - in French").set(status="ready")
    world.run()
    assert {name: task["status"] for name, task in tasks_in(world).items()} == {
        "Test module A": "cancelled",
        "Test module B": "draft",
        "Write docs": "draft",
        "My name": "queued",
    }


def test_a_planner_asks_first_is_sent_back_once_and_cites_its_notes(make_world):
    world = make_world()
    world.note("Spec.md").write("# API\nThe spec.\n# Other\nPRIVATE")
    good = [
        step("core", body="```sh\ntouch core\n```\n[[Diary]] <% x %>", cites=["Spec.md#API"]),
        step("guide", role="docs", depends_on=["core"]),
    ]
    planner(
        world,
        ("scopes of core and guide overlap", {"tasks": good}),
        ("A: Postgres", {"tasks": [step("core"), step("guide", scope=["core"])]}),
        ("The spec.", {"questions": [{"question": "Which store?", "options": ["Postgres"]}]}),
    )
    world.note("Diary.md").write("PRIVATE")
    plan = plan_note(
        world, "Build it, as in [[Spec#API]]. " + "More words. " * 20 + "\n- [ ] Tell all"
    )
    world.run()
    assert (plan["status"], tasks_in(world)) == ("blocked", {})
    world.inbox("question")[0].tick("Postgres")
    world.run()
    core, guide = tasks_in(world)["Core"], tasks_in(world)["Guide"]
    assert (guide["role"], guide["scope"]) == ("docs", ["guide"])
    assert guide["depends_on"] == ["[[Council/app/Tasks/Core|Core]]"]
    assert "- [ ] Works\n\nSources: [[Spec#API]]" in core.text
    assert "<%" not in core.text
    brief = world.council("context", "Core")
    assert all(text in brief for text in ("Build it, as in", "The spec.", "A: Postgres"))
    assert "PRIVATE" not in brief
    plan.set(status="approved")
    world.run()
    assert (core["status"], guide["status"]) == ("review", "queued")


def test_a_split_that_is_invalid_twice_fails_and_makes_no_task(make_world):
    world = make_world()
    planner(world, ("", {"tasks": [step("a", depends_on=["ghost"])]}))
    plan = plan_note(world, "Prose.")
    world.run()
    assert (plan["status"], tasks_in(world)) == ("failed", {})
    assert "unknown key ghost" in plan["why"]
    assert len(list(world.home.jobs.glob("P-001-*"))) == 2
    assert not world.leases()


def test_playbooks_can_be_overridden_and_data_internal_stays_local(make_world):
    world = make_world()
    planner(world, ("", {"tasks": [step("cloud")]}), name="cloud")
    plan = plan_note(world, "Clean the records.", playbook="data-internal")
    world.run()
    world.task("Clean the records too", body="[[Launch]]", status="draft")
    assert "Clean the records." not in world.council("context", "Clean the records too")
    world.note("Council/app/Tasks/Clean the records too.md").path.unlink()
    assert "cloud may not see local-only" in plan["why"]
    world.note("Council/Playbooks/data-internal.md").append("MY METHOD")
    planner(world, ("MY METHOD", {"tasks": [step("local")]}), name="local", privacy="local-only")
    world.run()
    assert {name: task["privacy"] for name, task in tasks_in(world).items()} == {
        "Local": "local-only"
    }


def test_a_planner_that_is_out_of_quota_is_replaced(make_world):
    world = make_world()
    first = world.executor("a", command=["sh", "-c", "exit 75"])
    planner(world, ("", {"tasks": [step("one")]}), name="b")
    plan = plan_note(world, "Prose.")
    world.run()
    assert (plan["status"], list(tasks_in(world))) == ("review", ["One"])
    assert first["cooldown_until"]


@pytest.mark.parametrize(
    ("steps", "error"),
    [
        ([step("a"), step("a")], "used twice"),
        ([step("a", role="wizard")], "role must be"),
        ([step("a", scope=[])], "no scope"),
        ([step("a", scope=["../up"])], "leaves the repo"),
        ([step("a", criteria=[])], "no criteria"),
        ([step("a", cites=["Diary.md"])], "not given"),
        ([step("a", depends_on=["b"]), step("b", depends_on=["a"])], "cycle"),
        ([], "from 1 to"),
    ],
)
def test_a_split_is_validated(steps, error):
    reply = f"Here {{it}} is:\n```json\n{json.dumps({'tasks': steps})}\n```"
    assert error in split_form([], [], may_overlap=False).read(reply).faults[0]


def test_a_plans_order_fields_and_omissions_reach_the_notes(world):
    world.task("Earlier work", status="draft")
    plan = plan_note(
        world,
        "## Phase 1: Data\n\n- [ ] Schema 🆔 a0\n  ```sh\n  touch schema\n  ```\n\n"
        "## Phase 2\n\n- [ ] Export CSV 🆔 a1 ⛔ a0 ⏫ 📅 2027-01-08 ^x1\n"
        "- [ ] Announce it (depends on [[Earlier work]])\n\n"
        "## Open questions\n\n- [ ] Which delimiter?\n",
    )
    world.run()
    made = tasks_in(world)
    export = made["Export CSV"]
    assert export["depends_on"] == ["[[Council/app/Tasks/Schema|Schema]]"]
    assert (export["priority"], str(export["due"])) == ("high", "2027-01-08")
    assert "In the plan, this is “Export CSV”, under Phase 2." in export.text
    assert "P-001 split 1 names what the split left out" in plan["why"]
    split = world.note("Council/app/Reports/P-001 split 1.md")
    assert "“Which delimiter?” is no task, since it is under a heading of criteria" in split.text

    plan.set(status="approved")
    world.run()
    assert (made["Schema"]["status"], export["status"]) == ("review", "queued")
    assert "T-001 (draft)" in made["Announce it"]["why"]


def test_a_planner_gets_the_projects_plan_and_its_links_to_given_notes_work(world):
    world.note("Council/app/Plan.md").write("ROADMAP")
    world.note("Given.md").write("Linked from the plan")
    world.note("Council/app/Duration grammar.md").write("Only in the folder")
    world.note("Council/app/Salaries.md").write("---\nprivacy: local-only\n---\n")
    world.note("Diary.md").write("Not searched")
    made = step(
        "parse",
        body="Follow [[Duration grammar#Units|it]], ![[Given]], [[Salaries]] and [[Diary]].",
        criteria=["Matches [[duration grammar]]"],
        cites=[".council/knowledge/notes/Council/app/Duration grammar.md"],
    )
    planner(world, ("ROADMAP", {"tasks": [made]}))
    plan_note(world, "Ship it. [[Given]]")
    world.run()
    text = tasks_in(world)["Parse"].text
    links = ["Duration grammar", "Given", "duration grammar", "Council/app/Duration grammar"]
    assert Body(text.partition("\n---\n")[2]).links() == links
    assert "![[" not in text
