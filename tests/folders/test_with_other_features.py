"""What capture, repeats, issue import and notifications remember is kept through a move."""

import shutil

import pytest

from tests.folders.moving import copy, dead_links, move, notes_in, notices
from tests.issues import conftest as issue_fixtures
from tests.repeats.test_repeating_tasks import WEEKLY, run_on
from vault_council._reporting import send_notification
from vault_council._reporting.notifier import Notifier

pytestmark = pytest.mark.usefixtures("no_waiting")
issues = issue_fixtures.issues


@pytest.mark.long
def test_a_captured_line_that_was_opened_again_stays_open(world):
    world.configure(folders=["Council/Daily"], capture="ready")
    world.run()
    day = world.note("Council/Daily/Monday.md")
    day.write("- [ ] Add c #council\n\t```sh\n\ttouch c\n\t```\n")
    world.run()
    world.merge(world.note("Council/app/Tasks/Add c.md"))
    day.replace("- [x]", "- [ ]")
    move(world, "Council", "Agents")
    world.run()
    moved = world.note("Agents/Daily/Monday.md")
    assert moved.text.startswith("- [ ] Add c #council [[Agents/app/Tasks/Add c|")
    assert (notes_in(world, "Agents/app/Tasks"), notices(world)) == (["Add c.md"], [])


@pytest.mark.long
def test_a_repeating_task_does_not_run_twice(world):
    world.task("Tidy", "touch c", **WEEKLY)
    run_on(world, "01-07T09:00")
    move(world, "Council/app", "Shop")
    (run,) = run_on(world, "01-14T09:01")
    assert (run["run_of"], run["attempt"]) == ("[[Shop/Tasks/Tidy|Tidy]]", "1")
    world.note(f"Shop/Reports/{run['id']} attempt 1.md").tick("Approve")
    assert len(run_on(world, "01-14T09:02")) == 2
    assert (dead_links(world), notices(world)) == ([], [])


def test_a_deleted_issue_is_not_imported_again_when_sync_leaves_the_list_behind(world, issues):
    copy(world, "Council/app", ".phone")
    issues.open("Unwanted")
    world.run()
    world.note("Council/app/Tasks/Issue 1 - Unwanted.md").path.unlink()
    for name in notes_in(world, ".phone"):
        world.note(f"Council/app/{name}").path.unlink(missing_ok=True)
    shutil.move(world.vault / ".phone", world.vault / "Shop")
    issues.open("Wanted")
    world.run()
    assert notes_in(world, "Shop/Tasks") == ["Issue 2 - Wanted.md"]
    assert not world.note("Council/app/Imported issues.md").path.exists()


def test_a_need_is_not_told_again(world, monkeypatch):
    class OneChannel:
        any, digest = True, None

    sent = []
    monkeypatch.setattr(send_notification, "channels", OneChannel)
    monkeypatch.setattr(Notifier, "_send", lambda _, new: sent.extend(each.text for each in new))
    world.note("Council/app/Inbox/Doubt.md").write("---\ncouncil: dissent\nstatus: open\n---\nNo.")
    world.run()
    move(world, "Council", "Agents")
    world.run()
    assert sent == ["An executor disagrees with its task"]
