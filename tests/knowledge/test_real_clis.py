"""A seat has no shell, so each CLI's own tools must reach the notes."""

import pytest

from tests.support.agents import connect, scripted
from tests.support.seats import meeting
from tests.support.world import commit

pytestmark = pytest.mark.long

FOLDER = ".council/knowledge"
NOTE = f"{FOLDER}/notes/Council/app/Colours.md"
TOOLS = {
    "claude": {
        "Grep": {"pattern": "sky", "path": FOLDER, "output_mode": "content"},
        "Read": {"file_path": NOTE},
    },
    "gemini": {
        "grep_search": {"pattern": "sky", "dir_path": FOLDER},
        "read_file": {"file_path": NOTE},
    },
}


@pytest.mark.parametrize("name", TOOLS)
def test_a_seat_searches_and_reads_the_notes_with_its_own_tools(world, tmp_path, name):
    commit(world.repo, {".gitignore": "notes/\n"})
    lines = ["The index quotes only this. " * 9, "sky: FOUND-BY-SEARCH", "\n" * 99, "READ-WHOLE"]
    world.note("Council/app/Colours.md").write("\n".join(lines))
    world.configure(budget=0)  # so that the brief quotes nothing
    with scripted(tmp_path / "model") as model:
        world.executor(name, **connect(name, model))
        steps = ({"tool": tool, "input": given} for tool, given in TOOLS[name].items())
        model.play(*steps, {"say": "Blue."})
        asked = meeting(world, procedure="ask", seats=[name])
        world.run()
        *_, searched, read = model.requests()
    assert asked["status"] == "done"
    assert ("FOUND-BY-SEARCH" in searched, "READ-WHOLE" in searched) == (True, False)
    assert "READ-WHOLE" in read
