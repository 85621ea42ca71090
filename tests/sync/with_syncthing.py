"""Two daemons on two copies of a vault, which two real Syncthing instances keep in step.

uv run pytest -n0 tests/sync/with_syncthing.py    # needs `syncthing` on PATH

They speak to each other on loopback, and to nothing else.
"""

import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from tests.support.machines import on, second_machine
from tests.support.world import wait_for

CONFIG = """<configuration version="{version}">
<folder id="vault" path={path} rescanIntervalS="2" fsWatcherEnabled="true" fsWatcherDelayS="1">
  <device id="{own}"/><device id="{peer}"/><maxConflicts>10</maxConflicts>
  <minDiskFree unit="%">0</minDiskFree>
</folder>
<device id="{own}"><address>tcp://127.0.0.1:{port}</address></device>
<device id="{peer}"><address>tcp://127.0.0.1:{peer_port}</address></device>
<gui enabled="false"><address>127.0.0.1:0</address></gui>
<options>
  <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
  <globalAnnounceEnabled>false</globalAnnounceEnabled>
  <localAnnounceEnabled>false</localAnnounceEnabled>
  <announceLANAddresses>false</announceLANAddresses>
  <relaysEnabled>false</relaysEnabled>
  <natEnabled>false</natEnabled>
  <stunKeepaliveStartS>0</stunKeepaliveStartS>
  <urAccepted>-1</urAccepted>
  <crashReportingEnabled>false</crashReportingEnabled>
  <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
  <startBrowser>false</startBrowser>
  <reconnectionIntervalS>5</reconnectionIntervalS>
</options>
</configuration>"""


class Syncthing:
    def __init__(self, home, vault):
        self.program = shutil.which("syncthing")
        assert self.program, "syncthing is not on PATH"
        self.home, self.vault, self.env = home, vault, {"HOME": str(home)}
        home.mkdir()
        (vault / ".stfolder").mkdir(parents=True)
        generate = [self.program, "generate", f"--home={home}", "--no-port-probing"]
        subprocess.run(generate, env=self.env, check=True, capture_output=True)
        made = ElementTree.parse(home / "config.xml").getroot()
        self.id, self.version = made.find("device").get("id"), made.get("version")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def pair(self, peer):
        ours = {"version": self.version, "path": quoteattr(str(self.vault)), "port": self.port}
        text = CONFIG.format(own=self.id, peer=peer.id, peer_port=peer.port, **ours)
        (self.home / "config.xml").write_text(text)

    @contextmanager
    def running(self):
        flags = ("--no-browser", "--no-restart", "--no-upgrade", "--no-port-probing")
        with (self.home / "log").open("a") as log:
            serve = [self.program, "serve", f"--home={self.home}", *flags]
            process = subprocess.Popen(serve, env=self.env, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            process.wait()


def notes(vault):
    try:
        return {file.relative_to(vault): file.read_bytes() for file in vault.rglob("*.md")}
    except FileNotFoundError:
        return {vault: None}


def test_two_machines_and_one_synced_vault(world):
    far = world.folder / "synced vault"
    here, there = Syncthing(world.folder / "a", world.vault), Syncthing(world.folder / "b", far)
    here.pair(there)
    there.pair(here)

    def in_step():
        wait_for(lambda: notes(world.vault) == notes(far), (here.home / "log").read_text)

    with ExitStack() as stack:
        stack.enter_context(here.running())
        with there.running():
            in_step()
            laptop = second_machine(world, far)
            stack.enter_context(world.watching())
            with on(laptop):
                stack.enter_context(laptop.watching())

            # Written, answered and approved on the laptop; run on the host.
            task = laptop.task("First", "[ -e .council/ANSWER.md ] || ask Colour; echo 1 > a.txt")
            laptop.wait(task, status="blocked")
            wait_for(lambda: laptop.inbox("question"))[0].tick("blue")
            laptop.wait(task, status="review")
            in_step()
            assert laptop.git("branch", "--list", "council/*") == ""

        # Apart, each side changes the same note.
        task.append("Typed on the train.\n")
        world.report(task).tick("Approve")
        world.wait(world.note("Council/app/Tasks/First.md"), status="merged")
        stack.enter_context(there.running())
        wait_for(lambda: any(far.rglob("First.sync-conflict-*")))
        laptop.wait(task, status="merged", attempt="2")
        wait_for(lambda: any("copy of T-001" in note.text for note in laptop.inbox("notice")))
        in_step()
        assert any(b"Typed on the train." in text for text in notes(world.vault).values())

        with on(laptop):
            assert "Pull main" in laptop.council("takeover", ok=False)
            laptop.git("pull", "--quiet", "--ff-only")
            laptop.council("takeover")
        world.wait(world.project, host="laptop")
        task = world.task("Second", "echo 2 > b.txt")
        world.wait(task, status="review")
        in_step()
        world.report(task).tick("Approve")
        world.wait(task, status="merged", id="T-002", attempt="1")
        in_step()
    assert [(laptop.repo / name).read_text() for name in ("a.txt", "b.txt")] == ["1\n", "2\n"]
    assert (world.repo / "b.txt").read_text() == "b\n"
    assert len(list(far.glob("Council/app/Reports/*"))) == 3
