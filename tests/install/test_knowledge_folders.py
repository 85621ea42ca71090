"""`init` offers the folders that look like the project's, and adds none unasked."""

import pytest

from vault_council._install.knowledge_folders import add_knowledge, folders_like
from vault_council._snapshot.command_session import open_session


@pytest.mark.parametrize(
    ("name", "notes", "offered"),
    [
        ("time-keeper", ["Projects/Time Keeper/Specs/A.md"], ["Projects/Time Keeper"]),
        ("timekeeper", ["10 Work/12.03 Time keeper/A.md"], ["10 Work/12.03 Time keeper"]),
        ("click", ["Click notes/Click ADRs/A.md", "Clickbait/B.md"], ["Click notes"]),
        ("click", ["Work/Click API.md", "Work/click plan.md", "Work/Other.md"], ["Work"]),
        ("click", ["Daily/Click API.md", "Daily/1.md", "Daily/2.md", "Click.md"], []),
        ("app", ["App ideas/A.md", "Projects/App/B.md"], ["Projects/App"]),
    ],
)
def test_which_folders_look_like_the_projects(name, notes, offered):
    assert [each.path for each in folders_like([name], notes)] == offered


def test_init_offers_them_and_an_accepted_one_is_in_effect(world):
    world.note("Projects/App/Design.md").write("Ledgers are append-only.")
    arguments = "init", "--vault", world.vault, "--repo", world.repo, "--name", "app"
    said = world.council(*arguments)
    assert "Projects/App (1 note)" in said
    assert 'knowledge: ["Projects/App"]' in said
    assert world.project["knowledge"] is None
    with open_session(world.home) as session:
        add_knowledge(session, "app", ["Projects/App"])
        assert session.snapshot().catalog.settings_of("app").knowledge == ("Projects/App",)
