"""What the commands and the Board tell someone who has just set a project up."""

import json

import pytest

from vault_council._cli import init
from vault_council._errors import CouncilError
from vault_council._install.daily_notes import folder_of_dated_notes
from vault_council._install.init import initialise
from vault_council._snapshot.command_session import open_session


def test_init_gives_the_next_steps_in_the_order_in_which_they_work(world, capsys):
    said = world.council("init", cwd=world.repo)
    assert said.index("doctor --live") < said.index("council watch") < said.index("app/Tasks")
    assert "council setup" not in said
    init._show_next_steps(
        "Tasks", has_executor=False, has_daemon=True, must_allow=False, other_host=""
    )
    said = capsys.readouterr().out
    assert said.index("council setup") < said.index("doctor --live")
    assert "council watch" not in said


def test_a_second_init_keeps_a_project_that_is_not_named_after_its_repo(world):
    with open_session(world.home) as session:
        assert initialise(session, world.repo, None, find_clis=False).name == "app"
        assert not (world.vault / "Council/repo").exists()
        initialise(session, world.repo, "site", find_clis=False)
        with pytest.raises(CouncilError, match="--name app or site"):
            initialise(session, world.repo, None, find_clis=False)


@pytest.mark.parametrize(
    ("paths", "folder"),
    [
        (["Daily/2023-09-12.md", "Daily/2023-09-30.md", "Notes/2023-09-12 Meeting.md"], "Daily"),
        (["Life/01 journal/2027/2027-01-04.md"], "Life/01 journal"),
        (["Daily/Index.md", "Journalism/2027-01-04.md", "Daily/Calls/2027-01-04.md"], None),
    ],
)
def test_a_few_dated_notes_are_daily_notes_if_their_folder_is_named_so(paths, folder):
    assert folder_of_dated_notes(paths) == folder


def test_a_note_in_review_is_not_also_counted_as_a_file(world):
    world.task("Design", "echo Cache it > .council/OUTPUT.md; report done Ok", output="Cache")
    world.run()
    assert ":** A note, +1 \N{MINUS SIGN}0." in world.note("Council/app/Board.md").text


def test_search_takes_a_scope_without_words(world):
    world.note("Council/app/Rounding.md").write("Halves are rounded in `a.txt`.")
    world.note("Council/app/Holidays.md").write("We close in August.")
    hits = json.loads(world.council("search", "--scope", "a.txt", "--json"))
    assert [hit["path"] for hit in hits] == ["Council/app/Rounding.md"]
    assert "Give words" in world.council("search", ok=False)


def test_logs_says_so_when_nothing_was_printed(world):
    world.task("Quiet", "touch c; report done Ok")
    world.run()
    assert world.council("logs", "T-001") == "The commands of T-001 have printed nothing.\n"


def test_the_history_and_the_handoff_use_titles_and_list_repeating_tasks(world):
    path = "Council/app/Tasks/task-7 - Export-CSV"
    world.note(f"{path}.md").write('---\ntitle: "Export]] CSV"\n---\nDo it.')
    world.task("Weekly", "touch c", repeat="every Monday at 9", not_before="2100-01-04")
    world.run()
    world.council("handoff")
    for name in ("Board history", "Handoff"):
        text = " ".join(world.note(f"Council/app/{name}.md").text.split())
        assert f"[[{path}|Export CSV]]" in text
        assert "|Weekly]]" in text
