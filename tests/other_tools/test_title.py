import json

import pytest

from vault_council._notes.kinds import Task
from vault_kit.note import parse


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("title: Export CSV", "Export CSV"),
        ("Title: [Export CSV]", "Export CSV"),
        ("title: >-\n  Export\n\n  CSV", "Export CSV"),
        ('title: "Export\\e[31m\u00a0CSV"', "Export CSV"),
        ("title: {{title}}", ""),
        ('title: "{{title}}"', ""),
        ("title: <% tp.file.title %>", ""),
    ],
)
def test_a_title_is_one_line_of_text(typed, title):
    note, problem = Task.read(parse(f"---\n{typed}\n---\n").properties)
    assert (note.title, problem) == (title, None)


def test_the_title_is_sent_shown_and_committed_in_place_of_the_file_s_name(world):
    title = "Export CSV: <b>all</b> `$= rows` [[x]]"
    task = world.task("2701051230", "told 'T-001: Export CSV: <b>all' && touch c").set(title=title)
    world.run()
    world.merge(task)
    assert "c" in world.files_on("main")
    assert title in world.git("log", "--format=%s", "main")
    assert title == json.loads(world.council("status", "--json"))["tasks"][0]["title"]
    written = [path for path in world.vault.rglob("*.md") if path != task.path]
    texts = [path.read_text("utf-8") for path in written]
    assert "Export CSV" in world.note("Council/app/Board.md").text
    assert not any(live in text for text in texts for live in ("<b>", "`$=", "[[x]]"))
