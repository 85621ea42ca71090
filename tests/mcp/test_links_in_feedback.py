"""A chair's feedback and answers send an executor only the notes that a chair may link."""

import pytest

from vault_council._chair.note_access import without_forbidden_links
from vault_council._chair.verdict import give_verdict
from vault_council._errors import CouncilError
from vault_council._snapshot.command_session import open_session
from vault_council._tasks.commands import context
from vault_kit.body import Body
from vault_kit.inert import quote, restore


def test_a_note_outside_the_project_is_not_sent(world):
    world.note("Diary.md").write("PRIVATE")
    world.note("Council/app/Design.md").write("SHARED")
    task = world.task("Add c", "touch c")
    world.run()
    with open_session(world.home) as session:
        feedback = "See [[Design]] and [[Diary]]"
        give_verdict(
            session, "T-001", task["commit"], "reject", feedback=feedback, comments=[], entry=""
        )
        brief = context(session, "T-001")
        assert ('Design.md">\nSHARED' in brief, "PRIVATE" in brief) == (True, False)

        for link in (
            "![[Diary#A|b]]",
            "[[[Diary]]]",
            "[\u200b[Diary]]",
            "[a](Diary.md)",
            "[[x.png]]",
        ):
            assert Body(restore(quote(without_forbidden_links(session, link)))).links() == []
        for link in ("[[Dia`x`ry]]", "[%% %%[Diary]]", "```\n[[Diary]]"):
            with pytest.raises(CouncilError, match="Leave out the link"):
                without_forbidden_links(session, link)
        code = "Use `grid[[0]]` and `calls[0](x)`, as in [the docs](https://example.com)."
        assert without_forbidden_links(session, code) == code
