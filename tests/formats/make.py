"""Has this version write a vault, a state folder and a repo, and adds them as a fixture.

uv run python -m tests.formats.make
"""

import getpass
import hashlib
import os
import re
import socket
import sys
import tempfile
from itertools import count
from pathlib import Path
from unittest import mock

from tests.formats.archive import pack
from tests.support.seats import meeting, seat
from tests.support.world import World, wait_for
from vault_council._jobs.local_runner import LocalRunner
from vault_council._state.home import Machine, Store
from vault_kit.edit import new_note

ASKS = """if [ -e .council/ANSWER.md ]; then cat early kept.tmp .council/ANSWER.md > colour
else echo committed > early; echo ignored > kept.tmp; ask 'Which colour'; fi"""


def live_a_little(root):
    Store(root / "state", Machine).put("machine", Machine(name="desk"))
    world = World(root, {"a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.tmp\n"}, vault="vault")
    seat(world, "ann")
    seat(world, "bob", {"roles": "review"})
    world.configure(setup="touch setup.tmp", gates="test -e a.txt", never_share="private/")
    decision = new_note({"status": "accepted", "check": "test -e b.txt"}, "Keep b.txt.\n")
    world.note("Council/app/Decisions/Keep b.md").write(decision)
    world.allow()

    tasks = {
        "merged": world.task("Merged", "touch merged"),
        "review": world.task("Review", "echo work >> reviewed"),
        "approved": world.task("Approved", "echo new > b.txt"),
        "rejected": world.task("Rejected", "echo work >> rejected"),
        "cancelled": world.task("Cancelled", "touch cancelled"),
        "failed": world.task("Failed", "[ -e mended ] || report failed 'It cannot be done.'"),
        "blocked": world.task("Blocked", ASKS),
        "queued": world.task("Queued", "touch queued", depends_on="[[Review]]"),
        "draft": world.task("Draft", "touch draft", status="draft"),
    }
    steps = "".join(f"- [ ] {name}\n  ```sh\n  touch {name}\n  ```\n" for name in ("one", "two"))
    world.note("Council/app/Plans/Launch.md").write(new_note({"status": "ready"}, steps))
    meeting(world, procedure="compare", seats=["ann", "bob"])
    world.run()
    tasks["review"].set(status="rejected", feedback="Name things well.")  # which is a lesson
    tasks["rejected"].set(status="rejected")
    tasks["cancelled"].set(status="cancelled")
    (world.repo / "b.txt").write_text("uncommitted\n")  # which holds up a merge
    world.merge(tasks["merged"], tasks["approved"])
    assert [task["status"] for task in tasks.values()] == list(tasks)
    for job in world.home.jobs.iterdir():  # as two weeks would, to keep the fixture small
        os.utime(job, (0, 0))
    world.council("gc")

    # As in an upgrade: the job ends after the daemon has stopped.
    unseen = world.task("Unseen", "echo work >> unseen; hold")
    with world.watching():
        world.wait(unseen, status="running")
        world.wait_until_holding(unseen["id"])
    world.let_go(unseen["id"])
    runner = LocalRunner(world.home.jobs, world.home.workspaces)
    wait_for(lambda: not any(runner.is_running(job.name) for job in world.home.jobs.iterdir()))


def main():
    ours = [getpass.getuser(), socket.gethostname(), Path.home(), Path.cwd(), sys.prefix]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "home").mkdir()
        (root / "home/.gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
        env = {"PATH": os.defpath, "HOME": f"{root}/home", "COUNCIL_HOME": f"{root}/state"}
        with (
            mock.patch.dict(os.environ, env, GIT_CONFIG_NOSYSTEM="1", TZ="UTC", clear=True),
            mock.patch.object(hashlib, "blake2b", wraps=hashlib.blake2b) as spy,
        ):
            live_a_little(root)
        hashed = {call.args[0].decode() for call in spy.call_args_list if call.args}
        text = pack(root, hashed)
    for name in map(str, [*ours, root.name]):
        found = re.search(rf".*(?<![\w<]){re.escape(name)}\b.*", text)
        assert not found, f"it names this machine: {found[0]}"
    files = (Path(__file__).with_name(f"{number}.yaml") for number in count(1))
    (file := next(each for each in files if not each.exists())).write_text(text, "utf-8")
    print(f"Wrote {file.name}, {len(text) // 1000} kB.")


if __name__ == "__main__":
    main()
