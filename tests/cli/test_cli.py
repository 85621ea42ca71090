import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.ollama import stand_in
from tests.support.world import NoteFile, commit, make_repo
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import VaultHome
from vault_council._tasks.commands import new_task
from vault_council._tasks.new_note import NewTask, note_text
from vault_kit.note import parse


@pytest.mark.long
def test_a_task_goes_from_new_to_merged_by_commands(world):
    script = "again || ask Which; cat .council/ANSWER.md .council/TASK.md > c; echo printed"
    body = f"```sh\n{script}\n```"
    said = world.council("new", "Paint: the #1 wall?", "--body", body, "--ready")
    assert said == "T-001 Council/app/Tasks/Paint the 1 wall.md\n"
    assert script in world.council("context", "paint the 1 wall")
    world.council("run")
    assert "nothing to approve" in world.council("approve", "T-001", ok=False)
    world.council("answer", "t-001", "- [x] <b>teal</b>\n## %% really")
    world.run()
    world.council("reject", "T-001", "Two coats")
    world.run()
    seen = world.git("show", "council/T-001:c")
    assert "- [x] <b>teal</b>\n## %% really" in seen
    assert "Two coats" in seen
    assert "printed" in world.council("logs", "T-001")
    world.council("approve", "T-001")
    world.run()
    assert world.statuses() == {"T-001": "merged"}
    assert "already merged" in world.council("cancel", "T-001", ok=False)


def test_a_title_that_no_file_name_can_hold_reaches_the_executor_whole(world):
    title = "Return 404 for GET /users/:id?all=1, in <b> and `[[Tag]]` #council"
    with open_session(VaultHome(world.vault)) as session:
        _, path = new_task(session, NewTask(title, "Soon."))
    assert f"# {title}\n\nSoon." in world.council("context", "T-001")
    assert not any(each in world.note(path).text for each in ("<b>", "[[Tag]]", "#council"))


@pytest.mark.parametrize("title", ["Lock  accounts.", "https://github.com/team/app/issues/12"])
def test_a_title_that_its_file_name_stands_for_is_not_repeated(title):
    assert parse(note_text(NewTask(title), "T-001", "Soon.")).body.strip() == "Soon."


def test_tasks_made_at_once_get_distinct_ids_and_names(world):
    command = [sys.executable, "-m", "vault_council", "new", "日本語"]
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]:
        assert process.wait() == 0
    assert world.statuses() == {f"T-00{n}": "draft" for n in range(1, 5)}
    assert len(list(world.vault.glob("Council/app/Tasks/日本語*.md"))) == 4


def test_init_proposes_gates_and_a_second_init_overwrites_nothing(world):
    package = {"scripts": {"test": "vitest", "lint": "eslint"}, "devDependencies": {}}
    repo = make_repo(world.folder / "web", {"package.json": json.dumps(package)})
    commit(repo, {"pnpm-lock.yaml": "", "src/x": ""})
    assert "pnpm run test" in world.council("init", cwd=repo / "src")
    project = world.note("Council/web/web.md")
    assert project["gates"] == ["pnpm run lint", "pnpm run test"]
    assert project["setup"] == ["pnpm install --frozen-lockfile"]
    edited = [project.set(gates="rm -rf x"), world.note("Council/Dashboard.md").append("Mine.")]
    before = [note.text for note in edited]
    assert "council allow" in world.council("init", cwd=repo)
    assert [note.text for note in edited] == before
    assert "--project app or web" in world.council("new", "Where", ok=False)
    assert "Council/web/Tasks" in world.council("new", "Here", cwd=repo)


def test_init_finds_the_vault_in_obsidians_registry(tmp_path):
    vault, repo = tmp_path / "vault", make_repo(tmp_path / "shop", {"x": ""})
    vault.mkdir()
    known = {"a": {"path": str(vault), "ts": 1}, "b": {"path": str(tmp_path / "gone"), "ts": 2}}
    for folder in (".config", "Library/Application Support"):
        NoteFile(Path.home() / folder / "obsidian/obsidian.json").write(
            json.dumps({"vaults": known})
        )
    subprocess.run([sys.executable, "-m", "vault_council", "init"], cwd=repo, check=True)
    assert NoteFile(vault / "Council/shop/shop.md")["base"] == "main"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["init", "--repo", "."], "not in a git repo"),
        (["init", "--repo", "repo", "--name", "Executors"], "shared folder"),
        (["status", "--vault", "nowhere"], "is not there"),
        (["approve", "T-404"], "no task T-404"),
        (["new", "X", "--scope", "../up"], "leaves the repo"),
        (["new", "X", "--depends-on", "Nothing"], "no task Nothing"),
    ],
)
def test_a_mistake_is_told_in_one_line(world, arguments, expected):
    (line,) = world.council(*arguments, ok=False).splitlines()
    assert expected in line


def test_a_vault_has_one_daemon(world):
    with world.watching():
        assert "already running" in world.council("run", ok=False)
        assert json.loads(world.council("status", "--json"))["daemon"] is True
    assert "not running" in world.council("status")


def test_a_title_cannot_steer_the_terminal(world):
    world.task("Réd \x1b]0;x\x07 [bold]", status="draft")
    said = world.council("status", env={"PYTHONIOENCODING": "ascii"})
    assert "\x1b" not in said
    assert "[bold]" in said


def test_init_adds_the_best_model_that_ollama_has(make_world):
    world = make_world()
    with stand_in() as ollama:
        ollama.pull("nomic-embed-text", "embedding")
        ollama.pull("qwen-coder:7b", "completion", "tools")
        assert "ollama" in world.council("init", cwd=world.repo, env={"OLLAMA_HOST": ollama.url})
    note = world.note("Council/Executors/ollama.md")
    assert (note["model"], note["privacy"], note["price_in"]) == (
        "qwen-coder:7b",
        "local-only",
        "0",
    )
    assert "No setting is waiting" in world.council("allow")
