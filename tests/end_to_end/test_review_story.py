"""A review on a phone: comments, a linked note and a screenshot reach a real CLI's model."""

import base64
import json
import shlex

import pytest

from tests.support.agents import connect, report, scripted, shell

pytestmark = pytest.mark.long

# One red pixel.
SCREENSHOT = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
ATTACHED = ".council/knowledge/Pasted image 20270104.png"
OPEN_IMAGE = {
    "claude": {"tool": "Read", "input": {"file_path": ATTACHED}},
    "codex": {"tool": "view_image", "input": {"path": ATTACHED}},
}
UNTOUCHED = "".join(f"LIMIT_{number} = {number}\n" for number in range(10))
FIRST = f"def calc(rows):\n    total = 0.0\n    print(rows)\n    return total\n{UNTOUCHED}"
SECOND = f"def total_of(rows):\n    total = 0\n    return total\n{UNTOUCHED}"
COMMENTS = {
    1: ("Name it for what it returns.", "Renamed it to total_of."),
    2: ("Floats lose cents, see [[Money]].", "It counts whole cents now."),
    3: ("- Why print?", "That was left from debugging, and is gone."),
}


def writes(path, text):
    return f"printf %s {shlex.quote(text)} > {path}"


@pytest.mark.parametrize("cli", OPEN_IMAGE)
def test_the_second_report_answers_each_comment(make_world, tmp_path, cli):
    world = make_world()
    world.note("Notes/Money.md").write("Amounts are integers, in cents.\n")
    (world.vault / "Pasted image 20270104.png").write_bytes(base64.b64decode(SCREENSHOT))
    replies = "".join(f"{number}. {reply}\n" for number, (_, reply) in COMMENTS.items())
    second = (
        f"---\nstatus: done\n---\nAdds a cart.\n\n## Replies\n{replies}Feedback: No longer red.\n"
    )
    with scripted(tmp_path / "model") as model:
        world.executor(cli, **connect(cli, model))
        model.play(
            shell(f"{writes('cart.py', FIRST)}; {report('done', 'Adds a cart.')}"),
            {"say": "Written."},
            OPEN_IMAGE[cli],
            shell(f"{writes('cart.py', SECOND)}; {writes('.council/REPORT.md', second)}"),
            {"say": "Reworked."},
        )
        task = world.task("Cart", body="Add a cart.")
        world.run()
        before = len(model.requests())
        first = world.report(task)
        first.replace("calc(rows):\n", f"calc(rows):\n> {COMMENTS[1][0]}\n")
        first.replace("total = 0.0\n", f"total = 0.0\n{COMMENTS[2][0]}\n")  # with no quote mark
        first.replace("print(rows)\n", f"print(rows)\n> {COMMENTS[3][0]}\n")
        first.append("The total is red:\n\n![[Pasted image 20270104.png]]\n").tick("Reject")
        world.run()
        prompt, with_image, *_ = model.requests()[before:]

    assert "Written." in prompt  # it is the same conversation
    for number, (comment, _) in COMMENTS.items():
        assert f"Comment {number}, on `cart.py`, line {number}: {comment}" in prompt
    assert json.dumps("->    2 +    total = 0.0\n      3 +    print(rows)")[1:-1] in prompt
    assert "Amounts are integers, in cents." in prompt
    assert ATTACHED in prompt
    assert SCREENSHOT not in prompt
    assert SCREENSHOT in with_image

    assert (task["status"], task["attempt"]) == ("review", "2")
    text = world.report(task).text.replace("\u200b", "")
    for comment, reply in [
        *COMMENTS.values(),
        ("![[Pasted image 20270104.png]]", "No longer red."),
    ]:
        assert f"> > {comment}\n>\n> **Reply:** {reply}\n" in text
    assert "nanswered" not in text
    since, whole = text.split("## Since your last review")[1].split("## Changes")
    assert "> -    print(rows)" in since
    assert "LIMIT_9" not in since
    assert "> [!note]- cart.py (+13" in whole
    world.merge(task)
    assert (world.repo / "cart.py").read_text() == SECOND
    assert "Renamed" not in world.git("log", "-1", "main")
