"""A chair's feedback and answers send an executor only the notes that a chair may link."""

import random

from vault_council._chair.rules.links import with_only_links
from vault_council._chair.verdict import give_verdict
from vault_council._snapshot.command_session import open_session
from vault_council._tasks.commands import context
from vault_kit.body import Body
from vault_kit.inert import quote, restore

CODE = """Use if [[ -f x ]], df[['a', 'b']], calls[0](x) and [[tool.mypy.overrides]].
In [the page](docs/a.md), write `[my diary](Diary.md)` and [the docs](https://example.com).
"""
PIECES = [
    *("[", "[", "]", "[[", "]]", "(", ")", "!", "#", "|", "`", "`x`", "```\n", "%%", "%% %%"),
    *("\n", "\u200b", "\x1b[0m", "\\", "Diary", "[Diary]]", "(Diary.md)", "[[Design", "[a]"),
]


def test_a_note_outside_the_project_is_not_sent_and_the_words_arrive_as_written(world):
    world.note("Diary.md").write("PRIVATE")
    world.note("Council/app/Design.md").write("SHARED")
    world.note("Council/app/Old design.md").write("EARLIER")
    task = world.task("Add c", "again && cp .council/TASK.md told; touch c")
    world.run()
    feedback = f"{CODE}See [[Design]], [this](Old%20design.md) and [[Diary]]"
    with open_session(world.home) as session:
        give_verdict(
            session, "T-001", task["commit"], "reject", feedback=feedback, comments=[], entry=""
        )
        shown = context(session, "T-001")
    world.run()
    for brief in (shown, world.git("show", f"{task['commit']}:told")):
        assert feedback in brief
        assert ['">\nSHARED' in brief, '">\nEARLIER' in brief, "PRIVATE" in brief] == [1, 1, 0]


def test_no_other_link_forms_when_the_text_is_read_back():
    chance = random.Random(0)
    texts = ["[[Dia`x`ry]]", "[%% %%[Diary]]", "[\x1b[0m[Diary]]", "[a]`x`(Diary.md)"]
    texts += ["".join(chance.choices(PIECES, k=7)) for _ in range(1500)]
    for text in texts:
        read = restore(quote(with_only_links(text, lambda target: target == "Design")))
        for reading in (read, Body(read).without_comments()):
            assert set(Body(reading).links()) <= {"Design"}, text
