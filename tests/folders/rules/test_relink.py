import pytest

from vault_council._folders.rules.relink import may_need_relinking, relinked, with_bare_links
from vault_council._notes.layout import FolderPlace, Layout

LAYOUT = Layout(
    council=FolderPlace(folder="My agents"),
    projects={"app": FolderPlace(folder="Work/2027/Shop")},
    former={"Council": "My agents", "Council/app": "Work/2027/Shop"},
)
FILES = {"Work/2027/Shop/Tasks/A.md", "Work/2027/Shop/a.png", "My agents/Board.md", "Ideas/B.md"}


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("Day.md", "[[Council/app/Tasks/A|A]]\r\n", "[[Work/2027/Shop/Tasks/A|A]]\r\n"),
        ("Day.md", "[[council/APP/Tasks/A#Part]]", "[[Work/2027/Shop/Tasks/A#Part]]"),
        ("Day.md", "| [[Council/Board\\|B]] |", "| [[My agents/Board\\|B]] |"),
        ("Day.md", "![[Council/app/a.png]]", "![[Work/2027/Shop/a.png]]"),
        ("Day.md", "[b](Council/Board.md)", "[b](My%20agents/Board.md)"),
        ("Daily/Day.md", "[b](../Council/Board.md)", "[b](My%20agents/Board.md)"),
        ("Work/2027/Shop/Spec.md", "[[../../Ideas/B]]", "[[Ideas/B]]"),
        ("Work/2027/Shop/Reports/R.md", "[[../Tasks/A]]", None),
        ("Day.md", "[[Council/app/Tasks/Deleted]] [[Councillors/Board]] Council/Board", None),
        ("Day.md", "`[[Council/Board]]`\n\n```\n[[Council/Board]]\n```\n", None),
    ],
)
def test_only_the_links_that_a_move_broke_are_mended(source, before, after):
    assert relinked(before, source, LAYOUT, FILES) == (after or before)
    assert may_need_relinking(before, LAYOUT)


def test_a_folder_that_moved_into_itself_is_followed_once():
    layout = Layout(council=FolderPlace(folder="Council/AI"), former={"Council": "Council/AI"})
    assert layout.current_path("Council/Board.md") == "Council/AI/Board.md"
    assert layout.current_path("Council/AI/Board.md") == "Council/AI/Board.md"


def test_bare_links_differ_only_if_they_name_another_note():
    assert with_bare_links("See [[A/B/Spec|the spec]].") == with_bare_links("See [[Spec]].")
    assert with_bare_links("See [[A/Spec]].") != with_bare_links("See [[A/Other]].")
