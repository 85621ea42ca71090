"""Folders that look like ours and are not: backups, templates, and an old name used again."""

from contextlib import closing

import pytest

from tests.folders.moving import copy, move
from tests.folders.test_moves import snapshot_of, step
from tests.support.world import mtimes
from vault_council._daemon.loop import Daemon
from vault_council._notes.layout import load_layout
from vault_kit import clock

pytestmark = pytest.mark.usefixtures("no_waiting")
AS_AT_FIRST = ["Council", "Council/app"]


def rounds(world, *seconds_from_now):
    now = clock.now()
    with closing(Daemon(world.home)) as daemon:
        for seconds in seconds_from_now:
            step(daemon, now + seconds)


def titles(world):
    return [each.title for each in snapshot_of(world).facts.problems]


def test_deleting_the_projects_note_moves_nothing_into_a_backup(world):
    copy(world, "Council", "Backup")
    task, before = world.task("New", status="draft"), mtimes(world.vault / "Backup")
    world.project.path.unlink()
    world.run()
    assert task.path.exists()
    assert mtimes(world.vault / "Backup") == before
    assert titles(world) == ["Only a copy of the project is left"]


@pytest.mark.parametrize(
    ("folder", "backup"), [("Council", "Backup"), ("Council/app", "Council/app 1")]
)
def test_a_backup_is_left_alone_when_the_original_is_put_in_the_trash(world, folder, backup):
    world.task("Draft", status="draft")
    copy(world, folder, backup)
    rounds(world, 0, 700)
    day = world.note("Day.md").write("[[Council/app/Tasks/Draft]]")
    before = mtimes(world.vault / backup)
    move(world, folder, ".trash/old")
    rounds(world, 800, 1000, 1200)
    assert load_layout(world.home).folders == AS_AT_FIRST
    assert (mtimes(world.vault / backup), day.text) == (before, "[[Council/app/Tasks/Draft]]")
    assert "Only a copy of the project is left" in titles(world)

    move(world, backup, folder)
    assert snapshot_of(world).catalog.folder_of("app") == "Council/app"


def test_the_folder_may_be_moved_to_where_a_backup_was(world):
    copy(world, "Council", "Agents")
    rounds(world, 0, 700)
    move(world, "Agents", ".trash/Agents")
    move(world, "Council", "Agents")
    rounds(world, 800)
    assert load_layout(world.home).folders == ["Agents", "Agents/app"]


def test_a_copy_of_the_projects_note_does_not_make_its_folder_the_projects(world):
    world.note("Projects/Diary.md").write("Not for agents.")
    world.note("Projects/Template.md").write(world.project.text)
    before = mtimes(world.vault / "Projects")
    move(world, "Council/app", ".trash/app")
    world.run()
    assert load_layout(world.home).folders == AS_AT_FIRST
    assert mtimes(world.vault / "Projects") == before


def test_the_person_may_use_the_council_folders_old_name(world):
    move(world, "Council", "Agents")
    world.run()
    mine = [world.note(f"Council/{name}.md").write("Mine.") for name in ("Meetings/May", "Board")]
    world.note("Council/Playbooks/late.md").write("From an offline tablet.")
    world.run()
    assert all(each.path.exists() for each in mine)
    assert world.note("Agents/Playbooks/late.md").path.exists()


def test_a_later_move_takes_nothing_from_a_place_that_was_left_long_ago(world):
    move(world, "Council/app", "Shop")
    rounds(world, -30 * 24 * 3600)
    mine = world.note("Council/app/Plans/Holiday.md").write("Mine.")
    move(world, "Shop", "Store")
    world.run()
    assert load_layout(world.home).folders == ["Council", "Store"]
    assert mine.path.exists()
