"""Folders that move between two runs of the daemon, or between two of its rounds."""

import json
import shutil
from contextlib import closing

import pytest
import yaml

from tests.folders.moving import copy, dead_links, move, notes_in, notices, rewrite_links
from tests.support.dashboards import query_results
from tests.support.world import make_repo, mtimes
from vault_council._daemon.loop import Daemon
from vault_council._errors import CouncilError
from vault_council._folders import arrival
from vault_council._git.private_notes import private_notes
from vault_council._git.repository import repository
from vault_council._install.css_snippet import snippet_text
from vault_council._install.init import initialise
from vault_council._install.update import refresh_kit
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import searchable
from vault_council._notes.catalog import pending
from vault_council._snapshot.command_session import open_session
from vault_council._snapshot.quick_home import QuickHome
from vault_council._snapshot.summaries import saved_status
from vault_council._snapshot.summaries.compute_status import compute_status
from vault_council._tasks.new_note import NewTask, create_from_saved_status
from vault_kit import clock
from vault_kit.edit import new_note

pytestmark = pytest.mark.usefixtures("no_waiting")


def snapshot_of(world):
    with open_session(world.home) as session:
        return session.snapshot()


def init(world, name="app", parent=None, repo=None):
    with open_session(world.home) as session:
        initialise(session, repo or world.repo, name, find_clis=False, parent=parent)


def step(daemon, now):
    return daemon.step(now, daemon.vault.index.rescan())


@pytest.mark.parametrize(
    ("old", "new", "project", "rewrites"),
    [
        ("Council", "Work/My agents", "Work/My agents/app", False),
        ("Council/app", "Projects/2027/Shop", "Projects/2027/Shop", True),
    ],
)
def test_work_in_review_merges_after_a_move(world, old, new, project, rewrites):
    world.task("First", "touch c")
    world.task("Second", "touch d", depends_on="[[Council/app/Tasks/First]]")
    world.run()
    daily = world.note("Daily/Monday.md").write(
        "[[Council/app/Tasks/First|it]], [a](Council/app/Tasks/First.md) `[[Council/app/Board]]`\n"
    )
    move(world, old, new)
    if rewrites:
        rewrite_links(world, old, new)
    world.note(f"{project}/Reports/T-001 attempt 1.md").tick("Approve")
    world.run()

    first, second = (world.note(f"{project}/Tasks/{name}.md") for name in ("First", "Second"))
    assert (first["status"], first["attempt"], second["status"]) == ("merged", "1", "review")
    assert not (world.vault / old).exists()
    assert (notices(world), dead_links(world)) == ([], [])
    assert f"[[{project}/Tasks/First|it]]" in daily.text
    assert ("`[[Council/app/Board]]`" in daily.text) != rewrites
    snapshot = snapshot_of(world)
    assert not pending(snapshot.catalog, snapshot.allowed)
    assert len(snapshot.facts.tasks) == 2
    before = mtimes(world.vault)
    world.run()
    assert mtimes(world.vault) == before


def test_awkward_moves_one_after_another(world):
    world.task("Draft", status="draft")
    world.note("Day.md").write("[[Council/app/Tasks/Draft]]\n")
    world.run()
    old = "Council"
    for new in ("council", "council/Inner", "Caf\u00e9 & Bob's (2027)", "Council"):
        move(world, old, "passing")
        move(world, "passing", new)
        world.run()
        snapshot, old = snapshot_of(world), new
        assert snapshot.catalog.council_folder == new
        assert snapshot.facts.tasks["T-001"].page.path == f"{new}/app/Tasks/Draft.md"
        assert (len(snapshot.facts.tasks), notices(world), dead_links(world)) == (1, [], [])
        assert f'FROM "{new}"' in world.note(f"{new}/app/Dashboard.md").text


@pytest.mark.long
def test_the_kit_follows_and_keeps_what_the_person_did_to_it(world):
    (world.vault / ".obsidian").mkdir()
    refresh_kit(world.home, restore=False)
    world.note(".obsidian/templates.json").write('{"folder": "Council/Templates", "x": 1}')
    world.task("Done", "touch c")
    world.run()
    world.note("Council/app/Dashboard history.md").append("\nMine.\n")
    world.note("Council/Playbooks/bug-hunt.md").path.unlink()
    move(world, "Council", "A/Agents")
    world.run()
    move(world, "A/Agents/app", "Shop")
    world.note("Shop/Tasks/Unseen.md").write("---\nstatus: draft\n---\n")
    world.run()
    world.note("Shop/Tasks/Unseen.md").set(status="ready", council=None, why=None)

    for folder in ("A/Agents", "Shop"):
        tasks, _, work, executors, *_ = query_results(world.vault, f"{folder}/Dashboard history.md")
        assert "Shop/Tasks/Done" in json.dumps(tasks["rows"])
        assert work["rows"]
        assert executors["rows"]
        assert "Unseen" in json.dumps(query_results(world.vault, f"{folder}/Dashboard.md"))
    assert world.note("Shop/Dashboard history.md").text.endswith("Mine.\n")
    of_all = world.note("A/Agents/Dashboard.base").text.replace('\\"', '"')
    assert 'file.inFolder("A/Agents") || file.inFolder("Shop")' in of_all
    assert 'split("/")[if(file.inFolder("Shop"), 1, 3)]' in of_all
    assert "`Shop/`" in world.note(".claude/rules/council.md").text
    settings = json.loads(world.note(".obsidian/templates.json").text)
    assert settings == {"folder": "A/Agents/Templates", "x": 1}
    files = (file for file in world.vault.rglob("*") if file.is_file())
    assert [f for f in files if "Council/" in f.read_text() or '"Council"' in f.read_text()] == []
    assert "Council" not in snippet_text()
    outcomes = refresh_kit(world.home, restore=False).outcomes
    assert {path: str(each) for path, each in outcomes.items() if each != "current"} == {
        "Shop/Dashboard history.md": "edited",
        "A/Agents/Playbooks/bug-hunt.md": "deleted",
    }


def test_edited_dashboards_stay_valid_under_a_name_with_quotes(world):
    world.note("Council/app/Dashboard.md").append("\nMine.\n")
    world.note("Council/app/Dashboard.base").write(
        "filters:\n  and:\n"
        '    - file.inFolder("Council/app")\n'
        """    - '!file.inFolder("Council/Templates")'\n"""
        '    - |\n      file.inFolder("Council")\n'
        "name: Council  # mine\nnewItemFolder: Council/app/Tasks\n"
    )
    new = 'Bob\'s "AI" #2'
    move(world, "Council", new)
    world.run()
    escaped, base = new.replace('"', '\\"'), world.note(f"{new}/app/Dashboard.base").text
    assert f'FROM "{escaped}"' in world.note(f"{new}/app/Dashboard.md").text
    assert yaml.safe_load(base)["filters"]["and"] == [
        f'file.inFolder("{escaped}/app")',
        f'!file.inFolder("{escaped}/Templates")',
        f'file.inFolder("{escaped}")\n',
    ]
    assert yaml.safe_load(base)["newItemFolder"] == f"{new}/app/Tasks"
    assert "name: Council  # mine\n" in base


def test_status_and_new_find_the_folder_and_are_quick_again(world):
    def status():
        with open_session(world.home) as session:
            return compute_status(session)

    world.task("Draft", status="draft")
    world.run()
    status(), status()
    home = QuickHome(world.vault)
    assert saved_status.load(home)
    move(world, "Council", "Agents")
    assert create_from_saved_status(home, NewTask("Late"), None) is None
    assert [task["id"] for task in json.loads(status().board)["tasks"]] == ["T-001"]
    status()
    made = create_from_saved_status(home, NewTask("Next"), None)
    assert made == ("T-002", "Agents/app/Tasks/Next.md")
    assert not (world.vault / "Council").exists()


@pytest.mark.parametrize("old", ["Council", "Council/app"])
def test_a_write_that_races_with_a_move_does_not_make_the_folder_again(world, old):
    with open_session(world.home) as session:
        folder = session.snapshot().catalog.folder_of("app")
        move(world, old, "Elsewhere")
        with pytest.raises(FileNotFoundError):
            session.vault.create(f"{folder}/Reports/Deep", "Late", "")
    assert not (world.vault / old).exists()


def test_nothing_happens_while_sync_delivers_a_move(world, monkeypatch):
    monkeypatch.setattr(arrival, "STILL_SECONDS", 20)
    world.note("Council/Playbooks/feature.md").set(privacy="local-only")
    world.run()
    files = {name: world.note(f"Council/{name}").text for name in notes_in(world, "Council")}
    now = clock.now()
    with closing(Daemon(world.home)) as daemon:
        assert step(daemon, now)
        shutil.rmtree(world.vault / "Council")
        assert step(daemon, now + 1) is None
        last = files.pop("Playbooks/feature.md")
        for name, text in files.items():
            world.note(f"Agents/{name}").write(text)
        assert step(daemon, now + 2) is None
        assert step(daemon, now + 60) is None  # the built-in playbook is not local-only
        world.note("Agents/Playbooks/feature.md").write(last)
        assert step(daemon, now + 61) is None
        assert step(daemon, now + 82).snapshot.catalog.folder_of("app") == "Agents/app"
    assert not (world.vault / "Council").exists()


def test_no_work_starts_without_a_private_playbook_that_a_move_has_not_delivered(world):
    world.note("Council/Playbooks/feature.md").set(privacy="local-only")
    world.run()
    now, aside = clock.now(), world.folder / "on the phone"
    with closing(Daemon(world.home)) as daemon:
        step(daemon, now)
        (world.vault / "Council").rename(aside)
        assert (step(daemon, now + 1), step(daemon, now + 600)) == (None, None)
        shutil.copytree(aside, world.vault / "Agents", ignore=shutil.ignore_patterns("feature.md"))
        assert step(daemon, now + 601) is None
        assert [each.title for each in snapshot_of(world).facts.problems] == [
            "A folder is being moved"
        ]
        project = step(daemon, now + 800).snapshot.facts.projects["app"]
    assert "has not arrived" in project.problem
    assert notices(world) == ["Work is held up"]
    playbook = world.note("Agents/Playbooks/feature.md").write("Late.")
    assert snapshot_of(world).facts.projects["app"].problem is None
    playbook.path.unlink()
    assert snapshot_of(world).facts.projects["app"].problem
    world.allow()
    assert snapshot_of(world).facts.projects["app"].problem is None


def test_what_sync_leaves_behind_is_brought_along_and_runs_once(world):
    task = world.task("Only once", "touch c")
    copy(world, "Council/app", "Shop")  # as the phone had it, with no id
    phones = {name: world.note(f"Shop/{name}").text for name in notes_in(world, "Shop")}
    shutil.rmtree(world.vault / "Shop")
    world.run()
    task.append("Typed at the desk.\n")
    mine = world.note("Council/app/Mine.md").write("Left here on purpose.")
    for name, text in phones.items():
        world.note(f"Shop/{name}").write(text, just_now=True)
        if (old := world.note(f"Council/app/{name}")).path.exists() and old.text == text:
            old.path.unlink()
    world.note("Council/app/Inbox/Start the daemon.md").write(phones["Inbox/Start the daemon.md"])
    world.run()
    world.note("Council/app/Tasks/From an offline tablet.md").write("Later.")
    world.run()

    moved = world.note("Shop/Tasks/Only once.md")
    assert (moved["status"], moved["attempt"]) == ("review", "1")
    assert "Typed at the desk." in moved.text
    assert notes_in(world, "Shop/Reports") == ["T-001 attempt 1.md"]
    assert world.note("Shop/Tasks/From an offline tablet.md")["id"] == "T-002"
    assert notices(world) == ["Two notes with one id - Only once (conflict 1)"]
    assert "Tasks" not in str(notes_in(world, "Council/app"))
    assert mine.path.exists()


def test_a_copy_of_the_folder_is_not_run_and_nobody_is_told_to_delete_a_note(world):
    world.task("Draft", status="draft")
    world.run()
    copy(world, "Council", "Backup")
    world.note("Backup/app/Tasks/Draft.md").set(status="ready")
    before = mtimes(world.vault / "Backup")
    world.run()
    assert notices(world) == ["A copy of the project's folder"]
    assert "elete" not in world.inbox("notice")[0].text
    assert mtimes(world.vault / "Backup") == before
    assert world.note("Council/app/Tasks/Draft.md")["status"] == "draft"


def test_the_last_copy_of_a_task_is_not_to_be_deleted(world):
    task = world.task("Task", "touch c")
    world.run()
    world.note("Council/app/Tasks/Task 1.md").write(f"{task.text}Edited.\n")
    world.run()
    assert "Delete it" in world.inbox("notice")[0].text
    task.path.unlink()
    [problem] = snapshot_of(world).facts.problems
    assert "may be the only one left" in problem.text
    assert "elete" not in problem.text


def test_a_projects_note_alone_takes_no_folder_with_it(world):
    world.note("Projects/Diary.md").write("Not for agents.")
    world.run()
    move(world, "Council/app/app.md", "Projects/app.md")
    world.run()
    assert notes_in(world, "Projects") == ["Diary.md", "app.md"]
    [problem] = snapshot_of(world).facts.problems
    assert "is at Projects/app.md, but its other notes are in Council/app" in problem.text
    with pytest.raises(CouncilError, match="Move it back"):
        init(world)


def test_a_project_note_with_no_properties_of_ours_is_followed_and_marked(world):
    world.project.set(council=None, id=None)
    world.run()
    move(world, "Council/app", "Shop")
    world.note("Shop/Tasks/Task.md").write("Something.")
    world.run()
    assert (world.note("Shop/app.md")["id"], world.note("Shop/Tasks/Task.md")["id"]) == (
        "app",
        "T-001",
    )


def test_classes_permissions_and_reach_stay_as_they_were(world):
    world.add_project("site", make_repo(world.folder / "site", {"x": ""}))
    world.note("Council/Shared/Style.md").write("Be brief.")
    world.note("Council/site/Site notes.md").write("Of another project.")
    world.note("Council/Playbooks/feature.md").set(privacy="local-only")
    world.note("Council/app/Plans/Plan.md").write("---\nplaybook: feature\n---\nSecret.")
    world.task("Secret", status="draft", privacy="local-only")
    world.note("Out.md").write(new_note({"output_of": "[[Council/app/Tasks/Secret]]"}, "Text."))
    check = new_note({"status": "accepted", "check": ["true"]}, "Why.")
    world.note("Council/app/Decisions/Rule.md").write(check)
    world.configure(knowledge=["Docs", "Council/Shared"])
    world.run()
    move(world, "Council", "Docs/Agents")
    world.note("Docs/Agents/app/Decisions/Rule.md").set(check=["false"])

    with open_session(world.home) as session:
        snapshot, index = session.snapshot(), session.vault.index
        notes = PrivacyFilter(index, snapshot.facts, "internal")
        assert not any(map(notes.may_release, ["Out.md", "Docs/Agents/app/Plans/Plan.md"]))
        reach = searchable(index, snapshot.catalog, "app", None)
    assert {path for path in reach if "/app/" not in path} == {"Docs/Agents/Shared/Style.md"}
    assert snapshot_of(world).facts.decisions[0].check == ("true",)


def test_a_repo_that_holds_the_vault_withholds_both_places(make_world):
    world = make_world(vault="repo/notes")
    move(world, "Council", "Agents")
    snapshot_of(world)
    withheld = private_notes(repository(world.repo), world.vault)
    assert {"notes/Council", "notes/Agents"} <= {each.strip("/") for each in withheld}


@pytest.mark.long
def test_an_output_in_review_is_written_in_the_new_place(world):
    script = "echo Written. > .council/OUTPUT.md"
    world.task("Write", script, output="[[Council/app/Notes/Design]]")
    world.run()
    move(world, "Council/app", "Shop")
    world.note("Shop/Reports/T-001 attempt 1.md").tick("Approve")
    world.run()
    assert "Written." in world.note("Shop/Notes/Design.md").text
    assert world.note("Shop/Tasks/Write.md")["attempt"] == "1"


@pytest.mark.long
def test_a_plans_tasks_do_not_count_as_edited(world):
    plan = "---\nstatus: ready\n---\n1. [ ] Build\n    - old\n2. [ ] Ship\n    - old\n"
    world.note("Council/app/Plans/Go.md").write(plan)
    world.run()
    move(world, "Council", "Agents")
    world.run()
    moved = world.note("Agents/app/Plans/Go.md")
    moved.write(moved.text.replace("- old", "- new")).set(status="ready")
    world.run()
    assert "- new" in world.note("Agents/app/Tasks/Ship.md").text


def test_a_machine_that_is_not_the_host_writes_nothing(world):
    world.task("Task", "touch c")
    world.run()
    world.project.set(host="another")
    move(world, "Council", "Agents")
    before = mtimes(world.vault)
    world.run()
    assert mtimes(world.vault) == before


@pytest.mark.parametrize("has_state", [True, False])
def test_a_second_init_finds_the_moved_folders(world, has_state):
    move(world, "Council", "Work/Agents")
    move(world, "Work/Agents/app", "Shop")
    if not has_state:
        shutil.rmtree(world.home.root)
    init(world)
    init(world, "site", repo=make_repo(world.folder / "site", {"x": ""}))
    catalog = snapshot_of(world).catalog
    assert [*map(catalog.folder_of, sorted(catalog.project_notes))] == ["Shop", "Work/Agents/site"]
    assert list(catalog.executor_notes) == ["shell"]
    assert not (world.vault / "Council").exists()


def test_init_chooses_the_place(world):
    world.note("Work/Diary.md").write("Mine.")
    shutil.rmtree(world.vault / "Council")
    shutil.rmtree(world.home.root)
    for chosen, why in {
        "Work": "has notes already",
        "../out": "inside the vault",
        ".": "inside the vault",
        str(world.repo): "not inside the vault",
        ".hidden": "Try hidden",
        "C# work": "Try C work",
        "Work/Diary.md/x": "a file has that name",
    }.items():
        with pytest.raises(CouncilError, match=why):
            init(world, parent=chosen)
    said = world.council("init", "--vault", world.vault, "--repo", world.repo, "--folder=work/AI/")
    assert "write a note in Work/AI/repo/Tasks" in said
    assert 'FROM "Work/AI"' in world.note("Work/AI/Dashboard.md").text
    init(world, "repo", parent=str(world.vault / "Work/AI"))
    with pytest.raises(CouncilError, match="is in Work/AI/repo already"):
        init(world, "repo", parent="Other")
    init(world, "site", parent="Work", repo=make_repo(world.folder / "site", {"x": ""}))
    assert snapshot_of(world).catalog.folder_of("site") == "Work/site"
    assert sorted(each.name for each in world.vault.glob("[!.]*")) == ["Work"]
